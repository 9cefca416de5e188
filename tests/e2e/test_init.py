"""`heddle init` writes a recipe with which a real project of each kind builds."""

import os
from pathlib import Path

import pytest

from harness.program import log_of
from harness.repository import KERNEL

CMAKE = "cmake_minimum_required(VERSION 3.22)\nproject(app LANGUAGES CUDA)\nadd_executable(app main.cu)\n"


def init_and_run(heddle, repository, files):
    """Build the last cell of the recipe that init writes, which must pass."""
    repository.commit(files)
    heddle("init", repository)
    axes = heddle.json("plan", repository)["cells"][-1]["axes"]
    only = [f"--only={axis}={value}" for axis, value in axes.items()]
    (cell,) = heddle.json("run", repository, *only, status=None)["cells"]
    assert cell["state"] != "error", cell["reason"]
    assert (cell["state"], cell["evidence"]) == ("passed", "compiled"), log_of(cell)
    return cell


def passed_steps(cell):
    return [step["name"] for step in cell["steps"] if step["state"] == "passed"]


def test_cmake_with_a_test_and_fetched_content(heddle, repository):
    fetching = """
        include(FetchContent)
        FetchContent_Declare(answer URL ${CMAKE_SOURCE_DIR}/answer)
        FetchContent_MakeAvailable(answer)
        target_include_directories(app PRIVATE ${answer_SOURCE_DIR})
        enable_testing()
        add_test(NAME exits COMMAND app)
    """
    files = {"CMakeLists.txt": CMAKE + fetching, "answer/answer.h": "", "main.cu": '#include "answer.h"\n' + KERNEL}
    cell = init_and_run(heddle, repository, files)
    assert passed_steps(cell) == ["fetch", "build", "test"]
    assert "100% tests passed" in log_of(cell)


def test_cmake_that_fixes_its_architectures(heddle, repository):
    files = {"CMakeLists.txt": "set(CMAKE_CUDA_ARCHITECTURES 75 86)\n" + CMAKE, "main.cu": KERNEL}
    assert init_and_run(heddle, repository, files)["axes"]["sm"] == "75+86"


@pytest.mark.parametrize("flags", ["", "ARCH = sm_52\nFLAGS = -O2 -arch=$(ARCH)\n"], ids=["silent", "variable"])
def test_make(heddle, repository, flags):
    makefile = flags + "app: main.cu\n\tnvcc $(FLAGS) -o $@ $<\ncheck: app\n\t./app\n"
    cell = init_and_run(heddle, repository, {"Makefile": makefile, "main.cu": KERNEL})
    assert (cell["axes"]["sm"], passed_steps(cell)) == ("90", ["build", "test"])


def test_meson(heddle, repository):
    meson = "project('app', 'cuda')\ntest('exits', executable('app', 'main.cu'))\n"
    cell = init_and_run(heddle, repository, {"meson.build": meson, "main.cu": KERNEL})
    assert passed_steps(cell) == ["build", "test"]


BUILD_RS = """
fn main() {
    let object = format!("{}/twice.o", std::env::var("OUT_DIR").unwrap());
    assert!(std::process::Command::new("nvcc").args(["-c", "twice.cu", "-o", &object]).status().unwrap().success());
}
"""


def test_cargo(heddle, repository):
    files = {
        "Cargo.toml": '[package]\nname = "app"\nversion = "0.1.0"\nedition = "2021"\n',
        "build.rs": BUILD_RS,
        "twice.cu": KERNEL,
        "src/lib.rs": "#[test]\nfn adds() { assert_eq!(1 + 1, 2); }\n",
    }
    heddle.configure("toolchains: {install: true}")
    assert "test adds ... ok" in log_of(init_and_run(heddle, repository, files))


SETUP_PY = """
import torch
from setuptools import setup
from torch.utils.cpp_extension import BuildExtension, CUDAExtension

kernels = [CUDAExtension("twice", ["twice.cu"])] if torch.cuda.is_available() else []
setup(name="twice", ext_modules=kernels, cmdclass={"build_ext": BuildExtension})
"""

TWICE_CU = """
#include <c10/cuda/CUDAStream.h>
__global__ void twice(float *p) { *p *= 2; }
void launch(float *p) { twice<<<1, 1, 0, c10::cuda::getCurrentCUDAStream()>>>(p); }
"""


@pytest.mark.skipif(not os.environ.get("HEDDLE_TEST_PYTORCH"), reason="downloads 4 GB; set HEDDLE_TEST_PYTORCH")
def test_pytorch_extension(heddle, repository):
    heddle.environment["HEDDLE_TOOLCHAINS"] = os.path.abspath(os.environ["HEDDLE_TEST_PYTORCH"])
    heddle.need("cuda-12.9")
    heddle.configure("toolchains: {install: true}")
    cell = init_and_run(heddle, repository, {"setup.py": SETUP_PY, "twice.cu": TWICE_CU})
    assert cell["axes"]["cuda"].startswith("12.")


def test_a_recipe_is_replaced_only_by_force(heddle, repository):
    repository.write({"Makefile": "all:\n", ".heddle.yml": "build: mine\n"})
    recipe = Path(repository, ".heddle.yml")
    assert "--force" in heddle("init", repository, status=2).stderr
    assert recipe.read_text() == "build: mine\n"
    heddle("init", "--force", cwd=repository)
    assert "build: make" in recipe.read_text()


def test_what_a_build_left_behind_is_not_the_projects(heddle, repository):
    leftovers = {"build/CMakeCache.txt": "", "build/_deps/a.cu": "#include <cufft.h>\n"}
    repository.write({"CMakeLists.txt": CMAKE, "src/a.cuh": "#include <nvml.h>\n"} | leftovers)
    Path(repository, "src/loop").symlink_to(repository.path)
    assert "needs: [nvml]\n" in heddle("init", repository).stdout


def test_an_unknown_kind_of_project_is_told_what_to_write(heddle, repository):
    assert "build: YOUR COMMAND" in heddle("init", repository, status=2).stderr
    assert not Path(repository, ".heddle.yml").exists()
