"""Helpers for tests of a daemon: add a project, hold a step, and read the logs, metrics and database."""

import contextlib
import sqlite3

from harness import wait_for
from harness.repository import script_recipe


class Gate:
    """A step that runs `wait` stops there until the test opens the gate. `setting` goes in the configuration."""

    def __init__(self, folder):
        folder.mkdir()
        self.folder = folder
        self.open = (folder / "open").touch
        self.setting = f"sandbox: {{mounts: [{folder}]}}\n"
        self.wait = f"echo waiting; until [ -e {folder}/open ]; do sleep 0.1; done"


def add(daemon, repository, script="true", more="", name="p", **fields):
    repository.commit({".heddle.yml": script_recipe(script, more)})
    daemon.add_project(name, repository, **fields)


def wait_for_output(daemon, build, text, times=1):
    def cell_with_it():
        cells = daemon.get(f"builds/{build['id']}")["cells"]
        return next((cell for cell in cells if daemon.log(cell).count(text) >= times), None)

    return wait_for(cell_with_it, f"{text} in a log")


def query(home, sql, *parameters):
    with contextlib.closing(sqlite3.connect(home / "heddle.db", timeout=120)) as database, database:
        return database.execute(sql, parameters).fetchall()


def metrics(daemon, **options):
    lines = daemon.request("GET", "/metrics", **options).text.splitlines()
    return {name: float(value) for name, value in (line.split() for line in lines if not line.startswith("#"))}


def wait_until_tidy(home):
    wait_for(lambda: not [*home.glob("work/*"), *home.glob("logs/*")], "the work folder and the spool to empty")
