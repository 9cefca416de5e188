"""Large repositories: ten cells against one `git clone`, and what many files or compiles cost a compile."""

import random
import re
import subprocess
import time
from pathlib import Path

from bench.costs import Rig, mebibytes

from harness import wait_for
from harness.repository import script_recipe

CELLS = 10
FILES = 100_000
LARGE_FILES, LARGE_FILE_BYTES = 500, 2 * 10**6
FEW_COMPILES, MANY_COMPILES = 500, 5000
HITS = 200


class Watch:
    """The slowest reply and the daemon's peak memory, over the builds that it runs."""

    def __init__(self, rig):
        self.rig, self.replies = rig, []

    def build(self, recipe):
        """Return the seconds that it took, and its cells."""
        _, seconds, build = self.rig.build(recipe, self.replies.append)
        assert build["state"] == "passed", build
        return seconds, build["cells"]

    def figures(self):
        """Also waits for the workspaces' removal, which may take longer than a daemon gets to stop."""
        wait_for(lambda: not any(self.rig.heddle.home.glob("work/*")), "the workspaces' removal", 1800)
        peak = mebibytes(self.rig.daemon.process.pid, "VmHWM")
        return {"slowest_reply_ms": max(self.replies) * 1000, "peak_mib": peak}


def commit_packed(repository, files, compression):
    """Commit (name, bytes) pairs into a pack, as a server has them. The working tree does not get them."""
    parent = repository.git("rev-parse", "HEAD")
    command = ["git", "-c", f"core.compression={compression}", "fast-import", "--quiet", "--depth=0"]
    with subprocess.Popen(command, cwd=repository, stdin=subprocess.PIPE) as git:
        git.stdin.write(b"commit refs/heads/main\ncommitter Heddle <tests@heddle.invalid> 1700000000 +0000\n")
        git.stdin.write(f"data 0\nfrom {parent}\n".encode())
        for name, content in files:
            git.stdin.write(f"M 644 inline {name}\ndata {len(content)}\n".encode() + content)
    assert git.returncode == 0
    repository.git("sparse-checkout", "set")
    repository.git("reset", "--quiet", "--hard")


def small_files():
    noise = random.Random(1)
    for number in range(FILES):
        yield f"part{number // 1000}/folder{number // 50}/file{number}.txt", noise.randbytes(250).hex().encode()


def large_files():
    noise = random.Random(1)
    for number in range(LARGE_FILES):
        yield f"data/file{number}.bin", noise.randbytes(LARGE_FILE_BYTES)


# zlib would store random bytes as they are at any level, and only take longer.
REPOSITORIES = {"100,000 files": (small_files, 1), "1 GB": (large_files, 0)}


def time_clone(rig, *options):
    start = time.monotonic()
    rig.repository.git("clone", "--quiet", *options, ".", rig.scratch / f"clone{len(options)}")
    return time.monotonic() - start


def measure_cells(scratch: Path, files, compression) -> dict:
    """Nothing is removed between the measurements, since ext4 is slow to reuse inodes that were just freed.
    Nothing is synced either, since a disk may take a millisecond to discard each file that has reached it."""
    rig = Rig(scratch)
    try:
        watch = Watch(rig)
        watch.build(script_recipe("true"))
        commit_packed(rig.repository, files(), compression)
        figures = {"linked_clone_s": time_clone(rig), "clone_s": time_clone(rig, "--no-local")}
        script = "mkdir build; git describe --always >build/version"
        seconds, _ = watch.build(script_recipe(script, f"matrix: {{vars: {{n: {list(range(CELLS))}}}}}"))
        return figures | {"cells_s": seconds} | watch.figures()
    finally:
        rig.daemon.stop()


def time_compiles(watch, count, jobs, hits):
    """The seconds that a step takes for the first `count` sources, by its own clock."""
    script = f"""mkdir sources; cd sources
        for n in $(seq {count}); do echo "int value$n;" >$n.c; done
        start=$EPOCHREALTIME
        seq {count} | xargs -P{jobs} -I@ cc -c @.c
        echo from $start to $EPOCHREALTIME"""
    _, (cell,) = watch.build(script_recipe(script))
    assert cell["cache"]["hits"] == hits, cell["cache"]
    start, end = re.search(r"from (\S+) to (\S+)", watch.rig.daemon.log(cell)).groups()
    return float(end) - float(start)


def measure_compiles(scratch: Path) -> dict:
    rig = Rig(scratch)
    try:
        watch = Watch(rig)
        time_compiles(watch, MANY_COMPILES, 2, hits=0)
        figures = {}
        for name, count in (("few_s", FEW_COMPILES), ("many_s", MANY_COMPILES)):
            start = time.monotonic()
            time_compiles(watch, count, 2, hits=count)
            figures[name] = time.monotonic() - start
        figures["hit_alone_ms"] = time_compiles(watch, HITS, 1, hits=HITS) * 1000 / HITS
        commit_packed(rig.repository, small_files(), compression=1)
        figures["hit_beside_ms"] = time_compiles(watch, HITS, 1, hits=HITS) * 1000 / HITS
        return figures | watch.figures()
    finally:
        rig.daemon.stop()
