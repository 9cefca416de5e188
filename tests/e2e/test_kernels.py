"""The kernels of a cell, read from what the real nvcc made."""

import json
from pathlib import Path

from harness import wait_for
from harness.cards import H100, cuda_command, gpu_recipe
from harness.daemon_helpers import query

LIBRARY = """
template <int N> __global__ void blur(float *p, int n) { p[n] = N; }
template __global__ void blur<64>(float *, int);
namespace { __global__ void hidden(int *p) { *p = 1; } }
static __global__ void local(int *p) { *p = 2; }
void launch() { hidden<<<1, 1>>>(0); local<<<1, 1>>>(0); }
"""
LIBRARY_KERNELS = ["(anonymous namespace)::hidden(int*)", "blur<64>(float*, int)", "local(int*)"]


def kernel(name):
    return f'extern "C" __global__ void {name}(float *p) {{ *p = 1 / *p; }}\n'


def kernels_of(cell):
    items = json.loads(Path(cell["kernels"]).read_text())["items"]
    assert all(item["launches"] is None for item in items)
    return [(item["name"], item["source"], item["sm"]) for item in items]


def test_kernels_are_listed_whatever_becomes_of_the_outputs(heddle, repository):
    recipe = """
matrix: {sm: [90]}
build: |
  nvcc -dc -gencode arch=compute_90a,code=sm_90a library.cu -o out.o
  nvcc -arch=sm_90 -cubin loaded.cu -o out.o
  rm out.o
  nvcc -arch=sm_90 -cubin conftest.cu
  if [ -e link ]; then nvcc $NVCC_GENCODE --threads 2 "one/a b.cu" "two/a b.cu" -Xlinker -s -o app; fi
"""
    sources = {"library.cu": LIBRARY, "loaded.cu": kernel("loaded"), "conftest.cu": kernel("probe")}
    programs = {"one/a b.cu": kernel("first"), "two/a b.cu": kernel("second") + "int main() {}\n"}
    expected = [(name, "library.cu", "90a") for name in LIBRARY_KERNELS] + [("loaded", "loaded.cu", "90")]

    repository.commit(sources | programs | {".heddle.yml": recipe})
    [cold] = heddle.json("run", repository)["cells"]
    assert kernels_of(cold) == sorted(expected)
    assert cold["kernel_counts"] == {"built": 4, "ran": 0, "not_run": 0, "incomplete": False}

    repository.commit({"link": ""})
    [warm] = heddle.json("run", repository)["cells"]
    assert warm["cache"]["misses"] == 0
    assert kernels_of(warm) == sorted([*expected, ("first", "one/a b.cu", "90"), ("second", "two/a b.cu", "90")])

    [reused] = heddle.json("run", repository)["cells"]
    assert reused["reused_from"]
    assert kernels_of(reused) == kernels_of(warm)


def test_the_api_lists_a_cells_kernels_until_its_project_goes(heddle, daemon, repository):
    recipe = "matrix: {sm: [80]}\nbuild: nvcc -arch=compute_80 -ptx library.cu"
    repository.commit({"library.cu": LIBRARY, ".heddle.yml": recipe})
    daemon.add_project("p", repository)
    [cell] = daemon.build("p")["cells"]
    path = f"cells/{cell['id']}/kernels"

    first = daemon.get(f"{path}?limit=2")
    second = daemon.get(f"{path}?limit=2&cursor={first['next']}")
    assert second["next"] is None
    unknown = dict.fromkeys(
        ["registers", "spills", "stack", "shared", "code_size", "block_size", "code_hash", "launches"]
    )
    assert first["items"] + second["items"] == [
        {"name": name, "source": "library.cu", "sm": "80"} | unknown for name in LIBRARY_KERNELS
    ]
    assert daemon.get(f"{path}?ran=false")["items"] == daemon.get(f"{path}?cursor=99")["items"] == []
    assert daemon.request("GET", path, token=None).status == 401

    daemon.call("DELETE", "projects/p", status=204)
    wait_for(lambda: query(heddle.home, "SELECT * FROM kernel_chunks") == [], "the project's kernels to go")


def test_the_report_names_the_first_kernels_that_did_not_run(heddle, machine, repository):
    machine.add(H100)
    source = "".join(kernel(f"k{number:02}") for number in range(13))
    recipe = gpu_recipe(cuda_command("launch('k01')"), build="nvcc $NVCC_GENCODE -fatbin k.cu")
    repository.commit({"k.cu": source} | recipe)
    report = heddle("run", repository).stdout
    assert "1 of 13 kernels ran in 1 cell; these did not:\n  k00 in k.cu\n  k02 in k.cu\n" in report
    assert "  k10 in k.cu\n  and 2 more, listed in " in report
