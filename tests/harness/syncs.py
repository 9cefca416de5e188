"""Which files a daemon and its workers sync, and in which order, as strace sees it."""

import re
import subprocess

import pytest

from harness import PROGRAM, SANITIZED


class SyncTrace:
    """Make it before the daemon starts. `options` are strace's."""

    def __init__(self, heddle, *options):
        if SANITIZED:
            pytest.skip("the leak checker does not work under strace")
        self.home, self.path = heddle.home, heddle.home.with_name("syncs")
        strace = [
            "strace",
            "-D",
            "-f",
            "--seccomp-bpf",
            "-y",
            "-qq",
            "-e",
            "trace=fsync,fdatasync",
            "-o",
            self.path,
            *options,
        ]
        heddle.start = lambda *arguments, **more: subprocess.Popen(
            [*strace, PROGRAM, *arguments], env=heddle.environment, **more
        )

    def assert_artifacts_came_before_the_verdict(self, cell):
        """Call it once the cell's build has finished."""
        synced = re.findall(r"sync\(\d+<([^>]*)>", self.path.read_text())
        last_commit = max(at for at, path in enumerate(synced) if path.endswith("heddle.db-wal"))
        files = [self.home / f"artifacts/{cell['id']}" / artifact["path"] for artifact in cell["artifacts"]]
        wanted = {str(path) for file in files for path in [file, *file.parents] if path.is_relative_to(self.home)}
        assert files
        assert wanted - set(synced[:last_commit]) == set()
