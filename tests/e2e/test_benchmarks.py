"""The benchmark step, against the test-only NVML. tests/gpu/test_benchmarks.py needs a real card."""

import json

import pytest

from harness import wait_for
from harness.benchmarks import benchmark_files, verdicts
from harness.cards import ALLOCATE, CARD, H100, HOLD, JOB, step_of
from harness.forges import Hooked, commit_to_pull_request
from harness.manual import example
from harness.program import log_of

ORDER = ["head", "base", "base", "head", "base", "head", "head", "base"]
TIMES = {"blur": 2.0, "sum": 1.0}
IS_HEAD = "grep -q head built/side"


@pytest.fixture(autouse=True)
def card(machine):
    machine.add(H100 | {"sm_mhz": 1980, "memory_mhz": 2619, "percent": 0})


def compare(heddle, repository, head=TIMES, *arguments, **more):
    """Returns the cell of a working tree, against a commit with the same recipe."""
    repository.commit(benchmark_files("base", TIMES, **more))
    repository.write(benchmark_files("head", head, **more))
    return heddle.json("run", repository, "--base", "main", *arguments)["cells"][0]


def test_a_slowdown_is_confirmed_in_one_lease_and_fails_nothing(heddle, repository, machine):
    same_place = f"echo place=$PWD $(env | grep -v ^_= | sort | md5sum) >> {CARD}"
    build = "mkdir built; cp side times.txt built; echo built the $(cat side)"
    cell = compare(heddle, repository, {"blur": 2.2, "fft": 3.0}, before=same_place, build=build, gpu_test=ALLOCATE)

    run = cell["benchmarks"]
    assert (cell["state"], step_of(cell, "benchmark")["state"]) == ("passed", "passed")
    assert verdicts(run) == {"blur": "slower", "sum": "gone", "fft": "new"}
    assert 0.095 < run["results"][0]["low"] <= run["results"][0]["high"] < 0.105
    assert len(run["results"][0]["head_samples"]) == 8
    assert (run["base_commit"], run["card"]["uuid"]) == (repository.git("rev-parse", "main"), "GPU-0-0")
    assert machine.written(0, "side") == 2 * ORDER
    assert len(set(machine.written(0, "place"))) == 1
    log = log_of(cell)
    assert (log.count("leased card 0"), log.count("built the head"), log.count("built the base")) == (2, 1, 1)
    assert log.splitlines()[step_of(cell, "benchmark")["line"] - 1] == "heddle: step benchmark"


def test_the_manuals_example_with_real_nvcc_and_google_benchmark(heddle, repository, terminal):
    source = """#include <benchmark/benchmark.h>
        __global__ void twice(float *p) { *p *= 2; }
        void blur(benchmark::State &state) { for (auto _ : state) state.SetIterationTime(SECONDS); }
        BENCHMARK(blur)->UseManualTime()->Iterations(3);
        BENCHMARK_MAIN();"""
    recipe = example("docs/benchmarks.md", "--benchmark_out")
    repository.commit({".heddle.yml": recipe, "bench.cu": source.replace("SECONDS", "1.2e-3"), "README": ""})
    repository.write({"bench.cu": source.replace("SECONDS", "1.26e-3")})
    terminal.follow(example("docs/benchmarks.md", "$ heddle run --base"))

    repository.git("checkout", "bench.cu")
    repository.write({"README": "nothing that is built"})
    cell = heddle.json("run", repository, "--base", "main")["cells"][0]
    assert (cell["benchmarks"]["state"], step_of(cell, "benchmark")["state"]) == ("same_inputs", "skipped")
    assert "leased" not in log_of(cell)


def test_a_new_list_of_inputs_is_tried_although_its_files_are_the_bases(heddle, repository):
    recipe = {"verify": False, "build": "true"}
    repository.commit({".heddle.yml": json.dumps(recipe), "bench.sh": "cat forgotten", "forgotten": ""})
    repository.write({".heddle.yml": json.dumps(recipe | {"benchmark": {"run": "sh bench.sh", "inputs": "bench.sh"}})})
    run = heddle.json("run", repository, "--base", "main")["cells"][0]["benchmarks"]
    assert run["state"] == "failed"
    assert "forgotten is not among benchmark.inputs" in run["reason"]


def test_a_reused_cell_is_built_again_and_the_base_has_its_own_fetch(heddle, repository):
    for side, times in (("base", TIMES), ("head", TIMES | {"sum": 0.5})):
        fetch = f"cp times.txt $HOME/{side}-times"
        build = f"mkdir built; cp side built; cp $HOME/{side}-times built/times.txt"
        repository.commit(benchmark_files(side, times, fetch=fetch, build=build))
    first = heddle.json("run", repository)["cells"][0]
    assert "--base" in step_of(first, "benchmark")["reason"]
    cell = heddle.json("run", repository, "--base", "HEAD~1")["cells"][0]
    assert cell["reused_from"]
    assert verdicts(cell["benchmarks"]) == {"sum": "faster", "blur": "same"}
    assert [step["name"] for step in cell["steps"]] == ["fetch", "build", "benchmark"]


def test_a_cell_whose_gpu_tests_are_reused_is_still_measured(heddle, repository):
    gpu_test = {"run": ALLOCATE, "inputs": ".heddle.yml"}
    repository.commit(benchmark_files("base", TIMES, gpu_test=gpu_test))
    heddle("run", repository)
    cell = compare(heddle, repository, gpu_test=gpu_test)
    assert step_of(cell)["reused_from"]
    assert verdicts(cell["benchmarks"]) == {"blur": "same", "sum": "same"}


def test_with_no_reports_the_figure_is_the_scripts_time_and_inputs_are_all_that_it_sees(heddle, repository):
    step = {"run": "test ! -e times.txt -a ! -v SOURCE_DATE_EPOCH; sleep 0.02", "reports": [], "inputs": ["built"]}
    (result,) = compare(heddle, repository, step=step | {"threshold": "1000%"})["benchmarks"]["results"]
    assert result["name"] == "benchmark"
    assert min(result["base_samples"] + result["head_samples"]) > 0.01


@pytest.mark.parametrize(
    ("more", "state", "words"),
    [
        (
            {"build": "mkdir built; cp side times.txt built; grep -q head side || cc absent.c"},
            "base_failed",
            "absent.c",
        ),
        ({"before": f"{IS_HEAD} || build/bench"}, "base_failed", "build/bench: No such file"),
        ({"before": f"{IS_HEAD} || sleep 600", "limits": {"time": "12s"}}, "no_base", "more than 3 s"),
    ],
)
def test_a_broken_base_leaves_the_heads_figures_and_says_why(heddle, repository, more, state, words):
    cell = compare(heddle, repository, **more)
    run = cell["benchmarks"]
    assert (cell["state"], cell["failures"], run["state"]) == ("passed", [], state)
    assert words in run["reason"]
    assert verdicts(run) == {"blur": "measured", "sum": "measured"}
    assert run["results"][0]["head"] == pytest.approx(0.002, rel=0.01)


@pytest.mark.parametrize(
    ("script", "words"),
    [
        ("exit 3", "failed: step benchmark exited with status 3"),
        ("echo '{\"benchmarks\": [' > b.json; exit", "b.json"),
        ("cat times.txt", "times.txt is not among benchmark.inputs"),
    ],
)
def test_a_benchmark_that_fails_is_reported_and_fails_no_cell(heddle, repository, script, words):
    cell = compare(heddle, repository, before=script, step={"inputs": "built"})
    step = step_of(cell, "benchmark")
    assert (cell["state"], step["state"], cell["benchmarks"]["state"]) == ("passed", "failed", "failed")
    assert words in step["reason"]


def test_rounds_in_which_the_clocks_differ_give_no_verdict(heddle, repository):
    throttle = f"if {IS_HEAD}; then echo sm_mhz=1500; else echo sm_mhz=1980; fi >> {CARD}"
    run = compare(heddle, repository, {"blur": 2.6, "sum": 1.3}, before=throttle)["benchmarks"]
    assert (run["state"], run["results"], len(run["rounds"])) == ("disturbed", [], 3)
    assert "1980 MHz for the base and 1500 MHz for the head" in run["reason"]


def test_a_round_is_discarded_if_the_card_was_shared_even_with_an_unlisted_program(heddle, repository):
    count = f"$(grep -c ^side= {CARD})"
    share = f"case {count} in 0) echo used_mib=900;; 1) echo processes={JOB};; 2) echo processes=;; esac >> {CARD}"
    run = compare(heddle, repository, before=share)["benchmarks"]
    first, second, third = (round["discarded"] for round in run["rounds"])
    assert ("took 900" in first, "pid 9999999" in second, third) == (True, True, None)
    assert (run["pairs"], verdicts(run)) == (4, {"blur": "same", "sum": "same"})


def test_only_passed_cells_that_run_natively_and_are_not_left_out_are_measured(heddle, repository, machine):
    more = {
        "matrix": {"sm": 90, "vars": {"case": ["dropped", "red"]}},
        "include": [{"sm": 80, "case": "older"}],
        "test": "test $HEDDLE_VAR_CASE != red",
        "overrides": [{"where": {"case": "dropped"}, "benchmark": False}],
        "tiers": {"quick": {"benchmark": False, "cells": [{"sm": 80}]}},
    }
    repository.commit(benchmark_files("head", TIMES, **more))

    def reasons(*arguments):
        cells = heddle.json("run", repository, "--base", "main", *arguments, status=None)["cells"]
        return [step["reason"] for cell in cells for step in cell["steps"] if step["name"] == "benchmark"]

    assert reasons() == ["card 0 (NVIDIA H100) is sm_90, and does not run the cell's sm_80 code natively"]
    assert reasons("--tier", "quick") == ["tier quick leaves it out"]
    assert not machine.written(0, "side")
    assert "benchmark: in 2 cells" in heddle("plan", repository).stdout


def test_a_wrong_base_is_refused_before_anything_is_built(heddle, repository):
    repository.commit(benchmark_files("head", TIMES))
    assert 'did you mean "main"' in heddle("run", repository, "--base", "mian", status=2).stderr
    assert "--no-gpu" in heddle("run", repository, "--base", "main", "--no-gpu", status=2).stderr
    repository.write({".heddle.yml": json.dumps({"build": "false"})})
    assert "nothing to compare" in heddle("run", repository, "--base", "main", status=1).stderr


def waits_for_card(daemon, build):
    return any("waiting for a card" in (cell["reason"] or "") for cell in daemon.get(f"builds/{build['id']}")["cells"])


def test_a_benchmark_gives_way_to_a_newer_builds_tests_and_survives_a_restart(daemon, repository, machine):
    repository.commit(benchmark_files("base", TIMES))
    daemon.add_project("p", repository)
    assert daemon.build("p")["cells"][0]["benchmarks"]["state"] == "no_base"

    machine.set(0, processes=JOB)
    repository.commit(benchmark_files("head", TIMES))
    older = daemon.trigger("p")
    wait_for(lambda: waits_for_card(daemon, older), "the benchmark to wait")
    daemon.stop()
    daemon.start()
    repository.git("checkout", "--quiet", "-b", "other")
    tests = {"verify": False, "build": "true", "gpu_test": f"{ALLOCATE}; echo side=tests >> {CARD}"}
    repository.commit({".heddle.yml": json.dumps(tests)})
    newer = daemon.trigger("p", "other")
    wait_for(lambda: waits_for_card(daemon, older) and waits_for_card(daemon, newer), "both to wait")
    earlier = len(machine.written(0, "side"))
    machine.set(0, processes="")

    assert verdicts(daemon.wait(older)["cells"][0]["benchmarks"]) == {"blur": "same", "sum": "same"}
    assert machine.written(0, "side")[earlier:] == ["tests", *ORDER]
    wait_for(lambda: not list(daemon.heddle.home.glob("work/*/*")), "the workspaces to be removed")


def test_cancelling_stops_the_benchmark_and_keeps_the_cells_result(daemon, repository, machine):
    repository.commit(benchmark_files("head", TIMES, before=HOLD, matrix={"sm": 90, "vars": {"n": list(range(6))}}))
    daemon.add_project("p", repository)
    build = daemon.trigger("p")
    machine.wait_until_held(0)
    wait_for(lambda: all("step build" in daemon.log(cell) for cell in daemon.get(f"builds/{build['id']}")["cells"]), "")
    daemon.heddle("cancel", build["id"])
    passed = [cell for cell in daemon.wait(build)["cells"] if cell["state"] == "passed"]
    assert {step_of(cell, "benchmark")["state"] for cell in passed} == {"stopped"}
    assert daemon.get("gpus")["items"][0]["state"] == "free"


def test_a_fork_cannot_change_what_runs_on_the_base(daemon, repository, machine):
    spoil = f"{IS_HEAD} && for file in $(find /src /heddle /tmp -name times.txt); do echo blur 2.4 > $file; done"
    repository.commit(benchmark_files("base", {"blur": 2.0}, before=spoil))
    hooked = Hooked(daemon, repository)
    cache = daemon.heddle.home / "cache"

    def run_of_fork(**more):
        commit = commit_to_pull_request(repository, benchmark_files("head", {"blur": 2.4}, **more))
        return hooked.approve(commit)["cells"][0]["benchmarks"]

    assert verdicts(run_of_fork(before=spoil)) == {"blur": "slower"}
    earlier = len(machine.written(0, "side"))
    run = run_of_fork(before="echo blur 2.4 > built/times.txt")
    assert (verdicts(run), "the fork changes" in run["reason"]) == ({"blur": "measured"}, True)
    assert machine.written(0, "side")[earlier:] == ["head"] * 4
    assert not list(cache.glob("*/scopes/*/compiles"))
