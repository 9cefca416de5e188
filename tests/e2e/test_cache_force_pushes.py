"""A fork reads no result of a commit that a force-push has removed."""

import pytest

from harness.caches import commit_to_branch, note_recipe, notes_seen, notes_seen_by_fork, tally
from harness.daemon_helpers import wait_for_output
from harness.forges import Hooked, push
from harness.git_http import HttpServer
from harness.repository import script_recipe


@pytest.fixture
def hooked(daemon, repository, tmp_path):
    """The project is on a server, so that forks have a mirror of their own."""
    repository.commit(note_recipe("first"))
    with HttpServer(tmp_path, None) as server:
        yield Hooked(daemon, f"{server.url}/project")


@pytest.mark.parametrize("branch", ["main", "release"])
def test_a_fork_sees_nothing_of_a_removed_commit(daemon, repository, hooked, branch):
    repository.git("checkout", "--quiet", "-B", branch)
    removed = repository.commit(note_recipe("removed"))
    repository.git("checkout", "--quiet", "main")
    daemon.build("p", branch)
    assert notes_seen_by_fork(hooked, repository, branch) == {"removed"}

    repository.git("update-ref", f"refs/heads/{branch}", f"{removed}~")
    assert notes_seen_by_fork(hooked, repository, branch) == set()
    daemon.build("p", branch)
    assert "removed" not in notes_seen_by_fork(hooked, repository, branch)

    # The removed commit is built again, and then the branch.
    hooked.wait(hooked.send("push", push(removed, f"refs/heads/{branch}")))
    daemon.rerun("builds/1")
    repository.git("checkout", "--quiet", "--force", branch)
    repository.commit(note_recipe("first") | {"more": ""})
    repository.git("checkout", "--quiet", "main")
    daemon.build("p", branch)
    assert notes_seen_by_fork(hooked, repository, branch) == {"first"}


def test_a_build_that_ends_after_the_force_push_leaves_nothing_for_a_fork(gate, daemon, repository, hooked):
    late = script_recipe(f"{gate.wait}\necho note of removed > /opt/heddle/cache/note-removed")
    delivery = hooked.send("push", push(repository.commit({".heddle.yml": late})))
    wait_for_output(daemon, {"id": delivery["build"]}, "waiting")
    repository.git("reset", "--quiet", "--hard", "HEAD~")
    assert notes_seen(daemon, daemon.build("p")) == set()
    gate.open()
    assert hooked.wait(delivery)["state"] == "passed"
    assert notes_seen_by_fork(hooked, repository) == {"first"}


def test_a_force_pushed_branch_keeps_its_hits(daemon, repository, hooked):
    files = {".heddle.yml": script_recipe("cc -c a.c"), "a.c": "int a;\n"}
    for number, expected in enumerate([(0, 1), (1, 0), (1, 0)]):
        commit_to_branch(repository, "feature", files | {"version": str(number)})
        assert tally(daemon.build("p", "feature")) == expected
