"""`make test-gpu`: a kernel in an image. tests/e2e/test_image_cells.py does the same against the test-only libcuda."""

import os
import shutil

import pytest

from harness.program import log_of
from harness.seeded_images import copy_machine_root, kernel_in_image, seed_with_broken_driver

pytestmark = pytest.mark.skipif("HEDDLE_TEST_GPU" not in os.environ, reason="needs a card: run `make test-gpu`")

WITH_RUNTIME = """#include <cstdio>
__global__ void add(int *p) { *p += 5; }
int main()
{
    int *device, value = 2;
    cudaMalloc(&device, sizeof value);
    cudaMemcpy(device, &value, sizeof value, cudaMemcpyHostToDevice);
    add<<<1, 1>>>(device);
    cudaError_t status = cudaMemcpy(&value, device, sizeof value, cudaMemcpyDeviceToHost);
    printf("sum=%d %s\\n", value, cudaGetErrorString(status));
}
"""


def test_a_kernel_runs_in_an_image_with_the_machines_driver(heddle, repository, tmp_path):
    cards = heddle.json("gpu", "list")
    assert cards["items"], cards["problem"]
    card = cards["items"][0]
    heddle.configure(f"gpus: {{allow: [{card['uuid']}]}}")
    image = seed_with_broken_driver(heddle, copy_machine_root(tmp_path / "root"))
    listing = "nvidia-smi -L" if shutil.which("nvidia-smi") else ""
    files = kernel_in_image(image, card["sm"], "nvcc $NVCC_GENCODE -o add add.cu", f"{listing}\n./add")
    repository.write(files | {"add.cu": WITH_RUNTIME})

    [cell] = heddle.json("run", repository, status=None)["cells"]
    print(cell["reason"], log := log_of(cell) if cell["log"] else "")
    assert (cell["state"], cell["evidence"]) == ("passed", "ran")
    assert ("value=42\n" in log, "sum=7 no error\n" in log, "2 of 2 kernels ran" in log) == (True, True, True)
