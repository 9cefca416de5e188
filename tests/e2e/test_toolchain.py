"""Finding, adding, installing from conda-forge and removing."""

import os
import re
import shutil
import subprocess

import pytest

from harness import CLANG, OTHER_GCC
from harness.program import log_of
from harness.toolchains import (
    assert_untouched,
    borrow_fallbacks,
    kernel_project,
    linked_copy,
    listed,
    private_heddle,
    shared_toolkit,
)


@pytest.fixture
def own(tmp_path):
    return private_heddle(tmp_path / "own home")


@pytest.mark.parametrize(
    ("name", "gcc", "clang", "has", "lacks"),
    [
        ("cuda-12.4", 13, 17, {"50", "90", "90a"}, {"35", "89a", "90f", "100"}),
        ("cuda-12.9", 14, 19, {"50", "90a", "100f", "120a"}, {"90f", "110"}),
    ],
)
def test_a_toolkit_says_what_it_supports(heddle, name, gcc, clang, has, lacks):
    heddle.need(name)
    toolkit = listed(heddle, name)
    assert (toolkit["newest_gcc"], toolkit["newest_clang"]) == (gcc, clang)
    assert has <= set(toolkit["archs"])
    assert not lacks & set(toolkit["archs"])
    assert toolkit["archs"] == sorted(toolkit["archs"], key=lambda sm: (int(sm.rstrip("af")), sm))


def test_compilers_are_found_with_their_cross_forms(own):
    clang = f"clang-{CLANG}"
    for name, cpu in (f"gcc-{OTHER_GCC}", "x86_64"), ("gcc-12", "aarch64"), (clang, "x86_64"), (clang, "aarch64"):
        assert listed(own, name, cpu)["version"].startswith(name.split("-")[1] + ".")


def test_a_toolkit_is_found_through_cuda_home_or_a_wrapper_on_path(heddle, own, tmp_path):
    root = shared_toolkit(heddle, "cuda-12.4")
    (tmp_path / "nvcc").write_text(f'#!/bin/sh\n# was /old/bin/nvcc\nexec "{root}/bin/nvcc" "$@"\n')
    (tmp_path / "nvcc").chmod(0o755)
    for env in {"CUDA_HOME": str(root)}, {"PATH": f"{tmp_path}:/usr/bin"}:
        items = own.json("toolchain", "list", env=env)["items"]
        assert (str(root), "found") in [(item["root"], item["source"]) for item in items]


def test_an_added_toolkit_replaces_a_found_one_until_it_is_removed(heddle, own, tmp_path):
    found = shared_toolkit(heddle, "cuda-12.4")
    own.environment["CUDA_HOME"] = str(found)
    added = linked_copy(found, tmp_path / "my [cuda]")
    own("toolchain", "add", "my [cuda]/", cwd=tmp_path)
    assert listed(own, "cuda-12.4")["root"] == str(added)

    own("toolchain", "remove", "cuda-12.4")
    assert listed(own, "cuda-12.4")["root"] == str(found)
    assert (added / "bin/nvcc").exists()
    assert "neither added nor installed" in own("toolchain", "remove", "cuda-12.4", status=2).stderr


def test_an_added_folder_that_changed_is_not_taken_for_what_it_was(heddle, own, tmp_path, repository):
    own.environment["CUDA_HOME"] = str(shared_toolkit(heddle, "cuda-12.4"))
    added = linked_copy(own.environment["CUDA_HOME"], tmp_path / "cuda")
    own("toolchain", "add", added)
    shutil.rmtree(added)
    linked_copy(shared_toolkit(heddle, "cuda-12.9"), added)

    kernel_project(repository, "matrix: {cuda: 12.4, sm: 80}")
    (cell,) = own.json("plan", repository, status=None)["cells"]
    assert cell["state"] == "error"
    assert f"{added} holds CUDA 12.9" in cell["reason"]


def test_a_default_compiler_that_the_toolkit_refuses_gives_way_to_an_installed_one(heddle, own, tmp_path, repository):
    oldest = min(OTHER_GCC, 12)
    root = linked_copy(shared_toolkit(heddle, "cuda-12.4"), tmp_path / "cuda")
    header = root / "targets/x86_64-linux/include/crt/host_config.h"
    text = header.read_text()
    header.unlink()
    header.write_text(text.replace("__GNUC__ > 13", f"__GNUC__ > {oldest}"))
    borrow_fallbacks(own)("toolchain", "add", root)
    kernel_project(repository, "matrix: {cuda: 12.4, sm: 80}")

    def planned():
        return [(cell["axes"]["compiler"], cell["state"]) for cell in own.json("plan", repository)["cells"]]

    assert planned() == [(f"gcc-{oldest}", "queued")]
    assert f"gcc-{oldest}/x86_64" in own("toolchain", "lock", cwd=repository).stdout
    assert planned() == [(f"gcc-{oldest}", "queued")]


def test_cupti_is_found_where_the_runfile_puts_it(heddle, own, tmp_path, repository):
    root = linked_copy(shared_toolkit(heddle, "cuda-12.9"), tmp_path / "cuda")
    cupti = root / "extras/CUPTI"
    for folder in "include", "lib64":
        (cupti / folder).mkdir(parents=True, exist_ok=True)
    (cupti / "include/cupti.h").write_text('extern "C" int cuptiFinalize();\n')
    library = ["gcc", "-shared", "-x", "c", "-", "-o", cupti / "lib64/libcupti.so"]
    subprocess.run(library, input=b"int cuptiFinalize(void) { return 0; }", check=True)
    own("toolchain", "add", root)
    source = "#include <cupti.h>\n__global__ void k() {}\nint main() { return cuptiFinalize(); }\n"
    recipe = "matrix: {cuda: 12.9}\nneeds: [cupti]\nbuild: nvcc $NVCC_GENCODE main.cu -lcupti\ntest: ./a.out\n"
    repository.commit({"main.cu": source, ".heddle.yml": recipe})
    borrow_fallbacks(own)("run", repository)


def test_a_folder_that_is_no_whole_toolkit_is_refused(heddle, own, tmp_path):
    assert "No such file" in own("toolchain", "add", tmp_path / "absent", status=2).stderr
    assert "no bin/nvcc" in own("toolchain", "add", tmp_path, status=2).stderr
    real = shared_toolkit(heddle, "cuda-12.4")
    broken = linked_copy(real, tmp_path / "cuda")
    (broken / "nvvm/bin/cicc").unlink()
    assert "has no nvvm/bin/cicc" in own("toolchain", "add", broken, status=2).stderr
    (broken / "nvvm/bin/cicc").symlink_to(shutil.copy("/bin/true", tmp_path))
    assert "leads out of the toolkit" in own("toolchain", "add", broken, status=2).stderr
    assert_untouched(own)


def test_a_toolkit_spread_over_usr_builds_once_it_is_added(heddle, own, tmp_path, repository):
    copy = linked_copy(shared_toolkit(heddle, "cuda-12.4"), tmp_path / "copy")
    usr = tmp_path / "system/usr"
    private = usr / "lib/nvidia-cuda-toolkit"
    for source, destination in [
        ("bin/nvcc", private / "bin/nvcc"),
        ("bin/crt", private / "bin/crt"),
        ("nvvm/bin/cicc", private / "bin/cicc"),
        ("nvvm/libdevice", private / "libdevice"),
        ("bin", usr / "bin"),
        ("targets/x86_64-linux/include", usr / "include"),
        ("targets/x86_64-linux/lib", usr / "lib/x86_64-linux-gnu"),
    ]:
        os.renames(copy / source, destination)
    (usr / "include/curses.h").touch()

    others = own.json("toolchain", "list", env={"CUDA_HOME": str(private)})["others"]
    assert any(f"`heddle toolchain add {usr}`" in (item["problem"] or "") for item in others)
    own("toolchain", "add", usr)
    assert not (own.shelf / "cuda-12.4/include/curses.h").exists()
    borrow_fallbacks(own)("run", kernel_project(repository, "matrix: {cuda: 12.4, compiler: gcc-12, sm: 80}"))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["cuda-12"], "names are like cuda-12.9"),
        ([".."], "names are like cuda-12.9"),
        (["../x"], "expected an image"),
        (["cuda-12.9", "--with", "cublass"], 'unknown component "cublass"; the components are cublas'),
        (["gcc-13", "--with", "cublas"], "adds components to a toolkit"),
        (["gcc-13", "--from", "nvidia"], "no host compilers"),
        (["cuda-12.9", "--fallback"], "is for compilers"),
        (["gcc-13", "--cpu", "riscv"], "x86_64 or aarch64"),
        (["cuda-12.9", "--from", "apt"], "conda-forge or nvidia"),
        (["--with", "cublas"], "go with names"),
        ([], "there is no .heddle.yml"),
    ],
)
def test_a_wrong_install_is_refused_before_anything_is_downloaded(own, tmp_path, arguments, message):
    assert message in own("toolchain", "install", *arguments, status=2, cwd=tmp_path).stderr
    assert not own.shelf.exists()


def test_what_no_source_has_leaves_nothing_behind(own):
    said = own("toolchain", "install", "cuda-99.1", status=2).stderr
    assert "conda-forge cannot provide" in said
    assert re.search("cuda-version.* does not exist|PackagesNotFound", said)
    assert "has no manifest of CUDA 99.1" in said
    assert_untouched(own)


def test_each_missing_thing_names_the_command_that_brings_it(heddle, own, repository):
    borrow_fallbacks(own)("toolchain", "add", shared_toolkit(heddle, "cuda-12.4"))
    for recipe, command in [
        ("matrix: {cuda: 10.9, sm: 80}", "install cuda-10.9"),
        ("matrix: {cuda: 12.4, sm: 80}\nneeds: [nvtx, nvjpeg]", "install cuda-12.4 --with nvjpeg,nvtx"),
        ("matrix: {cuda: 12.4, compiler: gcc-7, cpu: aarch64, sm: 80}", "install gcc-7 --cpu aarch64"),
        ("matrix: {cuda: 12.4, compiler: gcc-12, sm: 80}\npackages: [eigen]", "install"),
    ]:
        (cell,) = own.json("plan", kernel_project(repository, recipe), status=None)["cells"]
        assert cell["state"] == "error"
        assert f"`heddle toolchain {command}`" in cell["reason"]


def test_components_add_up(own):
    borrow_fallbacks(own)
    own("toolchain", "install", "12.4", "--with", "nvml")
    own("toolchain", "install", "cuda-12.4", "--with", "profiler")
    toolkit = listed(own, "cuda-12.4")
    assert (toolkit["source"], toolkit["components"]) == ("conda-forge", ["nvml", "nvtx", "profiler"])
    assert own("toolchain", "install", "cuda-12.4").stderr == ""
    own("toolchain", "remove", "cuda-12.4")
    assert_untouched(own)


def test_a_damaged_toolkit_is_mended_by_installing_it_again(own):
    borrow_fallbacks(own)
    own("toolchain", "install", "cuda-12.4")
    (own.shelf / "cuda-12.4/bin/ptxas").unlink()
    assert "cannot be used" in own("toolchain", "list").stdout
    own("toolchain", "install", "cuda-12.4")
    assert (own.shelf / "cuda-12.4/bin/ptxas").exists()


def test_removing_spares_what_heddle_did_not_put_in_its_folder(own):
    for name in "cuda-12.4", "staging":
        (own.shelf / name / "mine").mkdir(parents=True)
    own("toolchain", "remove", "cuda-12.4", status=2)
    assert len(list(own.shelf.glob("*/mine"))) == 2


def test_compilers_from_conda_build_programs_that_run_and_name_no_home(heddle, own, repository):
    own("toolchain", "add", shared_toolkit(heddle, "cuda-12.9"))
    own("toolchain", "install", "g++-13", "clang-18")
    recipe = f"""matrix: {{cuda: 12.9, compiler: [gcc-13, clang-18], sm: 80}}
build: nvcc -ccbin $CUDAHOSTCXX $NVCC_GENCODE -Xcompiler -Werror -o app main.cu
test: ./app && readelf -d app && ! grep -c -F -e '{own.shelf}' -e .staging/ app
"""
    source = '#include <iostream>\n__global__ void k() {}\nint main() { std::cout << "by " __VERSION__ "\\n"; }\n'
    repository.commit({"main.cu": source, ".heddle.yml": recipe})
    gcc, clang = map(log_of, own.json("run", repository)["cells"])
    assert "by 13." in gcc
    assert "by Clang 18." in clang
    assert all("[/opt/heddle/compiler/lib]" in log for log in (gcc, clang))


def test_a_build_installs_its_packages_when_allowed_and_they_know_their_mount(heddle, tmp_path, repository):
    own = borrow_fallbacks(private_heddle(tmp_path / "own", settings="install: true"))
    own("toolchain", "add", shared_toolkit(heddle, "cuda-12.4"))
    recipe = "matrix: {cuda: 12.4, compiler: gcc-12, sm: 80}\npackages: [zlib]\nverify: false\n"
    repository.commit({".heddle.yml": recipe + "build: grep ^prefix= /opt/heddle/packages/lib/pkgconfig/zlib.pc\n"})
    (cell,) = own.json("run", repository)["cells"]
    assert "prefix=/opt/heddle/packages\n" in log_of(cell)
    assert subprocess.run(["grep", "-rq", "staging/", "--include=*.pc", own.shelf]).returncode == 1
