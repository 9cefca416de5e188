"""A project's default branch is the remote's, unless an admin sets another."""

import contextlib
import sqlite3

import pytest

from harness import ROOT, wait_for
from harness.checkouts import make_project
from harness.forges import commit_script
from harness.git_http import HttpServer


def default_of(daemon):
    project = daemon.get("projects/p")
    return project["default_branch"], project["default_branch_is_set"]


def test_an_admin_sets_it_and_gives_it_back(heddle, daemon, repository):
    heddle("project", "add", "p", repository, "--default-branch", "release/1.x")
    assert default_of(daemon) == ("release/1.x", True)
    daemon.call("PATCH", "projects/p", {"public": True})
    daemon.call("PATCH", "projects/p", {"default_branch": "a"}, 403, token=daemon.make_token("trigger"))
    assert default_of(daemon) == ("release/1.x", True)
    assert "is now trunk" in heddle("project", "set", "p", "--default-branch", "trunk").stdout
    assert default_of(daemon) == ("trunk", True)
    heddle("project", "set", "p", "--default-branch", "HEAD")
    assert default_of(daemon) == (None, False)


def test_only_the_name_of_a_branch_is_taken(daemon, repository):
    daemon.add_project("p", repository)
    for name in ["", "HEAD", "refs/heads/main", "a b", "a..b", "a\n", "/a", "a/", "a/.b", "a.lock", "a\\b", "a@{1}"]:
        assert "name of a branch" in daemon.call("PATCH", "projects/p", {"default_branch": name}, 400)["detail"]
    for name in ["ü/v1.0+x", "a@b", "pull/7/head"]:
        assert daemon.call("PATCH", "projects/p", {"default_branch": name})["default_branch"] == name


def test_it_follows_the_head_of_the_remote_until_it_is_set(daemon, tmp_path):
    project = make_project(tmp_path / "project")
    with HttpServer(tmp_path) as server:
        daemon.add_project("p", f"{server.url}/project")
        daemon.build("p")
        assert default_of(daemon) == ("main", False)
        project.git("checkout", "--quiet", "-b", "trunk")
        daemon.build("p")
        assert default_of(daemon) == ("trunk", False)

        daemon.call("PATCH", "projects/p", {"default_branch": "main"})

        assert daemon.build("p", None)["branch"] == "main"
        assert default_of(daemon) == ("main", True)
    changed = daemon.call("PATCH", "projects/p", {"default_branch": None, "url": str(project)})
    assert changed["default_branch"] is daemon.get("projects/p")["default_branch"] is None


@pytest.mark.parametrize(
    ("change", "default"), [(["checkout", "-b", "review"], "main"), (["branch", "-m", "new"], "new")]
)
def test_it_stays_when_someone_switches_branches_in_a_working_tree(daemon, tmp_path, change, default):
    project = make_project(tmp_path / "project")
    daemon.add_project("p", project)
    daemon.build("p")
    project.git(*change)
    daemon.build("p", None)
    assert default_of(daemon) == (default, False)


def test_schedules_are_its_own_whatever_a_working_tree_has_checked_out(daemon, repository):
    commit_script(repository)
    daemon.add_project("p", repository)
    daemon.build("p")
    commit_script(repository, more="tiers: {of-main: {schedule: '0 3 1 1 *'}}")
    repository.git("checkout", "--quiet", "-b", "review")
    commit_script(repository, more="tiers: {of-review: {schedule: '0 3 1 1 *'}}")
    daemon.build("p")
    schedules = wait_for(lambda: daemon.get("projects/p/watch")["schedules"], "the schedule")
    assert [schedule["tier"] for schedule in schedules] == ["of-main"]


def test_an_upgrade_keeps_it_whatever_a_working_tree_has_checked_out(heddle, serve, repository):
    commit_script(repository)
    repository.git("checkout", "--quiet", "-b", "review")
    with contextlib.closing(sqlite3.connect(heddle.home / "heddle.db")) as database, database:
        database.executescript(f"BEGIN; {(ROOT / 'tests/schemas/0.1.0.sql').read_text()} COMMIT;")
        database.execute("UPDATE projects SET name = 'p', url = ?", [str(repository)])
    daemon = serve()
    assert daemon.build("p", "review")["state"] == "passed"
    assert default_of(daemon) == ("main", False)


def test_until_it_has_a_build_no_branch_stands_in_because_of_its_name(daemon, tmp_path):
    project = make_project(tmp_path / "project")
    project.git("branch", "first")
    project.git("checkout", "--quiet", "-b", "trunk")
    daemon.add_project("p", project)
    for built, default in [("first", "first"), ("main", "first"), ("trunk", "trunk")]:
        daemon.build("p", built)
        assert [branch["name"] for branch in daemon.get("projects/p/branches")["items"] if branch["default"]] == [
            default
        ]
