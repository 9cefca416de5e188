"""A look at this machine's processes, any of which may end at any moment."""

import contextlib
import os
import signal
from pathlib import Path


def read_each_process(name):
    for pid in filter(str.isdigit, os.listdir("/proc")):
        with contextlib.suppress(OSError):
            yield int(pid), Path("/proc", pid, name).read_text(errors="replace")


def children_of(*parents):
    return [pid for pid, stat in read_each_process("stat") if int(stat.rpartition(")")[2].split()[1]) in parents]


def descendants(*parents):
    """Parents first."""
    children = children_of(*parents)
    return children and children + descendants(*children)


def read_command(pid):
    """Empty for a process that has ended."""
    try:
        return Path(f"/proc/{pid}/cmdline").read_bytes()
    except OSError:
        return b""


def signal_each(pids, number):
    for pid in pids:
        with contextlib.suppress(ProcessLookupError):
            os.kill(pid, number)


def processes_naming(text):
    return [pid for pid, line in read_each_process("cmdline") if str(text) in line]


def cgroups_of(pids):
    """The folders of the steps' cgroups that these processes are in."""
    lines = [line for pid, text in read_each_process("cgroup") if pid in pids for line in text.splitlines()]
    groups = [line.split(":", 2) for line in lines if "/heddle-step-" in line]
    return {Path(f"/sys/fs/cgroup/{controller}{path}") for _, controller, path in groups}


def workers_of(daemon):
    """The daemon's own child is the fork server that starts them."""
    return children_of(*children_of(daemon.process.pid))


def kill_with_workers(daemon):
    """Stopped first, so that it cannot hear of their end."""
    daemon.process.send_signal(signal.SIGSTOP)
    signal_each(workers_of(daemon), signal.SIGKILL)
    daemon.kill()
