"""A project's default branch is the remote's, unless an admin sets another."""

import pytest

from harness.checkouts import make_project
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
