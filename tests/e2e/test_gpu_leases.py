"""Who has which card, and who waits for one, against the test-only NVML."""

import fcntl
import os
import signal
import subprocess

import pytest

from harness import SHORT_LIMIT, wait_for
from harness.cards import A100, CARD, H100, HOLD, JOB, run_cell, start_build, step_of
from harness.processes import kill_with_workers, workers_of
from harness.program import Heddle, log_of

pytestmark = pytest.mark.usefixtures("machine")


def wait_for_reason(daemon, build, words):
    def found():
        return [cell for cell in daemon.get(f"builds/{build['id']}")["cells"] if words in (cell["reason"] or "")]

    return wait_for(found, words)


def cells(count):
    return {"vars": {"n": list(range(count))}}


def test_cards_are_chosen_by_count_memory_and_the_operators_list(heddle, repository, machine):
    machine.add(A100, H100, H100, H100)
    heddle.configure("gpus: {allow: [0, GPU-2-0, 3]}")
    cell = run_cell(heddle, repository, {"run": "true", "gpus": 2, "memory": "80G"})
    assert [card["uuid"] for card in cell["cards"]] == ["GPU-2-0", "GPU-3-0"]
    reason = step_of(run_cell(heddle, repository, {"run": "true", "gpus": 3, "memory": "80G"}, status=3))["reason"]
    assert "need 3 cards, and this machine has 2" in reason
    assert "card 1 (NVIDIA H100) is not in gpus.allow" in reason


def test_a_mig_instance_is_leased_and_never_its_card(heddle, repository, machine):
    machine.add(A100 | {"instances": 2})
    assert [card["uuid"] for card in heddle.json("gpu", "list")["items"]] == ["MIG-0-1", "MIG-0-2"]
    heddle.configure("gpus: {allow: [MIG-0-2]}")
    neighbours_fault = f"echo 'xid=94 1' >> {CARD}"
    cell = run_cell(heddle, repository, f"echo /dev/nvidia-caps/* $CUDA_VISIBLE_DEVICES; {neighbours_fault}")
    assert "/dev/nvidia-caps/nvidia-cap20 /dev/nvidia-caps/nvidia-cap21 MIG-0-2\n" in log_of(cell)


def test_no_card_is_leased_twice_among_a_daemon_and_runs_of_other_homes(daemon, repository, machine, tmp_path):
    machine.add(H100, H100)
    script = f"echo use=in >> {CARD}; {HOLD}; sleep 0.1; echo use=out >> {CARD}"
    build = start_build(daemon, repository, {"run": script, "require": "all"}, matrix=cells(8))
    others = [Heddle(tmp_path / name) for name in ("second", "third")]
    runs = [other.start("run", repository, env=machine.environment, stdout=subprocess.DEVNULL) for other in others]
    for index in (0, 1):
        machine.wait_until_held(index)
    for index in (0, 1):
        machine.set(index, go=1)

    assert [run.wait() for run in runs] == [0, 0]
    assert daemon.wait(build)["state"] == "passed"
    uses = [machine.written(index, "use") for index in (0, 1)]
    assert all(use == ["in", "out"] * (len(use) // 2) for use in uses)
    assert len(uses[0] + uses[1]) == 2 * 24


def test_only_so_many_built_cells_wait_for_a_card(serve, repository, machine):
    machine.add(H100)
    daemon = serve("--slots", "1")
    without_card = [{"where": {"n": 12}, "gpu_test": False}]
    build = start_build(daemon, repository, HOLD, matrix=cells(13), overrides=without_card)
    machine.wait_until_held(0)

    def states():
        return [cell["state"] for cell in daemon.get(f"builds/{build['id']}")["cells"]]

    wait_for(lambda: states()[-1] == "passed", "the cell that needs no card")
    repository.commit({".heddle.yml": "{build: 'true', verify: false}"})
    daemon.add_project("other", repository)
    assert [daemon.build(project)["state"] for project in ("p", "other")] == ["passed", "passed"]
    assert sorted(states()) == ["passed"] + 3 * ["queued"] + (1 + 8) * ["running"]
    machine.set(0, go=1)
    assert daemon.wait(build)["state"] == "passed"


def test_cells_go_on_building_while_one_has_the_card(serve, repository, machine):
    machine.add(H100)
    daemon = serve("--slots", "1")
    build = start_build(daemon, repository, HOLD, matrix=cells(3))
    machine.wait_until_held(0)
    wait_for(lambda: len(wait_for_reason(daemon, build, "other cells come first")) == 2, "the rest to be built")

    (card,) = daemon.get("gpus")["items"]
    assert (card["state"], card["lease"]["build"]) == ("leased", build["id"])
    assert "heddle: leased card 0" in daemon.log({"id": card["lease"]["cell"]})
    machine.set(0, go=1)
    assert daemon.wait(build)["state"] == "passed"
    assert daemon.get("gpus")["items"][0]["lease"] is None


def test_a_cell_waits_for_another_program_and_for_another_lease(daemon, repository, machine):
    machine.add(H100 | {"processes": JOB})
    build = start_build(daemon, repository, HOLD)
    (cell,) = wait_for_reason(daemon, build, "another program (pid 9999999) is using card 0")
    with open(machine.locks / "heddle-GPU-0-0.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        machine.set(0, processes="")
        wait_for_reason(daemon, build, "is leased outside this Heddle")
        assert not machine.written(0, "held")
    wait_for(lambda: daemon.get(f"cells/{cell['id']}")["reason"] is None, "the wait to end")
    machine.set(0, go=1)
    assert daemon.wait(build)["state"] == "passed"


def test_the_wait_for_another_program_ends_at_the_operators_limit(heddle, repository, machine):
    machine.add(H100 | {"processes": JOB})
    heddle.configure(f"limits: {{time: {SHORT_LIMIT}s}}")
    assert "gave up waiting for a card" in run_cell(heddle, repository, "true", status=3)["reason"]


def test_cancelling_frees_the_card_and_ends_the_cells_that_wait(daemon, repository, machine):
    machine.add(H100)
    build = start_build(daemon, repository, HOLD, matrix=cells(2))
    machine.wait_until_held(0)
    wait_for_reason(daemon, build, "waiting for a card")
    daemon.heddle("cancel", build["id"])
    assert [cell["state"] for cell in daemon.wait(build)["cells"]] == ["cancelled"] * 2
    assert daemon.get("gpus")["items"][0]["state"] == "free"


def test_a_restart_builds_again_the_cells_that_were_on_a_card_or_waiting(daemon, repository, machine):
    machine.add(H100)
    build = start_build(daemon, repository, HOLD, matrix=cells(2))
    machine.wait_until_held(0)
    wait_for_reason(daemon, build, "waiting for a card")
    daemon.stop()
    machine.set(0, go=1)
    daemon.start()
    assert [step_of(cell)["state"] for cell in daemon.wait(build)["cells"]] == ["passed"] * 2


def test_the_lease_outlasts_every_process_of_a_step_that_hangs(heddle, repository, machine):
    machine.add(H100)
    script = f"setsid flock {CARD} sleep 600 & sleep 600"
    cell = run_cell(heddle, repository, {"run": script, "retries": 2}, status=1, limits={"time": f"{SHORT_LIMIT}s"})
    assert (cell["failures"][0]["category"], step_of(cell)["retries"]) == ("timeout", 0)
    with open(machine.root / "dev/nvidia7") as card:
        fcntl.flock(card, fcntl.LOCK_EX | fcntl.LOCK_NB)
    assert heddle.json("gpu", "list")["items"][0]["state"] == "free"


def test_a_card_is_free_again_after_the_daemon_and_its_worker_are_killed(serve, repository, machine):
    machine.add(H100)
    daemon = serve()
    build = start_build(daemon, repository, HOLD)
    machine.wait_until_held(0)

    kill_with_workers(daemon)
    daemon.start()

    wait_for(lambda: len(machine.written(0, "held")) == 2, "the cell to hold the card again")
    machine.set(0, go=1)
    assert daemon.wait(build)["state"] == "passed"


def test_a_cell_whose_worker_is_killed_on_a_card_is_built_and_tested_again(serve, repository, machine):
    machine.add(H100)
    daemon = serve()
    build = start_build(daemon, repository, f"mkdir only-once; {HOLD}")
    machine.wait_until_held(0)

    os.kill(*workers_of(daemon), signal.SIGKILL)

    wait_for(lambda: len(machine.written(0, "held")) == 2, "the cell to hold the card again")
    machine.set(0, go=1)
    [cell] = daemon.wait(build)["cells"]
    assert cell["state"] == "passed"
    assert "attempt 2 of 10" in daemon.log(cell)
