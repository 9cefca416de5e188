"""What a cell's compiles and artifacts come to. tests/unit/test_compile_checks.c has the rules case by case, and these
tests show that real tools are observed as those rules expect."""

import json
import subprocess

import pytest

from harness import CLANG, OTHER_GCC, PROGRAM
from harness.namespaces import refuse_inner_namespace
from harness.program import SHARED_TOOLCHAINS, log_of

KERNEL = "__global__ void scale(float *v) { *v *= 2; }\n"
MAIN = "int main() { return 0; }\n"
BROKEN = "int broken() { return width; }\n"
DEVICE_CODE = "nvcc -arch=sm_80 -cubin k.cu"


def recipe(script, more="", matrix="compiler: gcc-12, sm: 80"):
    return {".heddle.yml": f"matrix: {{{matrix}}}\n{more}\nbuild: {json.dumps(script)}\n", "k.cu": KERNEL}


def cells_of(heddle, repository, files, status):
    repository.commit(files)
    return heddle.json("run", repository, status=status)["cells"]


def test_a_partial_cell_passes_and_names_its_sources(heddle, repository):
    script = """
        nvcc -arch=sm_75 -o probe probe.cu pinned.cu
        nvcc -gencode arch=compute_80,code=compute_80 -ptx k.cu
        nvcc -gencode arch=compute_75,code=sm_80 -cubin old.cu
    """
    repository.commit(recipe(script) | {"probe.cu": MAIN, "pinned.cu": KERNEL, "old.cu": KERNEL})

    printed = heddle("run", repository).stdout

    assert "passed (partial)" in printed
    assert "no code for sm_80 was built from pinned.cu; only PTX for sm_80 was built from k.cu" in printed
    assert "code of old.cu was made from compute_75" in printed


def test_an_artifact_must_hold_code_for_the_cell(heddle, repository):
    script = "for sm in 90a 100; do nvcc -gencode arch=compute_$sm,code=sm_$sm -c k.cu -o $sm.o; done; cp $KEPT.o k.o"
    files = recipe(script, "artifacts: [k.o]\nenv: {KEPT: $HEDDLE_VAR_KEPT}", "sm: 90, vars: {kept: [90a, 100]}")

    cells = {cell["axes"]["kept"]: cell for cell in cells_of(heddle, repository, files, 1)}

    assert (cells["90a"]["state"], cells["90a"]["evidence"]) == ("passed", "compiled")
    assert (cells["100"]["failures"][0]["category"], cells["100"]["evidence"]) == ("wrong-target", None)
    assert "there is only sm_100 in k.o" in cells["100"]["reason"]


def test_a_source_that_never_compiled_fails_the_cell_with_its_own_error(heddle, repository):
    script = """
        echo '#include <absent.h>' > probe.c; cc -c probe.c || true
        mkdir /tmp/copy; cp lib/* /tmp/copy; cd /tmp/copy
        /usr/bin/g++-12 -c sound.cpp broken.cpp 2>/dev/null || true
        cd /src; nvcc -arch=sm_80 -cubin k.cu
    """
    files = recipe(script) | {"lib/broken.cpp": BROKEN, "lib/sound.cpp": MAIN}

    [cell] = cells_of(heddle, repository, files, 1)

    [failure] = cell["failures"]
    assert (failure["category"], cell["evidence"]) == ("compile-error", None)
    assert "width" in log_of(cell).splitlines()[failure["line"] - 1]
    assert "exited with status 0, but lib/broken.cpp never compiled" in cell["reason"]
    assert "sound.cpp never" not in log_of(cell)


@pytest.mark.parametrize(
    ("script", "source"),
    [
        pytest.param("cp broken.cpp /tmp/broken.cpp.cu; nvcc -cubin /tmp/broken.cpp.cu", "broken.cpp", id="renamed"),
        pytest.param("nvcc -cubin noisy.cu 2>&1 | true", "noisy.cu", id="closed-pipe"),
        pytest.param("echo -c broken.cpp > flags; c++ @flags", "broken.cpp", id="response-file"),
        pytest.param("c++ -x c++ -c broken.inl", "broken.inl", id="language"),
        pytest.param("cc -c broken.S", "broken.S", id="assembly"),
        # Opening the pipe to write waits until the compiler reads it. `timeout` sends the same signal.
        pytest.param("mkfifo slow.h; nvcc -cubin slow.cu & exec 9> slow.h; kill $!; wait $!", "slow.cu", id="ended"),
    ],
)
def test_a_compile_that_fails_out_of_sight_is_seen(heddle, repository, script, source):
    sources = {"broken.cpp": BROKEN, "noisy.cu": BROKEN, "slow.cu": '#include "slow.h"\n'}
    sources |= {"broken.inl": BROKEN, "broken.S": BROKEN}

    [cell] = cells_of(heddle, repository, recipe(f"{DEVICE_CODE}; ({script}) || true") | sources, 1)

    assert f"{source} never compiled" in cell["reason"]


def test_a_link_of_the_projects_objects_may_not_fail_unseen(heddle, repository):
    script = f"""
        {DEVICE_CODE}; cc -c lib/calls.c defines.c; cc -c lib/calls.c -o again.o
        echo 'int absent(); int main() {{ return absent(); }}' > probe.c; cc -c probe.c; cc probe.o -o probe || true
        cc again.o -o first || cc ./again.o defines.o -o second
        cd lib; $HEDDLE_VAR_BY ../calls.o -o app 2> /dev/null || true
    """
    files = recipe(script, matrix="sm: 80, vars: {by: [echo, cc, nvcc]}")
    files |= {"lib/calls.c": "int f(); int main() { return f(); }", "defines.c": "int f() { return 0; }"}

    sound, *broken = cells_of(heddle, repository, files, 1)

    assert sound["evidence"] == "compiled"
    assert [cell["failures"][0]["category"] for cell in broken] == ["link-error"] * 2
    assert all("exited with status 0, but lib/app never linked" in cell["reason"] for cell in broken)


def test_a_device_link_for_another_sm_is_the_wrong_target(heddle, repository):
    heddle.need("cuda-12.4")
    script = """
        nvcc -arch=sm_90 -dc my-k.cu -o k.o; ar rc libk.a k.o; cc -c main.c
        both="-gencode arch=compute_80,code=sm_80 -gencode arch=compute_90,code=sm_90"
        case $HEDDLE_VAR_LINK in
            forgotten) nvcc main.o libk.a -o app;;
            threads) nvcc --threads 2 $both main.o libk.a -o app;;
            unrelated) nvcc other.c -o tool;;
        esac
    """
    files = recipe(script, matrix="cuda: 12.4, sm: 90, vars: {link: [forgotten, threads, unrelated]}")
    files |= {"my-k.cu": KERNEL + 'extern "C" void f() { scale<<<1, 1>>>(0); }', "other.c": MAIN}

    forgotten, *sound = cells_of(heddle, repository, files | {"main.c": "void f(); int main() { f(); }"}, 1)

    assert forgotten["failures"][0]["category"] == "wrong-target"
    assert "the device link was for sm_52, and dropped the sm_90 code of my-k.cu" in forgotten["reason"]
    assert [cell["evidence"] for cell in sound] == ["compiled"] * 2


def test_probes_compile_tests_retries_and_downloads_may_fail(heddle, repository):
    cmake = f"""
        cmake_minimum_required(VERSION 3.20)
        project(p C)
        try_compile(WORKS ${{CMAKE_BINARY_DIR}} ${{CMAKE_SOURCE_DIR}}/tried.c)
        execute_process(COMMAND cc -c ${{CMAKE_SOURCE_DIR}}/executed.c)
        execute_process(COMMAND gcc-{OTHER_GCC} -c ${{CMAKE_SOURCE_DIR}}/main.c -o /dev/null)
        enable_testing()
        add_library(rejected EXCLUDE_FROM_ALL rejected.c)
        add_test(NAME rejected COMMAND ${{CMAKE_COMMAND}} --build . --target rejected)
        set_tests_properties(rejected PROPERTIES WILL_FAIL TRUE)
    """
    script = f"""
        cmake -B build -G Ninja && ctest --test-dir build
        sh ./configure
        cc -c probes/ignored.c || cc -c fetched.c || cc -c retried.c || cc -Dwidth=1 -c retried.c
        {DEVICE_CODE}
    """
    more = "verify: {ignore: [probes]}\nfetch: echo broken > fetched.c"
    names = ["tried.c", "executed.c", "rejected.c", "configured.c", "probes/ignored.c", "retried.c"]
    files = {"CMakeLists.txt": cmake, "main.c": MAIN, "configure": "cc -c configured.c; true"}

    [cell] = cells_of(heddle, repository, recipe(script, more) | files | dict.fromkeys(names, BROKEN), 0)

    assert cell["evidence"] == "compiled"


def test_a_failure_for_another_sm_is_the_wrong_target(heddle, repository):
    files = recipe("nvcc -cubin k.cu || $HEDDLE_VAR_THEN", matrix="sm: 90, vars: {then: [exit, pwd]}")

    cells = cells_of(heddle, repository, files | {"k.cu": "__global__ void k() { __reduce_add_sync(1, 1); }"}, 1)

    for cell in cells:
        assert [failure["category"] for failure in cell["failures"]] == ["wrong-target"]
        assert "k.cu failed to compile for sm_75, and nothing was compiled for sm_90" in cell["reason"]


@pytest.mark.parametrize("machine", ["usual", "no nested namespaces", "no sandbox"])
def test_another_host_compiler_works_and_is_seen(heddle, repository, machine):
    if machine == "no nested namespaces":
        refuse_inner_namespace(heddle)
    heddle.configure("sandbox: off" if machine == "no sandbox" else "")
    compilers = {"gcc": f"/usr/bin/g++-{OTHER_GCC}", "clang": f"/usr/bin/clang++-{CLANG}"}
    compilers |= {"own": "/usr/bin/g++ -fsanitize=address", "name": f"g++-{OTHER_GCC}"}
    script = "case $HEDDLE_VAR_BY in {}esac; $compiler main.cpp -o app; ASAN_OPTIONS=detect_leaks=0 ./app".format(
        "".join(f"{name}) compiler='{command}';; " for name, command in compilers.items())
    )
    files = recipe(script, "verify: false", "compiler: gcc-12, sm: 80, vars: {by: [gcc, clang, own, name]}")

    gcc, clang, own, by_name = cells_of(heddle, repository, files | {"main.cpp": "#include <cstddef>\n" + MAIN}, 1)

    assert f"main.cpp was compiled with /usr/bin/g++-{OTHER_GCC} (gcc {OTHER_GCC}." in gcc["reason"]
    assert f"main.cpp was compiled with /usr/bin/clang++-{CLANG} (clang {CLANG}.0 for x86_64)" in clang["reason"]
    assert own["state"] == "passed"
    assert f"g++-{OTHER_GCC} (gcc {OTHER_GCC}." in by_name["reason"]


@pytest.mark.parametrize("machine", ["no nested namespaces", "no sandbox"])
def test_the_cells_own_compiler_cannot_fail_unseen_by_its_full_path(heddle, repository, machine):
    if machine == "no nested namespaces":
        refuse_inner_namespace(heddle)
    heddle.configure("sandbox: off" if machine == "no sandbox" else "")
    script = f"/usr/bin/clang++-{CLANG} main.cpp; ./a.out; /usr/bin/clang++-{CLANG} -c broken.cpp || true"
    files = recipe(script, matrix=f"compiler: clang-{CLANG}, cuda: none")

    [cell] = cells_of(heddle, repository, files | {"main.cpp": MAIN, "broken.cpp": BROKEN}, 1)

    assert "broken.cpp never compiled" in cell["reason"]


def test_a_ctest_dashboard_script_builds_and_its_tests_may_fail_to_compile(heddle, repository):
    cmake = """
        cmake_minimum_required(VERSION 3.20)
        project(p C)
        enable_testing()
        add_library(library $ENV{HEDDLE_VAR_SOURCE}.c)
        add_library(rejected EXCLUDE_FROM_ALL rejected.c)
        add_test(NAME rejected COMMAND ${CMAKE_COMMAND} --build . --target rejected)
        set_tests_properties(rejected PROPERTIES WILL_FAIL TRUE)
    """
    dashboard = """
        set(CTEST_SOURCE_DIRECTORY /src)
        set(CTEST_BINARY_DIRECTORY /src/build)
        set(CTEST_CMAKE_GENERATOR Ninja)
        ctest_start(Experimental)
        ctest_configure()
        ctest_build(CAPTURE_CMAKE_ERROR ignored)
        ctest_test()
    """
    files = recipe("ctest -S ci.cmake", matrix="compiler: gcc-12, cuda: none, vars: {source: [broken, sound]}")
    files |= {"CMakeLists.txt": cmake, "ci.cmake": dashboard, "sound.c": MAIN, "broken.c": BROKEN, "rejected.c": BROKEN}

    broken, sound = cells_of(heddle, repository, files, 1)

    assert "broken.c never compiled" in broken["reason"]
    assert sound["state"] == "passed"


def test_a_cross_build_may_make_native_tools(heddle, repository):
    script = f"gcc-{OTHER_GCC} tool.c -o a && ./a && clang-{CLANG} tool.c -o b && ./b && {DEVICE_CODE}"
    files = recipe(script, matrix="compiler: gcc-12, cpu: aarch64, sm: 80") | {"tool.c": MAIN}
    assert cells_of(heddle, repository, files, 0)[0]["evidence"] == "link-checked"


def test_a_toolkit_that_the_build_brought_is_the_wrong_target(heddle, repository):
    heddle.need("cuda-12.9")
    heddle.configure("sandbox: off")
    other = next(SHARED_TOOLCHAINS.glob("cuda-12.9*/bin/nvcc"))

    [cell] = cells_of(
        heddle, repository, recipe(f"{other} -E k.cu > /dev/null; {DEVICE_CODE}", matrix="cuda: 13.0, sm: 80"), 1
    )

    assert cell["failures"][0]["category"] == "wrong-target"
    assert "k.cu was compiled by CUDA 12.9." in cell["reason"]


def test_a_cuda_library_of_the_machine_is_the_wrong_target(heddle, repository, tmp_path):
    libraries = tmp_path / "lib"
    libraries.mkdir()
    for name in ("nvToolsExt", "nccl"):
        subprocess.run(["gcc", "-shared", "-x", "c", "/dev/null", "-o", libraries / f"lib{name}.so"], check=True)
    script = f"{DEVICE_CODE}; $HEDDLE_VAR_BY main.c -L$CUDA_HOME/lib64 -lcudart -l$HEDDLE_VAR_LIBRARY"
    repository.commit(
        recipe(script, matrix="cuda: 13.0, sm: 80, vars: {by: [cc, nvcc], library: [nvToolsExt, nccl]}")
        | {"main.c": MAIN}
    )
    machine_with_them = ["bwrap", "--dev-bind", "/", "/", "--bind", libraries, "/usr/local/lib"]

    done = subprocess.run(
        [*machine_with_them, PROGRAM, "run", repository, "--json"], env=heddle.environment, capture_output=True
    )

    for cell in json.loads(done.stdout)["cells"]:
        if cell["axes"]["library"] == "nccl":
            assert cell["state"] == "passed"
        else:
            assert "the machine's /usr/local/lib/libnvToolsExt.so" in cell["reason"]


def test_the_mpi_wrappers_get_the_cells_compiler(heddle, repository):
    script = 'for mpi in OMPI MPICH I_MPI; do test "$(printenv ${mpi}_CC ${mpi}_CXX)" = "$(printenv CC CXX)"; done'
    assert cells_of(heddle, repository, recipe(script, "verify: false"), 0)[0]["state"] == "passed"


def test_the_verdict_names_a_value_of_which_nothing_could_be_built(heddle, repository):
    repository.commit(recipe("true", "verify: false", "cuda: 13.0, sm: [60, 80]"))
    assert "Verdict: passed: nothing could be built for sm 60" in heddle("run", repository).stdout


def test_a_cell_with_no_toolkit_may_hide_no_failed_compile(heddle, repository):
    files = recipe("cc -c broken.c || true", matrix="cuda: none") | {"broken.c": BROKEN}
    assert "broken.c never compiled" in cells_of(heddle, repository, files, 1)[0]["reason"]
