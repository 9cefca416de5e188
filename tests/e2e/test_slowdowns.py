"""Benchmark results in a daemon: their bases, comparisons and regressions. The card is the test-only NVML's."""

import pytest

from harness import wait_for
from harness.benchmarks import benchmark_files, verdicts
from harness.cards import CARD, H100
from harness.daemon_helpers import wait_until_tidy
from harness.forges import Receiver
from harness.manual import assert_shows, example

TIMES = {"blur": 2.0, "sum": 1.0}


@pytest.fixture(autouse=True)
def card(machine):
    machine.add(H100 | {"sm_mhz": 1980, "memory_mhz": 2619, "percent": 0})


def commit(repository, message="Change", **times):
    return repository.commit(benchmark_files(message, TIMES | times), message)


def run_of(build):
    return build["cells"][0]["benchmarks"]


def slowdowns(daemon):
    found = daemon.get("regressions?category=slower&state=all")["items"]
    return [(one["changes"][0]["subject"], one["last_good"], one["first_bad"], one["state"]) for one in reversed(found)]


def test_a_slowdown_is_found_among_8_commits_and_followed_until_it_is_fixed(heddle, daemon, repository):
    first = commit(repository)
    daemon.add_project("demo", repository, auto_bisect=False)
    assert run_of(daemon.build("demo"))["state"] == "no_base"
    commits = [commit(repository, f"Step {n}", blur=2.1 if n >= 5 else 2) for n in range(8)]
    bad = daemon.build("demo")

    assert (bad["state"], run_of(bad)["base_commit"]) == ("passed", first)
    [change] = daemon.get(f"builds/{bad['id']}/compare")["changes"]
    assert (change["subject"], change["metric"], change["regressed"]) == ("blur", "time", True)
    assert 1.049 < change["head"] / change["base"] < 1.051
    assert_shows(heddle("compare", bad["id"]).stdout, example("docs/benchmark-results.md", "Changes"))
    [regression] = daemon.get("regressions?kind=performance")["items"]
    assert (regression["category"], regression["suspects"], regression["trigger"]) == ("slower", 8, "code")

    bisect = heddle.json("bisect", regression["id"], "--wait")

    assert (bisect["state"], bisect["first_bad"], len(bisect["probes"])) == ("found", commits[5], 3)
    assert slowdowns(daemon) == [("blur", commits[4], commits[5], "open")]
    again = ["run", "--rev", commits[5][:7], "--base", commits[4][:7]]
    assert " ".join(again) in heddle("regressions", "--category", "slower").stdout
    assert verdicts(run_of(heddle.json(*again, repository)))["blur"] == "slower"

    second = commit(repository, "Slow the sum", blur=2.1, sum=1.2)
    later = daemon.build("demo")
    assert run_of(later)["base_commit"] == commits[4]
    comparison = daemon.get(f"builds/{later['id']}/compare")
    assert (comparison["changes"], comparison["benchmarks"][0]["in_changes"]) == ([], False)
    assert f"2 slower, against {commits[4][:7]}" in heddle("compare", later["id"]).stdout

    fix = commit(repository, "Mend the blur", sum=1.2)
    daemon.build("demo")
    assert slowdowns(daemon) == [("blur", commits[4], commits[5], "fixed"), ("sum", commits[7], second, "open")]
    history = daemon.get("projects/demo/benchmark?name=blur&axis.sm=90&limit=3")["items"]
    assert [point["results"][0]["verdict"] for point in history] == ["same", "slower", "slower"]
    assert (history[0]["commit"], history[0]["results"][0]["card"]["uuid"]) == (fix, "GPU-0-0")


def test_listeners_hear_of_a_slowdown_and_an_accepted_one_is_the_new_base(heddle, daemon, repository):
    commit(repository)
    slow = commit(repository, "Slow", blur=3)
    daemon.add_project("demo", repository)
    with Receiver() as receiver:
        heddle("notify", "add", "demo", receiver.come_up().url, "--performance")
        daemon.build("demo")
        wait_for(lambda: receiver.taken, "a notification")
        assert "blur: slower by " in str(receiver.taken[0])
        heddle("accept", 1)

    commit(repository, "Go on", blur=3)
    run = run_of(daemon.build("demo"))
    assert (run["base_commit"], run["text"]) == (slow, "2 same")
    assert [state for *_, state in slowdowns(daemon)] == ["accepted"]


def test_a_pull_request_is_measured_against_its_merge_base_and_opens_nothing(daemon, repository):
    commit(repository)
    daemon.add_project("demo", repository)
    daemon.build("demo")
    unbuilt = commit(repository, "Slow the sum", sum=2)
    repository.git("checkout", "--detach")
    commit(repository, "First", sum=2, blur=3)
    repository.git("update-ref", "refs/pull/1/head", commit(repository, "Second", sum=2, blur=3))
    repository.git("checkout", "main")
    commit(repository, "Main goes on", sum=4)

    build = daemon.build("demo", "refs/pull/1/head", base="main")

    assert (run_of(build)["base_commit"], verdicts(run_of(build))) == (unbuilt, {"blur": "slower", "sum": "same"})
    assert [change["subject"] for change in daemon.get(f"builds/{build['id']}/compare")["changes"]] == ["blur"]
    assert daemon.get(f"builds/{build['id']}/compare?base=1")["changes"] == []
    assert slowdowns(daemon) == []


def test_a_cell_keeps_its_summary_when_its_log_expires(heddle, serve, repository):
    many = {f"copy/{size}": size for size in range(1, 31)}
    commit(repository, "First", **many)
    commit(repository, "Second", **many, sum=0.5)
    daemon = serve()
    daemon.add_project("demo", repository)
    [cell] = daemon.build("demo")["cells"]
    whole = daemon.get(f"cells/{cell['id']}/benchmarks")
    assert (len(whole["results"]), len(whole["results"][0]["base_samples"])) == (32, 8)
    assert (len(cell["benchmarks"]["results"]), cell["benchmarks"]["text"]) == (10, "1 faster, 31 same")
    assert daemon.request("GET", f"cells/{cell['id']}/benchmarks", token=None).status in (401, 404)

    daemon.build("demo")
    wait_until_tidy(heddle.home)
    daemon.stop()
    heddle.configure("retention: {logs: {size: 1K}}")
    daemon.start()
    wait_for(lambda: len(daemon.get(f"cells/{cell['id']}/benchmarks")["results"]) == 10, "retention")
    assert verdicts(daemon.get(f"cells/{cell['id']}/benchmarks"))["sum"] == "faster"


GOOGLE = """#include <benchmark/benchmark.h>
#include <cmath>
void fixed(benchmark::State &state) {
    for (auto _ : state) state.SetIterationTime(state.range(0) * 1e-6);
    state.counters["rate"] = NAN;
    state.counters["peak"] = INFINITY;
    state.SetComplexityN(state.range(0));
}
BENCHMARK(fixed)->Arg(5)->Arg(10)->UseManualTime()->Iterations(2)->Repetitions(3)->Complexity();
BENCHMARK(fixed)->Arg(7000)->UseManualTime()->Iterations(2)->Unit(benchmark::kMillisecond);
void broken(benchmark::State &state) { state.SkipWithError("no memory"); }
BENCHMARK(broken);
BENCHMARK_MAIN();"""

PYTEST = """import itertools, pytest
@pytest.mark.benchmark(timer=itertools.count(step=0.25).__next__)
@pytest.mark.parametrize("size", [8])
def test_add(benchmark, size):
    benchmark.extra_info["rate"] = float("nan")
    benchmark.pedantic(sum, ([size],), rounds=3)
"""


def test_the_reports_of_the_real_google_benchmark_and_pytest_benchmark_are_read(daemon, repository):
    run = """./bench --benchmark_out=google.json
        export PYTEST_DISABLE_PLUGIN_AUTOLOAD=1
        test -e pytest.txt || /usr/bin/python3 -m pytest -p pytest_benchmark.plugin --benchmark-json pytest.txt
        cp pytest.txt pytest.json
        grep -q ': NaN' google.json"""
    step = {"run": run, "reports": ["google.json", "pytest.json"]}
    files = benchmark_files("head", {}, step=step, build="g++ bench.cc -lbenchmark -o bench")
    repository.commit(files | {"bench.cc": GOOGLE, "test_add.py": PYTEST})
    daemon.add_project("demo", repository)

    results = run_of(daemon.build("demo"))["results"]

    assert {result["name"]: result["message"] or result["head"] for result in results} == pytest.approx(
        {
            "broken": "no memory",
            "fixed/5/iterations:2/repeats:3/manual_time": 5e-6,
            "fixed/10/iterations:2/repeats:3/manual_time": 10e-6,
            "fixed/7000/iterations:2/manual_time": 7e-3,
            "test_add.py::test_add[8]": 0.25,
        }
    )


def test_a_repair_that_is_slower_is_measured_against_the_last_commit_that_worked(daemon, repository):
    good = commit(repository)
    daemon.add_project("demo", repository, auto_bisect=False)
    commit(repository, "Break the blur", blur=0)
    assert verdicts(run_of(daemon.build("demo")))["blur"] == "failed"
    repaired = commit(repository, "Repair the blur", blur=2.4)
    daemon.build("demo")
    assert slowdowns(daemon) == [("blur", good, repaired, "open")]


def test_an_unclear_result_keeps_the_base_for_the_next_build(daemon, repository):
    good = commit(repository)
    daemon.add_project("demo", repository, auto_bisect=False)
    noise = (
        f"if grep -q noisy built/side; then echo blur $((1 + $(grep -c noisy {CARD}) % 2 * 7)) > built/times.txt; fi"
    )
    repository.commit(benchmark_files("noisy", {"blur": 2.4}, before=noise))
    assert verdicts(run_of(daemon.build("demo")))["blur"] == "unclear"
    later = commit(repository, blur=2.4)
    daemon.build("demo")
    assert slowdowns(daemon) == [("blur", good, later, "open")]
