"""What aarch64 cells link against."""

import os

import pytest

from harness import CROSS_GCC
from harness.program import log_of
from harness.toolchains import private_heddle

MATRIX = f"matrix: {{cuda: 12.9, compiler: gcc-{CROSS_GCC}, cpu: aarch64, sm: 80}}"
SOURCE = """#include <cuda.h>
#include <iostream>
__global__ void twice(float *p) { *p *= 2; }
int main(int argc, char **)
{
    if (argc > 1) {
        twice<<<1, 1>>>(nullptr);
        CALL;
    }
    int version = 0;
    cudaRuntimeGetVersion(&version);
    std::cout << "runtime " << version << "\\n";
}
"""


def test_import_libraries_link_what_the_native_ones_export_and_nothing_else(heddle, repository):
    heddle.need("cuda-12.9")
    recipe = (
        MATRIX
        + """
build: |
  nvcc $NVCC_GENCODE -dc -DCALL='cuInit(0)' main.cu
  nvcc $NVCC_GENCODE -o static main.o -lcuda -lcudadevrt
  nvcc $NVCC_GENCODE -o shared main.o -lcuda -cudart shared
  readelf -hd static shared
  echo 'int cudaNoSuchCall(); int main() { return cudaNoSuchCall(); }' | $CC -xc - -L$CUDA_HOME/lib64 -lcudart || :
"""
    )
    repository.commit({"main.cu": SOURCE, ".heddle.yml": recipe})
    (cell,) = heddle.json("run", repository)["cells"]
    assert (cell["state"], cell["evidence"]) == ("passed", "link-checked")
    log = log_of(cell)
    assert log.count("AArch64") == 2
    assert (log.count("[libcudart.so.12]"), log.count("[libcuda.so.1]")) == (1, 2)
    assert "undefined reference to `cudaNoSuchCall'" in log


def test_a_kernel_that_launches_kernels_links_against_import_libraries(heddle, repository):
    heddle.need("cuda-12.9")
    source = """__global__ void child() {}
__global__ void parent() { child<<<1, 1>>>(); }
int main() { parent<<<1, 1>>>(); }
"""
    recipe = MATRIX + "\nbuild: nvcc $NVCC_GENCODE -rdc=true main.cu\n"
    repository.commit({"main.cu": source, ".heddle.yml": recipe})
    assert heddle.json("run", repository)["cells"][0]["evidence"] == "link-checked"


@pytest.mark.skipif(
    "HEDDLE_TEST_DEBIAN_CUDA" not in os.environ,
    reason="opt-in: set HEDDLE_TEST_DEBIAN_CUDA to Debian's CUDA 11.8, unpacked as docs/developing.md describes",
)
def test_a_real_arm_runtime_links_through_cmake_and_runs_under_qemu(tmp_path, repository):
    own = private_heddle(tmp_path / "own")
    own("toolchain", "add", os.environ["HEDDLE_TEST_DEBIAN_CUDA"])
    cmake = """cmake_minimum_required(VERSION 3.18)
project(app CXX CUDA)
add_executable(app main.cu)
target_compile_definitions(app PRIVATE CALL=)
enable_testing()
add_test(NAME app COMMAND app)
"""
    recipe = """matrix: {cuda: 11.8, compiler: clang-14, cpu: aarch64, sm: 80}
build: cmake -B build && cmake --build build && readelf -h build/app
test: ctest --test-dir build --verbose
"""
    repository.commit({"main.cu": SOURCE, "CMakeLists.txt": cmake, ".heddle.yml": recipe})
    (cell,) = own.json("run", repository)["cells"]
    assert (cell["state"], cell["evidence"]) == ("passed", "compiled")
    assert "AArch64" in log_of(cell)
    assert "1: runtime " in log_of(cell)
