"""`make test-gpu`: a pass on a real card stands for a commit that leaves the step's inputs as they were."""

import json
import os
from pathlib import Path

import pytest

from harness.cards import step_of
from harness.program import log_of

pytestmark = pytest.mark.skipif("HEDDLE_TEST_GPU" not in os.environ, reason="needs a card: run `make test-gpu`")

SOURCE = """__global__ void fill() {{}}
int main() {{ for (int i = 0; i < {}; i++) fill<<<1, 1>>>(); return cudaDeviceSynchronize(); }}
"""


def test_a_pass_stands_until_the_program_changes(heddle, repository, card):
    def build(files):
        repository.commit(files)
        (cell,) = heddle.json("run", repository)["cells"]
        (kernel,) = json.loads(Path(cell["kernels"]).read_text())["items"]
        assert (cell["evidence"], cell["cards"][0]["uuid"]) == ("ran", card["uuid"])
        return kernel["launches"], "reused_from" in step_of(cell), "heddle: leased " in log_of(cell)

    # Without the mount of CMake, which may have too many files for any reuse.
    heddle.configure(f"gpus: {{allow: [{card['uuid']}]}}")
    recipe = {
        "build": "nvcc $NVCC_GENCODE -c main.cu && nvcc $NVCC_GENCODE main.o -o app",
        "gpu_test": {"run": "test ! -e main.cu; ./app", "inputs": ["app"]},
    }
    assert build({".heddle.yml": json.dumps(recipe), "main.cu": SOURCE.format(2)}) == (2, False, True)
    assert build({"README": "Unrelated"}) == (2, True, False)
    assert build({"main.cu": SOURCE.format(3)}) == (3, False, True)
