"""Backups and their restoring, and the databases of earlier and later versions."""

import contextlib
import json
import shutil
import sqlite3
import stat

import pytest

from harness import ROOT, wait_for
from harness.daemon import Daemon
from harness.daemon_helpers import add, query, wait_for_output
from harness.history import MISSING_HEADER, Story, fault
from harness.program import Heddle
from harness.repository import script_recipe


@contextlib.contextmanager
def restore(backup, home):
    heddle = Heddle(home)
    shutil.copytree(backup, home, dirs_exist_ok=True)
    daemon = Daemon(heddle)
    try:
        yield daemon
    finally:
        daemon.stop()


def test_a_backup_made_while_a_build_runs_restores_to_a_daemon_that_finishes_it(
    heddle, gate, daemon, repository, tmp_path
):
    backup = tmp_path / "backup"
    story = Story(daemon, repository, "artifacts: [faults]")
    story.commit("echo fine")
    passed = story.build()
    story.commit(fault(MISSING_HEADER))
    failed = story.build()
    regressions, log = story.regressions(), daemon.log(failed["cells"][0])
    reader = heddle("token", "create", "reader").stdout.strip()
    story.commit(gate.wait)
    running = daemon.trigger("demo")
    wait_for_output(daemon, running, "waiting")

    heddle("backup", backup)

    daemon.stop()
    shutil.rmtree(heddle.home)
    assert {path.name for path in backup.iterdir()} == {"heddle.db", "config.yml", "admin.token", "artifacts", "logs"}
    assert stat.S_IMODE(backup.stat().st_mode) == 0o700
    assert stat.S_IMODE((backup / "heddle.db").stat().st_mode) == 0o600
    with restore(backup, tmp_path / "restored") as restored:
        assert restored.token == daemon.token
        assert restored.get(f"builds/{failed['id']}", token=reader) == failed
        assert restored.get("regressions")["items"] == regressions != []
        assert restored.log(failed["cells"][0]) == log
        assert restored.request("GET", f"cells/{passed['cells'][0]['id']}/artifacts/faults").body == b"echo fine"
        wait_for_output(restored, running, "waiting", 2)
        gate.open()
        assert restored.wait(running)["state"] == "passed"
        assert restored.get("regressions")["items"] == []


def test_backups_of_a_busy_daemon_have_the_whole_log_of_each_finished_cell(heddle, daemon, repository, tmp_path):
    add(daemon, repository, "seq 200000; echo end", f"matrix: {{vars: {{n: {list(range(12))}}}}}")
    build, backups = daemon.trigger("p"), []
    wait_for(lambda: daemon.get(f"builds/{build['id']}")["counts"]["passed"], "a cell to pass")
    for number in range(3):
        backups.append(tmp_path / f"backup-{number}")
        heddle("backup", backups[-1])
    daemon.wait(build)

    for backup in backups:
        assert query(backup, "PRAGMA integrity_check") == [("ok",)]
        finished = [{"id": id} for (id,) in query(backup, "SELECT id FROM cells WHERE state = 'passed'")]
        assert finished
        (backup / "config.yml").write_text("limits: {free_disk: 1000T}")
        with restore(backup, backup.with_suffix(".restored")) as restored:
            assert [restored.log(cell) for cell in finished] == [daemon.log(cell) for cell in finished]


def test_a_backup_needs_no_daemon_and_overwrites_nothing(heddle, serve, repository, tmp_path):
    assert "no daemon has run in" in heddle("backup", tmp_path / "backup", status=2).stderr
    daemon = serve()
    add(daemon, repository, "touch out", "artifacts: [out]")
    daemon.build("p")
    daemon.stop()

    heddle("backup", "--no-artifacts", "backup", cwd=tmp_path)

    assert query(tmp_path / "backup", "SELECT state FROM builds") == [("passed",)]
    assert not (tmp_path / "backup/artifacts").exists()
    assert "exists already" in heddle("backup", tmp_path / "backup", status=2).stderr
    assert "No such file" in heddle("backup", tmp_path / "no/such/place", status=2).stderr
    assert not list(tmp_path.glob("*.partial-*"))


@pytest.mark.parametrize("journal", ["WAL", "DELETE"])
def test_a_database_of_a_newer_version_is_left_alone(heddle, daemon, tmp_path, journal):
    daemon.stop()
    query(heddle.home, f"PRAGMA journal_mode = {journal}")
    query(heddle.home, "PRAGMA user_version = 9999")
    before = (heddle.home / "heddle.db").read_bytes()
    assert "newer Heddle" in heddle("serve", "--listen", "127.0.0.1:0", status=3).stderr
    assert "newer Heddle" in heddle("backup", tmp_path / "backup", status=3).stderr
    assert (heddle.home / "heddle.db").read_bytes() == before


def as_far_as(then, now):
    """`now` without the members that objects have gained since."""
    if isinstance(then, dict) and isinstance(now, dict):
        return {key: as_far_as(then[key], now[key]) for key in then.keys() & now.keys()}
    if isinstance(then, list) and isinstance(now, list) and len(then) == len(now):
        return [as_far_as(*pair) for pair in zip(then, now, strict=True)]
    return now


@pytest.mark.parametrize("dump", sorted(ROOT.glob("tests/schemas/*.sql")), ids=lambda path: path.stem)
def test_the_database_of_each_release_opens_whole(heddle, serve, repository, dump):
    told = json.loads(dump.with_suffix(".json").read_text())
    with contextlib.closing(sqlite3.connect(heddle.home / "heddle.db")) as database:
        database.executescript(f"BEGIN; {dump.read_text()} COMMIT;")
    heddle.configure("retention: {logs: {age: off}}")

    daemon = serve()

    for path, answer in told["answers"].items():
        assert as_far_as(answer, daemon.get(path, token=told["token"])) == answer, path
    for cell, log in told["logs"].items():
        assert daemon.log({"id": cell}) == log
    repository.commit({".heddle.yml": script_recipe("true")})
    daemon.call("PATCH", "projects/demo", {"url": str(repository)})
    assert daemon.build("demo")["state"] == "passed"
    assert query(heddle.home, "PRAGMA integrity_check") == [("ok",)]
    assert query(heddle.home, "PRAGMA foreign_key_check") == []
