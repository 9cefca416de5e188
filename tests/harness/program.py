"""The heddle program with a home of its own."""

import contextlib
import fcntl
import json
import os
import subprocess
from pathlib import Path

from harness import CACHE, PROGRAM

SHARED_TOOLCHAINS = CACHE / "toolchains"
# Installs with no links into conda's cache: see `linked_copy`.
NO_LINKS = {"MAMBA_ALWAYS_COPY": "true", "CONDA_ALWAYS_COPY": "true"}


@contextlib.contextmanager
def cache_lock():
    CACHE.mkdir(parents=True, exist_ok=True)
    with open(CACHE / "toolchains.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


class Heddle:
    def __init__(self, home, toolchains=SHARED_TOOLCHAINS):
        """Pass a folder as `toolchains` in a test that adds or removes any."""
        self.home = home
        self.wrapper = []  # a command that the program runs under
        home.mkdir(parents=True, exist_ok=True)
        self.environment = {name: value for name, value in os.environ.items() if not name.startswith("HEDDLE_")}
        self.environment |= {"HEDDLE_HOME": str(home), "HEDDLE_TOOLCHAINS": str(toolchains)}
        self.environment["G_DEBUG"] = "fatal-criticals"
        self.configure("")

    def configure(self, text):
        """Unless the text says otherwise, NVIDIA's archives are an empty folder: no test may reach their server."""
        if "toolchains:" not in text:
            text += f"\ntoolchains: {{nvidia_mirror: '{(self.home / 'no-mirror').as_uri()}'}}\n"
        (self.home / "config.yml").write_text(text)

    def start(self, *arguments, env=None, **options):
        return subprocess.Popen(
            [*self.wrapper, PROGRAM, *map(str, arguments)], env=self.environment | (env or {}), **options
        )

    def __call__(self, *arguments, status=0, env=None, **options):
        """Run a command to its end and check its exit status, unless `status` is None."""
        done = subprocess.run(
            [*self.wrapper, PROGRAM, *map(str, arguments)],
            env=self.environment | (env or {}),
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=900,
            **options,
        )
        assert status is None or done.returncode == status, f"exit {done.returncode}\n{done.stdout}\n{done.stderr}"
        return done

    def json(self, *arguments, **options):
        return json.loads(self(*arguments, "--json", **options).stdout)

    def need(self, *names):
        """Install those of the toolchains that the machine lacks, once for all tests."""
        with cache_lock():
            present = {item["name"] for item in self.json("toolchain", "list")["items"]}
            if missing := [name for name in names if name not in present]:
                self("toolchain", "install", *missing, env=NO_LINKS)


def log_of(cell):
    """The log of a cell that `heddle run --json` printed."""
    return Path(cell["log"]).read_text(errors="replace")
