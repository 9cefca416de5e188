"""A real CUDA matrix: cold, after one file changes, and how soon a fault shows."""

import contextlib
import ctypes
import multiprocessing
import os
import statistics
import time
from pathlib import Path

from bench.ccache_loop import COMPILER, Loop, toolkit_roots

from harness.program import Heddle
from harness.repository import Repository, script_recipe

PR_SET_CHILD_SUBREAPER = 36
FILES = 24
TOOLKITS = ("12.9", "13.0")
ARCHITECTURES = ("80",)
EDITS = 3
SCRIPT = "cmake -B build -G Ninja -DCMAKE_BUILD_TYPE=Release && cmake --build build"
SOURCE = """#include <cub/cub.cuh>

__global__ void sum_{number}(const float *in, float *out)
{{
    float total = cub::BlockReduce<float, 256>().Sum(in[threadIdx.x] + {edit});
    if (threadIdx.x == 0)
        out[blockIdx.x] = total;
}}
"""


def make_project(folder):
    repository = Repository(folder)
    sources = {f"op{number}.cu": SOURCE.format(number=number, edit=0) for number in range(FILES)}
    project = "cmake_minimum_required(VERSION 3.20)\nproject(ops CUDA CXX)\n"
    matrix = f"cuda: [{', '.join(TOOLKITS)}], compiler: [gcc-{COMPILER}], sm: [{', '.join(ARCHITECTURES)}]"
    repository.commit(
        sources
        | {
            "CMakeLists.txt": f"{project}add_executable(app main.cpp {' '.join(sources)})\n",
            "main.cpp": "int main() { return 0; }\n",
            ".heddle.yml": f"matrix: {{{matrix}}}\nbuild: {SCRIPT}\n",
        }
    )
    return repository


def cpu_seconds_of_children():
    with contextlib.suppress(ChildProcessError):
        while True:
            os.wait()
    times = os.times()
    return times.children_user + times.children_system


def timed(work):
    """The seconds that pass, the CPU seconds of every process that it starts, and its result."""
    # A process that outlives its parent becomes our child, so that it is counted too.
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    cpu, start = cpu_seconds_of_children(), time.monotonic()
    result = work()
    return time.monotonic() - start, cpu_seconds_of_children() - cpu, result


def prepare(scratch, ccache):
    """Heddle, the project, and the loop."""
    heddle = Heddle(scratch / "home")
    repository = make_project(scratch / "ops")
    cells = [(cuda, sm) for cuda in TOOLKITS for sm in ARCHITECTURES]
    return heddle, repository, Loop(scratch, repository, toolkit_roots(heddle, TOOLKITS), cells, ccache)


def measure_cpu(scratch: Path) -> dict:
    """Both build at once, because a shared machine's speed drifts by more than the difference between them."""
    heddle, repository, bare = prepare(scratch, ccache=False)
    processes = multiprocessing.get_context("fork")
    bare_cpu = processes.SimpleQueue()
    # The loop's process is our child too, so its time is in the sum.
    loop = processes.Process(target=lambda: bare_cpu.put(timed(lambda: bare.build(SCRIPT))[1]))
    _, both, _ = timed(lambda: (loop.start(), heddle("run", repository), loop.join()))
    assert loop.exitcode == 0
    seconds = bare_cpu.get()
    return {"bare_cpu_s": seconds, "cold_cpu_s": both - seconds}


def measure_cache(scratch: Path) -> dict:
    """The warm figures are the medians over a few commits that each change one file."""
    heddle, repository, loop = prepare(scratch, ccache=True)
    ours, theirs = [], []
    for edit in range(EDITS + 1):
        repository.commit({"op0.cu": SOURCE.format(number=0, edit=edit)})
        theirs.append(timed(lambda: loop.build(SCRIPT))[0])
        seconds, _, build = timed(lambda: heddle.json("run", repository))
        ours.append(seconds)
    assert loop.hits() >= EDITS * (FILES - 1) * len(loop.cells)
    cold = {"cold_s": ours[0], "loop_cold_s": theirs[0], "warm_cache": build["cells"][0]["cache"]}
    return cold | {"warm_s": statistics.median(ours[1:]), "loop_warm_s": statistics.median(theirs[1:])}


def measure_order(scratch: Path) -> dict:
    """Any value could be the faulty one, so the figure is for the value whose first cell ends last."""
    heddle = Heddle(scratch / "home")
    heddle.need(*(f"cuda-{cuda}" for cuda in TOOLKITS))
    axes = f"cuda: [{', '.join(TOOLKITS)}], compiler: [gcc-11, gcc-12], sm: [75, 80, 86, 87, 89, 90, 90a]"
    repository = Repository(scratch / "wide")
    matrix = f"matrix: {{{axes}, vars: {{std: [17, 20], type: [Debug, Release]}}}}"
    repository.commit({".heddle.yml": script_recipe("sleep 0.1", matrix)})

    cells = sorted(heddle.json("run", repository)["cells"], key=lambda cell: cell["finished_at"])
    first = {}
    for place, cell in enumerate(cells, 1):
        for value in cell["axes"].items():
            first.setdefault(value, place)
    return {"cells": len(cells), "worst_place": max(first.values())}
