"""Writes the database of the program as it is now, with what the API said of it, for every later version to open.

    PYTHONPATH=tests /usr/bin/python3 tests/schemas/make.py

Run it once for each release that changes the schema, and never change the files of a released one.
"""

import contextlib
import json
import sqlite3
import tempfile
from pathlib import Path

from harness.daemon import Daemon
from harness.daemon_helpers import wait_until_tidy
from harness.history import MISSING_HEADER, Story, fault
from harness.program import Heddle
from harness.repository import Repository

# What the dump says in place of this machine's folders.
SCRATCH, TOOLCHAINS = "/srv/example", "/srv/toolchains"


def live_a_little(daemon, repository):
    """Return the API's answers by path, and the logs by cell."""
    story = Story(daemon, repository, "matrix: {vars: {std: [17, 20]}}\ntest: echo tested")
    builds = [story.build()]
    story.commit(fault(MISSING_HEADER, "[ $HEDDLE_VAR_STD = 20 ]"))
    builds.append(story.build())
    story.settle()
    token = daemon.call("POST", "tokens", {"name": "reader", "scope": "read", "project": "demo"}, status=201)["token"]
    wait_until_tidy(daemon.heddle.home)
    cells = [cell for build in builds for cell in build["cells"]]
    paths = ["projects/demo", "projects/demo/branches", "regressions", "search?q=nvToolsExt"]
    paths += [f"builds/{build['id']}" for build in builds] + [f"cells/{cells[-1]['id']}/manifest"]
    return {
        "token": token,
        "answers": {path: daemon.get(path, token=token) for path in paths},
        "logs": {cell["id"]: daemon.log(cell) for cell in cells},
    }


def dump(path):
    """Python's own dump cannot restore a full-text index, so that is made again from its table."""
    with contextlib.closing(sqlite3.connect(path)) as database:
        tables = dict(database.execute("SELECT name, type FROM pragma_table_list WHERE schema = 'main'"))
        things = database.execute("SELECT type, name, sql FROM sqlite_schema WHERE sql NOT NULL").fetchall()
        yield f"PRAGMA user_version = {database.execute('PRAGMA user_version').fetchone()[0]};"
        for kind, name, sql in things:
            if kind == "table" and tables[name] != "shadow" and name != "sqlite_sequence":
                yield f"{sql};"
        for name in sorted(tables, key=lambda name: (name == "sqlite_sequence", name)):
            if name == "sqlite_sequence":
                yield "DELETE FROM sqlite_sequence;"
            if tables[name] == "table" and name != "sqlite_schema":
                columns = database.execute("SELECT name FROM pragma_table_info(?)", [name])
                values = " || ', ' || ".join(f'quote("{column}")' for (column,) in columns)
                yield from (
                    f"INSERT INTO {name} VALUES ({row});" for (row,) in database.execute(f"SELECT {values} FROM {name}")
                )
        yield from (f"INSERT INTO {name} ({name}) VALUES ('rebuild');" for name in tables if tables[name] == "virtual")
        yield from (f"{sql};" for kind, _, sql in things if kind != "table")


def main():
    with tempfile.TemporaryDirectory() as scratch:
        heddle = Heddle(Path(scratch, "home"))
        daemon = Daemon(heddle)
        try:
            told = live_a_little(daemon, Repository(Path(scratch, "demo")))
        finally:
            daemon.stop()
        version = heddle("--version").stdout.split()[1]
        files = {"sql": "\n".join(dump(heddle.home / "heddle.db")), "json": json.dumps(told, indent=1)}
        for suffix, text in files.items():
            text = text.replace(scratch, SCRATCH).replace(heddle.environment["HEDDLE_TOOLCHAINS"], TOOLCHAINS)
            Path(__file__).with_name(f"{version}.{suffix}").write_text(text + "\n")


if __name__ == "__main__":
    main()
