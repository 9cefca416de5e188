"""What each query, and the end of a build, costs as history grows: make bench PARTS=queries

Costs are the daemon's CPU time, which other work on the machine hardly changes.
"""

import contextlib
import http.client
import itertools
import shutil
import statistics
from pathlib import Path

from bench.long_history import BREAKS, CELLS, multiply, sow

from harness.daemon import Daemon
from harness.program import Heddle
from harness.repository import Repository

SIZES = (100_000, 1_000_000)
ROUNDS = 7
REQUESTS = 8
# Past every id, so that each gives the first page, and no two requests share a kept reply.
CURSORS = itertools.count(10**9)

LISTS = """
builds? builds?project=busy builds?project=dormant builds?state=failed builds?state=error
builds?project=quiet&state=failed builds?branch=main builds?project=dormant&branch=main builds?ref=refs/pull/1/head
builds?commit={commit} builds?purpose=bisect builds?purpose=rerun queue? cells?build={build} cells?state=failed
regressions? regressions?project=neglected&branch=main regressions?axis.std=20 regressions?muted=false
regressions?state=fixed regressions?state=all&project=dormant regressions?state=all&category=link-error
regressions?state=all&signature={rare} regressions?state=all&since={since} regressions?state=all&trigger=environment
signatures? signatures?project=quiet signatures?category=compile-error
search? search?q=nvToolsExt search?q=nowhere search?q=warp_total&project=quiet search?signature={common}
search?category=link-error search?since={since} projects/busy/branches? projects/busy/trends?
"""
ITEMS = """
builds/{build} builds/{build}/compare cells/{cell}/nearest regressions/{regression} signatures/{rare}
signatures/{common} projects/busy/support projects/busy/badge.svg projects/busy/badge.svg?ref={topic}
"""


@contextlib.contextmanager
def serving(home):
    daemon = Daemon(Heddle(home))
    try:
        yield daemon
    finally:
        daemon.stop()


def cpu_microseconds(daemon, main=False):
    """Of the threads that serve HTTP, or of the main one: others tidy up at times of their own."""
    tasks = Path(f"/proc/{daemon.process.pid}/task")
    servers = [task for task in tasks.iterdir() if is_server(task)]
    threads = [tasks / str(daemon.process.pid)] if main else servers
    return sum(int((thread / "schedstat").read_text().split()[0]) for thread in threads) / 1000


def is_server(task):
    with contextlib.suppress(FileNotFoundError, ProcessLookupError):
        return (task / "comm").read_text().startswith("MHD-")


def find_subjects(daemon):
    """What the queries ask about, as far from the end of the history at any size."""
    regression = daemon.get("regressions?project=busy&state=fixed&limit=3")["items"][-1]
    build = daemon.get(f"builds/{regression['episodes'][0]['first_build']}")
    return {
        "regression": regression["id"],
        "rare": regression["signature"],
        "common": daemon.get("signatures?category=compile-error")["items"][0]["signature"],
        "topic": daemon.get("projects/busy/branches")["items"][1]["name"],
        "build": build["id"],
        "cell": regression["first_bad_cell"],
        "commit": build["commit"][:10],
        "since": build["finished_at"],
    }


def cost_of(daemon, connection, path):
    before = cpu_microseconds(daemon)
    for _ in range(REQUESTS):
        connection.request(
            "GET",
            "/api/v1/" + path.replace("CURSOR", str(next(CURSORS))),
            headers={"Authorization": f"Bearer {daemon.token}"},
        )
        reply = connection.getresponse()
        body = reply.read()
        assert reply.status == 200, (path, body)
    return (cpu_microseconds(daemon) - before) / REQUESTS


def compare(costs):
    small, large = (statistics.median(side) for side in costs)
    return {"microseconds": [round(small), round(large)], "ratio": round(large / small, 2)}


def measure_queries(daemons):
    paths = {name.rstrip("?"): f"{name}&limit=20&cursor=CURSOR".replace("?&", "?") for name in LISTS.split()}
    paths |= {name: name for name in ITEMS.split()}
    sides = [
        (daemon, http.client.HTTPConnection(daemon.url.removeprefix("http://")), find_subjects(daemon))
        for daemon in daemons
    ]
    figures = {}
    for name, path in paths.items():
        rounds = [
            [cost_of(daemon, connection, path.format(**subjects)) for daemon, connection, subjects in sides]
            for _ in range(ROUNDS)
        ]
        figures[name] = compare(zip(*rounds, strict=True))
    return figures


def measure_builds(daemons, repository):
    """The main thread's time for a whole build, of which only the last transaction depends on history."""

    def cost(project, state, **fields):
        costs = []
        for daemon in daemons:
            before = cpu_microseconds(daemon, main=True)
            assert daemon.build(project, **fields)["state"] == state
            costs.append([cpu_microseconds(daemon, main=True) - before])
        return compare(costs)

    green = repository.commit({})
    figures = {"passes": cost("busy", "passed")}
    repository.commit({"faults": BREAKS})
    figures["opens a regression"] = cost("busy", "failed")
    figures["is of an older commit"] = cost("busy", "passed", commit=green)
    figures["has failed since the project began"] = cost("neglected", "failed")
    for daemon in daemons:
        assert [(found["project"], found["suspects"]) for found in daemon.get("regressions")["items"]] == [
            ("busy", 1),
            ("neglected", 1),
        ]
    return figures


def fill(scratch, repository):
    with serving(scratch / "seed") as daemon:
        seeds = sow(daemon, repository)
    homes = [shutil.copytree(scratch / "seed", scratch / str(size), symlinks=True) for size in SIZES]
    for home, size in zip(homes, SIZES, strict=True):
        multiply(home / "heddle.db", seeds, size)
    return homes


def measure(scratch: Path) -> dict:
    """Each pair of costs is at the two SIZES. `scratch` is an empty folder with 1 GB free."""
    repository = Repository(scratch / "repository")
    small, large = fill(scratch, repository)
    with serving(small) as first, serving(large) as second:
        queries = measure_queries([first, second])
        builds = measure_builds([first, second], repository)
    return {
        "stored_cells": SIZES,
        "worst_ratio": max(figure["ratio"] for figure in queries.values()),
        "queries": queries,
        f"build_of_{CELLS}_cells_that": builds,
    }
