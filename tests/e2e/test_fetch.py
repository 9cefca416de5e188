"""What `fetch` downloads from a server on loopback reaches the right cells, which have no network."""

import io
import re
import tarfile
import zipfile

import pytest

from harness import wait_for
from harness.channel import Channel
from harness.daemon_helpers import add, wait_until_tidy
from harness.manual import example
from harness.program import log_of
from harness.repository import KERNEL, Repository, script_recipe
from harness.toolchains import Mirror, borrow_fallbacks, private_heddle, shared_toolkit


@pytest.fixture
def server(tmp_path):
    (tmp_path / "served").mkdir()
    server = Mirror(tmp_path / "served", {})
    server.folder = tmp_path / "served"
    yield server
    server.stop()


def write_wheel(folder, tag):
    with zipfile.ZipFile(folder / f"helper-1-{tag}-none-any.whl", "w") as wheel:
        wheel.writestr("helper.py", f"print('wheel for {tag}')\n")
        wheel.writestr("helper-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: helper\nVersion: 1\n")
        wheel.writestr("helper-1.dist-info/WHEEL", f"Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: {tag}-none-any\n")
        wheel.writestr("helper-1.dist-info/RECORD", "")


def test_pip_downloads_for_each_python(heddle, tmp_path, repository, server):
    for tag in "cp312", "cp313":
        write_wheel(server.folder, tag)
    heddle.configure(f"toolchains: {{install: true, nvidia_mirror: '{tmp_path.as_uri()}'}}")
    recipe = example("docs/fetch.md", "pip download") + "verify: false\nenv: {no_proxy: 127.0.0.1}\n"
    requirements = f"--no-index\n--find-links {server.url}\nhelper\n"
    repository.commit({".heddle.yml": recipe, "requirements.txt": requirements, "build.py": "import helper\n"})

    cells = heddle.json("run", repository)["cells"]

    assert [log_of(cell).splitlines()[-1] for cell in cells] == ["wheel for cp312", "wheel for cp313"]


def test_each_set_of_packages_has_a_fetch_whose_failure_is_its_own(heddle, tmp_path, repository):
    channel = Channel(tmp_path / "channel").add_cuda_packages()
    own = borrow_fallbacks(private_heddle(tmp_path / "own", settings=f"install: true, conda_channel: '{channel.url}'"))
    for toolkit in "cuda-12.9", "cuda-13.0":
        own("toolchain", "add", shared_toolkit(heddle, toolkit))
    more = """matrix: {cuda: [12.9, 13.0], compiler: gcc-12, sm: 80, vars: {want: [nccl, eigen], std: [17, 20]}}
packages: $HEDDLE_VAR_WANT
fetch: . ./fetch.sh"""
    script = """
        echo "got $(tail -qn1 /opt/heddle/packages/share/[ne]*) for $HEDDLE_CUDA ${HEDDLE_VAR_STD-unset}" > ~/got
        cat /proc/sys/kernel/random/uuid
        [ "$HEDDLE_CUDA $HEDDLE_VAR_WANT" != "12.9 eigen" ]"""
    repository.commit({".heddle.yml": script_recipe("cat ~/got", more), "fetch.sh": script})

    cells = own.json("run", repository, status=1)["cells"]

    ends = [log_of(cell).splitlines()[-1] if cell["state"] == "passed" else cell["steps"][-1]["name"] for cell in cells]
    expected = ["got nccl 2.30 h12 for 12.9 unset", "fetch", "got nccl 2.29 h13 for 13.0 unset"]
    assert ends[::2] == ends[1::2] == [*expected, "got eigen 1 0 for 13.0 unset"]
    runs = [re.search(r"^[0-9a-f-]{36}$", log_of(cell), re.MULTILINE)[0] for cell in cells]
    assert runs[::2] == runs[1::2]
    assert len(set(runs)) == 4
    assert all("it gets no HEDDLE_VAR_STD" in log_of(cell) for cell in cells)


def test_after_a_restart_only_the_unfinished_cells_are_fetched_for(heddle, gate, serve, repository):
    heddle.configure(f"{gate.setting}slots: 2")
    daemon = serve()
    fetch = f"fetch: mkdir only-once-$HEDDLE_VAR_N; [ $HEDDLE_VAR_N = 1 ] || {{ {gate.wait}; }}"
    add(daemon, repository, "echo only-once-*", "matrix: {vars: {n: [1, 2]}}\n" + fetch)
    build = daemon.trigger("p")
    wait_for(lambda: daemon.get(f"builds/{build['id']}")["counts"]["passed"], "the cell whose fetch is over")
    wait_for(lambda: list(heddle.home.glob("work/*/seed*/src/only-once-2")), "the other fetch to begin")

    daemon.kill()
    gate.open()
    daemon.start()

    logs = [daemon.log(cell) for cell in daemon.wait(build)["cells"]]
    assert [log.splitlines()[-1] for log in logs] == ["only-once-1", "only-once-2"]
    assert [log.count("heddle: step fetch\n") for log in logs] == [1, 1]
    wait_until_tidy(heddle.home)


# As RAPIDS does it: a script that is downloaded before project(), at every configure, and that fetches more.
LISTS = """cmake_minimum_required(VERSION 3.22)
file(DOWNLOAD {url}/first.cmake ${{CMAKE_BINARY_DIR}}/first.cmake STATUS status)
include(${{CMAKE_BINARY_DIR}}/first.cmake)
project(app LANGUAGES CUDA)
include(FetchContent)
FetchContent_Declare(cloned GIT_REPOSITORY {url}/cloned.git GIT_TAG main)
FetchContent_MakeAvailable(cloned)
add_library(app OBJECT main.cu)
target_include_directories(app PRIVATE ${{packed_SOURCE_DIR}} ${{cloned_SOURCE_DIR}})
message("nvcc ${{CMAKE_CUDA_COMPILER_VERSION}} for ${{CMAKE_CUDA_ARCHITECTURES}}, ${{status}}, [$ENV{{LD_PRELOAD}}]")
"""
FIRST = "include(FetchContent)\nFetchContent_Declare(packed URL {url}/packed.tar)\nFetchContent_MakeAvailable(packed)\n"


def test_cmake_configures_offline_in_each_cell_with_its_own_toolchain(heddle, repository, server, tmp_path):
    heddle.need("cuda-12.9")
    (server.folder / "first.cmake").write_text(FIRST.format(url=server.url))
    with tarfile.open(server.folder / "packed.tar", "w") as archive:
        archive.addfile(tarfile.TarInfo("packed/packed.h"), io.BytesIO())
    cloned = Repository(tmp_path / "cloned")
    cloned.commit({"cloned.h": ""})
    cloned.git("clone", "--bare", ".", server.folder / "cloned.git")
    cloned.git("-C", server.folder / "cloned.git", "update-server-info")
    recipe = example("docs/fetch.md", "-G Ninja") + "env: {no_proxy: 127.0.0.1}\n"
    recipe += "exclude: [{cuda: 12.9, sm: 90}, {cuda: 13.0, sm: 80}]\n"
    source = '#include "packed.h"\n#include "cloned.h"\n' + KERNEL
    repository.commit({".heddle.yml": recipe, "CMakeLists.txt": LISTS.format(url=server.url), "main.cu": source})

    first, second = heddle.json("run", repository)["cells"]

    for cell, toolchain in (first, r"12\.9\.\d+ for 80"), (second, r"13\.0\.\d+ for 90"):
        assert re.search(f'nvcc {toolchain}, 0;"No error", \\[\\]', log_of(cell).split("heddle: step build")[-1])
        assert cell["evidence"] == "compiled"
    assert [server.requests.count(path) for path in ("/first.cmake", "/packed.tar")] == [1, 1]


def test_a_fetch_for_one_cell_keeps_cmakes_configuration(heddle, repository):
    lists = "cmake_minimum_required(VERSION 3.22)\nproject(p NONE)\nadd_custom_target(say ALL echo said ${WORD})\n"
    recipe = script_recipe("cmake --build build", "fetch: cmake -B build -DWORD=kept")
    repository.commit({".heddle.yml": recipe, "CMakeLists.txt": lists})
    built = log_of(heddle.json("run", repository)["cells"][0]).split("heddle: step build")[-1]
    assert "said kept" in built
    assert "Configuring" not in built


def test_only_what_cmake_configured_in_the_seed_is_reset(heddle, repository, tmp_path):
    outside = tmp_path / "outside"
    cache = "\nCMAKE_CACHEFILE_DIR:INTERNAL={}\n"
    (outside / "CMakeFiles").mkdir(parents=True)
    (outside / "CMakeFiles/kept").touch()
    (outside / "CMakeCache.txt").write_text(cache.format("/src/link"))
    more = f"matrix: {{sm: [75, 80]}}\nfetch: ln -s {outside} link; ln -s {outside}/CMakeFiles tree/CMakeFiles"
    files = {"fixture/CMakeCache.txt": cache.format("/elsewhere"), "fixture/CMakeFiles/kept": ""}
    files |= {"tree/CMakeCache.txt": cache.format("/src/tree")}
    repository.commit(files | {".heddle.yml": script_recipe("git diff --exit-code fixture; cat tree/*.txt", more)})
    assert "FETCHCONTENT_FULLY_DISCONNECTED" in log_of(heddle.json("run", repository)["cells"][0])
    assert (outside / "CMakeFiles/kept").exists()
    assert "FETCHCONTENT" not in (outside / "CMakeCache.txt").read_text()
