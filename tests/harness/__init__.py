"""What the end-to-end and browser tests share: the real program, real repositories and a real daemon."""

import os
import platform
import socket
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = Path(os.environ.get("HEDDLE_PROGRAM", ROOT / "build/heddle"))
# A sanitizer takes memory of its own, and keeps what was freed.
SANITIZED = "HEDDLE_SANITIZED" in os.environ
CACHE = Path(os.environ.get("HEDDLE_DEV_CACHE", Path.home() / ".cache/heddle-dev"))
# In seconds: a limit that one part of a test waits out, and that a step or a checkout with nothing to do must keep to
# on a loaded machine.
SHORT_LIMIT = 5
# What .ci/deps installs beside gcc-12, on Debian 12 and on Debian 13.
OTHER_GCC = 11 if Path("/usr/bin/g++-11").exists() else 13
CLANG = 14 if Path("/usr/bin/clang++-14").exists() else 17
# CUDA 12 cannot parse the headers of such a glibc, so its cells need fallback compilers.
NEW_GLIBC = tuple(map(int, platform.libc_ver()[1].split("."))) >= (2, 41)
# The aarch64 compiler for CUDA 12: Debian's, or else one from conda-forge.
CROSS_GCC = 14 if NEW_GLIBC else 12


def wait_for(condition, what, seconds=300):
    """Return the first true value of condition(). The deadline only keeps a broken test from hanging."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.05)
    return value


def reserve_port():
    """A socket that keeps a port of loopback from everyone but a server that asks for it by number, even while no such
    server listens."""
    holder = socket.socket()
    holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    holder.bind(("127.0.0.1", 0))
    return holder
