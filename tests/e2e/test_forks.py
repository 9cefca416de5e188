"""The terms on which a fork's code is built."""

import re

import pytest

from harness.checkouts import add_submodule, make_project
from harness.forges import Hooked, commit_script, commit_to_pull_request, pull_request
from harness.git_http import HttpServer
from harness.repository import script_recipe


@pytest.fixture
def hooked(daemon, repository):
    return Hooked(daemon, repository)


def test_approval_is_of_one_commit_and_needs_the_right(daemon, repository, hooked):
    commit_script(repository)
    first = commit_to_pull_request(repository, {".heddle.yml": script_recipe("echo first")})
    waiting = hooked.send("pull_request", pull_request(first, fork=True))
    reader = daemon.make_token("read")
    path = f"builds/{waiting['build']}"
    assert (hooked.build_of(waiting)["state"], hooked.build_of(waiting)["commit"]) == ("awaiting-approval", first)
    assert daemon.request("POST", f"{path}/approve", token=reader).status == 403
    assert daemon.request("POST", f"{path}/rerun").status == 409

    # The fork moves on, and its webhook is late.
    second = commit_to_pull_request(repository, {".heddle.yml": script_recipe("echo second")})
    daemon.call("POST", f"{path}/approve", status=202)
    assert "first" in daemon.log(hooked.wait(waiting)["cells"][0]).splitlines()

    replaced = hooked.send("pull_request", pull_request(second, "synchronize", fork=True))
    newest = hooked.send("pull_request", pull_request("c" * 40, "synchronize", fork=True))
    assert "newer push" in daemon.call("POST", f"builds/{replaced['build']}/approve", status=409)["detail"]
    assert daemon.request("POST", f"builds/{replaced['build']}/rerun").status == 409
    daemon.call("POST", f"builds/{newest['build']}/cancel", status=202)
    assert hooked.build_of(newest)["state"] == "cancelled"


def test_a_fork_cannot_raise_the_limits_of_its_base(repository, hooked):
    commit_script(repository, more="limits: {time: 1s}")
    commit = commit_to_pull_request(repository, {".heddle.yml": script_recipe("sleep 1000", "limits: {time: 1h}")})

    assert re.search("time limit of 1 s.*base branch's recipe", hooked.approve(commit)["cells"][0]["reason"])


def test_a_forks_override_gets_no_more_than_its_base_gives_the_same_cell(repository, hooked):
    cells = "matrix: {cuda: none, vars: {task: [quick, slow]}}\nlimits: {time: 1s}\n"
    commit_script(repository, more=cells + "overrides: {where: {task: slow}, limits: {time: 2s}}")
    raised = cells + "overrides: {where: {cuda: none}, limits: {time: 1h}}"
    commit = commit_to_pull_request(repository, {".heddle.yml": script_recipe("sleep 1000", raised)})

    reasons = [cell["reason"] for cell in hooked.approve(commit)["cells"]]

    assert [re.search(r"time limit of (\d) s", reason)[1] for reason in reasons] == ["1", "2"]


def test_a_fork_installs_nothing(heddle, serve, repository, tmp_path):
    nowhere = (tmp_path / "no-mirror").as_uri()
    heddle.configure(f"toolchains: {{install: true, conda_channel: '{nowhere}', nvidia_mirror: '{nowhere}'}}")
    hooked = Hooked(serve(), repository)
    commit_script(repository)
    commit = commit_to_pull_request(repository, {".heddle.yml": script_recipe("true", "packages: [eigen]")})

    reason = hooked.approve(commit)["reason"]

    assert "heddle toolchain install" in reason
    assert "no-mirror" not in reason


def test_a_fork_has_its_own_mirrors_and_no_login_for_other_repositories(daemon, heddle, tmp_path):
    project, other = make_project(tmp_path / "project"), make_project(tmp_path / "other")
    add_submodule(project, "other", "../other", other.git("rev-parse", "HEAD"))
    commit = commit_to_pull_request(project, {})
    with HttpServer(tmp_path, "ci:password") as server:
        credentials = {"username": "ci", "password": "password"}
        hooked = Hooked(daemon, f"{server.url}/project", project={"credentials": credentials})
        assert daemon.build("p")["state"] == "passed"
        trusted = {path: path.stat().st_mtime_ns for path in heddle.home.glob("mirrors/1/*.git/**/*")}
        server.requests.clear()

        reason = hooked.approve(commit)["reason"]

    assert "submodule other" in reason
    assert "push the commit to a branch" in reason
    assert not [path for path, login in server.requests if login and path.startswith("/other")]
    assert trusted
    assert trusted == {path: path.stat().st_mtime_ns for path in heddle.home.glob("mirrors/1/*.git/**/*")}
