"""A card that other programs use too, as on a workstation, against the test-only NVML."""

import os
import shutil
import subprocess

import pytest

from harness import wait_for
from harness.cards import CARD, H100, run_cell, start_build, step_of
from harness.program import log_of

pytestmark = pytest.mark.usefixtures("machine")
OUT_OF_MEMORY = "echo CUDA error: out of memory; false"


def first_card(heddle):
    return heddle.json("gpu", "list")["items"][0]


@pytest.fixture
def desktop(heddle, machine):
    """A 4 GiB card that the oldest process draws on."""
    machine.add(H100 | {"gib": 4, "processes": "1:CG:500:3"})
    wait_for(lambda: first_card(heddle)["state"] == "free", "process 1 to count as resident")


@pytest.mark.usefixtures("desktop")
def test_a_cell_runs_beside_a_desktop_unless_the_card_is_exclusive(heddle, repository, machine):
    assert "an idle program holds 500.0" in log_of(run_cell(heddle, repository, "true"))
    machine.set(0, compute_mode=3)
    assert first_card(heddle)["process"]["pid"] == 1


@pytest.mark.usefixtures("desktop")
@pytest.mark.parametrize("processes", ["1:CG:500:60", "1:C:500:1", "1:CG:2000:0", "1:M:500:5"])
def test_a_process_that_computes_or_is_large_makes_the_card_busy(heddle, machine, processes):
    machine.set(0, processes=processes)
    assert first_card(heddle)["state"] == "busy"


def test_the_process_that_is_waited_for_is_named_without_its_arguments(daemon, repository, machine, tmp_path):
    program = shutil.copy("/bin/cat", tmp_path / "train-<b>a-large\x1b-model")
    with subprocess.Popen([f"{program} --token=hunter2", "-"], executable=program, stdin=subprocess.PIPE) as job:
        machine.add(H100 | {"processes": f"{job.pid}:C:9000:90"})
        name = "train-<b>a-large?-model"
        build = start_build(daemon, repository, "true")

        def reasons():
            return [cell["reason"] for cell in daemon.get(f"builds/{build['id']}")["cells"] if cell["reason"]]

        assert wait_for(reasons, "a wait") == [
            f"waiting for a card: {name} (pid {job.pid}) is using card 0 (NVIDIA H100)"
        ]
        assert daemon.get("gpus")["items"][0]["process"] == {"pid": job.pid, "name": name}
        assert f"busy: {name} (pid {job.pid})" in daemon.heddle("gpu", "list").stdout
    machine.set(0, processes="")
    assert daemon.wait(build)["state"] == "passed"


@pytest.mark.usefixtures("desktop")
@pytest.mark.parametrize(
    ("step", "state"),
    [
        ({"run": OUT_OF_MEMORY}, "failed"),
        ({"run": OUT_OF_MEMORY, "memory": "2G"}, "failed"),
        ({"run": OUT_OF_MEMORY, "memory": "4G"}, "error"),
        ({"run": f"echo processes=1:CG:900:0 >> {CARD}; {OUT_OF_MEMORY}"}, "error"),
    ],
    ids=["unchanged", "left-enough", "took-what-was-asked", "grew"],
)
def test_a_desktop_excuses_running_out_of_memory_only_if_it_may_be_the_cause(heddle, repository, step, state):
    assert run_cell(heddle, repository, step, status=None)["state"] == state


def test_a_card_with_no_memory_of_its_own_has_the_machines(heddle, repository, machine):
    machine.add({"model": "NVIDIA GB10", "sm": 121})
    assert first_card(heddle)["memory"] == os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    step = {"run": "true", "memory": "1G"}
    assert step_of(run_cell(heddle, repository, step, matrix={"sm": [121]}))["state"] == "passed"
