"""The manual as a text: its names and links lead somewhere, and no example goes untried.

The examples are run by the other test_manual_*.py.
"""

import ast
import re

import pytest

from harness import ROOT
from harness.manual import PAGES, commands_with_help, example, examples

CANNOT_RUN = {
    ("docs/architecture.md", "heddle serve"): "a diagram",
    ("docs/architecture.md", "log_chunks"): "a diagram",
    ("README.md", "make demo"): "it installs packages, and runs these very tests",
    ("docs/installing.md", "sudo apt install"): "it installs on the machine; test_packaging.py unpacks the package",
    ("docs/installing.md", "sudo make install"): "it adds a user to the machine; test_packaging.py installs in DESTDIR",
    ("docs/developing.md", "apt-get download"): "it downloads 1.5 GB from Debian's non-free section",
}

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


@pytest.fixture(scope="module")
def asked_for():
    """The page and the words of each call of example() in a test."""
    sources = [text for path in ROOT.glob("tests/*/test_*.py") if "example(" in (text := path.read_text())]
    calls = [node for source in sources for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Call)]
    arguments = [call.args[:2] for call in calls if getattr(call.func, "id", None) == "example"]
    return {(page.value, words.value) for page, words in arguments if isinstance(page, ast.Constant)}


def prose(page):
    return re.sub(r"^```\w+\n.*?^```$", "", page.read_text(), flags=re.MULTILINE | re.DOTALL)


@each_page
def test_every_example_is_run_or_cannot_be(page, asked_for):
    assert not asked_for & CANNOT_RUN.keys()
    known = {example(page, words) for name, words in asked_for | CANNOT_RUN.keys() if ROOT / name == page}
    assert [text for text in examples(page) if text not in known] == [], "run it in a test, or add it to CANNOT_RUN"
    unfenced = re.findall(r"^(?: {4}|\t| *```| *~~~).*", prose(page), re.MULTILINE)
    assert unfenced == [], "write an example between ``` at the margin, and name its language"


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@each_page
def test_every_link_leads_to_a_page_and_a_heading(page):
    for path, anchor in re.findall(r"\]\((?!https://)([^#)]*)#?([^)]*)\)", prose(page)):
        target = page.parent / (path or page.name)
        assert target.is_file()
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_the_readme_lists_every_page():
    listed = re.findall(r"^\| \[.*?\]\((.*?)\)", (ROOT / "README.md").read_text(), re.MULTILINE)
    assert sorted(ROOT / path for path in listed) == PAGES[1:]


def mentions(page):
    """The words after `heddle`, in the page's examples and in its prose."""
    code = "\n".join(examples(page, "sh|console"))
    lines = re.findall(r"(?:^|\$ |sudo -u heddle )heddle ([^#|<>&;\n]*)", code, re.MULTILINE)
    return [line.split() for line in lines + re.findall(r"`heddle ([^`]*)`", page.read_text())]


@each_page
def test_every_command_and_option_that_a_page_names_exists(page):
    commands = commands_with_help()
    for words in mentions(page):
        if not re.fullmatch("[a-z]+", words[0]):
            continue  # COMMAND, --help, or a role
        name = tuple(words[: 1 if (words[0],) in commands else 2])
        matching = [options for command, options in commands.items() if command[: len(name)] == name]
        assert matching, f"heddle {' '.join(words)}"
        assert set(re.findall(r"--[a-z][\w-]*", " ".join(words))) <= set().union(*matching), words
