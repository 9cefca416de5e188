"""Jobs that wait, are cancelled, or lose their node, the controller or the daemon."""

import os
import signal

import pytest

from harness import SHORT_LIMIT, wait_for
from harness.cluster import SHARING, nodes_in, run_cells
from harness.processes import descendants, read_command, signal_each
from harness.repository import script_recipe

pytestmark = SHARING


class Held:
    """A daemon's build of one cell that stays in its build step until `release`."""

    def __init__(self, cluster, heddle, serve, repository, gate, ending="true", pool=None, **settings):
        self.gate = gate
        cluster.connect(heddle, {"ci": pool or {}}, sandbox={"mounts": [str(gate)]}, **settings)
        self.daemon = serve()
        script = f"echo holding; until [ -e {gate}/open ]; do sleep 0.05; done; {ending}"
        repository.commit({".heddle.yml": script_recipe(script)})
        self.daemon.add_project("p", repository)
        self.trigger()

    def trigger(self):
        self.build = self.daemon.trigger("p")
        return self.build

    def cell(self):
        return wait_for(lambda: self.daemon.get(f"builds/{self.build['id']}")["cells"], "the plan")[0]

    def log(self):
        return self.daemon.log(self.cell())

    def wait_until_held(self, times=1):
        """Return the node."""
        wait_for(lambda: self.log().count("holding\n") == times, f"start {times} of the step")
        return nodes_in(self.log())[-1]

    def wait_for_reason(self, words):
        wait_for(lambda: words in (self.cell()["reason"] or ""), words)

    def release(self):
        (self.gate / "open").touch()
        return self.daemon.wait(self.build)


@pytest.fixture
def hold(cluster, heddle, serve, repository, mounted):
    return lambda **options: Held(cluster, heddle, serve, repository, mounted, **options)


def test_a_waiting_cell_shows_slurms_reason_and_cancelling_ends_its_job(cluster, hold):
    free = cluster.occupy("n1", "--exclusive")
    held = hold(pool={"constraint": "one"})
    held.wait_for_reason("waiting for Slurm in pool ci: Resources")
    held.daemon.call("POST", f"builds/{held.build['id']}/cancel", status=202)
    assert held.daemon.wait(held.build)["cells"][0]["state"] == "cancelled"
    wait_for(lambda: not cluster.jobs(), "the waiting job to go")

    held.trigger()
    held.wait_for_reason("Resources")
    free()
    held.wait_until_held()
    wait_for(lambda: held.cell()["reason"] is None, "the reason to go")
    held.daemon.call("POST", f"builds/{held.build['id']}/cancel", status=202)
    assert held.daemon.wait(held.build)["cells"][0]["reason"] == "stopped in step build"
    wait_for(lambda: not cluster.jobs(), "the running job to go")
    cluster.wait_until_tidy("n1")


def test_a_job_gives_up_on_a_pool_that_stays_full(cluster, heddle, repository):
    cluster.occupy("n1", "--exclusive")
    cluster.connect(heddle, {"ci": {"constraint": "one", "wait": "1s"}})
    cell = run_cells(heddle, repository, script_recipe("true"), status=3)[0]
    assert "pool ci gave no node within its `wait` of 1 s" in cell["reason"]


def test_a_cell_whose_node_dies_runs_on_the_other_and_has_its_own_verdict(cluster, hold):
    held = hold(ending="echo 'a.cu(1): error: identifier \"x\" is undefined'; false")
    first = held.wait_until_held()
    cluster.kill_node(first)
    assert held.wait_until_held(2) != first
    cell = held.release()["cells"][0]
    assert f"the job on node {first} of pool ci was lost" in held.log()
    assert "as NODE_FAIL" in held.log()
    assert cell["state"] == "failed"
    assert held.log().splitlines()[cell["failures"][0]["line"] - 1].startswith("a.cu(1)")


def test_a_node_that_falls_silent_is_an_error_and_no_regression(cluster, hold):
    held = hold(pool={"silence": f"{SHORT_LIMIT}s"}, attempts=1)
    held.release()
    (held.gate / "open").unlink()
    held.trigger()
    thaw = cluster.freeze_node(held.wait_until_held())
    try:
        build = held.daemon.wait(held.build)
    finally:
        thaw()
    assert (build["state"], build["cells"][0]["state"], build["causes"]) == ("error", "error", [])
    assert "it fell silent" in held.log()
    assert held.daemon.get("regressions")["items"] == []
    wait_for(lambda: not cluster.jobs(), "the job to go")


def test_a_preempted_job_runs_again_elsewhere(cluster, hold):
    held = hold()
    first = held.wait_until_held()
    cluster.occupy(first, "--exclusive", "--partition=urgent")
    assert held.wait_until_held(2) != first
    assert held.release()["state"] == "passed"
    assert "PREEMPTED" in held.log()


def test_a_failure_counts_for_nothing_if_slurm_was_ending_the_job(cluster, hold, mounted):
    held = hold(ending=f"[ ! -e {mounted}/signalled ]")
    node = held.wait_until_held()
    processes = descendants(cluster.processes[node].pid)
    (role,) = [pid for pid in processes if b"\0_node\0" in read_command(pid)]
    # Slurm signals one process after another. Here the step has failed before Heddle has its turn.
    os.kill(role, signal.SIGSTOP)
    for name in ("signalled", "open"):
        (mounted / name).touch()
    (log,) = cluster.folder(node).glob("work/*/*/log")
    wait_for(lambda: b"exited with status 1" in log.read_bytes(), "the step to fail")
    (mounted / "signalled").unlink()
    os.kill(role, signal.SIGTERM)
    os.kill(role, signal.SIGCONT)
    assert held.release()["state"] == "passed"
    assert len(nodes_in(held.log())) == 2


def test_a_job_that_someone_cancels_in_slurm_is_an_error(cluster, hold):
    held = hold()
    held.wait_until_held()
    cluster.run("scancel", *cluster.jobs())
    cell = held.daemon.wait(held.build)["cells"][0]
    assert (cell["state"], cell["failures"]) == ("error", [])
    assert "someone cancelled" in cell["reason"]


def test_running_waiting_and_new_jobs_outlast_a_restart_of_the_controller(cluster, hold):
    held = hold(pool={"constraint": "one", "cores": 2})
    held.wait_until_held()
    builds = [held.build, held.trigger()]
    held.wait_for_reason("Resources")
    cluster.stop_controller()
    builds.append(held.trigger())
    held.wait_for_reason("controller")
    cluster.start_controller()
    for held.build in builds:
        assert held.release()["state"] == "passed"
        assert nodes_in(held.log()) == ["n1"]


@pytest.mark.parametrize("with_its_children", [False, True])
def test_a_killed_daemon_leaves_no_job_behind(cluster, hold, with_its_children):
    held = hold()
    held.wait_until_held()
    orphans = set(cluster.jobs())
    process = held.daemon.process
    # Stopped first, so that none can tell Slurm that another has died.
    victims = [process.pid, *(descendants(process.pid) if with_its_children else [])]
    signal_each(victims, signal.SIGSTOP)
    signal_each(reversed(victims), signal.SIGKILL)
    process.wait()
    if with_its_children:
        assert set(cluster.jobs()) == orphans
    else:
        wait_for(lambda: not cluster.jobs(), "the job to end by itself")

    held.daemon.start()
    held.wait_until_held(2)
    wait_for(lambda: not orphans & set(cluster.jobs()), "the orphan to be cancelled")
    assert held.release()["state"] == "passed"
    wait_for(lambda: not cluster.jobs(), "the last job to go")


def test_a_run_beside_the_daemon_leaves_its_jobs_alone(cluster, hold, heddle, repository):
    held = hold()
    held.wait_until_held()
    # Long enough for the run to look for strays twice.
    run_cells(heddle, repository, script_recipe("sleep 3"))
    assert held.release()["state"] == "passed"
    assert len(nodes_in(held.log())) == 1
