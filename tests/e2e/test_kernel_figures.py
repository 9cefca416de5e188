"""The figures of kernels, held against what the real ptxas and nvlink print."""

import json
import os
import re
from pathlib import Path

import pytest

from harness.kernel_sources import SPILLING
from harness.program import log_of

FIGURES = ["registers", "spills", "stack", "shared"]
# 12.4 needs a second ptxas for its spills, and 13.0 has another format of cubins.
TOOLKITS = os.environ.get("HEDDLE_TEST_FIGURES", "12.4 13.0").split()

SOURCE = (
    SPILLING
    + """
extern "C" __global__ void array(float *p, int n) {
    float a[64];
    for (int i = 0; i < n; i++) a[i] = p[i];
    p[0] = a[(int)p[1]];
}
extern "C" __global__ void tile(float *p) {
    __shared__ float s[100];
    s[threadIdx.x] = p[0];
    __syncthreads();
    p[1] = s[3];
}
__device__ __noinline__ float callee(float *p) { return work<48>(p); }
extern "C" __global__ void __launch_bounds__(1024, 2) caller(float *p) { p[0] = callee(p); }
"""
)

PTXAS = re.compile(
    r"entry function '(\w+)' for 'sm_(\d+)'\n.*for \1\n +(\d+) bytes stack frame, (\d+) bytes spill stores.*\n"
    r".*Used (\d+) registers(?:.* (\d+) bytes smem)?"
)


def printed_by_ptxas(cell):
    return {
        (name, sm): dict(zip(FIGURES, map(int, [registers, spills, stack, shared or 0]), strict=True))
        for name, sm, stack, spills, registers, shared in PTXAS.findall(log_of(cell))
    }


def kernels_of(cell):
    return {(item["name"], item["sm"]): item for item in json.loads(Path(cell["kernels"]).read_text())["items"]}


def figures_of(cell):
    return {key: {name: item[name] for name in FIGURES} for key, item in kernels_of(cell).items()}


def compiles_of(cell):
    return json.loads(Path(cell["manifest"]).read_text())["compiles"]


@pytest.mark.parametrize("cuda", TOOLKITS)
def test_a_fat_build_has_the_figures_of_ptxas_also_from_the_cache(heddle, repository, cuda):
    heddle.need(f"cuda-{cuda}")
    # A source with a probe's name is not listed.
    recipe = f"""
matrix: {{cuda: {cuda}, sm: [[80, 90]]}}
build: |
  nvcc $NVCC_GENCODE -Xptxas -Werror -c k.cu 2> printed
  test ! -s printed
  if [ ! -e again ]; then nvcc $NVCC_GENCODE -Xptxas -v -fatbin conftest.cu; fi
"""
    repository.commit({"k.cu": SOURCE, "conftest.cu": SOURCE, ".heddle.yml": recipe})
    [cold] = heddle.json("run", repository)["cells"]
    assert figures_of(cold) == printed_by_ptxas(cold)
    kernels = kernels_of(cold)
    assert len(kernels) == 8
    assert kernels["heavy", "90"]["spills"] > 0
    assert kernels["array", "90"]["stack"] == 256
    assert kernels["tile", "90"]["shared"] == 400
    assert (kernels["heavy", "90"]["block_size"], kernels["tile", "90"]["block_size"]) == (1024, None)
    assert kernels["heavy", "90"]["code_size"] > kernels["tile", "90"]["code_size"] > 0
    assert len({kernel["code_hash"] for kernel in kernels.values()}) == 8

    repository.commit({"again": ""})
    [warm] = heddle.json("run", repository)["cells"]
    assert warm["cache"] == {"hits": 1, "misses": 0, "uncacheable": 0}
    assert kernels_of(warm) == kernels
    assert compiles_of(warm) == compiles_of(cold)
    assert compiles_of(cold)[0]["cpu_ms"] > 100


CALLER = 'extern __device__ float callee(float *);\nextern "C" __global__ void caller(float *p) { p[0] = callee(p); }\n'
CALLEE = SPILLING + "__device__ float callee(float *p) { return work<48>(p) * FACTOR; }\nint main() {}\n"


def test_relocatable_code_has_the_figures_of_its_device_link(heddle, repository):
    heddle.need("cuda-12.4")
    recipe = """
matrix: {cuda: 12.4, sm: 90, vars: {factor: [3, 5]}}
build: |
  nvcc -arch=sm_90 -dc a.cu -Xptxas -v
  nvcc -arch=sm_90 -rdc=true -DFACTOR=$HEDDLE_VAR_FACTOR -Xptxas -v -Xnvlink -v a.o b.cu -o app
"""
    repository.commit({"a.cu": CALLER, "b.cu": CALLEE, ".heddle.yml": recipe})
    first, second = heddle.json("run", repository)["cells"]
    linked = re.search(r"properties for 'caller':\n.*used (\d+) registers", log_of(first))
    compiled = printed_by_ptxas(first)
    assert figures_of(first)["caller", "90"]["registers"] == int(linked[1]) > compiled["caller", "90"]["registers"]
    assert figures_of(first)["heavy", "90"] == compiled["heavy", "90"]
    assert kernels_of(first)["heavy", "90"]["code_hash"] == kernels_of(second)["heavy", "90"]["code_hash"]
    assert kernels_of(first)["caller", "90"]["code_hash"] != kernels_of(second)["caller", "90"]["code_hash"]


VIRTUAL = """
struct Shape { __device__ virtual float area(float); };
__device__ float Shape::area(float side) { return side * FACTOR; }
extern "C" __global__ void make(Shape **shape) { *shape = new Shape; }
extern "C" __global__ void use(Shape *shape, float *p) { *p = shape->area(*p); }
extern "C" __global__ void plain(float *p) { *p = 1; }
"""


@pytest.mark.parametrize("cuda", TOOLKITS)
def test_the_hash_of_relocatable_code_covers_a_virtual_function(heddle, repository, cuda):
    heddle.need(f"cuda-{cuda}")
    recipe = f"""
matrix: {{cuda: {cuda}, sm: 90, vars: {{factor: [3, 5]}}}}
build: nvcc -arch=sm_90 -dc -DFACTOR=$HEDDLE_VAR_FACTOR k.cu && nvcc -arch=sm_90 -dlink k.o
"""
    repository.commit({"k.cu": VIRTUAL, ".heddle.yml": recipe})
    first, second = map(kernels_of, heddle.json("run", repository)["cells"])
    assert first["use", "90"]["code_hash"] != second["use", "90"]["code_hash"]
    assert first["plain", "90"]["code_hash"] == second["plain", "90"]["code_hash"]


@pytest.mark.parametrize("cuda", ["12.4", "12.9"])
def test_link_time_optimisation_has_the_figures_of_its_device_link(heddle, repository, cuda):
    heddle.need(f"cuda-{cuda}")
    recipe = f"""
matrix: {{cuda: {cuda}, sm: 90}}
build: |
  nvcc -gencode arch=compute_90,code=lto_90 -dc -DFACTOR=3 a.cu b.cu c.cu
  nvcc -arch=sm_90 -dlto -Xnvlink -Xptxas=-v a.o b.o c.o -o app
"""
    repository.commit({"a.cu": CALLER, "b.cu": CALLEE, "c.cu": "__device__ void no_kernel() {}", ".heddle.yml": recipe})
    [cell] = heddle.json("run", repository)["cells"]
    assert not cell["kernel_counts"]["incomplete"]
    assert figures_of(cell) == printed_by_ptxas(cell)
    assert figures_of(cell)["heavy", "90"]["spills"] > 0


def test_clang_has_the_figures_of_ptxas_and_of_cmakes_device_link(heddle, repository):
    heddle.need("cuda-12.4")
    recipe = """
matrix: {cuda: 12.4, compiler: clang-19, device: clang, sm: 80}
build: cmake -B b -G "Unix Makefiles" -DCMAKE_CUDA_FLAGS="-O2 -DFACTOR=3 -Xcuda-ptxas -v" && cmake --build b
"""
    project = """cmake_minimum_required(VERSION 3.20)
project(p CXX CUDA)
set(CMAKE_CUDA_SEPARABLE_COMPILATION ON)
add_executable(app a.cu b.cu)
"""
    private = "static __global__ void local(int *p) { *p = 1; }\nvoid launch() { local<<<1, 1>>>(0); }\n"
    repository.commit({"a.cu": CALLER + private, "b.cu": CALLEE, "CMakeLists.txt": project, ".heddle.yml": recipe})
    [cell] = heddle.json("run", repository)["cells"]
    figures, compiled = figures_of(cell), printed_by_ptxas(cell)
    assert list(figures) == [("caller", "80"), ("heavy", "80"), ("local(int*)", "80")]
    assert cell["kernel_counts"]["built"] == 3
    assert figures["heavy", "80"] == compiled["heavy", "80"]
    assert figures["heavy", "80"]["spills"] > 0
    assert figures["caller", "80"]["registers"] > compiled["caller", "80"]["registers"]


def test_measuring_changes_no_byte_of_the_output(heddle, repository):
    """The toolkit's own folder has the real ptxas and nvlink, where the cell's has the shim."""
    heddle.need("cuda-12.4")
    recipe = """
matrix: {cuda: 12.4, sm: 90}
build: |
  real=/opt/heddle/toolkit/bin
  nvcc -arch=sm_90 -rdc=true -ptx k.cu
  nvcc -arch=sm_90 -rdc=true -cubin k.cu -o measured.cubin
  $real/ptxas -arch=sm_90 -m64 --compile-only k.ptx -o plain.cubin
  cmp measured.cubin plain.cubin
  nvlink -arch=sm_90 plain.cubin -o measured.out
  $real/nvlink -arch=sm_90 plain.cubin -o plain.out
  cmp measured.out plain.out
"""
    repository.commit({"k.cu": SPILLING, ".heddle.yml": recipe})
    [cell] = heddle.json("run", repository)["cells"]
    assert figures_of(cell)["heavy", "90"]["spills"] > 0
    assert [line for line in log_of(cell).splitlines() if not line.startswith(("heddle: ", "+ "))] == []
