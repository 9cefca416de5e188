"""Thousands of cells through one daemon, whose memory and descriptors must not grow with them."""

import os
import statistics

import pytest

from harness.daemon_helpers import metrics, wait_until_tidy
from harness.history import MISSING_HEADER, fault
from harness.repository import script_recipe

CELLS = int(os.environ.get("HEDDLE_SOAK", 0))
CELLS_PER_BUILD = 50
RECIPE = script_recipe(
    "seq 2000 | tee out\n. ./faults", f"matrix: {{vars: {{n: {list(range(CELLS_PER_BUILD))}}}}}\nartifacts: [out]"
)
MIB = 2**20
READERS = 4  # connections to the database, each of which opens its last file when it is first used


def look_around(daemon, build):
    """As the dashboard does."""
    for path in (
        "builds",
        "regressions",
        "projects/p/branches",
        f"builds/{build['id']}/compare",
        "search?q=nvToolsExt",
    ):
        daemon.request("GET", path)
    for cell in build["cells"][::5]:
        assert "\n2000\n" in daemon.log(cell)
        daemon.request("GET", f"cells/{cell['id']}/artifacts/out")
    assert list(daemon.events(f"cells/{build['cells'][0]['id']}/log/events"))[-1][0] == "end"


@pytest.mark.skipif(not CELLS, reason="it takes minutes; set HEDDLE_SOAK=5000 to run that many cells")
def test_memory_and_descriptors_stay_flat(heddle, serve, repository):
    heddle.configure("cache: {cells: false}")
    daemon = serve()
    repository.write({".heddle.yml": RECIPE})
    daemon.add_project("p", repository)
    resident, heap, descriptors = [], [], []

    for number in range(CELLS // CELLS_PER_BUILD):
        broken = number % 4 == 2
        repository.commit({"faults": fault(MISSING_HEADER, "((HEDDLE_VAR_N < 5))") if broken else ""})
        build = daemon.trigger("p")
        for kind, _, event in daemon.events(f"events?build={build['id']}&after=0"):
            if kind == "build" and event["state"] not in ("queued", "running"):
                break
        build = daemon.wait(build)
        assert build["counts"]["passed"] == CELLS_PER_BUILD - 5 * broken
        look_around(daemon, build)
        wait_until_tidy(heddle.home)
        figures = metrics(daemon)
        # SQLite's page caches fill as the database grows, up to a fixed size.
        caches = figures["heddle_database_heap_bytes"]
        assert caches < 16 * MIB
        resident.append(figures["process_resident_memory_bytes"] / MIB)
        heap.append((figures["heddle_heap_bytes"] - caches) / MIB)
        descriptors.append(figures["process_open_fds"] - figures["heddle_http_connections"])
        print(f"{(number + 1) * CELLS_PER_BUILD} cells: {resident[-1]:.1f} MiB resident,", end=" ")
        print(f"heap {heap[-1]:.2f} MiB and {caches / MIB:.2f} in SQLite, {descriptors[-1]:.0f} descriptors")

    def growth(samples):
        fifth = len(samples) // 5
        return statistics.median(samples[-fifth:]) - statistics.median(samples[fifth : 2 * fifth])

    assert growth(heap) < 1
    assert growth(resident) < 8
    assert growth(descriptors) < READERS
