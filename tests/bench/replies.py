"""How long requests wait, and the daemon's peak memory, beside very large reports and a hanging nvcc."""

import contextlib
import http.client
import json
import os
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from bench.costs import mebibytes

from harness import reserve_port, wait_for
from harness.daemon import Daemon
from harness.daemon_helpers import Gate, query
from harness.forges import Hooked, push
from harness.large_reports import report_recipe, write_report
from harness.program import Heddle
from harness.repository import Repository

TESTS = 100_000
CELLS = 4
BROKEN = 500
QUIET_SECONDS = 3
HANG_SECONDS = 5
PAUSE_SECONDS = 0.05


def ask(daemon, method, path, body=None, headers=None):
    """Unlike the tests' client, this checks no schema, which would take longer than the reply."""
    with contextlib.closing(http.client.HTTPConnection(daemon.url.removeprefix("http://"))) as connection:
        connection.request(method, path, body, headers or {"Authorization": f"Bearer {daemon.token}"})
        reply = connection.getresponse()
        text = reply.read()
    assert reply.status < 300, text
    return text


class Probe:
    """Sends lists, triggers and webhooks to a project whose repository is empty, so that they build nothing."""

    def __init__(self, daemon, scratch):
        self.daemon = daemon
        self.forge_port = reserve_port()
        api_url = f"http://127.0.0.1:{self.forge_port.getsockname()[1]}"
        self.hooked = Hooked(daemon, Repository(scratch / "empty"), name="probe", api_url=api_url)

    def send_webhook(self):
        body = json.dumps(push(os.urandom(20).hex())).encode()
        ask(self.daemon, "POST", "/hooks/probe", body, self.hooked.headers("push", body))

    def send_until(self, over):
        requests = [
            lambda: ask(self.daemon, "GET", "/api/v1/builds?project=probe&limit=1"),
            lambda: ask(self.daemon, "POST", "/api/v1/projects/probe/builds", '{"ref": "main"}'),
            self.send_webhook,
        ]
        seconds = []
        while not over.wait(PAUSE_SECONDS):
            start = time.monotonic()
            requests[len(seconds) % len(requests)]()
            seconds.append(time.monotonic() - start)
        return max(seconds, default=0)

    def slowest_ms(self, work):
        over = threading.Event()
        with ThreadPoolExecutor() as pool:
            slowest = pool.submit(self.send_until, over)
            try:
                work()
            finally:
                over.set()
        return slowest.result() * 1000

    def baseline(self):
        quiet = self.slowest_ms(lambda: time.sleep(QUIET_SECONDS))
        return {"quiet_ms": quiet, "quiet_mib": self.peak_mib()}

    def peak_mib(self):
        return mebibytes(self.daemon.process.pid, "VmHWM")


def measure_reports(scratch: Path) -> dict:
    heddle, repository, files = Heddle(scratch / "home"), Repository(scratch / "project"), Gate(scratch / "files")
    heddle.configure(files.setting)
    report = files.folder / "report.xml"
    repository.commit({".heddle.yml": report_recipe(report, f"matrix: {{vars: {{n: {list(range(CELLS))}}}}}")})
    daemon = Daemon(heddle, "--slots", 2)

    def build(broken):
        names = (f"suite_{n // 200}.TestKernel.test_case_{n}[float32-{n % 97}]" for n in range(TESTS))
        write_report(
            report, [(name, "failed" if n < broken else "passed", n * 7919 % 900) for n, name in enumerate(names)]
        )
        repository.commit({})

        def run():
            ask(daemon, "POST", "/api/v1/projects/p/builds", '{"ref": "main"}')
            latest = "/api/v1/builds?project=p&limit=1"
            wait_for(
                lambda: json.loads(ask(daemon, "GET", latest))["items"][0]["finished_at"], "the build", seconds=900
            )
            ask(daemon, "GET", "/api/v1/projects/p/tests?limit=500")

        slowest = probe.slowest_ms(run)
        ((size,),) = query(heddle.home, "SELECT sum(pgsize) FROM dbstat")
        return slowest, size / 2**20

    def delete():
        start = time.monotonic()
        ask(daemon, "DELETE", "/api/v1/projects/p")
        figures["delete_request_ms"] = (time.monotonic() - start) * 1000
        wait_for(lambda: query(heddle.home, "SELECT count(*) FROM projects") == [(1,)], "the deletion", seconds=900)

    try:
        daemon.add_project("p", repository, auto_bisect=False)
        probe = Probe(daemon, scratch)
        figures = probe.baseline()
        (first_ms, first_mib), (second_ms, second_mib), (broken_ms, _) = build(0), build(0), build(BROKEN)
        assert daemon.get("projects/p/tests?limit=1")["items"][0]["runs"] == 3 * CELLS
        figures |= {
            "passing_ms": max(first_ms, second_ms),
            "broken_ms": broken_ms,
            "report_mib": report.stat().st_size / 2**20,
        }
        figures |= {"first_build_mib": first_mib, "cell_mib": (second_mib - first_mib) / CELLS}
        figures["deletion_ms"] = max(probe.slowest_ms(delete), figures["delete_request_ms"])
        return figures | {"peak_mib": probe.peak_mib()}
    finally:
        daemon.stop()


def measure_hang(scratch: Path) -> dict:
    heddle, gate = Heddle(scratch / "home"), Gate(scratch / "toolkit")
    nvcc = gate.folder / "bin/nvcc"
    nvcc.parent.mkdir()
    nvcc.write_text(f"#!/bin/sh\n{gate.wait}\n")
    nvcc.chmod(0o755)
    heddle.environment["PATH"] = f"{nvcc.parent}:{os.environ['PATH']}"
    daemon = Daemon(heddle)

    def hang():
        with ThreadPoolExecutor(8) as pool:
            lists = []
            for _ in range(8):
                lists.append(pool.submit(ask, daemon, "GET", "/api/v1/toolchains"))
                time.sleep(HANG_SECONDS / 8)
            assert not any(listed.done() for listed in lists)
            gate.open()
            assert all(listed.result() for listed in lists)

    try:
        probe = Probe(daemon, scratch)
        return probe.baseline() | {"hang_ms": probe.slowest_ms(hang), "peak_mib": probe.peak_mib()}
    finally:
        daemon.stop()
