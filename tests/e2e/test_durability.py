"""What was promised is on disk, and what was deleted is not."""

import contextlib
import os
import random
import signal
import sqlite3

import pytest

from harness import wait_for
from harness.checkouts import make_project
from harness.daemon_helpers import add, query
from harness.git_http import HttpServer
from harness.repository import script_recipe
from harness.syncs import SyncTrace

ARTIFACTS = ("mkdir -p out/deep; echo a > out/deep/a; echo b > b", "artifacts: [out, b]")
MARK = "deleted-0123456789-"


def test_artifacts_are_synced_before_the_verdict_whether_built_or_reused(heddle, serve, repository):
    trace = SyncTrace(heddle)
    daemon = serve()
    add(daemon, repository, *ARTIFACTS)
    for reused in (False, True):
        [cell] = daemon.build("p")["cells"]
        assert bool(cell["reused_from"]) == reused
        trace.assert_artifacts_came_before_the_verdict(cell)


def test_an_artifact_that_cannot_be_synced_is_an_error(heddle, serve, repository):
    SyncTrace(heddle, "-e", "inject=fsync:error=EIO", "-P", heddle.home / "artifacts/1/out/deep/a")
    daemon = serve()
    add(daemon, repository, *ARTIFACTS)
    [cell] = daemon.build("p")["cells"]
    assert cell["state"] == "error"
    assert "out/deep/a: Input/output error" in cell["reason"]


def test_a_kept_cell_whose_artifact_lost_its_bytes_is_built_again(heddle, daemon, repository):
    add(daemon, repository, *ARTIFACTS)
    daemon.build("p")
    [kept] = heddle.home.glob("cache/**/artifacts/b")
    kept.write_bytes(b"\0\0")
    [cell] = daemon.build("p")["cells"]
    assert daemon.request("GET", f"cells/{cell['id']}/artifacts/b").body == b"b\n"


def in_database(home, text):
    return any(text.encode() in path.read_bytes() for path in home.glob("heddle.db*") if path.suffix != ".db-shm")


def set_secret(daemon, value, name="TOKEN"):
    assert daemon.request("PUT", f"projects/p/secrets/{name}", {"value": value}).status < 300


def patch(**fields):
    return lambda daemon: daemon.call("PATCH", "projects/p", fields)


def delete(path):
    return lambda daemon: daemon.call("DELETE", path, status=204)


def add_everything(daemon):
    daemon.call("POST", "projects/p/listeners", {"url": f"http://127.0.0.1:1/{MARK}"}, status=201)
    patch(credentials={"ssh_key": MARK * 500})(daemon)
    set_secret(daemon, MARK * 1500)


@pytest.mark.parametrize(
    ("store", "remove"),
    [
        (lambda daemon: set_secret(daemon, MARK), delete("projects/p/secrets/TOKEN")),
        (lambda daemon: set_secret(daemon, MARK * 1500), lambda daemon: set_secret(daemon, "another value")),
        (patch(credentials={"ssh_key": MARK * 500}), patch(credentials=None)),
        (patch(credentials={"password": MARK}), patch(credentials={"password": "another"})),
        (patch(forge={"type": "github", "secret": MARK}), patch(forge=None)),
        (
            patch(forge={"type": "github", "poll": 600, "token": MARK, "repo": "a/b", "api_url": "http://127.0.0.1:1"}),
            patch(forge={"token": "another-token"}),
        ),
        (
            lambda daemon: daemon.call("POST", "projects/p/listeners", {"url": f"http://127.0.0.1:1/{MARK}"}, 201),
            delete("projects/p/listeners/1"),
        ),
        (add_everything, delete("projects/p")),
    ],
    ids=["secret", "long secret", "key", "password", "webhook secret", "forge token", "listener", "project"],
)
def test_what_is_removed_or_replaced_leaves_the_files_of_the_database(heddle, daemon, repository, store, remove):
    add(daemon, repository)
    store(daemon)
    assert in_database(heddle.home, MARK)
    remove(daemon)
    wait_for(lambda: not in_database(heddle.home, MARK), "the value to be erased", 30)


def test_no_copy_of_a_secret_stays_where_its_row_once_was(heddle, daemon, repository):
    add(daemon, repository)
    choose, present = random.Random(2), {}
    for number in range(400):
        name = f"S{choose.randrange(60)}"
        gone = present.pop(name, None)
        if gone and choose.random() < 0.5:
            delete(f"projects/p/secrets/{name}")(daemon)
        else:
            present[name] = f"<{number:06}>"
            set_secret(daemon, present[name] * choose.choice([2, 5, 20, 100]), name)
        wait_for(lambda gone=gone: not gone or not in_database(heddle.home, gone), f"{gone} to be erased", 30)
    assert {name: value[:8] for name, value in query(heddle.home, "SELECT name, value FROM secrets")} == present


@pytest.mark.parametrize("killed", [False, True])
def test_a_secret_that_a_reader_still_saw_goes_after_that_reader(heddle, daemon, repository, killed):
    add(daemon, repository)
    set_secret(daemon, MARK * 1500)
    address = f"file:{heddle.home}/heddle.db?mode=ro"
    with contextlib.closing(sqlite3.connect(address, uri=True, isolation_level=None)) as reader:
        reader.execute("BEGIN")
        assert reader.execute("SELECT count(*) FROM secrets").fetchall() == [(1,)]
        delete("projects/p/secrets/TOKEN")(daemon)
        assert daemon.build("p")["state"] == "passed"
        if killed:
            daemon.kill()
    if killed:
        daemon.start()
    wait_for(lambda: not in_database(heddle.home, MARK), "the value to be erased", 30)


@pytest.fixture
def stall_backup(heddle, daemon, tmp_path):
    """Start a backup that stops for good after its copy of the database, and return it with its partial folder."""
    tools, started = tmp_path / "tools", []
    tools.mkdir()
    (tools / "cp").write_text(f"#!/bin/sh\ntouch {tools}/stalled\nexec sleep 1000\n")
    (tools / "cp").chmod(0o755)

    def start(target):
        path = f"{tools}:{os.environ['PATH']}"
        started.append(heddle.start("backup", target, env={"PATH": path}, start_new_session=True))
        wait_for((tools / "stalled").exists, "the backup to copy a file")
        [partial] = tmp_path.glob(f"{target.name}.partial-*")
        return started[-1], partial

    yield start
    for backup in started:
        backup.kill()
        backup.wait()


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_a_killed_backup_takes_its_partial_folder_along(stall_backup, tmp_path, how):
    backup, partial = stall_backup(tmp_path / "monday")
    os.killpg(backup.pid, how)
    wait_for(lambda: not partial.exists(), "the partial folder to go", 30)
    assert not (tmp_path / "monday").exists()


def test_a_backup_removes_what_a_power_cut_left_of_another_and_nothing_else(heddle, stall_backup, tmp_path):
    _, running = stall_backup(tmp_path / "monday")
    left, foreign = tmp_path / running.name.replace("monday", "sunday"), tmp_path / "mine.partial-friday"
    for folder in (left, foreign):
        folder.mkdir(0o700)
        (folder / "heddle.db").touch()

    heddle("backup", tmp_path / "tuesday")

    assert [folder.exists() for folder in (left, foreign, running)] == [False, True, True]


@pytest.mark.parametrize("loss", ["DELETE FROM projects", "the database"])
def test_a_start_clears_away_what_belonged_to_a_project_that_is_gone(heddle, daemon, tmp_path, loss):
    project = make_project(tmp_path / "served/project")
    project.commit({".heddle.yml": script_recipe(f"echo 'int a;' > a.c; cc -c a.c; {ARTIFACTS[0]}", ARTIFACTS[1])})
    with HttpServer(tmp_path / "served") as server:
        daemon.add_project("p", f"{server.url}/project")
        daemon.build("p")
        folders = [heddle.home / name for name in ("cache/1", "mirrors/1", "artifacts/1")]
        assert all(folder.exists() for folder in folders)
        daemon.kill()
        if loss == "the database":
            for path in heddle.home.glob("heddle.db*"):
                path.unlink()
        else:
            # As a kill leaves it, between the deletion's commit and the removal of the folders.
            with contextlib.closing(sqlite3.connect(heddle.home / "heddle.db")) as database:
                database.executescript(f"PRAGMA foreign_keys = ON; {loss}")

        daemon.start()

        assert not any(folder.exists() for folder in folders[:2])
        wait_for(lambda: not folders[2].exists() and not [*heddle.home.glob("work/*")], "the rest to go", 30)
        daemon.add_project("p", f"{server.url}/project")
        [cell] = daemon.build("p")["cells"]
    assert (cell["reused_from"], cell["cache"]["hits"]) == (None, 0)
