"""A fork reads only results that were made from what it could get itself."""

import uuid

import pytest

from harness.caches import EXTRACT, commit_to_branch, tally
from harness.checkouts import add_submodule
from harness.forges import Hooked, commit_to_pull_request
from harness.git_http import HttpServer
from harness.repository import Repository, script_recipe

PRIVATE = 'const char *word = "private-words";\n'
PLAIN = {"plain.c": 'const char *word = "public-words";\n'}
CREDENTIALS = {"username": "ci", "password": "password"}


def extracted_by_fork(hooked, repository):
    """The fork drops all submodules and LFS files."""
    repository.git("checkout", "--quiet", "--orphan", "fork")
    repository.git("rm", "-rf", "--quiet", ".")
    commit = repository.commit({".heddle.yml": script_recipe(EXTRACT)}, str(uuid.uuid4()))
    repository.git("update-ref", "refs/pull/7/head", commit)
    repository.git("checkout", "--quiet", "main")
    repository.git("branch", "-D", "fork")
    build = hooked.approve(commit)
    assert build["state"] == "passed", build["reason"]
    return hooked.daemon.log(build["cells"][0])


def assert_only_plain_results_show(hooked, repository):
    """Main has been built with something private. It drops that, and is built again."""
    assert "private-words" not in extracted_by_fork(hooked, repository)
    repository.git("rm", "-rf", "--quiet", ".")
    repository.commit(PLAIN | {".heddle.yml": script_recipe("cc -c plain.c")})
    assert hooked.daemon.build("p")["state"] == "passed"
    log = extracted_by_fork(hooked, repository)
    assert "public-words" in log
    assert "private-words" not in log


@pytest.fixture
def library(tmp_path):
    library = Repository(tmp_path / "library")
    library.tip = library.commit({"private.c": PRIVATE})
    return library


@pytest.fixture
def server(tmp_path):
    with HttpServer(tmp_path, "ci:password") as server:
        yield server


def use_library(repository, library, url="../library"):
    repository.commit({".heddle.yml": script_recipe("cc -c library/private.c")})
    add_submodule(repository, "library", url, library.tip)


def test_a_private_submodule_stays_unread(daemon, repository, library, server):
    use_library(repository, library)
    hooked = Hooked(daemon, f"{server.url}/project", project={"credentials": CREDENTIALS})
    assert tally(daemon.build("p")) == (0, 1)
    # Now it comes from the mirror.
    repository.commit({})
    assert tally(daemon.build("p")) == (1, 0)
    commit_to_branch(repository, "feature", {"notes": ""})
    assert tally(daemon.build("p", "feature")) == (1, 0)
    assert_only_plain_results_show(hooked, repository)


def test_a_submodule_on_the_machine_stays_unread(daemon, repository, library):
    use_library(repository, library)
    hooked = Hooked(daemon, repository)
    assert tally(daemon.build("p")) == (0, 1)
    assert_only_plain_results_show(hooked, repository)


def test_an_lfs_file_that_needs_a_login_stays_unread(daemon, repository, server):
    repository.commit({".heddle.yml": script_recipe("cc -c big.c"), "big.c": server.add_lfs(PRIVATE.encode())})
    hooked = Hooked(daemon, f"{server.url}/project", project={"credentials": CREDENTIALS})
    for expected in [(0, 1), (1, 0)]:
        server.requests.clear()
        assert tally(daemon.build("p")) == expected
        repository.commit({})
    assert not [path for path, _ in server.requests if "lfs" in path]
    assert_only_plain_results_show(hooked, repository)


WRITE_SOURCE = """printf 'const char *word = "%s-%s";' private {} > made.c"""


@pytest.mark.parametrize(
    "recipe",
    [
        script_recipe("cc -c made.c", "fetch: |\n  " + WRITE_SOURCE.format("words")),
        f"verify: false\nbuild:\n  secrets: [WORD]\n  run: |\n    {WRITE_SOURCE.format('$WORD')}; cc -c made.c\n",
    ],
    ids=["fetched", "secret"],
)
def test_what_was_fetched_or_made_with_a_secret_stays_unread(daemon, repository, recipe):
    repository.commit({".heddle.yml": recipe})
    hooked = Hooked(daemon, repository)
    daemon.request("PUT", "projects/p/secrets/WORD", {"value": "words-of-a-secret"})
    assert tally(daemon.build("p")) == (0, 1)
    assert_only_plain_results_show(hooked, repository)


def test_the_results_of_another_branch_stay_unread(daemon, repository):
    repository.commit({".heddle.yml": script_recipe("cc -c *.c")})
    commit_to_branch(repository, "embargoed", {"private.c": PRIVATE})
    hooked = Hooked(daemon, repository)
    assert tally(daemon.build("p", "embargoed")) == (0, 1)
    assert_only_plain_results_show(hooked, repository)


def test_a_fork_keeps_its_hits_with_a_submodule_and_lfs_files_that_anyone_can_get(daemon, repository, library, server):
    server.login = None
    use_library(repository, library)
    script = "cc -c library/private.c; cc -c big.c"
    repository.commit({".heddle.yml": script_recipe(script), "big.c": server.add_lfs(b"int big;\n")})
    hooked = Hooked(daemon, f"{server.url}/project", project={"credentials": CREDENTIALS})
    assert tally(daemon.build("p")) == (0, 2)
    assert tally(hooked.approve(commit_to_pull_request(repository, {}))) == (2, 0)


def test_a_fork_that_is_triggered_by_hand_gets_no_private_submodule(daemon, repository, library, server):
    use_library(repository, library)
    commit = commit_to_pull_request(repository, {".heddle.yml": script_recipe("cat library/private.c")})
    daemon.add_project("p", f"{server.url}/project", credentials=CREDENTIALS)
    assert daemon.build("p")["state"] == "passed"
    for ref in ("refs/pull/7/head", commit):
        build = daemon.build("p", ref)
        assert (build["state"], build["cells"]) == ("error", [])
        assert "push the commit to a branch" in build["reason"]


def test_a_fork_gets_no_submodule_out_of_the_clone_that_the_project_is(daemon, repository, library, server):
    repository.commit({".heddle.yml": script_recipe("cat library/private.c")})
    repository.git("submodule", "add", "--quiet", library, "library")
    repository.git("config", "--file", ".gitmodules", "submodule.library.url", f"{server.url}/library")
    repository.commit({})
    hooked = Hooked(daemon, repository)
    assert daemon.build("p")["state"] == "passed"
    build = hooked.approve(commit_to_pull_request(repository, {}))
    assert (build["state"], build["cells"]) == ("error", [])
    assert "submodule library" in build["reason"]
