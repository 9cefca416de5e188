"""Reports with more tests than a cell lists: their history, its size and retention, and their project's deletion."""

import random
from types import SimpleNamespace

from harness import wait_for
from harness.daemon_helpers import query
from harness.large_reports import list_all, report_recipe, write_report

LISTED = 1000


def add_project(daemon, repository, mounted):
    repository.commit({".heddle.yml": report_recipe(mounted / "report.xml")})
    daemon.add_project("p", repository, auto_bisect=False)


def record(runs, commit, state, ms):
    """The manual's rules, on one test's runs. Returns the new run."""
    alike = [run for run in runs if run.commit == commit and "skipped" not in (run.state, state)]
    others = [run for run in alike if run.state != state or (state == "failed" and run.flaky)]
    for run in others:
        run.flaky = True
    was_flaky, failed = any(run.flaky for run in runs), any(run.state == "failed" for run in alike)
    unconfirmed = state == "failed" and was_flaky and not others and not failed
    runs.append(SimpleNamespace(commit=commit, state=state, ms=ms, flaky=bool(others), unconfirmed=unconfirmed))
    return runs[-1]


def test_the_history_of_shuffled_reports_follows_the_rules_for_each_test(mounted, daemon, repository):
    add_project(daemon, repository, mounted)
    chance = random.Random(21)
    history = {f"case{number}": [] for number in range(1700)}
    build = None
    for new_commit in True, False, False, True, False:
        cases = [
            (
                name,
                chance.choices(["passed", "failed", "skipped"], [6, 2, 1] if name[-2:] == "07" else [9, 0, 1])[0],
                ms,
            )
            for name, ms in zip(chance.sample(list(history), 1600), range(0, 10**6, 125), strict=False)
        ]
        write_report(mounted / "report.xml", cases)
        if new_commit:
            commit, in_first_build = repository.commit({}), {name for name, _, _ in cases}
        build = daemon.build("p") if new_commit else daemon.rerun(f"builds/{build['id']}")
        latest = [(name, record(history[name], commit, state, ms)) for name, state, ms in cases]
        latest.sort(key=lambda item: not (item[1].flaky or item[1].state == "failed"))
        (cell,) = build["cells"]
        assert [(test["name"], test["state"], test["flaky"], "unconfirmed" in test) for test in cell["tests"]] == [
            (name, run.state, run.flaky, run.unconfirmed) for name, run in latest[:LISTED]
        ]
    assert any(run.unconfirmed for runs in history.values() for run in runs)

    tests = list_all(daemon, f"projects/p/tests?limit=100&cell={cell['id']}")
    assert {test["name"] for test in tests} == {name for name, _ in latest}
    for test in tests:
        runs = history[test["name"]]
        times = [run.ms for run in runs if run.state != "skipped"]
        # A re-run of chosen cells does not make its commit a test's latest.
        assert test["state"] == runs[-1].state or test["name"] not in in_first_build
        assert (test["runs"], test["failed"], test["flaky"], test["duration_ms"]) == (
            len(times),
            sum(run.state == "failed" for run in runs),
            sum(run.flaky for run in runs),
            sum(times) // max(len(times), 1),
        )
    flaky = list_all(daemon, "projects/p/tests?flaky=true")
    assert {test["name"] for test in flaky} == {name for name in history if any(run.flaky for run in history[name])}
    messages = {"passed": None, "failed": "wrong sum", "skipped": "no card"}
    for test in flaky:
        runs = list_all(daemon, f"projects/p/tests/{test['id']}/runs?limit=2")
        assert [(run["commit"], run["state"], run["flaky"], run["tries"][0]["duration_ms"]) for run in runs] == [
            (run.commit, run.state, run.flaky, run.ms) for run in reversed(history[test["name"]])
        ]
        assert [run["tries"][0]["message"] for run in runs] == [messages[run["state"]] for run in runs]


def test_runs_take_few_bytes_and_expire_with_the_tests_that_have_no_other(heddle, mounted, gate, daemon, repository):
    add_project(daemon, repository, mounted)
    sizes = []
    for own in "first", "second":
        names = [own, *(f"case{number}" for number in range(5000))]
        write_report(mounted / "report.xml", [(name, "passed", 125) for name in names])
        repository.commit({})
        daemon.build("p")
        sizes += query(heddle.home, "SELECT sum(pgsize) FROM dbstat WHERE name GLOB '*test*'")[0]
    assert sizes[1] - sizes[0] < 5000 * 20

    daemon.stop()
    heddle.configure(gate.setting + "retention: {tests: {size: 1K}}")
    daemon.start()
    wait_for(lambda: "retention removed cells' test runs: 1," in daemon.output.read_text(), "the retention")
    assert daemon.get("projects/p/tests?name=first")["items"] == []
    assert [test["runs"] for test in daemon.get("projects/p/tests?name=case4999")["items"]] == [1]
    assert [test["runs"] for test in daemon.get("projects/p/tests?name=second")["items"]] == [1]


def test_a_deleted_project_is_gone_at_once_and_its_rows_follow_across_a_kill(heddle, mounted, daemon, repository):
    write_report(mounted / "report.xml", [(f"case{n}", "passed" if n else "failed", 1) for n in range(1200)])
    add_project(daemon, repository, mounted)
    daemon.call("PUT", "projects/p/secrets/KEY", {"value": "very-private"}, status=204)
    build = daemon.build("p")
    query(heddle.home, "CREATE TRIGGER obstacle BEFORE DELETE ON cells BEGIN SELECT raise(ABORT, 'no'); END")
    daemon.call("DELETE", "projects/p", status=204)
    wait_for(lambda: "history is not all gone" in daemon.output.read_text(), "the deletion to stop half-way")

    assert query(heddle.home, "SELECT (SELECT count(*) FROM cells), (SELECT count(*) FROM secrets)") == [(1, 0)]
    for path in "projects", "builds", "cells", "signatures", "regressions", "search?q=wrong":
        assert daemon.get(path)["items"] == []
    for path in "projects/p", "projects/deleted%201", "builds/1", "builds/1/compare", "cells/1", "cells/1/log":
        daemon.get(path, status=404)
    daemon.call("POST", f"builds/{build['id']}/rerun", status=404)
    assert daemon.call("POST", "reclassify", {"all": True})["builds"] == 0
    assert "deleted" not in daemon.request("GET", "/metrics").text
    write_report(mounted / "report.xml", [("other", "passed", 1)])
    daemon.add_project("p", repository)
    again = daemon.build("p")

    daemon.kill()
    query(heddle.home, "DROP TRIGGER obstacle")
    daemon.start()
    wait_for(lambda: query(heddle.home, "SELECT id FROM projects") == [(2,)], "the rest of the deletion")
    assert query(heddle.home, "PRAGMA foreign_key_check") == []
    assert query(heddle.home, "SELECT name, cell FROM tests, test_run_blocks") == [("other", again["cells"][0]["id"])]
