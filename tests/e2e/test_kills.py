"""kill -9 at seeded random moments, under a steady stream of triggers. HEDDLE_KILLS and HEDDLE_SEED make it longer
or different."""

import collections
import contextlib
import http.client
import itertools
import os
import random
import shutil
import signal
import subprocess
import threading
import time

from harness import wait_for
from harness.daemon_helpers import add, query, wait_until_tidy
from harness.history import UNDEFINED, fault
from harness.processes import cgroups_of, processes_naming, workers_of

KILLS = int(os.environ.get("HEDDLE_KILLS", 8))
SEED = int(os.environ.get("HEDDLE_SEED", 1))
LONGEST_LIFE, LONGEST_START, TRIGGER_EVERY = 1.5, 0.2, 0.4
SCRIPT = "echo $HEDDLE_SM > out; for n in 1 2 3; do seq 2000; sleep 0.05; done\n" + fault(
    UNDEFINED, "[ $HEDDLE_SM = 75 ]"
)


def trigger_until(daemon, over, names, acknowledged):
    """Each order names a base of its own, by which a double would show."""
    while not over.is_set():
        name = next(names)
        with contextlib.suppress(OSError, http.client.HTTPException):
            acknowledged[name] = daemon.trigger("p", base=name)["id"]
        over.wait(TRIGGER_EVERY)


def check_integrity(home, scratch):
    """On a copy, since a check would otherwise do the recovery that is the daemon's to do."""
    shutil.rmtree(scratch, ignore_errors=True)
    scratch.mkdir()
    for file in home.glob("heddle.db*"):
        shutil.copy(file, scratch)
    assert query(scratch, "PRAGMA integrity_check") == [("ok",)]
    assert query(scratch, "PRAGMA foreign_key_check") == []


def read_spool(home):
    return [(int(file.stem), file.read_text()) for file in home.glob("logs/*")]


def test_no_acknowledged_build_is_lost_or_doubled(heddle, serve, repository, tmp_path):
    heddle.configure("attempts: 1000\nslots: 2\ncache: {cells: false}")
    daemon = serve()
    add(daemon, repository, SCRIPT, "matrix: {sm: [75, 80]}\nartifacts: [out]")
    chance, names = random.Random(SEED), (f"order-{number}" for number in itertools.count())
    acknowledged, partial_logs, cgroups = {}, [], set()

    for _ in range(KILLS):
        if daemon.process.returncode is not None and chance.random() < 0.2:
            process = heddle.start("serve", "--listen", "127.0.0.1:0", stdout=subprocess.DEVNULL)
            time.sleep(chance.uniform(0, LONGEST_START))
            process.kill()
        else:
            if daemon.process.returncode is not None:
                daemon.start()
            process, over = daemon.process, threading.Event()
            stream = threading.Thread(target=trigger_until, args=(daemon, over, names, acknowledged))
            stream.start()
            time.sleep(chance.uniform(0, LONGEST_LIFE))
            cgroups |= cgroups_of(processes_naming(heddle.home))
            workers = workers_of(daemon) if chance.random() < 0.5 else []
            over.set()
            process.kill()
            for worker in workers:
                with contextlib.suppress(ProcessLookupError):
                    os.kill(worker, signal.SIGKILL)
            stream.join()
        assert process.wait() == -signal.SIGKILL
        check_integrity(heddle.home, tmp_path / "check")
        partial_logs += read_spool(heddle.home)

    daemon.start()
    wait_for(lambda: not daemon.get("queue")["items"], "the queue to empty", seconds=1800)
    builds = [daemon.get(f"builds/{id}") for (id,) in query(heddle.home, "SELECT id FROM builds")]
    by_name = {build["base"]: build["id"] for build in builds}
    assert acknowledged
    assert len(by_name) == len(builds)
    assert acknowledged.items() <= by_name.items()
    for build in builds:
        failed, passed = build["cells"]
        assert (build["state"], failed["state"], passed["state"]) == ("failed", "failed", "passed"), build
        assert daemon.log(failed).splitlines()[failed["failures"][0]["line"] - 1] == UNDEFINED
        assert daemon.request("GET", f"cells/{passed['id']}/artifacts/out").body == b"80\n"
    endings = query(heddle.home, "SELECT kind, subject FROM events WHERE state IN ('passed', 'failed')")
    assert set(collections.Counter(endings).values()) == {1}
    for cell, partial in partial_logs:
        assert daemon.log({"id": cell}).startswith(partial)
    wait_until_tidy(heddle.home)
    assert not processes_naming(heddle.home / "work")
    assert not [folder for folder in cgroups if folder.exists()]

    [(again, most)] = query(heddle.home, "SELECT sum(attempts - 1), max(attempts) FROM cells")
    print(f"\n{KILLS} kills, seed {SEED}: {len(acknowledged)} builds acknowledged, {len(builds)} finished;")
    print(f"{again} attempts interrupted, at most {most} attempts for a cell; {len(partial_logs)} partial logs kept")
