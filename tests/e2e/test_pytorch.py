"""A PyTorch extension builds a wheel against two versions of conda-forge's PyTorch, and each wheel imports."""

import os
from pathlib import Path

import pytest

from harness.program import Heddle, log_of

# The folder that keeps the toolchains from one run to the next.
FOLDER = os.environ.get("HEDDLE_TEST_PYTORCH")
VERSIONS = os.environ.get("HEDDLE_TEST_PYTORCH_VERSIONS", "2.5 2.10").split()

RECIPE = f"""
matrix:
  cuda: 12.9
  compiler: gcc-12
  sm: 80
  vars: {{torch: [{", ".join(VERSIONS)}]}}
packages: [pytorch=$HEDDLE_VAR_TORCH, pip, setuptools]
build: python -m pip wheel --no-build-isolation --no-deps --wheel-dir dist .
test: |
  python -m pip install --no-index --no-deps --target ~/site dist/*.whl
  cd ~ && PYTHONPATH=site python /src/check.py
artifacts: [dist/*.whl]
"""

SETUP = """
from setuptools import setup
from torch.utils.cpp_extension import BuildExtension, CUDAExtension

setup(name="twice", version="1", py_modules=[], ext_modules=[CUDAExtension("twice", ["twice.cu"])],
      cmdclass={"build_ext": BuildExtension})
"""

SOURCE = """
#include <Python.h>
#include <c10/cuda/CUDAStream.h>
#include <torch/csrc/api/include/torch/version.h>

__global__ void twice(float *p) { *p *= 2; }
void launch(float *p) { twice<<<1, 1, 0, c10::cuda::getCurrentCUDAStream()>>>(p); }

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "twice"};
PyMODINIT_FUNC PyInit_twice() {
    PyObject *module = PyModule_Create(&definition);
    int runtime = 0;
    cudaRuntimeGetVersion(&runtime);
    PyModule_AddIntConstant(module, "runtime", runtime);
    PyModule_AddIntConstant(module, "major", TORCH_VERSION_MAJOR);
    PyModule_AddIntConstant(module, "minor", TORCH_VERSION_MINOR);
    return module;
}
"""

CHECK = """
import torch, twice
print(f"built for {twice.major}.{twice.minor}, runs with {torch.__version__},", end=" ")
print(f"CUDA build {torch.backends.cuda.is_built()}, runtime {twice.runtime}")
"""


@pytest.mark.skipif(not FOLDER, reason="downloads 6 GB; set HEDDLE_TEST_PYTORCH to a folder for them")
def test_a_wheel_for_each_pytorch(repository, tmp_path):
    heddle = Heddle(tmp_path / "home", toolchains=Path(FOLDER).resolve())
    heddle.configure(f"toolchains: {{install: true, nvidia_mirror: '{tmp_path.as_uri()}'}}\nlimits: {{memory: 6G}}")
    repository.commit({".heddle.yml": RECIPE, "setup.py": SETUP, "twice.cu": SOURCE, "check.py": CHECK})

    cells = heddle.json("run", repository, status=None)["cells"]

    for version, cell in zip(VERSIONS, cells, strict=True):
        assert cell["state"] in ("passed", "failed"), cell["reason"]
        assert (cell["state"], cell["evidence"], len(cell["artifacts"])) == ("passed", "compiled", 1), log_of(cell)
        last = log_of(cell).splitlines()[-1]
        assert last.startswith(f"built for {version}, runs with {version}.")
        assert last.endswith("CUDA build True, runtime 12090")
