"""What a commit's status says, against loopback servers that hold to each forge's documented limits."""

import json

from harness import wait_for
from harness.cards import ALLOCATE, H100
from harness.daemon_helpers import query
from harness.forges import BREAKS_IN_TWO, FOREVER, STANDARDS, Hooked, commit_script, merge_request, pull_request, push


def test_github_gets_pending_and_then_the_cause(heddle, gate, serve, repository, github):
    heddle.configure(gate.setting + "public_url: https://ci.heddle.invalid/gpu/")
    hooked = Hooked(serve(), repository, **github.come_up().settings())
    commit = commit_script(repository, f"{gate.wait}; {BREAKS_IN_TWO}", STANDARDS)

    hooked.send("push", push(commit))
    github.wait_for(commit, "pending")
    gate.open()

    assert github.wait_for(commit, "failure") == {
        "commit": commit,
        "state": "failure",
        "context": "heddle",
        "description": "missing-header where std >= 20 (2 of 3 cells)",
        "target_url": "https://ci.heddle.invalid/gpu/#/builds/1",
    }
    assert {status["state"] for status in github.taken[:-1]} == {"pending"}
    assert "https://ci.heddle.invalid/gpu/hooks/p" in heddle("forge", "show", "p").stdout


def test_gitlab_sees_each_state_and_its_refusals_are_understood(daemon, repository, gitlab):
    hooked = Hooked(daemon, repository, **gitlab.settings())
    commit = commit_script(repository, FOREVER)
    gitlab.refusals.append((409, "Another update to this commit status is in progress", {}))

    build = hooked.send("Merge Request Hook", merge_request(commit, fork=True))["build"]
    assert gitlab.wait_for(commit, "pending")["ref"] == "refs/merge-requests/7/head"
    daemon.call("POST", f"builds/{build}/approve", status=202)
    gitlab.wait_for(commit, "running")
    again = hooked.send("Push Hook", push(commit))["build"]
    wait_for(lambda: daemon.get(f"builds/{again}")["cells"], "the second build to be planned")
    hooked.wait_until_sent()
    assert [(message["state"], message["error"]) for message in hooked.list("outbox")] == [("sent", None)]
    for each in build, again:
        daemon.call("POST", f"builds/{each}/cancel", status=202)

    assert gitlab.wait_for(commit, "canceled")["name"] == "heddle"


def test_a_pass_of_part_of_the_matrix_does_not_hide_a_failure(mounted, daemon, repository, gitlab):
    hooked = Hooked(daemon, repository, **gitlab.settings())
    tiers = "\ntiers: {quick: {cover: each-value, on: [pull_request]}}"
    commit = commit_script(repository, f"test $HEDDLE_VAR_STD = 17 -o -e {mounted}/mended", STANDARDS + tiers)
    build = hooked.wait(hooked.send("Push Hook", push(commit)))
    (mounted / "mended").touch()

    assert hooked.wait(hooked.send("Merge Request Hook", merge_request(commit)))["state"] == "passed"
    assert daemon.rerun(f"cells/{build['cells'][1]['id']}")["state"] == "passed"
    hooked.wait_until_sent()
    assert "success" not in [status["state"] for status in gitlab.taken]
    assert gitlab.taken[-1]["state"] == "failed"

    daemon.call("POST", f"builds/{build['id']}/rerun", {"failed": True}, status=202)
    assert gitlab.wait_for(commit, "success")["description"] == "re-run: 2 cells passed"


def standing(hooked, gitlab):
    """The commit's status, and the badge."""
    hooked.wait_until_sent()
    return gitlab.taken[-1]["state"], hooked.badge()


def rerun(daemon, cell):
    return daemon.rerun(f"cells/{cell['id']}")["state"]


def test_a_mistaken_request_says_nothing_of_a_commit(daemon, repository, gitlab):
    hooked = Hooked(daemon, repository, **gitlab.settings())
    commit = commit_script(repository, more="matrix: {cuda: 13.0, sm: [60, 80]}")
    build = hooked.wait(hooked.send("Push Hook", push(commit)))
    (unsupported,) = (cell for cell in build["cells"] if cell["state"] == "unsupported")

    assert daemon.build("p", tier="nightyl")["state"] == "error"
    assert standing(hooked, gitlab) == ("success", "passing")
    assert rerun(daemon, unsupported) == "error"
    assert standing(hooked, gitlab) == ("success", "passing")


def test_a_cell_that_fails_in_a_rerun_keeps_the_commit_red_until_it_passes(mounted, daemon, repository, gitlab):
    hooked = Hooked(daemon, repository, **gitlab.settings())
    commit = commit_script(repository, f"test ! -e {mounted}/broken", STANDARDS)
    first, second, third = hooked.wait(hooked.send("Push Hook", push(commit)))["cells"]
    (mounted / "broken").touch()
    assert [rerun(daemon, first), rerun(daemon, second)] == ["failed"] * 2
    (mounted / "broken").unlink()

    assert [rerun(daemon, third), rerun(daemon, first)] == ["passed"] * 2
    assert standing(hooked, gitlab) == ("failed", "failing")
    assert rerun(daemon, second) == "passed"
    assert standing(hooked, gitlab) == ("success", "passing")


def test_a_rerun_of_one_cell_does_not_make_up_for_a_missing_card(daemon, repository, gitlab):
    hooked = Hooked(daemon, repository, **gitlab.settings())
    more = "matrix: {sm: [75, 80]}\nallow_failure: [{sm: 75}]\ngpu_test: {run: 'true', require: all}"
    build = hooked.wait(hooked.send("Push Hook", push(commit_script(repository, more=more))))
    assert "reached no card" in build["reason"]

    assert rerun(daemon, build["cells"][0]) == "passed"

    assert standing(hooked, gitlab) == ("failed", "unknown")


def test_a_rerun_that_passes_does_not_hide_a_cell_that_needed_a_card(machine, mounted, daemon, repository, gitlab):
    machine.add(H100)
    hooked = Hooked(daemon, repository, **gitlab.settings())
    step = json.dumps({"run": f"{ALLOCATE}; test -e {mounted}/mended", "require": "all"})
    more = f"matrix: {{cpu: [x86_64, aarch64], sm: [90]}}\ngpu_test: {step}"
    build = hooked.wait(hooked.send("Push Hook", push(commit_script(repository, more=more))))
    assert [cell["state"] for cell in build["cells"]] == ["failed", "passed"]
    (mounted / "mended").touch()

    assert rerun(daemon, build["cells"][0]) == "passed"

    assert standing(hooked, gitlab)[0] == "failed"


def test_a_pass_leaves_the_status_pending_while_another_build_of_the_commit_waits(daemon, repository, gitlab):
    hooked = Hooked(daemon, repository, **gitlab.settings())
    commit = commit_script(repository)
    hooked.send("Merge Request Hook", merge_request(commit, fork=True, iid=1))
    newer = hooked.send("Merge Request Hook", merge_request(commit, fork=True, iid=2))

    assert daemon.wait(daemon.call("POST", f"builds/{newer['build']}/approve", status=202))["state"] == "passed"

    hooked.wait_until_sent()
    assert "success" not in [status["state"] for status in gitlab.taken]


def test_a_build_by_hand_of_a_short_hash_is_posted_to_the_full_one(daemon, repository, gitlab):
    Hooked(daemon, repository, **gitlab.settings())
    commit = commit_script(repository)
    daemon.build("p", commit=commit[:7])
    gitlab.wait_for(commit, "success")
    assert len(daemon.get("projects/p/outbox")["items"]) == 1


def test_a_fork_cannot_unsettle_the_status_of_the_projects_own_commit(daemon, repository, github):
    hooked = Hooked(daemon, repository, **github.come_up().settings())
    commit = commit_script(repository)
    hooked.send("push", push(commit))
    github.wait_for(commit, "success")
    sent = len(github.taken)

    hooked.send("pull_request", pull_request(commit, fork=True))

    hooked.wait_until_sent()
    assert len(github.taken) == sent


def test_gitlab_shows_the_verdict_on_each_ref_of_the_commit(daemon, repository, gitlab):
    hooked = Hooked(daemon, repository, **gitlab.settings())
    commit = commit_script(repository)
    repository.git("tag", "v1")
    gitlab.may_post_to_fork = True

    hooked.wait(hooked.send("Push Hook", push(commit)))
    hooked.wait(hooked.send("Tag Push Hook", push(commit, "refs/tags/v1")))
    hooked.wait(hooked.send("Merge Request Hook", merge_request(commit, iid=1, source_branch="own")))
    hooked.send("Merge Request Hook", merge_request(commit, fork=True, source_branch="theirs"))

    hooked.wait_until_sent()
    assert [gitlab.shown(commit, ref) for ref in ("main", "v1", "own")] == ["success"] * 3
    assert gitlab.shown(commit, "theirs", "2") == "success"
    assert gitlab.comments == []


def test_a_schedule_does_not_use_up_githubs_statuses(daemon, heddle, repository, github):
    hooked = Hooked(daemon, repository, **github.come_up().settings())
    commit = commit_script(repository, more="tiers: {yearly: {schedule: '0 3 1 1 *'}}")
    hooked.wait(hooked.send("push", push(commit)))

    def run_schedule(number):
        wait_for(lambda: daemon.get("projects/p/watch")["schedules"], "the schedule")
        query(heddle.home, "UPDATE schedules SET due_at = due_at - 400 * 86400000")
        wait_for(lambda: len(hooked.builds()) == number, "the scheduled build")
        day = daemon.wait({"id": number})["created_at"][:10]
        hooked.wait_until_sent()
        return day, len(github.taken)

    (day, sent), (next_day, then_sent) = run_schedule(2), run_schedule(3)
    assert then_sent == sent + (day != next_day)
    assert github.taken[-1]["state"] == "success"

    github.most_statuses = 0
    daemon.build("p")
    hooked.wait_until_sent()
    assert "Validation Failed: This SHA and context has reached the maximum" in hooked.list("outbox")[0]["error"]
