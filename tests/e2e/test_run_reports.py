"""What `heddle run` writes for another CI system."""

from xml.etree import ElementTree

from harness.manual import example
from harness.repository import script_recipe

MATRIX = "matrix: {vars: {n: [1, 2, 3]}}\nallow_failure: [{n: 3}]\ntest: {run: cp cases r.xml, reports: [r.xml]}"
LINE = 'a.cu:3:10: fatal error: <a&b>"\x01]]>: No such file or directory'


def results(path):
    root = ElementTree.parse(path).getroot()
    cases = [
        (case.get("classname")[-3:], case.get("name"), *(part.tag for part in case)) for case in root.iter("testcase")
    ]
    assert int(root.get("tests")) == len(cases)
    return root, cases


def test_a_run_writes_markdown_and_junit(heddle, terminal, repository):
    cases = '<testsuite><testcase name="sums"/></testsuite>'
    recipe = script_recipe("test $HEDDLE_VAR_N = 1 || ! cat log", MATRIX)
    repository.commit({".heddle.yml": recipe, "log": LINE, "cases": cases})
    markdown, junit = repository.path / "report.md", repository.path / "report.xml"

    terminal(example("docs/pull-requests.md", "--junit"), status=1)

    text = markdown.read_text()
    assert text.startswith("### ❌ heddle: failed\n")
    assert "**compile-error** in 2 cells where `n >= 2`, at `a.cu:3`" in text
    manifest = text.split("`heddle reproduce ")[1].split("`")[0]
    assert "compile-error" in heddle("reproduce", manifest, status=1).stdout
    root, cases = results(junit)
    assert cases == [("n=1", "cell"), ("n=1", "test: sums"), ("n=2", "cell", "failure"), ("n=3", "cell", "skipped")]
    assert '<a&b>"' in root.find(".//failure").get("message")

    repository.write({".heddle.yml": "biuld: make"})
    heddle("run", repository, "--markdown", markdown, "--junit", junit, status=2)
    assert 'unknown key "biuld"' in markdown.read_text()
    assert results(junit)[1] == [("dle", "build", "error")]


def test_a_build_that_is_not_reproducible_is_not_reported_as_passed(heddle, repository, tmp_path):
    repository.commit({".heddle.yml": script_recipe("head -c 16 /dev/urandom > out", "artifacts: [out]")})

    heddle("run", repository, "--twice", "--markdown", tmp_path / "r.md", "--junit", tmp_path / "r.xml", status=1)

    assert "heddle: failed" in (tmp_path / "r.md").read_text()
    assert "not reproducible" in results(tmp_path / "r.xml")[0].find(".//failure").get("message")


def test_a_report_that_could_not_be_written_is_refused_before_the_build(heddle, repository, tmp_path):
    assert "No such file" in heddle("run", repository, "--junit", tmp_path / "no/r.xml", status=2).stderr
    assert "Is a directory" in heddle("run", repository, "--markdown", tmp_path, status=2).stderr
