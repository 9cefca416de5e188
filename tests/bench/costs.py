"""What the daemon itself costs, on work that does next to nothing."""

import http.client
import re
import statistics
import subprocess
import time
from pathlib import Path

from harness import wait_for
from harness.daemon import Daemon
from harness.program import Heddle
from harness.repository import Repository, script_recipe

TRIGGERS = 20
CELLS = 200
LOG_BYTES = 200 * 10**6
CAUSE = b'src/kernels/op_7.cu(3): catastrophic error: cannot open source file "nvToolsExt.h"\n'


def mebibytes(process, field):
    return int(re.search(rf"{field}:\s+(\d+)", Path(f"/proc/{process}/status").read_text())[1]) / 1024


def family(process):
    """It and those of its descendants that are Heddle too."""
    members = [process]
    for children in Path(f"/proc/{process}/task").glob("*/children"):
        for child in children.read_text().split():
            if Path(f"/proc/{child}/comm").read_text() in ("heddle\n", "exe\n"):
                members += family(child)
    return members


class Rig:
    def __init__(self, scratch, settings=""):
        self.scratch = scratch
        self.heddle = Heddle(scratch / "home")
        self.heddle.configure(f"{settings}sandbox: {{mounts: [{scratch / 'files'}]}}")
        (scratch / "files").mkdir()
        self.daemon = Daemon(self.heddle, "--slots", 2)
        self.repository = Repository(scratch / "project")
        self.repository.commit({})
        self.daemon.add_project("p", self.repository)

    def ask(self, method, path, body=None):
        """Unlike the tests' client, this checks no schema, which would take longer than the reply."""
        connection = http.client.HTTPConnection(self.daemon.url.removeprefix("http://"))
        connection.request(method, f"/api/v1/{path}", body, {"Authorization": f"Bearer {self.daemon.token}"})
        reply = connection.getresponse()
        assert reply.status < 300
        return reply.read()

    def build(self, recipe, each_poll=lambda _: None):
        """Return when it was triggered, the seconds until it had finished and its logs were stored, and it."""
        self.repository.commit({".heddle.yml": recipe})
        start = time.time()
        self.ask("POST", "projects/p/builds", '{"ref": "main"}')

        def finished():
            asked = time.monotonic()
            latest = self.ask("GET", "builds?limit=1")
            each_poll(time.monotonic() - asked)
            return b'"finished_at":null' not in latest.replace(b" ", b"") and not any(self.heddle.home.glob("logs/*"))

        wait_for(finished, "the build")
        seconds = time.time() - start
        return start, seconds, self.daemon.get(f"builds/{self.daemon.get('builds?limit=1')['items'][0]['id']}")


def time_to_first_command(rig):
    delays = []
    for _ in range(TRIGGERS):
        start, _, build = rig.build(script_recipe("date +at=%s.%N", "matrix: {sm: [80]}"))
        delays.append(float(re.search(r"at=(\S+)", rig.daemon.log(build["cells"][0]))[1]) - start)
    return statistics.median(delays) * 1000


def time_empty_cells(rig):
    _, seconds, build = rig.build(script_recipe("true", f"matrix: {{vars: {{n: {list(range(CELLS))}}}}}"))
    assert build["counts"]["passed"] == CELLS
    return seconds


def write_big_log(path):
    with open(path, "wb") as log:
        number = 0
        for end, last_line in ((LOG_BYTES // 2, CAUSE), (LOG_BYTES, b"")):
            while log.tell() < end:
                number += 1
                noise = number * 2654435761 % 2**32
                warning = f'warning #177-D: variable "tmp_{noise:08x}" was declared but never referenced'
                log.write(f"src/kernels/op_{noise % 977}.cu({noise % 4001}): {warning} [sm_80]\n".encode())
            log.write(last_line)


def time_big_log(rig):
    path = rig.scratch / "files/big.log"
    write_big_log(path)
    replies, peaks = [], []

    def watch(seconds):
        replies.append(seconds)
        try:
            peaks.append(sum(mebibytes(member, "VmHWM") for member in family(rig.daemon.process.pid)))
        except (OSError, TypeError):
            """One ended meanwhile."""

    _, seconds, build = rig.build(script_recipe(f"cat {path}; false"), watch)
    assert build["causes"][0]["category"] == "missing-header"
    return {"log_s": seconds, "log_peak_mib": max(peaks), "log_slowest_reply_ms": max(replies) * 1000}


def count_lists_per_second(rig):
    load = ["wrk", "-t1", "-c8", "-d5s", "-H", f"Authorization: Bearer {rig.daemon.token}"]
    output = subprocess.check_output([*load, f"{rig.daemon.url}/api/v1/builds?limit=20"], text=True)
    assert "Non-2xx" not in output
    return float(re.search(r"Requests/sec:\s+(\S+)", output)[1])


def measure(scratch: Path) -> dict:
    rig = Rig(scratch)
    try:
        figures = {"idle_mib": sum(mebibytes(member, "VmRSS") for member in family(rig.daemon.process.pid))}
        figures["first_command_ms"] = time_to_first_command(rig)
        figures["lists_per_s"] = count_lists_per_second(rig)
        figures["empty_cells_s"] = time_empty_cells(rig)
        return figures | time_big_log(rig)
    finally:
        rig.daemon.stop()
