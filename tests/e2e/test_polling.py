"""Polls and schedules."""

from harness import wait_for
from harness.daemon_helpers import query
from harness.forges import Hooked, commit_script, push

YEARLY = "tiers: {yearly: {schedule: '0 3 1 1 *'}}"


def wait_for_look(daemon):
    """Return once a look that began after this call has ended."""
    seen = set()
    wait_for(lambda: seen.add(daemon.get("projects/p/watch")["looked_at"]) or len(seen) > 2, "two looks")


def test_polling_builds_what_moved_once_and_no_backlog(daemon, repository):
    first = commit_script(repository)
    repository.git("tag", "ancient")
    repository.git("branch", "stale")
    hooked = Hooked(daemon, repository, poll=1, branches=["!wip"])
    wait_for(hooked.builds, "the first poll")

    second = commit_script(repository)
    hooked.send("push", push(second, before=first))
    repository.git("tag", "--annotate", "--message", "One", "v1")
    repository.git("branch", "wip")
    repository.git("branch", "--delete", "stale")
    wait_for_look(daemon)
    commit_script(repository, message="[skip ci]")
    wait_for_look(daemon)

    assert sorted((build["ref"], build["commit"]) for build in hooked.builds()) == sorted(
        [("refs/heads/main", first), ("refs/heads/main", second), ("refs/tags/v1", second)]
    )
    assert {delivery["reason"] for delivery in hooked.list("deliveries") if delivery["result"] == "ignored"} == {
        "the commit says [skip ci]",
        'the branch "wip" does not match forge.branches',
        "refs/heads/stale was deleted",
    }


def test_a_poll_that_fails_says_why_and_recovers(daemon, heddle, repository):
    hooked = Hooked(daemon, repository, poll=1, secret=None)
    wait_for(lambda: daemon.get("projects/p/watch")["error"], "a failed poll")
    assert "has no commit" in heddle("forge", "show", "p").stdout

    commit_script(repository)

    assert daemon.wait(wait_for(hooked.builds, "a build")[0])["state"] == "passed"
    assert daemon.get("projects/p/watch")["error"] is None


def test_a_schedule_that_was_missed_many_times_runs_once(daemon, heddle, repository):
    def schedules():
        return daemon.get("projects/p/watch")["schedules"]

    tip = commit_script(repository, more=YEARLY, message="[skip ci]")
    daemon.add_project("p", repository)
    daemon.build("p")
    (schedule,) = wait_for(schedules, "the schedule")
    assert "-01-01T03:00:00" in schedule["due_at"]

    daemon.stop()
    query(heddle.home, "UPDATE schedules SET due_at = due_at - 5 * 365 * 86400000")
    daemon.start()

    wait_for(lambda: schedules() == [schedule], "the next run to be set")
    scheduled, _ = daemon.get("builds")["items"]
    scheduled = daemon.wait(scheduled)
    assert (scheduled["event"], scheduled["tier"], scheduled["commit"]) == ("schedule", "yearly", tip)
    assert (scheduled["state"], scheduled["branch"]) == ("passed", "main")
    assert scheduled["cells"][0]["reused_from"] is None

    commit_script(repository)
    daemon.build("p")
    wait_for(lambda: not schedules(), "the schedule to go")
