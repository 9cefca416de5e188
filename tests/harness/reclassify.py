"""Checks, after a test, that `reclassify` with unchanged rules changes none of the failures that the test made."""

import contextlib
import json
import os
import threading

from harness.daemon import Daemon
from harness.daemon_helpers import query
from harness.program import Heddle


def failed_outcomes(home):
    rows = query(home, "SELECT id, outcome FROM cells WHERE json_array_length(outcome, '$.failures') > 0")
    return {cell: json.loads(outcome) for cell, outcome in rows}


def forget_observations(home, cell, outcome):
    """Store the outcome as Heddle 0.1.0 did, unless its step has `inputs`, which that version lacked."""
    if outcome.get("observations", {}).get("only_inputs"):
        return
    outcome.pop("observations", None)
    for failure in outcome["failures"]:
        failure.pop("origin", None)
    query(home, "UPDATE cells SET outcome = ? WHERE id = ?", json.dumps(outcome), cell)


def assert_reclassify_changes_nothing(daemon):
    """Once from the stored observations, and once without them. Return how many builds were read."""
    home = daemon.heddle.home
    before, builds = failed_outcomes(home), 0
    for source in ["observations", "an outcome of 0.1.0"] if before else []:
        body = {"all": True}
        while body:
            reply = daemon.call("POST", "reclassify", body)
            builds += reply["builds"]
            body = reply["next"] and {"all": True, "cursor": reply["next"]}
        after = failed_outcomes(home)
        for cell in before.keys() & after.keys():
            old, new = before[cell]["failures"], after[cell]["failures"]
            assert new == old, f"from {source}, cell {cell} changed\nfrom {old}\nto {new}"
            forget_observations(home, cell, before[cell])
    return builds


@contextlib.contextmanager
def keep_run_databases(home, links):
    """`heddle run` deletes its database when it ends. Keep a hard link to each, and afterwards put them back."""
    over = threading.Event()

    def watch():
        while not over.wait(0.02):
            with contextlib.suppress(OSError):
                for database in home.glob("runs/*/heddle.db"):
                    if not (links / database.parent.name).exists():
                        os.link(database, links / database.parent.name)

    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    try:
        yield
    finally:
        over.set()
        watcher.join()
    for link in links.iterdir():
        with contextlib.suppress(FileNotFoundError, FileExistsError):
            os.link(link, home / "runs" / link.name / "heddle.db")


def assert_runs_reclassify_unchanged(heddle):
    """A daemon can take a run's folder as its home."""
    for database in heddle.home.glob("runs/*/heddle.db"):
        folder = database.parent
        if query(folder, "PRAGMA user_version") == [(0,)]:
            continue
        # A daemon would resume the build of a run that was killed.
        if query(folder, "SELECT 1 FROM builds WHERE state IN ('queued', 'running')") or not failed_outcomes(folder):
            continue
        # `reclassify` reads only the builds of the history, which lacks those of a folder with no commit.
        query(
            folder,
            "INSERT OR IGNORE INTO build_records (build, project, hash, head, rerun, whole, triage) "
            "SELECT id, project, '', '', FALSE, TRUE, 1 FROM builds",
        )
        daemon = Daemon(Heddle(folder))
        try:
            assert assert_reclassify_changes_nothing(daemon) > 0
        finally:
            daemon.stop()
