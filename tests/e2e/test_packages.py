"""Each cell gets packages for its own toolkit and vars, from a small channel that is tied to CUDA as conda-forge is."""

import hashlib
import json
import re
import shutil

import pytest

from harness.channel import Channel
from harness.manual import example
from harness.program import log_of
from harness.repository import script_recipe
from harness.toolchains import borrow_fallbacks, private_heddle, shared_toolkit

SHOW = "cat /opt/heddle/packages/share/*"
BOTH = "matrix: {cuda: [12.9, 13.0], compiler: gcc-12, sm: 80}"


@pytest.fixture
def channel(tmp_path):
    return Channel(tmp_path / "channel").add_cuda_packages()


@pytest.fixture
def make_heddle(heddle, channel, tmp_path):
    def make(name, settings=""):
        own = borrow_fallbacks(private_heddle(tmp_path / name, settings=f"conda_channel: '{channel.url}', {settings}"))
        for toolkit in "cuda-12.9", "cuda-13.0":
            own("toolchain", "add", shared_toolkit(heddle, toolkit))
        # What a machine with an old driver would tell the solver.
        own.environment["CONDA_OVERRIDE_CUDA"] = "11.2"
        return own

    return make


@pytest.fixture
def own(make_heddle):
    return make_heddle("own")


def commit(repository, more, script=SHOW):
    repository.commit({".heddle.yml": script_recipe(script, more)})
    return repository


def read_lock(repository):
    return json.loads((repository.path / ".heddle.lock").read_text())


def states(heddle, repository):
    return [cell["state"] for cell in heddle.json("plan", repository, status=None)["cells"]]


def test_the_manuals_recipe_gets_a_locked_set_for_each_toolkit_and_var(own, make_heddle, repository, tmp_path):
    recipe = example("docs/packages.md", "HEDDLE_VAR_TORCH", {"python -m pip wheel --no-build-isolation .": SHOW})
    repository.commit({".heddle.yml": recipe + "verify: false\n"})
    assert states(own, repository) == ["error"] * 4
    own("toolchain", "install", cwd=repository)
    assert states(own, repository) == ["queued", "queued", "unsupported", "unsupported"]

    own("toolchain", "lock", cwd=repository)
    lock = read_lock(repository)
    shown = json.loads(example("docs/packages.md", '"format": 2'))
    assert lock["format"] == shown["format"]
    for key, pin in shown["hosts"]["x86_64"].items():
        assert lock["hosts"]["x86_64"][key].keys() == pin.keys()
    repository.commit({})
    other = make_heddle("other", "install: true")
    old, new, *unsupported = other.json("run", repository)["cells"]

    assert "cuda-version 12.9 0\nnccl 2.30 h12\npytorch 2.8 cuda129_mkl\n" in log_of(old)
    assert "pytorch 2.10 cuda129_mkl\n" in log_of(new)
    for cell in unsupported:
        assert re.search(r"no build of .* for CUDA 13\.0.*cuda-version >=12\.9,<13", cell["reason"], re.DOTALL)
    listed = other.json("toolchain", "list")["packages"]
    assert [item["cuda"] for item in listed] == ["12.9", "12.9"]
    assert len({(other.shelf / item["root"] / "share/nccl").stat().st_ino for item in listed}) == 1
    assert "nccl, pytorch=2.10 for CUDA 12.9" in other("toolchain", "list").stdout
    assert other.json("reproduce", new["manifest"])["comparison"]["differing_inputs"] == []
    other("toolchain", "remove", "packages")
    assert list(other.shelf.rglob("nccl*")) == []


def test_each_toolkit_has_its_own_nccl_and_all_share_what_needs_no_cuda(make_heddle, repository):
    own = make_heddle("own", "install: true")
    more = """matrix: {cuda: [12.9, 13.0, none], compiler: gcc-12, sm: 80, vars: {want: [nccl, eigen]}}
exclude: [{cuda: none, want: nccl}]
include: [{cuda: none, want: pytorch}, {cuda: 12.9, want: lightning}, {cuda: 13.0, want: "pytorch=2.8=cpu*"}]
packages: $HEDDLE_VAR_WANT"""
    cells = own.json("run", commit(repository, more))["cells"]

    got = {(cell["axes"]["cuda"], cell["axes"]["want"]): log_of(cell).splitlines()[-1] for cell in cells}
    assert got == {
        ("12.9", "nccl"): "nccl 2.30 h12",
        ("13.0", "nccl"): "nccl 2.29 h13",
        ("12.9", "lightning"): "pytorch 2.10 cuda129_mkl",
        ("13.0", "pytorch=2.8=cpu*"): "pytorch 2.8 cpu_mkl",
        ("none", "pytorch"): "pytorch 2.11 cpu_mkl",
    } | {(cuda, "eigen"): "eigen 1 0" for cuda in ("12.9", "13.0", "none")}
    assert not any(step["reason"] for cell in cells for step in cell["steps"])
    assert len(list(own.shelf.glob("store/packages-*/share/eigen"))) == 1


def test_only_a_proof_makes_a_cell_unsupported(make_heddle, channel, repository):
    own = make_heddle("own", "install: true")
    more = "matrix: {cuda: 13.0, sm: 80, vars: {want: [eigen, ncll, nccl=2.31, pytorch=2.11, nccl=2.30]}}"
    build = own.json("run", commit(repository, more + "\npackages: $HEDDLE_VAR_WANT"), status=3)
    assert [cell["state"] for cell in build["cells"]] == ["passed", "error", "error", "error", "unsupported"]
    assert "ncll" in build["cells"][1]["reason"]

    # The command asks again, and finds the build that has been published since.
    channel.add("nccl", "2.30", "h13", ["cuda-version >=13,<14"])
    own("toolchain", "install", cwd=commit(repository, "matrix: {cuda: 13.0, sm: 80}\npackages: nccl=2.30"))
    assert states(own, repository) == ["queued"]

    del channel.records["cuda-version-13.0-0.tar.bz2"]
    channel.add("other")
    assert states(own, commit(repository, "matrix: {cuda: 13.0, sm: 80}\npackages: nccl")) == ["error"]
    shutil.rmtree(channel.folder)
    assert states(own, commit(repository, "matrix: {cuda: 13.0, sm: 80}\npackages: pytorch")) == ["error"]


def test_a_lock_of_format_1_builds_with_its_files_and_says_what_is_wrong_with_them(own, channel, repository):
    own("toolchain", "lock", cwd=commit(repository, BOTH))
    lock = read_lock(repository)
    names = ["cuda-version-12.9-0.tar.bz2", "nccl-2.30-h12.tar.bz2", "pytorch-2.8-cpu_mkl.tar.bz2"]
    files = {f"noarch/{name}": channel.records[name]["sha256"] for name in names}
    pin = {"source": "conda-forge", "specs": ["nccl", "pytorch"], "files": files}
    lock["hosts"]["x86_64"]["packages"] = pin
    assert lock["format"] == 1
    repository.write({".heddle.lock": json.dumps(lock)})
    own("toolchain", "install", cwd=commit(repository, BOTH + "\npackages: [pytorch, nccl]"))

    cells = own.json("run", repository)["cells"]

    for cell, warning in zip(
        cells, ["pytorch is a build for the CPU", "built for CUDA 12.9, not for this"], strict=True
    ):
        assert "nccl 2.30 h12\npytorch 2.8 cpu_mkl\n" in log_of(cell)
        assert warning in cell["steps"][0]["reason"]
        assert warning in log_of(cell)
        with open(cell["manifest"]) as manifest:
            assert json.load(manifest)["lock"]["hosts"]["x86_64"]["packages"] == pin
    assert own.json("reproduce", cells[1]["manifest"])["comparison"]["differing_inputs"] == []

    # Heddle 0.1.0 kept the set in this folder, and linked it as the one for every toolkit.
    def short_hash(text):
        return hashlib.sha256(text.encode()).hexdigest()[:32]

    slot = "packages-" + short_hash("nccl\npytorch")
    stored = f"store/{slot}-{short_hash(json.dumps(pin, sort_keys=True, separators=(',', ':')))}"
    assert (own.shelf / stored / "share/nccl").exists()
    (own.shelf / slot).symlink_to(stored)
    (repository.path / ".heddle.lock").unlink()
    repository.commit({})
    assert states(own, repository) == ["error", "error"]

    repository.write({".heddle.lock": json.dumps(lock)})
    own("toolchain", "lock", cwd=repository)
    repository.commit({})
    assert states(own, repository) == ["queued", "unsupported"]


def test_a_package_does_not_replace_the_cells_nvcc_or_runtime(make_heddle, channel, repository):
    own = make_heddle("own", "install: true")
    programs = {f"bin/{name}": "#!/bin/sh\necho theirs; exit 1\n" for name in ("nvcc", "ptxas")}
    libraries = dict.fromkeys(["lib/libcudart.so", "lib/libcudart.so.13", "lib/libcudart_static.a"], "theirs")
    headers = {"include/cuda_runtime.h": "#error theirs\n"}
    channel.add("greedy", depends=["cuda-version 13.0.*"], files=programs | libraries | headers)
    script = """
        theirs=/opt/heddle/packages
        $theirs/bin/nvcc --version && $theirs/bin/ptxas --version
        cmp $theirs/lib/libcudart.so.13 /usr/local/cuda/lib64/libcudart.so.13
        printf '#include <cuda_runtime.h>\\nint main() { int v; cudaRuntimeGetVersion(&v); return v != 13000; }' > v.c
        cc v.c -lcudart && ./a.out
        cmake -B build"""
    lists = "cmake_minimum_required(VERSION 3.22)\nproject(p C)\nfind_package(CUDAToolkit REQUIRED)\n"
    repository.write({"CMakeLists.txt": lists + 'message("${CUDAToolkit_NVCC_EXECUTABLE} ${CUDA_cudart_LIBRARY}")\n'})
    (cell,) = own.json("run", commit(repository, "matrix: {cuda: 13.0}\npackages: greedy", script))["cells"]
    assert re.search(r"^/usr/local/cuda/bin/nvcc /usr/local/cuda/\S+/libcudart.so$", log_of(cell), re.MULTILINE)


def test_the_host_compiler_links_the_drivers_stub_and_no_program_loads_it(heddle, repository):
    repository.write({"main.c": "int cuInit(unsigned);\nint main(void) { return cuInit(0); }\n"})
    script = "cc main.c -lcuda\nreadelf -d a.out\necho $LD_LIBRARY_PATH"
    log = log_of(heddle.json("run", commit(repository, "", script))["cells"][0])
    assert "[libcuda.so.1]" in log
    assert "stubs" not in log
