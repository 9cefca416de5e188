"""Toolkits that cannot parse the machine's C library."""

import json
import re
import shlex
import shutil
from pathlib import Path

import pytest

from harness import CLANG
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


NEEDS = {
    "header": "echo '#include <sqlite3.h>' >a.cpp; g++ -c a.cpp",
    "library": "echo 'int main() {}' >a.cpp; g++ a.cpp -lsqlite3",
    "package": "echo 'project(a C)\nfind_package(SQLite3 REQUIRED)' >CMakeLists.txt; cmake -Wno-dev -B out",
    "mixed": "echo '#include <clash.h>' >a.cpp; g++ -I/usr/local/include -c a.cpp",
    "typo": "echo '#include <sqlite33.h>' >a.cpp; g++ -c a.cpp",
    "toolkit": "echo '#include <cublas_v2.h>' >a.cpp; g++ -c a.cpp",
}


def test_a_library_of_the_machine_that_a_fallback_cannot_use_is_not_the_projects_fault(own, repository):
    (own.headers / "clash.h").write_text("#include <unistd.h>\nauto known = &gettid;\n")
    (own.headers / "cublas_v2.h").touch()
    repository.commit({f"{name}.sh": script for name, script in NEEDS.items()})
    matrix = f"matrix: {{cuda: 12.9, compiler: gcc-12, sm: 80, vars: {{needs: [{', '.join(NEEDS)}]}}}}"
    repository.commit({".heddle.yml": f"{matrix}\nverify: false\nbuild: sh $HEDDLE_VAR_NEEDS.sh\n"})
    own("toolchain", "install", cwd=repository)
    cells = {cell["axes"]["needs"]: cell for cell in own.json("run", repository, status=None)["cells"]}
    library = "libsqlite3.(a|so)"
    files = {"header": "include/sqlite3.h", "library": library, "package": library, "mixed": "clash.h"}
    for name, file in files.items():
        assert cells[name]["state"] == "error", log_of(cells[name])
        assert re.search(f"the machine's /usr/\\S*{file}; .*`packages`", cells[name]["reason"])
    assert (cells["typo"]["state"], cells["toolkit"]["state"]) == ("failed", "failed")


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
    runtime = toolkit / "targets/x86_64-linux/include/cuda_runtime.h"
    original = runtime.read_text()
    runtime.unlink()
    runtime.write_text(original)
    own("toolchain", "add", toolkit)
    kernel_project(repository, RECIPE)
    assert planned(own, repository)["12.9"]["state"] == "error"
    # Nothing but a compile reads this one.
    runtime.write_text("#error compiled again\n")
    assert "cospi" in planned(own, repository)["12.9"]["reason"]

    runtime.write_text(original)
    (own.headers / "math.h").unlink()
    assert "/usr/local/include" not in (planned(own, repository)["12.9"]["reason"] or "")

    header = toolkit / "targets/x86_64-linux/include/crt/math_functions.h"
    header.unlink()
    header.write_text("#error patched\n")
    assert "#error patched" in planned(own, repository)["12.9"]["reason"]


def test_a_patch_to_any_of_nvccs_own_headers_is_noticed(heddle, own, repository, tmp_path):
    toolkit = linked_copy(shared_toolkit(heddle, "cuda-13.0"), tmp_path / "cuda")
    [header] = toolkit.glob("targets/x86_64-linux/include/crt/math_functions.hpp")
    header.unlink()
    header.write_text("#error first\n")
    own("toolchain", "add", toolkit)
    kernel_project(repository, "matrix: {cuda: 13.0, sm: 80}")
    assert "#error first" in planned(own, repository)["13.0"]["reason"]
    header.write_text("#error second\n")
    assert "#error second" in planned(own, repository)["13.0"]["reason"]


def test_a_missing_header_is_looked_for_again(own, repository):
    (own.headers / "math.h").write_text("#include <part.h>\n")
    kernel_project(repository, "matrix: {cuda: 13.0, sm: 80}")
    assert re.search("part.h: No such file.*--fallback", planned(own, repository)["13.0"]["reason"])
    (own.headers / "part.h").write_text("#include_next <math.h>\n")
    assert "part.h" not in (planned(own, repository)["13.0"]["reason"] or "")


def test_a_file_that_cannot_be_read_is_not_blamed_on_glibc(own, repository):
    (own.headers / "math.h").write_text("#include <part.h>\n")
    (own.headers / "part.h").symlink_to("part.h")
    reason = planned(own, kernel_project(repository, "matrix: {cuda: 13.0, sm: 80}"))["13.0"]["reason"]
    assert "part.h: Too many levels" in reason
    assert "--fallback" not in reason


@pytest.mark.parametrize(("sandbox", "folder"), [("off", "with, a comma"), ("on", "missing/folder")])
def test_the_answer_does_not_depend_on_tmpdir(own, repository, tmp_path, sandbox, folder):
    own.configure(f"sandbox: {sandbox}")
    (tmp_path / "with, a comma").mkdir()
    own.environment["TMPDIR"] = str(tmp_path / folder)
    cells = planned(own, kernel_project(repository, RECIPE))
    assert cells["13.0"]["state"] == "queued"
    assert "cospi" in cells["12.9"]["reason"]


def test_the_compiler_finds_its_assembler_where_steps_do(own, repository, tmp_path):
    """The machine's is broken, and the one in sandbox.path works."""
    tools, system = tmp_path / "tools", Path("/usr/bin/as").resolve()
    tools.mkdir()
    shutil.copy(system, tools / "as")
    own.wrapper += ["--ro-bind", "/bin/false", system]
    own.configure(f"sandbox: {{mounts: [{tools}], path: [{tools}]}}")
    [cell] = own.json("run", kernel_project(repository, "matrix: {cuda: 13.0, sm: 80}"))["cells"]
    assert cell["state"] == "passed"


def test_with_the_sandbox_off_clang_is_offered_no_fallback_that_cannot_work(own, repository):
    own.configure("sandbox: off")
    kernel_project(repository, f"matrix: {{cuda: 12.9, compiler: clang-{CLANG}, sm: 80}}")
    reason = planned(own, repository)["12.9"]["reason"]
    assert "turn the sandbox on" in reason
    assert "--fallback" not in reason
