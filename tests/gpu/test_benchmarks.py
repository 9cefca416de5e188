"""`make test-gpu`: benchmarks on this machine's first card. With `-s`, each test prints its figures."""

import json
import os
from pathlib import Path

import pytest

from harness import wait_for
from harness.benchmarks import verdicts

pytestmark = pytest.mark.skipif("HEDDLE_TEST_GPU" not in os.environ, reason="needs a card: run `make test-gpu`")

USUAL, SLOWER = 4000, 4200


def commit(repository, steps, note, **more):
    """The step names no `inputs`, so equal programs are measured too."""
    benchmark = {"run": "./benchmark > b.json", "reports": ["b.json"]}
    recipe = {"build": "nvcc -O2 $NVCC_GENCODE -o benchmark main.cu", "benchmark": benchmark, **more}
    source = f"#define STEPS {steps}\n" + Path(__file__).with_name("benchmark.cu").read_text()
    return repository.commit({".heddle.yml": json.dumps(recipe), "main.cu": source, "notes": note}, note)


def describe_round(round):
    clocks = f"{round['base_clocks']} and {round['head_clocks']}"
    return f"{clocks}, discarded: {round['discarded']}" if round["discarded"] else clocks


def show(title, runs):
    print(f"\n{title}")
    for run in runs:
        clocks = "; ".join(map(describe_round, run["rounds"]))
        print(f"{run['text']}; {run['pairs']} pairs in {run['card_ms'] / 1000:.1f} s; clocks: {clocks}")
        for result in run["results"]:
            print(f"    {result['name']}: {result['text']}")
    print(f"{title}: {len(runs)} leases, {sum(run['card_ms'] for run in runs) / 1000:.0f} s on the card", flush=True)


def compare(heddle, repository, steps, times):
    """Each cell is one comparison, in a lease of its own."""
    matrix = {"vars": {"n": list(range(times))}}
    base = commit(repository, USUAL, "base", matrix=matrix)
    commit(repository, steps, "head", matrix=matrix)
    cells = heddle.json("run", repository, "--base", base)["cells"]
    assert all("benchmarks" in cell for cell in cells), cells[0]["steps"]
    return [cell["benchmarks"] for cell in cells]


def test_20_comparisons_of_equal_code_call_nothing_slower(heddle, repository, card):
    runs = compare(heddle, repository, USUAL, 20)
    show("equal code", runs)
    assert [run["state"] for run in runs] == ["compared"] * 20
    assert [run["counts"]["slower"] for run in runs] == [0] * 20


def test_a_slowdown_of_5_percent_is_found_in_10_of_10(heddle, repository, card):
    runs = compare(heddle, repository, SLOWER, 10)
    show("5% more work", runs)
    slower = [[name for name, verdict in verdicts(run).items() if verdict == "slower"] for run in runs]
    assert slower == [["polynomial"]] * 10


def test_a_bisect_among_8_commits_names_the_one_that_is_slower(repository, card, serve):
    daemon = serve()
    commit(repository, USUAL, "good")
    daemon.add_project("p", repository)
    daemon.build("p")
    commits = [commit(repository, USUAL if number < 5 else SLOWER, f"commit {number}") for number in range(8)]
    daemon.build("p")
    try:
        (regression,) = daemon.get("regressions?kind=performance")["items"]
        assert regression["category"] == "slower"
        started = regression["bisect"] or daemon.call("POST", "bisects", {"regression": regression["id"]}, 202)["id"]
        wait_for(lambda: daemon.get(f"bisects/{started}")["state"] != "running", "the bisect", seconds=300)
    finally:
        builds = [daemon.get(f"builds/{build['id']}") for build in reversed(daemon.get("builds")["items"])]
        show("bisect", [cell["benchmarks"] for build in builds for cell in build["cells"] if "benchmarks" in cell])
    assert daemon.get(f"regressions/{regression['id']}")["first_bad"] == commits[5]
