"""A green cell was built by what its label says."""

import json
import subprocess
from pathlib import Path

import pytest

from harness import CLANG, OTHER_GCC, PROGRAM
from harness.repository import KERNEL

FILES = {
    "main.cu": KERNEL,
    "CMakeLists.txt": "cmake_minimum_required(VERSION 3.20)\nproject(p CUDA CXX)\nadd_executable(app host.cpp)\n",
    "host.cpp": "int main() { return 0; }\n",
}


def build_one(heddle, repository, script, matrix="sm: [80]", status=0, more="", **options):
    recipe = f"matrix: {{{matrix}}}\n{more}\nbuild: |\n  {script}\n"
    repository.commit(FILES | {".heddle.yml": recipe})
    [cell] = heddle.json("run", repository, status=status, **options)["cells"]
    return cell


def manifest_of(cell):
    return json.loads(Path(cell["manifest"]).read_text())


@pytest.mark.parametrize(
    ("script", "message"),
    [
        ("nvcc -arch=sm_86 -cubin main.cu", "no device code was built for sm_80; it built sm_86 instead"),
        ("nvcc -arch=compute_75 -ptx main.cu", "it built compute_75 instead"),
        ("nvcc $NVCC_GENCODE -c main.cu --dryrun", "compiled no CUDA source"),
        ("NVCC_APPEND_FLAGS=--dryrun nvcc $NVCC_GENCODE -c main.cu", "compiled no CUDA source"),
        ("nvcc -arch=sm_80 -x cu -ptx /dev/null -o /dev/null", "compiled no CUDA source"),
        ("nvcc $NVCC_GENCODE -E main.cu > /dev/null", "compiled no CUDA source"),
        ("nvcc $NVCC_GENCODE -c host.cpp", "compiled no CUDA source"),
        ("cmake -B build -G Ninja && cmake --build build", "compiled no CUDA source"),
        (
            f"nvcc $NVCC_GENCODE -ccbin /usr/bin/g++-{OTHER_GCC} -c main.cu",
            f"/usr/bin/g++-{OTHER_GCC} (gcc {OTHER_GCC}.",
        ),
        (f"NVCC_APPEND_FLAGS='-ccbin clang++-{CLANG}' nvcc -arch=sm_80 -cubin main.cu", f"(clang {CLANG}.0 "),
    ],
)
def test_a_build_of_something_else_is_the_wrong_target(heddle, repository, script, message):
    cell = build_one(heddle, repository, script, "compiler: [gcc-12], sm: [80]", status=1)
    assert (cell["failures"][0]["category"], cell["evidence"]) == ("wrong-target", None)
    assert message in cell["failures"][0]["text"]


@pytest.mark.parametrize(
    "script",
    [
        "echo -arch=sm_80 > flags; nvcc --options-file flags -cubin main.cu",
        "nvcc -arch=sm_80 -cubin main.cu <&- >&- 2>&-",
        "env -i PATH=$PATH nvcc -arch=sm_80 -cubin main.cu",
        "nvcc -gencode arch=compute_80,code=lto_80 -dc main.cu",
        "nvcc -ccbin /usr/bin/g++-12 -arch=sm_80 -cubin -x cu - < main.cu -o out",
    ],
)
def test_the_right_target_is_seen_however_it_is_asked_for(heddle, repository, script):
    assert build_one(heddle, repository, script, "compiler: [gcc-12], sm: [80]")["evidence"] == "compiled"


def test_a_check_of_syntax_is_no_device_code(heddle, repository):
    heddle.need("cuda-12.9")
    script = "nvcc $NVCC_GENCODE -fdevice-syntax-only -c main.cu"
    cell = build_one(heddle, repository, script, "cuda: [12.9], sm: [80]", status=1)
    assert cell["failures"][0]["category"] == "wrong-target"


def test_a_fat_cell_needs_each_of_its_architectures(heddle, repository):
    cell = build_one(heddle, repository, "nvcc -arch=sm_90 -cubin main.cu", "sm: [[90, 90a]]", status=1)
    assert "built for sm_90a; it built sm_90 instead" in cell["reason"]


def test_fetch_may_not_compile_for_all_cells(heddle, repository):
    cell = build_one(heddle, repository, "true", more="verify: false\nfetch: nvcc -ptx main.cu", status=1)
    assert "fetch compiled /src/main.cu" in cell["reason"]
    assert "It fails as the original did" in heddle("reproduce", cell["manifest"], status=1).stdout


def test_without_verify_a_cell_passes_but_claims_no_evidence(heddle, repository):
    assert build_one(heddle, repository, "true", more="verify: false")["evidence"] is None


def test_the_manifest_records_each_compile(heddle, repository):
    heddle.need("cuda-12.8")
    script = "nvcc $NVCC_GENCODE -c main.cu"
    cell = build_one(heddle, repository, script, f"cuda: [12.8], compiler: [clang-{CLANG}], sm: [[80, 90a]]")

    manifest = manifest_of(cell)
    [compile] = manifest["compiles"]
    assert compile.pop("peak_memory") > 10 << 20
    assert compile.pop("cpu_ms") > 10
    assert compile.pop("toolkit").startswith("12.8.")
    assert compile == {
        "source": "/src/main.cu",
        "host_compiler": f"clang {CLANG}.0",
        "cpu": "x86_64",
        "code": ["80", "90a"],
        "ptx": ["80", "90a"],
        "succeeded": True,
        "isolated": True,
    }
    assert [(each["sm"], each["evidence"]) for each in cell["architectures"]] == [
        ("80", "compiled"),
        ("90a", "compiled"),
    ]
    assert manifest["source"]["commit"] == repository.git("rev-parse", "HEAD")
    assert manifest["environment"]["CUDAARCHS"] == "80;90a"
    assert str(heddle.home) not in json.dumps(manifest)


def test_a_stale_nvcc_in_sight_is_the_cells_own(heddle, repository, tmp_path):
    stale = tmp_path / "old/bin/nvcc"
    stale.parent.mkdir(parents=True)
    stale.write_text("#!/bin/sh\necho 'the stale one'; exit 1\n")
    stale.chmod(0o755)
    heddle.configure(f"sandbox: {{mounts: [{tmp_path}/old], path: [{stale.parent}]}}")

    cell = build_one(heddle, repository, f"{stale} $NVCC_GENCODE -c main.cu")

    assert cell["evidence"] == "compiled"


def test_the_headers_of_a_distributions_toolkit_do_not_fill_a_gap(heddle, repository, tmp_path):
    headers = tmp_path / "include"
    headers.mkdir()
    for name in ("cuda_runtime.h", "nvToolsExt.h", "other.h"):
        (headers / name).touch()
    source = "#include <other.h>\n#include <nvToolsExt.h>\n" + KERNEL
    repository.commit({".heddle.yml": "matrix: {cuda: [13.0]}\nbuild: nvcc $NVCC_GENCODE -c a.cu", "a.cu": source})
    machine_with_them = ["bwrap", "--dev-bind", "/", "/", "--bind", headers, "/usr/local/include"]

    done = subprocess.run([*machine_with_them, PROGRAM, "run", repository], env=heddle.environment, capture_output=True)

    assert b"nvToolsExt.h: No such file" in done.stdout


def test_a_cross_cell_with_no_runtime_is_link_checked_and_skips_its_tests(heddle, repository):
    script = "nvcc $NVCC_GENCODE main.cu -o app && readelf -h app | grep AArch64"
    cell = build_one(heddle, repository, script, "compiler: [gcc-12], cpu: [aarch64]", more="test: ./app")
    assert cell["evidence"] == "link-checked"
    assert cell["steps"][1]["state"] == "skipped"


@pytest.mark.parametrize(
    "script",
    [
        "cmake -B build -G Ninja && cmake --build build",
        "meson setup build --cross-file $HEDDLE_MESON_CROSS_FILE -Dcuda_args=-arch=sm_$HEDDLE_SM && ninja -C build",
    ],
)
def test_build_systems_cross_compile_with_the_files_that_they_are_given(heddle, repository, script):
    files = {
        "CMakeLists.txt": "cmake_minimum_required(VERSION 3.20)\nproject(p CUDA CXX)\n"
        "find_package(CUDAToolkit REQUIRED)\nadd_executable(app main.cu)\ntarget_link_libraries(app CUDA::cudart)\n",
        "meson.build": "project('p', 'cuda')\nexecutable('app', 'main.cu')\n",
        ".heddle.yml": f"matrix: {{cpu: [aarch64]}}\nbuild: {script} && readelf -h build/app | grep AArch64",
    }
    repository.commit(FILES | files)
    assert heddle.json("run", repository)["cells"][0]["evidence"] == "link-checked"


def test_a_native_compiler_in_a_cross_cell_is_the_wrong_target(heddle, repository):
    script = "nvcc $NVCC_GENCODE -ccbin /usr/bin/g++-12 -c main.cu"
    cell = build_one(heddle, repository, script, "compiler: [gcc-12], cpu: [aarch64]", status=1)
    assert "for x86_64) as host compiler" in cell["reason"]
