"""`make test-gpu`: what Heddle sees of each way to use a real card. It needs a toolkit with cuBLAS and NVRTC."""

import json
import os
import re
import shutil
from pathlib import Path

import pytest

from harness.cards import step_of
from harness.program import log_of

pytestmark = pytest.mark.skipif("HEDDLE_TEST_GPU" not in os.environ, reason="needs a card: run `make test-gpu`")

LIBRARIES = "-lcublas -lnvrtc -lcuda -L$CUDA_HOME/lib64/stubs"
# Compiled apart from the link, so that all cells but the first find it in the cache.
BUILD = f"nvcc $NVCC_GENCODE $FLAGS -c launches.cu && nvcc $NVCC_GENCODE $FLAGS -o app launches.o {LIBRARIES}"
PLAIN = (2, 1, 0)
# For each argument of launches.cu: the launches of its kernels `first`, `second` and `third`.
LAUNCHES = {
    "plain": PLAIN,
    "exit": PLAIN,
    "reset": (2, 1, 1),
    "threads": (8000, 0, 0),
    "config": (0, 0, 1),
    "cooperative": (0, 1, 0),
    "graph": (4, 0, 0),
    "graph-by-hand": (3, 4, 1),
    "graph-updated": (0, 2, 0),
    "driver-api": (2, 0, 0),
}
NVRTC_ONLY = """#include <cuda.h>
#include <nvrtc.h>
int main()
{
    static char ptx[100000];
    nvrtcProgram program; CUcontext context; CUmodule module; CUfunction function;
    return nvrtcCreateProgram(&program, "extern \\"C\\" __global__ void late() {}", "late.cu", 0, 0, 0) ||
           nvrtcCompileProgram(program, 0, 0) || nvrtcGetPTX(program, ptx) || cuInit(0) ||
           cuDevicePrimaryCtxRetain(&context, 0) || cuCtxSetCurrent(context) || cuModuleLoadData(&module, ptx) ||
           cuModuleGetFunction(&function, module, "late") || cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, 0, 0, 0) ||
           cuCtxSynchronize();
}
"""


def launches_of(cell):
    kernels = json.loads(Path(cell["kernels"]).read_text())["items"]
    by_name = {re.search("first|second|third", kernel["name"])[0]: kernel["launches"] for kernel in kernels}
    return by_name["first"], by_name["second"], by_name["third"]


def summarize(cell):
    step = step_of(cell)
    print(*cell["axes"].values(), cell["state"], cell["evidence"], cell["reason"] or step["reason"] or "", sep=" | ")
    return cell["state"], cell["evidence"], step.get("card_use"), launches_of(cell)


@pytest.fixture
def run(heddle, card, repository):
    """Build launches.cu in one cell for each way, and return the build and each way's summary."""

    def run_ways(ways, script="./app $HEDDLE_VAR_WAY", status=0, flags="", sm=card["sm"], **step):
        matrix = {"sm": [sm], "vars": {"way": list(ways)}}
        recipe = {"matrix": matrix, "env": {"FLAGS": flags}, "build": BUILD, "gpu_test": {"run": script, **step}}
        source = Path(__file__).with_name("launches.cu").read_text()
        repository.write({"launches.cu": source, ".heddle.yml": json.dumps(recipe)})
        build = heddle.json("run", repository, status=None)
        print()
        seen = {cell["axes"]["way"]: summarize(cell) for cell in build["cells"]}
        assert build["state"] == {0: "passed", 1: "failed", 3: "error"}[status], log_of(build["cells"][0])
        return build, seen

    return run_ways


def ran(ways):
    return {way: ("passed", "ran", "seen", LAUNCHES[way]) for way in ways}


def test_listing_devices_or_only_capturing_is_no_use_of_the_card(run):
    ways = ["nvidia-smi", "count-devices", "context", "captured"]
    script = "if [ $HEDDLE_VAR_WAY = nvidia-smi ]; then nvidia-smi; else ./app $HEDDLE_VAR_WAY; fi"
    build, seen = run(ways, script, status=3)
    assert seen == dict.fromkeys(ways, ("passed", "compiled", "none", (0, 0, 0)))
    assert "made no use of the card" in build["reason"]


def test_a_step_whose_only_launch_is_refused_fails_although_it_exits_with_0(run):
    build, seen = run(["refused"], status=1)
    assert seen == {"refused": ("failed", "compiled", "none", (0, 0, 0))}
    assert "first() got CUDA_ERROR_INVALID_VALUE" in build["cells"][0]["reason"]


def test_a_launch_of_code_that_the_card_cannot_load_fails_too(run, card):
    other = "80" if card["sm"].startswith("9") else "90"
    compile_other = f"nvcc -gencode arch=compute_{other},code=sm_{other} -o other launches.cu {LIBRARIES}"
    # Loading every kernel at the start is no launch.
    script = f"{compile_other}; CUDA_MODULE_LOADING=EAGER ./other $HEDDLE_VAR_WAY"
    build, seen = run(["unchecked", "allocate"], script, status=1)
    assert (seen["unchecked"][0], seen["allocate"][0]) == ("failed", "passed")
    assert [cause["category"] for cause in build["causes"]] == ["no-kernel-image"]


def test_other_kernels_and_allocations_meet_require_but_earn_no_evidence(run):
    ways = ["allocate", "cublas", "nvrtc"]
    assert run(ways, require="all")[1] == dict.fromkeys(ways, ("passed", "compiled", "seen", (0, 0, 0)))


def test_each_way_to_launch_is_counted_for_its_kernel(run):
    assert run(LAUNCHES)[1] == ran(LAUNCHES)


def test_launches_are_counted_with_per_thread_streams_and_the_shared_runtime(run):
    _, seen = run(["plain", "graph", "captured-stream-0"], flags="--default-stream per-thread -cudart shared")
    assert seen == ran(["plain", "graph"]) | {"captured-stream-0": ("passed", "ran", "seen", (0, 1, 0))}


def test_launches_are_counted_under_compute_sanitizer(run):
    ways = ["plain", "graph-by-hand"]
    assert run(ways, sanitizer="memcheck")[1] == ran(ways)


def test_launches_are_counted_under_asan(run):
    script = "ASAN_OPTIONS=protect_shadow_gap=0:detect_leaks=0 ./app plain"
    assert run(["plain"], script, flags="-Xcompiler -fsanitize=address")[1] == ran(["plain"])


def test_launches_through_ptx_earn_ran_jit(run, card):
    if int(card["sm"]) < 90:
        pytest.skip("the card would run sm_80 code natively, or not at all")
    assert run(["plain"], sm="80")[1] == {"plain": ("passed", "ran-jit", "seen", PLAIN)}


def test_a_cleared_ld_audit_meets_require_but_earns_no_evidence(run):
    _, seen = run(["plain"], "env -u LD_AUDIT ./app plain")
    assert seen == {"plain": ("passed", "compiled", "unknown", (None, None, None))}


def test_any_kernel_counts_if_the_cell_built_none(heddle, card, repository):
    build = f"gcc -I$CUDA_HOME/include -o app main.c -L$CUDA_HOME/lib64 {LIBRARIES}"
    recipe = {"matrix": {"sm": [card["sm"]]}, "verify": False, "build": build, "gpu_test": "./app"}
    repository.write({"main.c": NVRTC_ONLY, ".heddle.yml": json.dumps(recipe)})
    assert heddle.json("run", repository)["cells"][0]["evidence"] == "ran"


def test_a_prebuilt_program_earns_nothing_with_the_same_kernels(heddle, card, repository):
    source = "__global__ void first() {}\nint main() { first<<<1, 1>>>(); return cudaDeviceSynchronize(); }\n"
    recipe = {"matrix": {"sm": [card["sm"]]}, "build": "nvcc $NVCC_GENCODE main.cu -o app", "artifacts": ["app"]}
    repository.commit({"main.cu": source, ".heddle.yml": json.dumps(recipe)})
    [earlier] = heddle.json("run", repository)["cells"]
    shutil.copy(next(Path(earlier["log"]).parent.parent.rglob("app")), repository.path / "prebuilt")
    recipe["matrix"]["vars"] = {"program": ["app", "prebuilt"]}
    repository.commit({".heddle.yml": json.dumps(recipe | {"gpu_test": "./$HEDDLE_VAR_PROGRAM"})})

    built, prebuilt = heddle.json("run", repository)["cells"]

    assert (built["evidence"], prebuilt["evidence"]) == ("ran", "compiled")
    assert "only kernels that this cell did not build" in step_of(prebuilt)["reason"]
