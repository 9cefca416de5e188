"""The compiler cache saves work, and never changes a verdict or a byte."""

import os
import re

import pytest

from harness import CLANG, OTHER_GCC
from harness.forges import Hooked, commit_to_pull_request, pull_request
from harness.program import log_of
from harness.repository import KERNEL

NVCC = "nvcc $NVCC_GENCODE -c main.cu"
HOST = "g++ -c main.cpp"
BREAK = "#error broken\n"


@pytest.fixture
def build(heddle, repository):
    """Commit the files, with a new recipe if a script is given, and return the one cell."""

    def commit_and_build(files, script=None, *arguments, matrix="sm: [80]", more="", status=0):
        if script:
            verify = str("nvcc" in script or "cmake" in script).lower()
            recipe = f"matrix: {{{matrix}}}\nverify: {verify}\n{more}\nbuild: |\n  {script}\n"
            files = files | {".heddle.yml": recipe}
        repository.commit(files, f"Change {len(repository.git('rev-list', '--all'))}")
        [cell] = heddle.json("run", repository, *arguments, status=status)["cells"]
        return cell

    return commit_and_build


def tally(cell):
    return tuple(cell["cache"][name] for name in ("hits", "misses", "uncacheable"))


def assert_a_change_breaks_it(build, files, script, change, **options):
    build(files, script, **options)
    assert tally(build({"notes": "unrelated"})) == (1, 0, 0)
    assert "broken" in build(change, status=1)["failures"][0]["text"]


@pytest.mark.parametrize("flags", ["", "-MD -MF main.d", "--threads 2"])
@pytest.mark.parametrize("condition", ["!defined(__CUDA_ARCH__)", "__CUDA_ARCH__ == 860"])
def test_a_header_of_one_pass_is_checked(build, condition, flags):
    files = {"main.cu": f'#if {condition}\n#include "one.h"\n#endif\n{KERNEL}', "one.h": ""}
    assert_a_change_breaks_it(build, files, f"{NVCC} {flags}", {"one.h": BREAK}, matrix="sm: [[80, 86, 90]]")


@pytest.mark.parametrize("flags", ["", "-MD"])
def test_another_compiler_behind_the_same_path_is_another_compile(build, flags):
    source = f"#if __GNUC__ == {OTHER_GCC}\n{BREAK}#endif\n{KERNEL}"
    script = f'{NVCC} -ccbin "$CUDAHOSTCXX" {flags}'
    assert tally(build({"main.cu": source}, script, matrix="sm: [80], compiler: [gcc-12]")) == (0, 1, 0)
    assert (
        "broken" in build({}, script, matrix=f"sm: [80], compiler: [gcc-{OTHER_GCC}]", status=1)["failures"][0]["text"]
    )


@pytest.mark.parametrize(
    ("source", "flags", "change"),
    [
        ('#include "a.h"', "-Ifirst -Isecond", {"first/a.h": BREAK}),
        ("#include <limits.h>", "-Ifirst", {"first/limits.h": BREAK}),
        ('#if __has_include("new.h")\n#error broken\n#endif', "", {"new.h": ""}),
        ("#if __has_include(NAME)\n#error broken\n#endif", "'-DNAME=<new.h>' -I.", {"new.h": ""}),
        ("#include <a.h>", "-isystem second -MMD", {"second/a.h": BREAK}),
        ('#include "with space/$b#.h"', "", {"with space/$b#.h": BREAK}),
    ],
    ids=["shadow", "shadow of the system's", "has_include", "by a macro", "-MMD", "odd name"],
)
def test_what_no_list_of_headers_shows_is_checked_too(build, source, flags, change):
    files = {"main.cpp": source + "\n", "second/a.h": "", "with space/$b#.h": ""}
    assert_a_change_breaks_it(build, files, f"{HOST} {flags}", change)


def test_a_header_that_the_build_generates_can_shadow_one(build):
    files = {"main.cu": f'#include "a.h"\n{KERNEL}', "second/a.h": "", "generate": ""}
    script = f"mkdir out; bash generate; {NVCC} -Iout -isystem second -MMD"
    assert_a_change_breaks_it(build, files, script, {"generate": "echo '#error broken' > out/a.h"})


@pytest.mark.parametrize("option", ["-include all.h", "-includeall.h"])
def test_a_precompiled_header_that_an_option_names_is_not_taken_for_unchanged(build, option):
    script = f"g++ -x c++-header all.h && {HOST} {option}"
    build({"main.cpp": 'static_assert(GOOD, "broken");\n', "all.h": "const bool GOOD = true;\n"}, script)
    assert "broken" in build({"all.h": "const bool GOOD = false;\n"}, status=1)["failures"][0]["text"]


def test_a_copy_of_a_header_that_is_read_once_is_checked(build):
    files = {"main.cpp": '#include "a/x.h"\n#include "b/x.h"\n', "a/x.h": "#pragma once\n", "b/x.h": "#pragma once\n"}
    assert_a_change_breaks_it(build, files, HOST, {"b/x.h": BREAK})


@pytest.mark.parametrize(
    ("source", "before", "after"),
    [
        ("#include <a-long-name.h>", "ln -s good s/step", "ln -s bad s/step"),
        ("#if __has_include(<a-long-name.h>)\n#error broken\n#endif", "", "touch s/step"),
    ],
    ids=["chain", "dangling"],
)
def test_a_link_to_a_header_is_followed_to_its_end(build, source, before, after):
    files = {"main.cpp": source + "\n", "s/good": "", "s/bad": BREAK, "generate": before}
    script = f"ln -s step s/a-long-name.h; bash generate; {HOST} -isystem /src/s"
    assert_a_change_breaks_it(build, files, script, {"generate": after})


def test_a_hit_leaves_the_files_that_the_compiler_would(build):
    commands = [
        "cc -c a.c -o linked.o; ln linked.o first.o; cc -c b.c -o linked.o",
        "cp a.c behind.o; ln -s behind.o link.o; cc -c a.c -o link.o",
        "cc -c a.c -o never.o -o twice.o",
        "cc -c c.S b.c",
        "if cc -c a.c -MT target; then exit 1; fi",
    ]
    files = {"a.c": "int a;\n", "b.c": "int b;\n", "c.S": ""}
    plain = build(files, "; ".join(commands), "--no-cache", more="artifacts: ['*.o']")
    assert plain["artifacts"] == build({})["artifacts"] == build({})["artifacts"]


def test_sources_with_other_endings_hit(build):
    files = {"main.inl": KERNEL, "host.cpp": '#include "a.h"\n', "a.h": ""}
    assert tally(build(files, "nvcc -c host.cpp && nvcc $NVCC_GENCODE -x cu -c main.inl -o main.o")) == (0, 2, 0)
    assert tally(build({})) == (2, 0, 0)
    assert "broken" in build({"a.h": BREAK}, status=1)["failures"][0]["text"]


@pytest.mark.parametrize(
    ("cuda", "script"),
    [("12.4", f"{NVCC} -t0"), ("12.9", f"{NVCC} --threads 3"), ("12.4", f"NVCC_APPEND_FLAGS='-t 3' {NVCC}")],
)
def test_a_compile_in_threads_is_seen_whole_and_always_hits(build, heddle, cuda, script):
    heddle.need(f"cuda-{cuda}")
    matrix = f"cuda: [{cuda}], sm: [[80, 90]]"
    cell = build({"main.cu": KERNEL}, f"for i in $(seq 20); do {script}; done", matrix=matrix)
    assert (tally(cell), cell["evidence"]) == ((19, 1, 0), "compiled")


def test_a_source_with_nothing_external_has_the_same_bytes_from_the_cache(build):
    files = {"main.cu": "namespace { __global__ void kernel() {} auto used = kernel; }\n", "time": "@1"}
    build(files, f"touch -d $(cat time) main.cu; {NVCC} -rdc=true", more="artifacts: [main.o]")
    hit = build({"time": "@2"})
    assert tally(hit) == (1, 0, 0)
    assert hit["artifacts"] == build({}, None, "--no-cache")["artifacts"]


def test_each_version_of_a_source_is_kept(build):
    script = 'for name in a b a; do echo "int $name;" > a.c; cc -c a.c; done'
    build({}, script)
    assert tally(build({})) == (3, 0, 0)


def test_options_in_a_file_are_part_of_a_compile(build):
    files = {"main.cu": f"#ifdef FLAG\n{BREAK}#endif\n{KERNEL}", "options": "-O2\n"}
    assert_a_change_breaks_it(build, files, f"{NVCC} --options-file options", {"options": "-DFLAG\n"})


def test_the_date_of_a_commit_is_part_of_a_compile_that_uses_it(build):
    script = f"SOURCE_DATE_EPOCH=$(cat time) {HOST}"
    first = build({"main.cpp": "auto when = __DATE__;\n", "time": "0"}, script, more="artifacts: [main.o]")
    assert build({"time": "1000000"})["artifacts"] != first["artifacts"]


@pytest.mark.parametrize(
    "script",
    [
        f"{NVCC} --keep && test -f main.ptx",
        f"NVCC_APPEND_FLAGS=--keep {NVCC} && test -f main.ptx",
        f"{NVCC} -ccbin /usr/bin/g++-12",
        f"{HOST} --coverage && test -f main.gcno",
    ],
)
def test_a_compile_with_more_to_it_is_not_cached(build, script):
    cell = build({"main.cu": KERNEL, "main.cpp": ""}, script, matrix="sm: [80], compiler: [gcc-12]")
    assert tally(cell) == (0, 0, 1)


@pytest.mark.parametrize(
    ("cuda", "compiler"), [("12.4", f"gcc-{OTHER_GCC}"), ("12.9", f"clang-{CLANG}"), ("13.0", "gcc-12")]
)
def test_a_hit_gives_the_bytes_and_warnings_of_a_build_with_no_cache(build, heddle, cuda, compiler):
    heddle.need(f"cuda-{cuda}")
    files = {"main.cu": f"namespace {{ __device__ int unused; }}\n{KERNEL}", "host.cpp": "#warning of the host\n"}
    script = f"{NVCC} -g -rdc=true && c++ -g -MD -c host.cpp && nvcc $NVCC_GENCODE main.o host.o -o app"
    matrix = f"cuda: [{cuda}], compiler: [{compiler}], sm: [[80, 90]]"
    plain = build(files, script, "--no-cache", matrix=matrix, more="artifacts: [app, main.o, host.o, host.d]")
    missed, hit = build({}), build({})

    assert [tally(cell) for cell in (plain, missed, hit)] == [(0, 0, 0), (0, 2, 0), (2, 0, 0)]
    assert plain["artifacts"] == missed["artifacts"] == hit["artifacts"]
    assert "never referenced" in log_of(hit)
    assert "of the host" in log_of(hit)
    assert hit["evidence"] == "compiled"


def test_a_hit_for_another_architecture_is_the_wrong_target(build):
    script = "nvcc -arch=sm_86 -c main.cu"
    build({"main.cu": KERNEL}, script, matrix="sm: [86]")
    cell = build({}, script, status=1)
    assert (tally(cell), cell["failures"][0]["category"]) == ((1, 0, 0), "wrong-target")


def test_cmake_compiles_only_what_changed(build):
    project = "cmake_minimum_required(VERSION 3.20)\nproject(p CUDA CXX)\nadd_executable(app main.cu b.cu c.cpp)\n"
    files = {"CMakeLists.txt": project, "main.cu": KERNEL, "b.cu": "", "c.cpp": ""}
    assert tally(build(files, "cmake -B build && cmake --build build")) == (0, 3, 0)
    assert tally(build({"b.cu": "int b;\n", "new.h": ""})) == (2, 1, 0)


def test_cmake_learns_the_same_from_probes_that_are_cached(build):
    files = {"CMakeLists.txt": "cmake_minimum_required(VERSION 3.20)\nproject(p CUDA)\nadd_executable(app main.cu)\n"}
    script = "cmake -B build -G Ninja && cmake --build build && grep ^cache /opt/heddle/compiles"
    more = "artifacts: [build/app, build/CMakeFiles/*/CMakeCUDACompiler.cmake]"
    plain = build(files | {"main.cu": KERNEL}, f"{script} || true", "--no-cache", more=more)
    missed, hit = build({}), build({})
    assert plain["artifacts"] == missed["artifacts"] == hit["artifacts"]
    assert re.search("cache hit .*CompilerIdCUDA", log_of(hit))
    assert re.search("cache hit .*(CMakeScratch|CMakeTmp)", log_of(hit))


def test_the_cache_keeps_to_its_size(build, heddle):
    heddle.configure("cache: {size: 1M}")
    source = 'char a[] = \\"$(head -c 20000 /dev/urandom | base64 -w0)\\";'
    script = f'for i in $(seq 150); do echo "{source}" > $i.c; cc -c $i.c; done'
    assert tally(build({}, script)) == (0, 150, 0)
    sizes = [path.stat().st_size for path in heddle.home.glob("cache/**/compiles/**/*") if path.is_file()]
    assert 0 < sum(sizes) < 1 << 20


def test_a_view_of_a_toolkit_goes_once_it_has_long_been_unused(build, heddle):
    heddle.need("cuda-12.4", "cuda-12.9", "cuda-13.0")
    views = []
    for cuda in ("12.4", "12.9"):
        build({}, "true", matrix=f"cuda: [{cuda}]")
        [new] = set(heddle.home.glob("cache/*/views/*")) - set(views)
        views.append(new)
    for view in views:
        os.utime(view, (0, 0))

    build({})
    build({}, "true", matrix="cuda: [13.0]")

    assert [view.exists() for view in views] == [False, True]


def test_a_fork_reads_the_cache_and_writes_nothing_to_it(daemon, heddle, repository):
    repository.commit({".heddle.yml": "verify: false\nbuild: cc -c a.c\n", "a.c": "int a;\n"})
    hooked = Hooked(daemon, repository)
    daemon.build(hooked.name)
    before = {path: path.read_bytes() for path in heddle.home.glob("cache/**/*") if path.is_file()}

    script = "cc -c a.c; cc -c b.c; if touch /opt/heddle/cache/mine; then exit 1; fi"
    files = {".heddle.yml": f"verify: false\nbuild: {script}\n", "b.c": "int b;\n"}
    delivery = hooked.send("pull_request", pull_request(commit_to_pull_request(repository, files), fork=True))
    heddle("approve", delivery["build"])

    [cell] = hooked.wait(delivery)["cells"]
    assert (cell["state"], tally(cell)) == ("passed", (1, 1, 0))
    assert {path: path.read_bytes() for path in heddle.home.glob("cache/**/*") if path.is_file()} == before
