"""What listeners hear of regressions."""

import json

from harness import wait_for
from harness.forges import BREAKS_IN_TWO, STANDARDS, Hooked, Receiver, commit_script, pull_request, push
from harness.large_reports import report_recipe, write_report


def test_listeners_hear_when_a_regression_opens_and_closes_and_not_in_between(daemon, heddle, repository):
    with Receiver() as plain, Receiver() as slack:
        hooked = Hooked(daemon, repository, project={"auto_bisect": False})
        heddle("notify", "add", "p", plain.come_up().url)
        heddle("notify", "add", "p", "--slack", input=f"{slack.url}/services/private-part\n")
        broken = BREAKS_IN_TWO.replace("span", "<!channel>")
        commits = []
        for script in "true", broken, broken, "true":
            commits.append(commit_script(repository, script, STANDARDS))
            hooked.wait(hooked.send("push", push(commits[-1])))
            wait_for(lambda: len(plain.taken) == len(commits) // 2, "the notification")
        hooked.wait(hooked.send("pull_request", pull_request(commit_script(repository, broken, STANDARDS))))
        slack.come_up()
        hooked.wait_until_sent()

        opened, closed = plain.taken
        assert (opened["event"], closed["event"]) == ("regression.opened", "regression.closed")
        assert opened["text"] == f"p, main: compile-error where std >= 20, since {commits[1][:7]}"
        assert closed["regression"]["fixed_in"] == commits[3]
        opened, closed = (message["text"] for message in slack.taken)
        assert "|Regression opened>: p, main: compile-error where std &gt;= 20" in opened
        assert "&lt;!channel&gt;" in opened
        assert closed.endswith(f"is fixed in {commits[3][:7]}")
        assert "private-part" not in json.dumps([hooked.list("listeners"), hooked.list("outbox")])
        heddle("notify", "remove", "p", 1)
        assert [listener["format"] for listener in heddle.json("notify", "list", "p")["items"]] == ["slack"]


def test_many_regressions_of_one_commit_share_a_notification(mounted, daemon, heddle, repository):
    repository.commit({".heddle.yml": report_recipe(mounted / "report.xml")})
    with Receiver() as early, Receiver() as late:
        hooked = Hooked(daemon, repository, project={"auto_bisect": False})
        for receiver in early.come_up(), late:
            heddle("notify", "add", "p", receiver.url)
        for broken in range(0), range(40), range(40, 43):
            write_report(
                mounted / "report.xml", [(f"t{n}", "failed" if n in broken else "passed", 1) for n in range(50)]
            )
            repository.commit({})
            daemon.build("p")
        wait_for(lambda: len(early.taken) == 5, "the notifications")
        muted = early.taken[0]["regression"]["signature"]
        daemon.call("PATCH", f"projects/p/signatures/{muted}", {"muted_until": "2999-01-01T00:00:00Z"})
        late.come_up()
        hooked.wait_until_sent()

        for receiver, ids in (early, list(range(1, 41))), (late, list(range(2, 41))):
            assert sorted((message["event"], message["regression_ids"]) for message in receiver.taken) == [
                ("regression.closed", ids),
                ("regression.opened", ids),
                *(("regression.opened", [id]) for id in (41, 42, 43)),
            ]
            first = receiver.taken[0]
            assert (first["regression"]["id"], first["url"]) == (ids[0], f"{daemon.url}/#/regressions/{ids[0]}")
            assert first["text"].endswith(f" (and {len(ids) - 1} more regressions)")
