"""A daemon that finds the signatures of an older triage carries their history over by itself."""

import contextlib
import sqlite3

from harness import ROOT, wait_for
from harness.daemon_helpers import query

SIGNATURE = "e11b4f6d87b4d215"
OLDER = "0123456789abcdef"
# It keeps the last part of the work from being saved, as a kill just before it would.
OBSTACLE = "CREATE TRIGGER obstacle BEFORE UPDATE OF signature ON regressions BEGIN SELECT raise(ABORT, 'no'); END"


def test_the_regressions_and_notes_of_the_release_follow_their_signature_across_a_kill(heddle, serve):
    heddle.configure("retention: {logs: {age: off}}")
    release = (ROOT / "tests/schemas/0.1.0.sql").read_text().replace(SIGNATURE, OLDER)
    with contextlib.closing(sqlite3.connect(heddle.home / "heddle.db")) as database, database:
        database.executescript(f"BEGIN; {release} COMMIT;")
        database.execute("INSERT INTO notes (project, signature, note) VALUES (1, ?, 'Use nvtx3')", [OLDER])
        database.execute(OBSTACLE)

    def regressions():
        return [(found["id"], found["state"], found["signature"]) for found in daemon.get("regressions")["items"]]

    daemon = serve()
    wait_for(lambda: daemon.get("cells/4")["failures"][0]["signature"] == SIGNATURE, "the cell's new signature")
    assert regressions() == [(1, "open", OLDER)]
    daemon.kill()
    query(heddle.home, "DROP TRIGGER obstacle")

    daemon.start()
    wait_for(lambda: regressions() == [(1, "open", SIGNATURE)], "the regression's new signature")
    signature = daemon.get(f"signatures/{OLDER}")
    assert (signature["signature"], signature["notes"][0]["note"]) == (SIGNATURE, "Use nvtx3")
    assert heddle.json("reclassify") == {"builds": 0, "changed": 0}
