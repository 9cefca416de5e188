"""A run of pushes, mixed as ggml's are, over a matrix with CPU tests and stand-in GPU tests.

Of ggml's last 300 commits, 163 changed only other back ends, docs or scripts, 79 more no CUDA file, 17 a common header,
and the other 41 a CUDA file. Here the 79 change a part of the project that the GPU test does not link.
"""

import itertools
import json
import random
import time
from pathlib import Path

from bench.ccache_loop import COMPILER, SLOTS, Loop, toolkit_roots

from harness.cards import H100, Machine, build_library
from harness.daemon import Daemon
from harness.forges import ZEROS, Hooked, push
from harness.program import Heddle
from harness.repository import Repository

MIX = {"elsewhere": 16, "host": 8, "kernel": 4, "header": 2}
TOOLKITS = ("12.9", "13.0")
ARCHITECTURES = ("80", "89", "90")
KERNELS = 2
GPU_TEST_MS = 500
SAMPLE_SECONDS = 0.02

BUILD = "cmake -B build -G Ninja -DCMAKE_BUILD_TYPE=Release && cmake --build build"
TEST = "build/test_cpu"
GPU_TEST = "build/test_gpu"
ELSEWHERE = ("docs/usage.md", "src/vulkan/ops.cpp", "src/metal/ops.metal", "scripts/release.sh")
HEADER = "#pragma once\n#define BLOCK {}\n"
HOST = '#include "../common.h"\nint blocks(int n) {{ return (n + BLOCK - 1) / BLOCK + (n < 0) * {}; }}\n'
KERNEL = """#include "../common.h"

__global__ void scale_{number}(float *p) {{ p[blockIdx.x * BLOCK + threadIdx.x] *= {edit}.5f; }}
void launch_{number}(float *p) {{ scale_{number}<<<1, BLOCK>>>(p); }}
"""
# It links the kernels, uses the stand-in driver, and stays on the card for a fixed time.
GPU_TEST_SOURCE = """#include <dlfcn.h>
#include <unistd.h>

int main()
{{
    auto allocate = (int (*)())dlsym(dlopen("libcuda.so.1", RTLD_NOW), "cuMemAlloc_v2");
    return allocate() || usleep({} * 1000);
}}
"""


def make_project(folder):
    kernels = {f"src/cuda/op{number}.cu": KERNEL.format(number=number, edit=0) for number in range(KERNELS)}
    recipe = {
        "matrix": {"cuda": TOOLKITS, "compiler": f"gcc-{COMPILER}", "sm": ARCHITECTURES},
        "paths": ["**", "!docs", "!scripts", "!src/vulkan", "!src/metal"],
        "build": BUILD,
        "test": TEST,
        "gpu_test": {"run": GPU_TEST, "inputs": [GPU_TEST], "require": "all"},
    }
    repository = Repository(folder)
    repository.commit(
        kernels
        | dict.fromkeys(ELSEWHERE, "")
        | {
            ".heddle.yml": json.dumps(recipe),
            "CMakeLists.txt": "cmake_minimum_required(VERSION 3.20)\nproject(ops CUDA CXX)\n"
            "add_executable(test_cpu tests/cpu.cpp src/cpu/blocks.cpp)\n"
            f"add_executable(test_gpu tests/gpu.cpp {' '.join(kernels)})\n",
            "src/common.h": HEADER.format(32),
            "src/cpu/blocks.cpp": HOST.format(0),
            "tests/cpu.cpp": "int blocks(int n);\nint main() { return blocks(1) != 1; }\n",
            "tests/gpu.cpp": GPU_TEST_SOURCE.format(GPU_TEST_MS),
        }
    )
    return repository


def changes():
    kinds = [kind for kind, count in MIX.items() for _ in range(count)]
    random.Random(0).shuffle(kinds)
    for edit, kind in enumerate(kinds, 1):
        yield {
            "elsewhere": {ELSEWHERE[edit % len(ELSEWHERE)]: f"{edit}\n"},
            "host": {"src/cpu/blocks.cpp": HOST.format(edit)},
            "kernel": {f"src/cuda/op{edit % KERNELS}.cu": KERNEL.format(number=edit % KERNELS, edit=edit)},
            "header": {"src/common.h": HEADER.format(32 * (edit + 1))},
        }[kind]


class Pushes:
    """Heddle's side. Its time on the card is how long it held the lease, with the sandbox and the trial kernel."""

    def __init__(self, daemon, repository, machine):
        self.forge, self.repository, self.machine = Hooked(daemon, repository), repository, machine
        self.before, self.card_seconds = ZEROS, 0

    def holds_card(self):
        """A lock file names its holder for as long as it is held."""
        return any(lock.is_file() and lock.stat().st_size for lock in self.machine.locks.rglob("*"))

    def build(self):
        commit = self.repository.git("rev-parse", "HEAD")
        delivery = self.forge.send("push", push(commit, before=self.before))
        self.before = commit
        sampled = time.monotonic()
        for sample in itertools.count(1):
            time.sleep(SAMPLE_SECONDS)
            elapsed, sampled = time.monotonic() - sampled, time.monotonic()
            self.card_seconds += elapsed * self.holds_card()
            if sample % 5 == 0 and (build := self.forge.build_of(delivery))["finished_at"]:
                assert build["state"] == "passed", build
                return


def measure(scratch: Path) -> dict:
    """The two sides take turns at each commit, because a shared machine's speed drifts. Both start with warm caches."""
    heddle = Heddle(scratch / "home")
    (scratch / "driver").mkdir()
    machine = Machine(scratch / "machine", build_library(scratch / "driver"))
    machine.add(H100)
    heddle.environment |= machine.environment
    repository = make_project(scratch / "ops")
    loop = Loop(scratch, repository, toolkit_roots(heddle, TOOLKITS), [*itertools.product(TOOLKITS, ARCHITECTURES)])
    daemon = Daemon(heddle, "--slots", SLOTS)
    try:
        pushes = Pushes(daemon, repository, machine)
        sides = {
            "ours_s": pushes.build,
            "loop_s": lambda: loop.build(f"{BUILD} && {TEST}", GPU_TEST, machine.environment),
        }
        for build in sides.values():
            build()
        pushes.card_seconds = loop.card_seconds = 0
        seconds = dict.fromkeys(sides, 0)
        for files in changes():
            repository.commit(files)
            for name, build in sides.items():
                start = time.monotonic()
                build()
                seconds[name] += time.monotonic() - start
    finally:
        daemon.stop()
    assert loop.hits() > 0
    assert pushes.card_seconds > 0
    return seconds | {"ours_card_s": pushes.card_seconds, "loop_card_s": loop.card_seconds}
