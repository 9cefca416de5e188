"""What a migration makes of the schema, and of rows that the schema fixtures do not have."""

import contextlib
import json
import random
import re
import sqlite3

from harness import ROOT
from harness.daemon_helpers import query
from harness.large_reports import list_all
from harness.repository import script_recipe

PULL = "refs/pull/1/head"
# The first release wrote these members in every request.
DEFAULTS = {"only": None, "working_tree": False, "background": False, "from_fork": False}
SHOWN = {
    "purpose": "build",
    "event": None,
    "rerun_of": None,
    "bisect": None,
    "base": None,
    "from_fork": False,
    "approved_by": None,
    "background": False,
}


@contextlib.contextmanager
def first_release(heddle):
    """The database of release 0.1.0. Its builds are 1, which passed, and 2, whose cell 4 failed."""
    heddle.configure("retention: {logs: {age: off}}")
    with contextlib.closing(sqlite3.connect(heddle.home / "heddle.db")) as database, database:
        database.executescript(f"BEGIN; {(ROOT / 'tests/schemas/0.1.0.sql').read_text()} COMMIT;")
        yield database


def add_build(database, state, ref, wishes, tier=None):
    finished_at = 2 if state == "cancelled" else None
    sql = "INSERT INTO builds (project, ref, tier, wishes, state, created_at, finished_at) VALUES (1, ?, ?, ?, ?, 1, ?)"
    return database.execute(sql, [ref, tier, json.dumps(DEFAULTS | wishes), state, finished_at]).lastrowid


def describe_schema(database):
    """Each definition without its comments, spacing and quotes, and the settings of the full-text index."""
    definitions = database.execute("SELECT name, sql FROM sqlite_schema WHERE sql NOT NULL")
    described = {name: re.sub(r'--.*|[\s"]', "", sql) for name, sql in definitions}
    return described, database.execute("SELECT * FROM excerpts_config").fetchall()


def test_a_new_database_has_the_schema_that_the_migrations_give(heddle, daemon):
    migrations = sorted(ROOT.glob("migrations/[0-9]*.sql"))
    with contextlib.closing(sqlite3.connect(":memory:")) as migrated:
        for migration in migrations:
            migrated.executescript(migration.read_text())
        expected = describe_schema(migrated)
    with contextlib.closing(sqlite3.connect(heddle.home / "heddle.db")) as new:
        assert describe_schema(new) == expected
        assert new.execute("PRAGMA user_version").fetchone() == (len(migrations),)


def test_every_kind_of_request_reads_as_it_did(heddle, serve):
    commit = "ab" * 20
    cells = [{"cuda": "13.0", "compiler": "gcc-12", "cpu": "x86_64", "sm": "75", "std": "20"}]
    pull = {"commit": commit, "event": "pull_request", "base": "main"}
    requests = [
        ("main", {"commit": commit, "base": "release"}),
        ("refs/heads/main", {"commit": commit, "event": "push"}),
        ("refs/tags/v1", {"commit": commit, "event": "tag"}),
        ("refs/heads/main", {"commit": commit, "event": "schedule"}),
        (PULL, pull | {"head": "topic"}),
        (PULL, pull | {"from_fork": True}),
        (PULL, pull | {"from_fork": True, "approved_by": "maintainer"}),
        (PULL, pull | {"from_fork": True, "rerun_of": 9, "cells": cells}),
        ("main", {"rerun_of": 2}),
        (commit, {"cells": cells, "background": True}),
    ]
    with first_release(heddle) as database:
        ids = [add_build(database, "cancelled", *request) for request in requests]
        database.execute(
            "INSERT INTO bisects (id, project, signature, cell, candidates, background, state, created_at) "
            "VALUES (5, 1, 's', 4, ?, 1, 'cancelled', 1)",
            [json.dumps([commit])],
        )
        database.execute("INSERT INTO probes VALUES (?, 5, 0, 'skipped')", [ids[-1]])

    daemon = serve()

    def listed(filters):
        return [build["id"] for build in reversed(daemon.get(f"builds?{filters}")["items"])]

    for id, (ref, wishes) in zip(ids, requests, strict=True):
        expected = SHOWN | {key: wishes[key] for key in wishes.keys() & SHOWN.keys()}
        expected |= {"ref": ref, "commit": wishes.get("commit")}
        if "rerun_of" in wishes:
            expected |= {"purpose": "rerun"}
        if id == ids[-1]:
            expected |= {"purpose": "bisect", "bisect": 5}
        build = daemon.get(f"builds/{id}")
        assert {key: build[key] for key in expected} == expected
    assert listed("purpose=build") == [1, 2, *ids[:7]]
    assert listed("purpose=rerun") == ids[7:9]
    assert listed("purpose=bisect") == ids[9:]
    assert listed("commit=abababa") == ids[:8]
    assert "never approved" in daemon.call("POST", f"builds/{ids[5]}/rerun", status=409)["detail"]
    kinds = [kind for (kind,) in query(heddle.home, "SELECT kind FROM builds WHERE id > 2 ORDER BY id")]
    assert kinds == ["manual", *["event"] * 6, "rerun", "rerun", "bisect"]
    assert query(heddle.home, "SELECT id, head_branch FROM builds WHERE head_branch NOT NULL") == [(ids[4], "topic")]


def test_builds_that_were_queued_or_held_run_as_they_were_asked(heddle, serve, repository):
    matrix = "matrix: {vars: {std: [17, 20]}}\ntiers: {quick: {on: [pull_request], cover: each-value}}"
    old = repository.commit({".heddle.yml": script_recipe("true", matrix)})
    repository.git("update-ref", PULL, old)
    repository.commit({".heddle.yml": script_recipe("false", matrix)})
    cell = json.loads(heddle("plan", "--json", repository).stdout)["cells"][-1]["axes"]
    fork = {"commit": old, "event": "pull_request", "base": "main", "from_fork": True}
    with first_release(heddle) as database:
        database.execute("UPDATE projects SET url = ?, auto_bisect = 0", [str(repository)])
        push = add_build(database, "queued", "refs/heads/main", {"commit": old, "event": "push"})
        rerun = add_build(database, "queued", "refs/heads/main", {"commit": old, "rerun_of": push, "cells": [cell]})
        interrupted = add_build(database, "running", "main", {}, tier="quick")
        held = add_build(database, "awaiting-approval", PULL, fork)

    daemon = serve()

    def result(id):
        build = daemon.wait({"id": id})
        return build["state"], build["tier"], [cell["axes"]["std"] for cell in build["cells"]]

    assert result(push) == ("passed", None, ["17", "20"])
    assert result(rerun) == ("passed", None, ["20"])
    assert result(interrupted) == ("failed", "quick", ["17", "20"])
    assert result(held) == ("awaiting-approval", None, [])
    daemon.call("POST", f"builds/{held}/approve", status=202)
    assert result(held) == ("passed", "quick", ["17", "20"])


def test_the_runs_of_tests_read_as_they_were_stored(heddle, serve):
    chance = random.Random(5)
    stored = {test: [] for test in (2, 3, 62, 63, 64, 127, 200)}
    with first_release(heddle) as database:
        database.executemany("INSERT INTO tests VALUES (?1, 1, 'test', 'case' || ?1)", [[test] for test in stored])
        for cell in 3, 1, 4, 2:
            for test in chance.sample(list(stored), 6):
                state, flaky, ms = chance.choice(["passed", "failed", "skipped"]), chance.random() < 0.2, test * cell
                last = {
                    "state": state,
                    "duration_ms": ms,
                    "card": None,
                    "message": None,
                    "observed": None,
                    "limit": None,
                }
                drifted = last | {
                    "state": "failed",
                    "card": "GPU-1",
                    "message": 'a "b"\n',
                    "observed": 0.5,
                    "limit": 0.1,
                }
                tries = [drifted, last] if chance.random() < 0.2 else [last]
                row = [test, cell, f"inputs{test % 2}", state, flaky, ms, json.dumps(tries, separators=",:")]
                id = database.execute("INSERT INTO test_runs VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)", row).lastrowid
                run = {"id": id, "cell": cell, "state": state, "flaky": flaky, "duration_ms": ms, "tries": tries}
                stored[test].insert(0, run)

    daemon = serve()
    (project,) = daemon.get("projects")["items"]
    tests = f"projects/{project['name']}/tests"
    for test, runs in stored.items():
        assert [{key: run[key] for key in runs[0]} for run in list_all(daemon, f"{tests}/{test}/runs?limit=1")] == runs
    flaky = [test for test, runs in stored.items() if any(run["flaky"] for run in runs)]
    assert [test["id"] for test in reversed(daemon.get(f"{tests}?flaky=true")["items"])] == flaky
    assert query(heddle.home, "SELECT seq FROM sqlite_sequence WHERE name GLOB 'test_run*'") == [(id,)]
