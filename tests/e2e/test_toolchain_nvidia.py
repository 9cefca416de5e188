"""Installing from NVIDIA's archives, against a loopback mirror."""

import copy
import json
import os
import pty
import subprocess

import pytest

from harness import wait_for
from harness.program import Heddle
from harness.toolchains import (
    Mirror,
    assert_untouched,
    borrow_fallbacks,
    kernel_project,
    listed,
    pack,
    pack_toolkit,
    private_heddle,
    shared_toolkit,
)

INSTALL = ("toolchain", "install", "cuda-12.4", "--from", "nvidia")


@pytest.fixture(scope="module")
def packed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("mirror")
    return folder, pack_toolkit(shared_toolkit(Heddle(folder / "home"), "cuda-12.4"), folder)


@pytest.fixture
def manifest(packed):
    return copy.deepcopy(packed[1])


@pytest.fixture
def mirror(packed, manifest):
    server = Mirror(packed[0], {"12.4.0": {}, "12.4.1": manifest})
    yield server
    server.stop()


@pytest.fixture
def own(tmp_path, mirror):
    return borrow_fallbacks(private_heddle(tmp_path / "own", mirror.url))


def test_with_no_conda_a_toolkit_comes_from_the_archives_builds_and_is_locked(own, mirror, repository, tmp_path):
    no_conda = {"PATH": str(tmp_path), "CONDA_EXE": "", "MAMBA_EXE": ""}
    said = own("toolchain", "install", "cuda-12.4", "--with", "nvml", env=no_conda).stderr
    assert "EULA" in said
    assert 'licence "CUDA Toolkit"' in said
    toolkit = listed(own, "cuda-12.4")
    assert (toolkit["source"], toolkit["components"]) == ("nvidia", ["nvml"])
    own("run", kernel_project(repository, "matrix: {cuda: 12.4, compiler: gcc-12, sm: 80}"))

    own("toolchain", "lock", cwd=repository)
    assert "127.0.0.1" not in (repository.path / ".heddle.lock").read_text()
    mirror.manifests.clear()
    other = private_heddle(tmp_path / "other", mirror.url)
    other("toolchain", "install", cwd=repository)
    assert (other.shelf / "store" / (own.shelf / "cuda-12.4").resolve().name).is_dir()


def test_parts_that_releases_divide_differently_are_taken_from_where_they_are(own, packed, manifest):
    parts = {
        "libnvptxcompiler": "lib/libnvptxcompiler_static.a",
        "cuda_tileiras": "bin/tileiras",
        "cuda_nvprof": "include/cuda_profiler_api.h",
    }
    for key, path in parts.items():
        pack(packed[0], manifest, key, "linux-x86_64", {path: key.encode()})
    own(*INSTALL, "--with", "profiler")
    assert {key: (own.shelf / "cuda-12.4" / path).read_text() for key, path in parts.items()} == {
        key: key for key in parts
    }


def test_the_arm_runtime_comes_on_request_with_a_progress_bar(own):
    terminal, line = pty.openpty()
    with own.start(*INSTALL, "--cpu", "arm64", stdout=line, stderr=line) as process:
        shown = b""
        while b"cuda-12.4 is " not in shown and b"heddle: " not in shown:
            shown += os.read(terminal, 4096)
    os.close(terminal)
    os.close(line)
    assert process.returncode == 0, shown
    assert b"[" + b"#" * 30 + b"] 100%" in shown
    assert listed(own, "cuda-12.4")["cpus"] == ["x86_64", "aarch64"]
    headers = own.shelf / "cuda-12.4/targets/sbsa-linux/include"
    assert (headers / "cuda.h").read_text() == "Arm"
    assert (headers / "crt/host_config.h").is_file()


def test_an_install_that_waits_takes_over_from_one_that_is_killed_and_serves_the_next(own, mirror):
    mirror.open.clear()
    with own.start(*INSTALL, stderr=subprocess.DEVNULL) as killed:
        wait_for(mirror.archives_served, "the first download")
        waiting = [own.start(*INSTALL, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) for _ in range(2)]
        assert all("Waiting for another install" in process.stderr.readline() for process in waiting)
        assert not (own.shelf / "cuda-12.4").exists()
        killed.kill()
    mirror.open.set()
    for process in waiting:
        said = process.communicate()[1]
        assert process.returncode == 0, said
    assert sum("cuda_nvcc" in path for path in mirror.archives_served()) == 1
    assert len(os.listdir(own.shelf / "store")) == 1


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"sha256": "0" * 64}, "not " + "0" * 64),
        ({"sha256": None}, "no valid sha256"),
        ({"relative_path": "cuda_cudart/../../x.tar.xz"}, "not a file of its source"),
        ({"relative_path": "cuda_cudart/absent.tar.xz"}, "404"),
        ({"relative_path": None}, "has no cuda_cudart for linux-x86_64"),
    ],
)
def test_a_wrong_manifest_installs_nothing(own, manifest, change, message):
    manifest["cuda_cudart"]["linux-x86_64"] |= change
    done = own(*INSTALL, status=None)
    assert done.returncode in (2, 3)
    assert message in done.stderr
    assert_untouched(own)


def test_an_archive_that_leads_outside_installs_nothing(own, packed, manifest):
    pack(packed[0], manifest, "cuda_cccl", "linux-x86_64", {"../../../outside": b"x"})
    assert "leads out of the toolkit" in own(*INSTALL, status=3).stderr
    assert not list(own.home.rglob("outside"))
    assert_untouched(own)


def test_archives_of_another_release_are_not_installed_under_this_name(own, mirror, manifest):
    mirror.manifests["11.8.0"] = manifest
    assert "holds CUDA 12.4" in own("toolchain", "install", "cuda-11.8", "--from", "nvidia", status=3).stderr
    assert_untouched(own)


def test_a_mirror_that_is_wrong_or_gone_is_named_without_its_password(tmp_path, mirror):
    own = private_heddle(tmp_path / "own", mirror.url.replace("//", "//user:secret@"))
    mirror.manifests["12.4.1"] = b"<html>Sign in</html>"
    assert "redistrib_12.4.1.json is no manifest" in own(*INSTALL, status=3).stderr
    mirror.manifests["12.4.1"] = json.dumps("x" * 5_000_000).encode()
    assert "is larger than" in own(*INSTALL, status=3).stderr
    mirror.refuse_connections()
    said = own(*INSTALL, status=3).stderr
    assert mirror.url in said
    assert "toolchains.nvidia_mirror" in said
    assert "secret" not in said
