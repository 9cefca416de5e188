"""Checks, after a test, that `reclassify` with unchanged rules changes none of the failures that the test made."""

import json

from harness.daemon import Daemon
from harness.program import Heddle
from harness.upkeep import query


def failed_outcomes(home):
    rows = query(home, "SELECT id, outcome FROM cells WHERE json_array_length(outcome, '$.failures') > 0")
    return {cell: json.loads(outcome) for cell, outcome in rows}


def forget_observations(home, cell, outcome):
    """Store the outcome as Heddle 0.1.0 did."""
    outcome.pop("observations", None)
    for failure in outcome["failures"]:
        failure.pop("origin", None)
    query(home, "UPDATE cells SET outcome = ? WHERE id = ?", json.dumps(outcome), cell)


def assert_reclassify_changes_nothing(daemon):
    """Once from the stored observations, and once without them."""
    home = daemon.heddle.home
    before = failed_outcomes(home)
    for source in ["observations", "an outcome of 0.1.0"] if before else []:
        reply = daemon.call("POST", "reclassify", {"all": True})
        while reply["next"]:
            reply = daemon.call("POST", "reclassify", {"all": True, "cursor": reply["next"]})
        after = failed_outcomes(home)
        for cell in before.keys() & after.keys():
            old, new = before[cell]["failures"], after[cell]["failures"]
            assert new == old, f"from {source}, cell {cell} changed\nfrom {old}\nto {new}"
            forget_observations(home, cell, before[cell])


def assert_runs_reclassify_unchanged(heddle):
    """`heddle run` leaves a store in its folder, which a daemon can take as its home."""
    for database in heddle.home.glob("runs/*/heddle.db"):
        folder = database.parent
        # A daemon would resume the build of a run that was killed.
        if query(folder, "SELECT 1 FROM builds WHERE state IN ('queued', 'running')") or not failed_outcomes(folder):
            continue
        daemon = Daemon(Heddle(folder))
        try:
            assert_reclassify_changes_nothing(daemon)
        finally:
            daemon.stop()
