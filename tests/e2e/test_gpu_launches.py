"""What a cell claims after its gpu_test, against the test-only libcuda. tests/gpu/ does the same on a card."""

import json
from pathlib import Path

import pytest

from harness.cards import ALLOCATE, CARD, H100, cuda_command, gpu_recipe, run_cell, step_of
from harness.program import log_of

TWO_KERNELS = "__global__ void fill() {}\n__global__ void spare() {}\n"
COUNTS_FILE = '"${LD_AUDIT%%.so*}.counts"'
# Heddle looks at a step's processes every 0.1 s, between reads of its output. So it has looked when this ends.
LINGER = "import time; time.sleep(0.11); print(('x' * 999 + '\\n') * 300, flush=True)"


@pytest.fixture(autouse=True)
def card(machine):
    machine.add(H100)


def launches_of(cell):
    return {kernel["name"]: kernel["launches"] for kernel in json.loads(Path(cell["kernels"]).read_text())["items"]}


def test_only_an_accepted_launch_of_the_cells_own_kernel_earns_ran(heddle, repository):
    ways = {
        "own": "launch('_Z4fillv'); launch('_Z4fillv'); launch('_Z5sparev', 2048)",
        "library": "launch('sgemm')",
        "refused": "driver.cuMemAlloc_v2(); launch('_Z4fillv', 2048)",
        "listing": "driver.cuInit()",
    }
    script = "".join(f"if [ $HEDDLE_VAR_WAY = {way} ]; then {cuda_command(code)}; fi\n" for way, code in ways.items())
    more = {"matrix": {"vars": {"way": list(ways)}}, "build": "nvcc -c $NVCC_GENCODE main.cu", "verify": True}
    repository.write({"main.cu": TWO_KERNELS} | gpu_recipe(script, allocates=False, **more))
    cells = {cell["axes"]["way"]: cell for cell in heddle.json("run", repository, status=1)["cells"]}

    assert {way: (cell["state"], cell["evidence"], step_of(cell)["card_use"]) for way, cell in cells.items()} == {
        "own": ("passed", "ran", "seen"),
        "library": ("passed", "compiled", "seen"),
        "refused": ("failed", "compiled", "seen"),
        "listing": ("passed", "compiled", "none"),
    }
    assert launches_of(cells["own"]) == {"fill()": 2, "spare()": 0}
    assert "heddle: 1 of 2 kernels ran\n" in log_of(cells["own"])
    assert "the driver refused 1 of 3 launches" in log_of(cells["own"])
    assert "only kernels that this cell did not build" in step_of(cells["library"])["reason"]
    (failure,) = cells["refused"]["failures"]
    assert failure["category"] == "kernel-resources"
    assert failure["text"].endswith("fill() got CUDA_ERROR_INVALID_VALUE (1)")
    assert log_of(cells["refused"]).splitlines()[failure["line"] - 1] == failure["text"]


PREBUILT = """
import mmap
def launch_from(module):
    kernel = make("cuModuleGetFunction", module, b"_Z4fillv")
    launch(kernel)
    driver.cuDevicePrimaryCtxRelease()
    launch(kernel)
def library_of(path):
    libc, file = ctypes.CDLL(None), open(path)
    libc.mmap.restype = c_void_p
    image = libc.mmap(None, 1, mmap.PROT_READ, mmap.MAP_PRIVATE, file.fileno(), 0)
    wrapper = (ctypes.c_uint64 * 2)(0x1466243B1, image)
    return make("cuLibraryGetModule", make("cuLibraryLoadData", wrapper))
"""


def test_a_prebuilt_kernel_earns_nothing_although_it_has_the_name_of_the_cells_own(heddle, repository):
    ways = {
        "installed": "launch_from(library_of('/bin/sh')); launch_from(make('cuModuleLoad', b'/bin/sh'))",
        "built": "launch_from(library_of('main.o')); launch_from(make('cuModuleLoad', b'main.o'))",
    }
    script = "".join(
        f"if [ $HEDDLE_VAR_WAY = {way} ]; then {cuda_command(PREBUILT + code)}; fi\n" for way, code in ways.items()
    )
    build = "nvcc -c $NVCC_GENCODE main.cu; touch -d 2001-01-01 main.o"
    more = {"matrix": {"vars": {"way": list(ways)}}, "build": build, "verify": True}
    repository.write({"main.cu": TWO_KERNELS} | gpu_recipe(script, allocates=False, **more))

    installed, built = heddle.json("run", repository)["cells"]

    assert (installed["evidence"], launches_of(installed)["fill()"]) == ("compiled", 0)
    assert "only kernels that this cell did not build" in step_of(installed)["reason"]
    assert (built["evidence"], launches_of(built)["fill()"]) == ("ran", 4)


def test_a_prebuilt_file_is_still_known_among_a_steps_inputs(heddle, repository):
    code = "launch_from(library_of('committed.so')); launch_from(library_of('fetched.so')); launch('_Z4fillv')"
    repository.commit({"main.cu": TWO_KERNELS, "committed.so": "x"})
    step = {"run": cuda_command(PREBUILT + code + "; launch_from(library_of('main.o'))"), "inputs": ["*o"]}
    cell = run_cell(heddle, repository, step, fetch="echo > fetched.so", build="nvcc -c $NVCC_GENCODE main.cu")
    assert launches_of(cell)["fill()"] == 3


def test_a_kernel_earns_ran_if_any_step_built_it_for_the_cells_sm(heddle, repository):
    ways = {
        "added": ("nvcc -cubin -arch=sm_90 more.cu", "_Z4morev"),
        "beside": ("nvcc -cubin -arch=sm_90 more.cu", "sgemm"),
        "pinned": ("nvcc -ptx -arch=compute_75 more.cu", "_Z4morev"),
        "rebuilt": ("nvcc -ptx -arch=compute_75 main.cu", "_Z4fillv"),
    }
    script = "".join(
        f"if [ $HEDDLE_VAR_WAY = {way} ]; then {command}; {cuda_command(f'launch({symbol!r})')}; fi\n"
        for way, (command, symbol) in ways.items()
    )
    more = {"matrix": {"vars": {"way": list(ways)}}, "build": "nvcc -cubin -arch=sm_90 main.cu", "verify": True}
    sources = {"main.cu": TWO_KERNELS, "more.cu": "__global__ void more() {}"}
    repository.write(sources | gpu_recipe(script, allocates=False, **more))
    cells = {cell["axes"]["way"]: cell for cell in heddle.json("run", repository)["cells"]}

    assert [cells[way]["evidence"] for way in ways] == ["ran", "compiled", "compiled", "compiled"]
    assert launches_of(cells["added"]) == {"fill()": 0, "more()": 1, "spare()": 0}
    assert "did not build" in step_of(cells["beside"])["reason"]
    assert "for another architecture" in step_of(cells["pinned"])["reason"]


def test_a_step_that_only_opens_the_card_does_not_meet_require(heddle, repository):
    repository.write(gpu_recipe(f"cat {CARD}; {cuda_command(LINGER)}", allocates=False))
    build = heddle.json("run", repository, status=3)
    assert (build["state"], build["cells"][0]["state"]) == ("error", "passed")
    assert "made no use of the card" in build["reason"]


@pytest.mark.parametrize("sandbox", ["", "sandbox: off"])
def test_any_kernel_counts_if_the_cell_built_none(heddle, repository, sandbox):
    heddle.configure(sandbox)
    assert run_cell(heddle, repository, cuda_command("launch('from_nvrtc')"))["evidence"] == "ran"


def test_a_program_without_the_library_meets_require_but_earns_no_evidence(heddle, repository):
    script = "env -u LD_AUDIT " + cuda_command(f"launch('hidden'); {LINGER}")
    cell = run_cell(heddle, repository, script, allocates=False)
    assert (cell["evidence"], step_of(cell)["card_use"]) == (None, "unknown")
    assert "could not be observed, because python3 ran without" in step_of(cell)["reason"]


def test_the_recipes_own_audit_library_stays(heddle, repository):
    build = "echo 'int la_version(int v) { return v; }' | gcc -shared -o own.so -xc -"
    script = "grep -q own.so /proc/self/maps; " + cuda_command("launch('a')")
    assert run_cell(heddle, repository, script, build=build, env={"LD_AUDIT": "/src/own.so"})["evidence"] == "ran"


def test_only_the_last_try_counts(heddle, repository):
    script = f"if [ ! -e tried ]; then touch tried; {cuda_command('launch(chr(97))')}; false; fi; {ALLOCATE}"
    cell = run_cell(heddle, repository, {"run": script, "retries": 1})
    assert (step_of(cell)["retries"], cell["evidence"]) == (1, None)


def test_a_step_that_ruins_the_counts_gets_a_well_formed_result(heddle, repository):
    cell = run_cell(heddle, repository, f": > {COUNTS_FILE}")
    assert (cell["evidence"], step_of(cell)["card_use"]) == (None, "unknown")
    cell = run_cell(heddle, repository, f"printf '\\377%.0s' {{1..4096}} 1<> {COUNTS_FILE}")
    assert "; first: error (-1)\n" in log_of(cell)
