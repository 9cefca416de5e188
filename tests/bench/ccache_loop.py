"""The baseline: what a careful maintainer would write in place of Heddle.

Each cell of each commit gets a fresh clone, as on any CI, and compiles through one ccache that is kept. As many cells
build at once as there are cores. A built cell frees its core, and waits for the one card.
"""

import os
import shutil
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

COMPILER = "12"
SLOTS = len(os.sched_getaffinity(0))


def toolkit_roots(heddle, toolkits):
    heddle.need(*(f"cuda-{cuda}" for cuda in toolkits))
    return {item["name"].removeprefix("cuda-"): item["root"] for item in heddle.json("toolchain", "list")["items"]}


class Loop:
    """`cells` are pairs of a toolkit and an sm. With `ccache` false, nothing is cached."""

    def __init__(self, scratch, repository, roots, cells, ccache=True):
        self.scratch, self.repository, self.roots, self.cells, self.ccache = scratch, repository, roots, cells, ccache
        self.card_seconds = 0

    def folder(self, cell):
        """The same for every commit, since paths are part of ccache's keys."""
        return self.scratch / f"loop-{'-'.join(cell)}"

    def run(self, cell, script, more=None):
        cuda, sm = cell
        environment = {"PATH": "/usr/local/bin:/usr/bin:/bin", "HOME": str(self.scratch)}
        environment |= {"CUDACXX": f"{self.roots[cuda]}/bin/nvcc", "CUDAARCHS": sm}
        environment |= {name: f"g++-{COMPILER}" for name in ("CXX", "CUDAHOSTCXX")}
        environment["CMAKE_BUILD_PARALLEL_LEVEL"] = str(max(1, SLOTS // len(self.cells)))
        if self.ccache:
            environment |= {f"CMAKE_{language}_COMPILER_LAUNCHER": "ccache" for language in ("CXX", "CUDA")}
            # Without the depend mode, ccache overlooks the headers that only some of nvcc's passes include.
            environment |= {"CCACHE_DIR": str(self.scratch / "ccache"), "CCACHE_DEPEND": "1"}
        options = {"cwd": self.folder(cell), "env": environment | (more or {}), "stdout": subprocess.DEVNULL}
        subprocess.run(script, shell=True, check=True, **options)

    def build(self, script, gpu_test=None, driver=None):
        """Build the repository's HEAD in every cell. `driver` has the variables that lead to the card."""

        def on_card(cell):
            start = time.monotonic()
            self.run(cell, gpu_test, driver)
            self.card_seconds += time.monotonic() - start

        def on_core(cell):
            shutil.rmtree(self.folder(cell), ignore_errors=True)
            self.repository.git("clone", "--quiet", ".", self.folder(cell))
            self.run(cell, script)
            return gpu_test and card.submit(on_card, cell)

        with ThreadPoolExecutor(1) as card, ThreadPoolExecutor(SLOTS) as cores:
            for waiting in filter(None, list(cores.map(on_core, self.cells))):
                waiting.result()

    def hits(self):
        counts = subprocess.check_output(["ccache", "--dir", self.scratch / "ccache", "--print-stats"], text=True)
        return sum(int(line.split()[1]) for line in counts.splitlines() if line.split()[0].endswith("_cache_hit"))
