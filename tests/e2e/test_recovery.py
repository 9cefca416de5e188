"""What the daemon does when it is stopped or killed, or loses a worker."""

import json
import os
import signal
import socket
import subprocess
import uuid

import pytest

from harness import wait_for
from harness.daemon_helpers import add, query, wait_for_output, wait_until_tidy
from harness.processes import cgroups_of, children_of, kill_with_workers, processes_naming, read_command, workers_of
from harness.repository import script_recipe


def test_a_cell_that_is_always_interrupted_ends_as_an_error(heddle, serve, repository):
    heddle.configure("attempts: 2")
    daemon = serve()
    add(daemon, repository, "printf 'half a line'; sleep 600")
    build = daemon.trigger("p")
    for attempt in (1, 2):
        wait_for_output(daemon, build, "half a line", attempt)
        kill_with_workers(daemon)
        daemon.start()

    [cell] = daemon.wait(build)["cells"]
    assert cell["state"] == "error"
    assert cell["reason"] == "interrupted 2 times, which is the limit (attempts in config.yml)"
    assert "half a line\nheddle: attempt 2 of 2," in daemon.log(cell)


@pytest.mark.parametrize(
    ("whom", "how"), [("worker", signal.SIGTERM), ("worker", signal.SIGKILL), ("fork server", signal.SIGKILL)]
)
def test_a_cell_whose_worker_is_ended_runs_again(gate, daemon, repository, whom, how):
    add(daemon, repository, gate.wait)
    build = daemon.trigger("p")
    wait_for_output(daemon, build, "waiting")

    os.kill(*(workers_of(daemon) if whom == "worker" else children_of(daemon.process.pid)), how)

    wait_for_output(daemon, build, "waiting", 2)
    gate.open()
    assert daemon.wait(build)["state"] == "passed"


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGKILL])
@pytest.mark.parametrize(("attempts", "verdict"), [(2, "passed"), (1, "error")])
def test_a_fetch_whose_worker_is_killed_begins_again_in_a_clean_checkout(
    heddle, serve, repository, gate, attempts, verdict, how
):
    heddle.configure(f"{gate.setting}attempts: {attempts}")
    daemon = serve()
    add(daemon, repository, more=f"fetch: mkdir only-once; {gate.wait}")
    build = daemon.trigger("p")
    wait_for(lambda: list(heddle.home.glob("work/*/seed/*/only-once")), "the fetch to begin")
    [worker] = workers_of(daemon)

    os.kill(worker, how)
    wait_for(lambda: not read_command(worker), "the worker to end")
    gate.open()

    assert daemon.wait(build)["state"] == verdict


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGKILL])
def test_a_run_whose_fetch_loses_its_worker_does_not_go_on_with_another_source(heddle, repository, gate, how):
    recipe = script_recipe("grep mended file", f"fetch: touch begun; {gate.wait}")
    repository.commit({".heddle.yml": recipe, "file": "broken"})
    with heddle.start("run", repository, "--json", stdout=subprocess.PIPE) as run:
        wait_for(lambda: list(heddle.home.glob("runs/*/work/*/seed/*/begun")), "the fetch to begin")
        [worker] = children_of(*children_of(run.pid))
        repository.write({"file": "mended"})

        os.kill(worker, how)
        wait_for(lambda: not read_command(worker), "the worker to end")
        gate.open()

        [cell] = json.load(run.stdout)["cells"]
    assert (run.returncode, cell["state"], "worker" in cell["reason"]) == (3, "error", True)


def test_a_checkout_whose_worker_is_killed_begins_again(daemon):
    with socket.create_server(("127.0.0.1", 0)) as remote:
        remote.settimeout(120)
        daemon.add_project("p", f"http://127.0.0.1:{remote.getsockname()[1]}/p.git")
        build = daemon.trigger("p")
        with remote.accept()[0]:
            os.kill(*workers_of(daemon), signal.SIGKILL)
            remote.accept()[0].close()
    assert "worker" not in daemon.wait(build)["reason"]


@pytest.mark.parametrize("sandbox", ["on", "off"])
def test_nothing_is_left_of_a_daemon_that_was_killed_with_its_workers(heddle, serve, repository, sandbox):
    heddle.configure(f"attempts: 1\nsandbox: {sandbox}")
    daemon = serve()
    marker = uuid.uuid4().hex
    add(daemon, repository, f"setsid bash -c 'echo waiting; sleep 600; : {marker}' & sleep 600")
    build = daemon.trigger("p")
    wait_for_output(daemon, build, "waiting")
    cgroups = cgroups_of(processes_naming(marker))
    if sandbox == "off" and not cgroups:
        pytest.skip("with no sandbox, only a cgroup can find a dead worker's processes")

    kill_with_workers(daemon)
    daemon.start()

    assert daemon.wait(build)["state"] == "error"
    wait_for(lambda: not processes_naming(marker), "the step's processes to end")
    assert not [folder for folder in cgroups if folder.exists()]
    wait_until_tidy(heddle.home)


def test_a_new_daemon_waits_for_the_workers_of_the_last(heddle, daemon, repository):
    add(daemon, repository, "echo waiting; sleep 600")
    wait_for_output(daemon, daemon.trigger("p"), "waiting")
    [worker] = workers_of(daemon)
    os.kill(worker, signal.SIGSTOP)
    daemon.kill()

    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with heddle.start("serve", "--listen", "127.0.0.1:0", **pipes) as second:
        first_line = second.stdout.readline()
        os.kill(worker, signal.SIGCONT)
        next_line = second.stdout.readline()
        second.send_signal(signal.SIGINT)
        second.communicate()

    assert "waiting for the workers of the last daemon" in first_line
    assert next_line.startswith("listening on")
    assert "waiting\nheddle: step build was stopped\n" in (heddle.home / "logs/1.log").read_text()


def test_sigterm_lets_running_cells_finish_and_starts_no_more(heddle, serve, repository, gate):
    heddle.configure(gate.setting + "drain: 1h\nslots: 1")
    daemon = serve()
    add(daemon, repository, gate.wait, "matrix: {sm: [75, 80]}")
    build = daemon.trigger("p")
    wait_for_output(daemon, build, "waiting")

    daemon.process.terminate()
    wait_for(lambda: daemon.get("/healthz")["status"] == "paused", "the drain to begin")
    later = daemon.trigger("p")
    gate.open()

    assert daemon.process.wait() == 0
    assert "the daemon is stopping" in later["reason"]
    assert sorted(query(heddle.home, "SELECT state, attempts FROM cells")) == [("passed", 1), ("queued", 0)]
    assert not list(heddle.home.glob("work/*"))
    daemon.start()
    assert [daemon.wait(each)["state"] for each in (build, later)] == ["passed", "passed"]


@pytest.mark.parametrize(("drain", "signals"), [("1s", 1), ("1h", 2)])
def test_a_drain_ends_at_its_time_or_at_a_second_signal(heddle, serve, repository, drain, signals):
    heddle.configure(f"drain: {drain}")
    daemon = serve()
    add(daemon, repository, "echo waiting; sleep 600")
    wait_for_output(daemon, daemon.trigger("p"), "waiting")

    for _ in range(signals):
        daemon.process.terminate()
        wait_for(lambda: "stopping once" in daemon.output.read_text(), "the drain to begin")

    assert daemon.process.wait(timeout=120) == 0
    assert query(heddle.home, "SELECT finished_at FROM cells UNION ALL SELECT finished_at FROM builds") == [(None,)] * 2


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_a_restart_goes_on_with_the_same_commit_and_keeps_the_partial_log(gate, daemon, repository, how):
    add(daemon, repository, gate.wait)
    build = daemon.trigger("p")
    wait_for_output(daemon, build, "waiting")

    daemon.process.send_signal(how)
    daemon.process.wait()
    repository.commit({".heddle.yml": "build: exit 1"})
    daemon.start()
    wait_for_output(daemon, build, "waiting", 2)
    gate.open()

    build = daemon.wait(build)
    assert (build["state"], build["source"]["ref"]) == ("passed", "refs/heads/main")
    assert daemon.log(build["cells"][0]).count("waiting") == 2


def test_a_failure_outlives_a_restart_that_finds_the_repository_gone(serve, repository):
    daemon = serve("--slots", "1")
    add(daemon, repository, "[ $HEDDLE_SM = 80 ]; echo waiting; sleep 600", "matrix: {sm: [75, 80]}")
    build = daemon.trigger("p")
    wait_for_output(daemon, build, "waiting")
    daemon.stop()
    repository.path.rename(repository.path.with_name("moved"))

    daemon.start()

    build = daemon.wait(build)
    assert [build["state"], *(cell["state"] for cell in build["cells"])] == ["failed", "failed", "error"]
