"""The seccomp filter of a step: what it refuses, and the tools that must work under it."""

import os
import pty
import shutil
from pathlib import Path

import pytest

from harness import ROOT
from harness.program import log_of
from harness.repository import script_recipe

FILTERED = "grep -H Seccomp_filters /proc/self/status"
LEAK = "#include <stdlib.h>\nint main(void) { return !malloc(7); }\n"
RACE = """\
#include <pthread.h>
int shared;
void *add(void *unused) { shared++; return unused; }
int main(void) { pthread_t t; pthread_create(&t, 0, add, 0); shared++; return pthread_join(t, 0); }
"""
# Each tool with its script, and what that prints only if the tool works.
TOOLS = {
    "cc": ("cc -fsanitize=address leak.c; ./a.out || true", "7 byte(s) leaked"),
    "setarch": ("cc -fsanitize=thread race.c; setarch -R ./a.out || true", "ThreadSanitizer: data race"),
    "gdb": ("cc -g leak.c; gdb -batch -ex 'break main' -ex run -ex continue a.out", "exited normally"),
    "strace": ("strace -f -e trace=execve true", "+++ exited with 0 +++"),
    "valgrind": ("cc leak.c; valgrind ./a.out", "definitely lost: 7 bytes"),
}


def build(heddle, repository, script, more="", files=None):
    repository.commit({".heddle.yml": script_recipe(script, more)} | (files or {}))
    return heddle.json("run", repository)["cells"][0]


def count_filters(text):
    return [int(line.split()[-1]) for line in text.splitlines() if "Seccomp_filters:" in line]


@pytest.fixture
def one_more():
    """The tests may run under a filter themselves."""
    return count_filters(Path("/proc/self/status").read_text())[0] + 1


def test_a_refused_call_gets_an_error_and_the_step_goes_on(heddle, repository):
    files = {"syscalls.c": (ROOT / "tests/harness/syscalls.c").read_text()}

    log = log_of(build(heddle, repository, "cc -D_GNU_SOURCE syscalls.c; ./a.out", files=files))

    assert dict(line.split()[1:] for line in log.splitlines() if line.startswith("call ")) == {
        **dict.fromkeys(["get_mempolicy", "mbind", "move_pages", "process_vm_readv", "CLONE_NEWUSER"], "ok"),
        **dict.fromkeys(["TIOCSTI", "keyctl", "CLONE_NEWNET"], "EPERM"),
        "io_uring_setup": "ENOSYS",
        "AF_PACKET": "EAFNOSUPPORT",
    }


def test_every_step_and_the_shell_have_the_filter(heddle, repository, one_more):
    cell = build(heddle, repository, FILTERED, f"fetch: {FILTERED}\ntest: {FILTERED}")
    assert count_filters(log_of(cell)) == [one_more] * 3

    shell = ("reproduce", cell["manifest"], "--shell")
    assert count_filters(heddle(*shell, input=FILTERED).stdout)[-1] == one_more

    keyboard, terminal = pty.openpty()
    os.write(keyboard, f"{FILTERED}; exit\n".encode())
    assert count_filters(heddle(*shell, stdin=terminal).stdout)[-1] == one_more
    os.close(keyboard)
    os.close(terminal)


@pytest.mark.parametrize("tool", TOOLS)
def test_sanitizers_and_debuggers_work(heddle, repository, tool):
    if not shutil.which(tool, path="/usr/bin"):
        pytest.skip(f"opt-in: install {tool}")
    script, sign = TOOLS[tool]

    log = log_of(build(heddle, repository, script, files={"leak.c": LEAK, "race.c": RACE}))

    assert sign in log
    assert "Operation not permitted" not in log
