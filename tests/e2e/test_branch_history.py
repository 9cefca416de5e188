"""What pushes do to a branch's history, in whatever order they are told."""

import pytest

from harness.forges import ZEROS, Hooked, Receiver, commit_to_pull_request, push
from harness.history import MISSING_HEADER, fault
from harness.repository import script_recipe

BROKEN = {"faults": fault(MISSING_HEADER)}


class Pushed(Hooked):
    """A project whose main has one good commit, `start`, which is built."""

    def __init__(self, daemon, repository):
        self.start = repository.commit({".heddle.yml": script_recipe(". ./faults"), "faults": ""})
        super().__init__(daemon, repository, project={"auto_bisect": False})
        self.push(self.start)

    def push(self, commit, before=ZEROS, branch="main"):
        return self.wait(self.send("push", push(commit, f"refs/heads/{branch}", before=before)))

    def delete(self, branch, before):
        self.send("push", {"ref": f"refs/heads/{branch}", "before": before, "after": ZEROS})

    def regressions(self):
        return [(found["state"], found["first_bad"]) for found in self.daemon.get("regressions?state=all")["items"]]

    def tips(self):
        return {branch["name"]: branch["commit"] for branch in self.list("branches")}


@pytest.fixture
def project(daemon, repository):
    return Pushed(daemon, repository)


@pytest.mark.parametrize("moves_on", [False, True])
def test_a_force_push_back_to_a_bad_commit_reopens_and_one_to_a_good_commit_closes(project, repository, moves_on):
    bad = repository.commit(BROKEN)
    project.push(bad, project.start)
    fix = repository.commit({"faults": ""})
    project.push(fix, bad)

    repository.git("reset", "--hard", bad)
    if moves_on:
        repository.commit({}, "Never built")
    project.push(bad, fix)
    assert (project.regressions(), project.badge()) == ([("open", bad)], "failing")

    repository.git("reset", "--hard", project.start)
    project.push(project.start, bad)
    assert (project.regressions(), project.badge()) == ([("fixed", bad)], "passing")


def test_a_push_that_is_told_late_does_not_become_the_tip(project, repository):
    amended = repository.commit(BROKEN)
    repository.git("reset", "--hard", project.start)
    between, tip = repository.commit({}, "Between"), repository.commit({}, "Tip")

    project.push(tip, between)
    assert project.push(between, amended)["branch"] == "main"
    assert project.push(amended, project.start)["branch"] is None

    assert (project.regressions(), project.badge(), project.tips()) == ([], "passing", {"main": tip})


def test_a_commit_joins_only_a_branch_that_leads_to_it(daemon, project, repository):
    foreign = commit_to_pull_request(repository, BROKEN)

    for ref, commit in ("main", foreign), ("origin/main", project.start), ("refs/heads/none", project.start):
        assert daemon.build("p", ref, commit=commit)["branch"] is None

    assert (project.regressions(), project.badge(), project.tips()) == ([], "passing", {"main": project.start})


def test_a_branch_that_comes_back_to_a_commit_is_built_again(project, repository):
    start = project.start
    bad, skipped, untold = repository.commit(BROKEN), repository.commit({}, "[skip ci]"), "a" * 40
    project.push(bad, start)
    assert project.send("push", push(skipped, message="[skip ci]", before=bad))["result"] == "ignored"
    repository.git("reset", "--hard", start)
    project.push(start, skipped)
    assert project.badge() == "passing"

    repository.git("reset", "--hard", bad)
    project.push(bad, untold)
    assert project.badge() == "failing"
    assert project.send("push", push(bad, before=untold))["result"] == "duplicate"


def test_a_way_back_is_built_after_pushes_that_were_told_out_of_order(project, repository):
    bad, fix = repository.commit(BROKEN), repository.commit({"faults": ""})
    project.push(fix, bad)
    project.push(bad, project.start)

    repository.git("reset", "--hard", bad)
    project.push(bad, fix)

    assert project.badge() == "failing"


def test_a_branch_that_is_made_again_is_built_again(project, repository):
    repository.git("branch", "wip")
    project.push(project.start, branch="wip")
    project.delete("wip", project.start)

    project.push(project.start, branch="wip")

    assert project.tips() == {"main": project.start, "wip": project.start}


def test_a_push_that_breaks_the_recipe_takes_the_green_away(project, repository):
    between, broken = repository.commit({}, "Between"), repository.commit({".heddle.yml": "biuld: make"})

    assert project.push(broken, between)["state"] == "error"
    assert project.badge() == "unknown"
    assert project.push(between, project.start)["state"] == "passed"
    assert project.badge() == "unknown"


def test_listeners_are_not_told_again_of_what_a_branch_took_over(heddle, project, repository):
    def push_to(branch, *command):
        repository.git("checkout", "--quiet", branch)
        repository.git(*command)
        project.push(repository.git("rev-parse", "HEAD"), branch=branch)

    with Receiver() as listener:
        heddle("notify", "add", "p", listener.come_up().url)
        repository.git("branch", "older")
        push_to("older", "commit", "--allow-empty", "--message", "Its own")
        repository.git("checkout", "--quiet", "main")
        project.push(repository.commit(BROKEN))
        repository.git("branch", "cut")
        push_to("cut", "commit", "--allow-empty", "--message", "Innocent")
        push_to("older", "merge", "--no-edit", "main")
        assert [state for state, _ in project.regressions()] == ["open"] * 3

        repository.git("checkout", "--quiet", "cut")
        project.push(repository.commit({"faults": ""}), branch="cut")
        push_to("main", "merge", "cut")
        repository.git("checkout", "--quiet", "cut")
        project.push(repository.commit(BROKEN), branch="cut")
        push_to("main", "merge", "cut")
        project.wait_until_sent()

        assert [(told["regression"]["branch"], told["event"].split(".")[1]) for told in listener.taken] == [
            ("main", "opened"),
            ("main", "closed"),
            ("cut", "opened"),
            ("main", "opened"),
        ]
