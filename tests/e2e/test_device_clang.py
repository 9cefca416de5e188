"""clang as the CUDA compiler."""

import json
from pathlib import Path

import pytest

from harness import CLANG
from harness.manual import example
from harness.program import Heddle, log_of

# nvcc 12.4 refuses clang 19 as its host compiler, and clang 19 warns that it knows that toolkit only partly.
PAIR = "cuda: 12.4, compiler: clang-19"
FILES = {
    "scale.cuh": "#define FACTOR 2\n",
    "main.cu": '#include "scale.cuh"\nstatic __global__ void scale(float *p) { *p *= FACTOR; }\n'
    "int main(int count, char **) { if (count > 1) scale<<<1, 1>>>(nullptr); }\n",
    "other.cpp": "__global__ void other(int *p) { *p = 1; }\n",
    "CMakeLists.txt": "cmake_minimum_required(VERSION 3.20)\nproject(p CUDA)\nadd_executable(app main.cu)\n",
}


@pytest.fixture(autouse=True)
def toolkit(heddle):
    heddle.need("cuda-12.4")


def commit(repository, script, matrix=f"{PAIR}, device: clang, sm: 80", more=""):
    repository.commit(FILES | {".heddle.yml": f"matrix: {{{matrix}}}\n{more}\nbuild: |\n  {script}\n"})


def build_one(heddle, repository, *options, status=0):
    [cell] = heddle.json("run", repository, *options, status=status)["cells"]
    return cell


def kernels_of(cell):
    items = json.loads(Path(cell["kernels"]).read_text())["items"]
    return sorted((kernel["name"].split("(")[0], kernel["sm"]) for kernel in items)


def hashes_of(cell):
    return {item["path"]: item["sha256"] for item in json.loads(Path(cell["manifest"]).read_text())["artifacts"]}


def test_the_manuals_recipe_builds_with_plain_cmake(heddle, repository):
    repository.commit(FILES | {".heddle.yml": example("docs/clang.md", "device: [nvcc, clang]")})
    plan = heddle.json("plan", repository)
    assert [(cell["axes"]["compiler"], cell["axes"]["device"], cell["state"]) for cell in plan["cells"]] == [
        ("gcc-12", "nvcc", "queued"),
        ("gcc-12", "clang", "unsupported"),
        ("clang-19", "nvcc", "unsupported"),
        ("clang-19", "clang", "queued"),
    ]
    cell = build_one(heddle, repository, "--only", "device=clang", "--only", "compiler=clang-19")
    assert (cell["evidence"], kernels_of(cell)) == ("compiled", [("scale", "80")])
    [record] = json.loads(Path(cell["manifest"]).read_text())["compiles"]
    assert (record["device"], record["toolkit"], record["code"]) == ("clang", "12.4", ["80"])
    assert heddle("reproduce", cell["manifest"]).returncode == 0


def test_clang_is_asked_for_its_bounds(heddle, repository):
    heddle.need("cuda-12.9")
    commit(repository, "make", "cuda: [12.9, 13.0], compiler: clang-19, device: clang, sm: [90a, 120]")
    cells = {(c["axes"]["cuda"], c["axes"]["sm"]): c for c in heddle.json("plan", repository)["cells"]}
    assert cells.pop(("12.9", "90a"))["state"] == "queued"
    assert {cell["state"] for cell in cells.values()} == {"unsupported"}
    assert "clang-19 cannot target sm_120 with CUDA 12.9; it offers 50, " in cells["12.9", "120"]["reason"]
    assert "clang-19 cannot compile an empty kernel with CUDA 13.0 (" in cells["13.0", "90a"]["reason"]


def test_the_bytes_are_the_same_from_two_homes_cold_or_cached(heddle, repository, tmp_path):
    script = (
        "$CUDACXX $CLANG_GENCODE -Werror -g -c main.cu && $CUDACXX main.o -lcudart -o app && "
        "$CUDACXX $CLANG_GENCODE -fgpu-rdc -x cuda -c other.cpp"
    )
    commit(repository, script, more="artifacts: [app, other.o]")
    cold = build_one(heddle, repository)
    assert (cold["cache"]["hits"], cold["cache"]["misses"]) == (0, 2)
    assert hashes_of(build_one(Heddle(tmp_path / "second"), repository)) == hashes_of(cold)

    repository.commit({"README": "Changes no compile.\n"})
    cached = build_one(heddle, repository)
    assert (cached["cache"]["hits"], hashes_of(cached)) == (2, hashes_of(cold))
    assert kernels_of(cached) == kernels_of(cold) == [("other", "80"), ("scale", "80")]

    # Only the device pass sees this error.
    repository.commit({"scale.cuh": "#define FACTOR 2\n#ifdef __CUDA_ARCH__\n#error broken\n#endif\n"})
    assert "broken" in build_one(heddle, repository, status=1)["failures"][0]["text"]


def test_each_source_is_judged_by_what_clang_made_of_it(heddle, repository):
    commit(
        repository,
        "echo $CLANG_GENCODE main.cu > flags; $CUDACXX @flags -lcudart -o app; "
        "$CUDACXX --offload-arch=sm_80 --cuda-device-only -S -x cuda other.cpp -o other.ptx",
    )
    cell = build_one(heddle, repository)
    assert cell["evidence"] == "partial"
    assert cell["reason"].startswith("only PTX for sm_80 was built from other.cpp")
    assert ("scale", "80") in kernels_of(cell)


@pytest.mark.parametrize(
    ("matrix", "script", "message", "hint"),
    [
        ("device: clang", "$CUDACXX --offload-arch=sm_86 -c main.cu", "it built sm_86 instead", "$CLANG_GENCODE"),
        ("device: clang", "$CUDACXX $CLANG_GENCODE --cuda-host-only -c main.cu", "compiled no CUDA source", ""),
        ("device: clang", "nvcc $NVCC_GENCODE -c main.cu", "compiled with nvcc, not with clang", "`device: nvcc`"),
        ("device: nvcc", "clang++-19 --offload-arch=sm_80 -c main.cu", "with clang, not with nvcc", "`device: clang`"),
        ("", "clang++-19 --offload-arch=sm_80 -c main.cu", "with clang, not with nvcc", "`device: clang`"),
        ("device: clang", f"clang++-{CLANG} -nocudainc $CLANG_GENCODE -c bare.cu", f"(clang {CLANG}.0", "$CUDACXX"),
    ],
)
def test_a_build_of_something_else_is_the_wrong_target(heddle, repository, matrix, script, message, hint):
    toolchain = PAIR if matrix == "device: clang" else "compiler: gcc-12, cuda: 12.4"
    repository.write({"bare.cu": "__attribute__((device)) int one() { return 1; }\n"})
    commit(repository, script, f"sm: 80, {toolchain}, {matrix}")
    [failure, *_] = build_one(heddle, repository, status=1)["failures"]
    assert failure["category"] == "wrong-target"
    assert message in failure["text"]
    assert hint in failure["hint"]


def test_the_cells_own_clang_is_seen_under_its_full_path(heddle, repository):
    commit(repository, "/usr/bin/clang++-19 $CLANG_GENCODE -c main.cu")
    cell = build_one(heddle, repository)
    assert (cell["evidence"], kernels_of(cell)) == ("compiled", [("scale", "80")])

    commit(repository, "$CUDACXX $CLANG_GENCODE -c main.cu; /usr/bin/clang++-19 -c other.cpp || true")
    assert "other.cpp never compiled" in build_one(heddle, repository, status=1)["reason"]


def test_a_var_named_device_chooses_nothing(heddle, repository):
    script = 'echo "got $HEDDLE_VAR_DEVICE,$HEDDLE_DEVICE,${CUDACXX##*/}"'
    commit(repository, script, "vars: {device: [clang]}", more="verify: false")
    assert "got clang,,nvcc" in log_of(build_one(heddle, repository))
