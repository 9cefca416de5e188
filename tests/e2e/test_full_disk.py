"""What the daemon does when it runs out of disk."""

import contextlib
import errno
import os
import re
import subprocess

import pytest

from harness import wait_for
from harness.daemon import Daemon
from harness.daemon_helpers import add, metrics, wait_for_output
from harness.processes import workers_of
from harness.program import Heddle


@pytest.fixture
def small_disk(tmp_path):
    """The daemon's output goes elsewhere, so that it can be read when the disk is full."""
    if os.geteuid() != 0:
        pytest.skip("only root can mount a small disk")
    (tmp_path / "disk").mkdir()
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=32m", "tmpfs", tmp_path / "disk"], check=True)
    (tmp_path / "disk/home-daemon.log").symlink_to(tmp_path / "daemon.log")
    yield tmp_path / "disk"
    subprocess.run(["umount", "--lazy", tmp_path / "disk"], check=True)


def fill(path):
    with pytest.raises(OSError, match=os.strerror(errno.ENOSPC)):
        path.write_bytes(bytes(32 * 2**20))


def test_a_full_disk_pauses_the_queue_until_there_is_room(small_disk, repository, gate):
    heddle = Heddle(small_disk / "home")
    heddle.configure(gate.setting)
    daemon = Daemon(heddle)
    with contextlib.ExitStack() as stack:
        stack.callback(daemon.stop)
        add(daemon, repository, gate.wait + "; head -c 4M /dev/zero > out || exit 1")
        build = daemon.trigger("p")
        wait_for_output(daemon, build, "waiting")

        fill(small_disk / "ballast")
        refusal = daemon.request("POST", "projects/p/builds", {})
        gate.open()
        wait_for(lambda: not workers_of(daemon), "the cell to run out of room")
        wait_for(lambda: "the queue is paused" in daemon.output.read_text(), "the pause")

        assert (refusal.status, refusal.json["detail"][:16]) == (503, "the disk is full")
        assert re.search(r"the disk is full: it has .* free", daemon.get(f"builds/{build['id']}")["reason"])
        assert daemon.get("/healthz", token=None)["status"] == "paused"
        assert metrics(daemon)["heddle_queue_paused"] == 1

        (small_disk / "ballast").unlink()

        build = daemon.wait(build)
        assert build["state"] == "passed"
        assert daemon.log(build["cells"][0]).count("waiting") == 2
        assert daemon.get("/healthz", token=None)["status"] == "ok"
        assert "the disk has room again" in daemon.output.read_text()
        assert len(daemon.get("builds")["items"]) == 1


def test_a_start_on_a_full_disk_clears_the_work_folder_or_says_what_is_wrong(small_disk):
    heddle = Heddle(small_disk / "home")
    daemon = Daemon(heddle)
    daemon.stop()
    fill(small_disk / "ballast")
    assert "the disk is full" in heddle("serve", "--listen", "127.0.0.1:0", status=3).stderr

    (heddle.home / "work").mkdir()
    (small_disk / "ballast").rename(heddle.home / "work/left")
    daemon.start()
    health = daemon.get("/healthz")
    daemon.stop()
    assert health["status"] == "ok"


def test_a_paused_queue_takes_and_cancels_builds_and_says_why_they_wait(heddle, serve, repository, tmp_path):
    heddle.configure("limits: {free_disk: 1000T}")
    daemon = serve()
    add(daemon, repository)

    with open(tmp_path / "said", "w") as said:
        client = heddle.start("trigger", "p", "--wait", stdout=said, stderr=said)
    wait_for(lambda: "limits.free_disk" in (tmp_path / "said").read_text(), "the client to say why")
    heddle("cancel", 1)

    assert client.wait(timeout=120) == 3
    assert daemon.get("builds/1")["state"] == "cancelled"
