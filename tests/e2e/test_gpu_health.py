"""Whether a fault is the card's or the project's, against the test-only NVML."""

import json
from pathlib import Path

import pytest

from harness import wait_for
from harness.cards import CARD, H100, JOB, run_cell, start_build, step_of
from harness.program import log_of

pytestmark = pytest.mark.usefixtures("machine")


@pytest.mark.parametrize(
    ("fault", "words"),
    [("xid=79", "Xid 79"), ("status=15", "fallen off the bus"), ("memory_errors=1", "uncorrectable memory error")],
)
def test_a_card_that_fails_is_quarantined_and_the_cell_moves(daemon, repository, machine, fault, words):
    machine.add(H100, H100)
    script = f"if [ -e /dev/nvidia7 ]; then echo {fault} >> /dev/nvidia7; exit 1; fi"
    build = daemon.wait(start_build(daemon, repository, script))
    (cell,) = build["cells"]
    assert (build["state"], cell["cards"][0]["uuid"], cell["tests"][0]["flaky"]) == ("passed", "GPU-1-0", False)
    assert words in daemon.log(cell)

    sick = daemon.get("gpus")["items"][0]
    assert (sick["uuid"], sick["state"]) == ("GPU-0-0", "quarantined")
    assert words in sick["quarantine"]["reason"]
    machine.set(0, status=0)
    assert daemon.build("p")["cells"][0]["cards"][0]["uuid"] == "GPU-1-0"
    assert len(machine.written(0, fault.split("=")[0])) == 1 + fault.startswith("status")

    reader = daemon.make_token("read")
    daemon.call("POST", "gpus/GPU-0-0/release", token=reader, status=403)
    daemon.heddle("gpu", "release", "GPU-0-0")
    daemon.call("POST", "gpus/GPU-0-0/release", status=404)
    wait_for(lambda: daemon.get("gpus")["items"][0]["state"] == "free", "the card to be free")


def test_a_fault_with_no_other_card_is_an_error_and_lasts_until_release(heddle, repository, machine):
    machine.add(H100)
    cell = run_cell(heddle, repository, f"echo xid=48 >> {CARD}", status=3)
    assert (cell["state"], cell["failures"], cell["tests"]) == ("error", [], [])
    assert "Xid 48" in cell["reason"]
    assert "heddle gpu release GPU-0-0" in step_of(run_cell(heddle, repository, "true", status=3))["reason"]
    assert "quarantined: Xid 48" in heddle("gpu", "list").stdout
    heddle("gpu", "release", "GPU-0-0")
    assert step_of(run_cell(heddle, repository, "true"))["state"] == "passed"


def test_one_cell_quarantines_at_most_two_cards(heddle, repository, machine):
    machine.add(H100, H100, H100)
    assert run_cell(heddle, repository, f"echo xid=79 >> {CARD}", status=3)["state"] == "error"
    assert [card["state"] for card in heddle.json("gpu", "list")["items"]] == ["quarantined", "quarantined", "free"]


def test_the_programs_own_fault_fails_the_cell_and_is_in_its_manifest(heddle, repository, machine):
    machine.add(H100)
    script = f"echo xid=31 >> {CARD}; echo CUDA error: an illegal memory access was encountered; false"
    cell = run_cell(heddle, repository, script, status=1)
    manifest = json.loads(Path(cell["manifest"]).read_text())
    assert (manifest["state"], manifest["signature"]) == ("failed", cell["failures"][0]["signature"])
    assert "the driver reported Xid 31" in log_of(cell)
    assert "It fails as the original did" in heddle("reproduce", cell["manifest"], status=1).stdout


@pytest.mark.parametrize(
    ("script", "words"),
    [
        ("echo CUDA driver version is insufficient for CUDA runtime version", "driver cannot run this"),
        (f"echo processes={JOB} >> {CARD}; echo CUDA error: out of memory", "another program was using it too"),
    ],
)
def test_the_project_is_not_blamed_for_the_machine(heddle, repository, machine, script, words):
    machine.add(H100)
    cell = run_cell(heddle, repository, f"{script}; false", status=3)
    assert cell["state"] == "error"
    assert words in cell["reason"]


def test_a_sanitizers_error_inside_a_test_that_passed_is_the_cause(heddle, repository, machine):
    machine.add(H100)
    output = """    Start 1: app
========= Error: Race reported between Write access at sum(float *)+0x50 in sum.cu:2
=========     and Read access at sum(float *)+0x60 in sum.cu:3 [128 hazards]
1/1 Test #1: app ..............................   Passed    0.50 sec
100% tests passed, 0 tests failed out of 1
========= RACECHECK SUMMARY: 1 hazard displayed (1 error, 0 warnings)
"""
    repository.write({"output": output})
    cell = run_cell(heddle, repository, "cat output; exit 86", status=1)
    (failure,) = cell["failures"]
    assert (failure["category"], failure["hint"]) == ("gpu-memory-error", "compute-sanitizer caught it at sum.cu:3")
    assert "Race reported" in log_of(cell).splitlines()[failure["line"] - 1]
