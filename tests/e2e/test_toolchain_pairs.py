"""Toolkits that cannot parse the machine's C library."""

import json
import re
import shlex
from pathlib import Path

import pytest

from harness.program import log_of
from harness.toolchains import kernel_project, linked_copy, listed, private_heddle, shared_toolkit

# glibc 2.41 added this function. CUDA 12 declares it in another way, and CUDA 13 does not clash with it.
MATH_H = """#include_next <math.h>
#if defined __cplusplus && __CUDACC_VER_MAJOR__ == 12
extern "C" double cospi(double) noexcept(true);
#endif
"""
RECIPE = "matrix: {cuda: [12.9, 13.0], compiler: gcc-12, sm: 80}"


@pytest.fixture
def own(heddle, tmp_path):
    """A Heddle that sees such a glibc whatever the machine has, in a mount namespace of its own."""
    own = private_heddle(tmp_path / "own")
    for name in "cuda-12.9", "cuda-13.0":
        own("toolchain", "add", shared_toolkit(heddle, name))
    own.headers = tmp_path / "include"
    own.headers.mkdir()
    (own.headers / "math.h").write_text(MATH_H)
    own.wrapper = ["bwrap", "--dev-bind", "/", "/", "--bind", own.headers, "/usr/local/include"]
    return own


def planned(own, repository):
    return {cell["axes"]["cuda"]: cell for cell in own.json("plan", repository, status=None)["cells"]}


def command_in(text):
    return shlex.split(re.search(r"run `heddle ([^`]+)`", text)[1])


def test_such_a_pair_is_an_error_until_the_command_that_it_names_brings_a_fallback(own, repository):
    script = "nvcc $NVCC_GENCODE -o app main.cu && g++ -print-sysroot | sed s/^/sysroot:/"
    kernel_project(repository, RECIPE).commit({".heddle.yml": f"{RECIPE}\nbuild: {script}\n"})
    old, new = own.json("run", repository, status=3)["cells"]
    assert (old["state"], old["failures"], new["state"]) == ("error", [], "passed")
    assert re.match(r"CUDA 12.9 cannot compile an empty kernel with gcc-12 and its glibc 2\.\d+ .*cospi", old["reason"])
    findings = own.json("doctor")["findings"]
    assert any(old["reason"] == f"{found['text']}; {found['fix']}" for found in findings)

    own(*command_in(old["reason"]))
    old, new = own.json("run", repository, "--no-cache")["cells"]
    assert "sysroot:/opt/heddle/compiler" in log_of(old)
    assert "sysroot:/opt/heddle/compiler" not in log_of(new)
    assert listed(own, "gcc-12")["source"] == "found"
    assert "gcc-12 (its fallback)" in own("doctor").stdout
    assert "Fallbacks" in own("toolchain", "list").stdout
    sources = [json.loads(Path(cell["manifest"]).read_text())["lock"]["hosts"]["x86_64"] for cell in (old, new)]
    assert [pins["gcc-12/x86_64"]["source"] for pins in sources] == ["conda-forge", "machine"]
    own("reproduce", old["manifest"])

    own("toolchain", "remove", "gcc-12")
    assert planned(own, repository)["12.9"]["state"] == "error"
    assert not list(own.shelf.glob("*gcc*"))


def test_installing_for_a_recipe_gets_a_fallback_only_for_a_pair_that_a_cell_uses(own, repository):
    both = "matrix: {cuda: [12.9, 13.0], compiler: [gcc-12], sm: 80}\nexclude: [{cuda: 12.9, compiler: gcc-12}]"
    own("toolchain", "install", cwd=kernel_project(repository, both))
    assert not list(own.shelf.glob("*gcc*"))

    kernel_project(repository, RECIPE)
    no_conda = {"PATH": "/usr/bin", "CONDA_EXE": "", "MAMBA_EXE": ""}
    assert "needs micromamba" in own("toolchain", "install", cwd=repository, env=no_conda, status=3).stderr
    own("toolchain", "install", cwd=repository)
    assert {cell["state"] for cell in planned(own, repository).values()} == {"queued"}


def test_no_fallback_serves_under_a_lock_until_it_is_pinned(own, repository):
    own("toolchain", "lock", cwd=kernel_project(repository, RECIPE.replace("12.9, ", "")))
    lock = json.loads((repository.path / ".heddle.lock").read_text())
    own("toolchain", "lock", cwd=kernel_project(repository, RECIPE))
    mended = json.loads((repository.path / ".heddle.lock").read_text())
    assert mended["hosts"]["x86_64"]["gcc-12/x86_64"]["source"] == "conda-forge"
    assert planned(own, repository)["12.9"]["state"] == "queued"

    mended["hosts"]["x86_64"] |= lock["hosts"]["x86_64"]
    repository.write({".heddle.lock": json.dumps(mended)})
    cells = planned(own, repository)
    assert (cells["12.9"]["state"], cells["13.0"]["state"]) == ("error", "queued")
    assert command_in(cells["12.9"]["reason"]) == ["toolchain", "lock"]


def test_a_toolkit_installed_by_name_works_with_the_default_compiler(own, repository):
    own("toolchain", "install", "cuda-12.9")
    assert planned(own, kernel_project(repository, "matrix: {cuda: 12.9, sm: 80}"))["12.9"]["state"] == "queued"


def test_init_names_the_command_or_takes_an_installed_compiler_that_works(own, repository):
    repository.commit({"Makefile": "app:\n\tnvcc main.cu\n", "main.cu": ""})
    assert "--fallback`" in own("init", repository).stdout
    own("toolchain", "install", "gcc-13")
    said = own("init", "--force", repository).stdout
    assert "compiler: [gcc-13]" in said
    assert "--fallback" not in said


def test_the_answer_is_kept_until_a_header_changes(heddle, own, repository, tmp_path):
    toolkit = linked_copy(shared_toolkit(heddle, "cuda-12.9"), tmp_path / "cuda")
    own("toolchain", "add", toolkit)
    kernel_project(repository, RECIPE)
    assert planned(own, repository)["12.9"]["state"] == "error"
    # Nothing but a compile reads this one.
    (toolkit / "targets/x86_64-linux/include/cuda_runtime.h").rename(tmp_path / "cuda_runtime.h")
    assert "cospi" in planned(own, repository)["12.9"]["reason"]

    (tmp_path / "cuda_runtime.h").rename(toolkit / "targets/x86_64-linux/include/cuda_runtime.h")
    (own.headers / "math.h").unlink()
    assert "/usr/local/include" not in (planned(own, repository)["12.9"]["reason"] or "")

    header = toolkit / "targets/x86_64-linux/include/crt/math_functions.h"
    header.unlink()
    header.write_text("#error patched\n")
    assert "#error patched" in planned(own, repository)["12.9"]["reason"]
