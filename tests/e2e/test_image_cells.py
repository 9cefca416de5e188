"""Cells whose root is a container image."""

import contextlib
import json
import os
import pwd
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from harness import PROGRAM
from harness.cards import H100
from harness.images import debian_layer, small_disk_at
from harness.program import Heddle, log_of
from harness.repository import KERNEL
from harness.seeded_images import SeededImage, copy_machine_root, kernel_in_image, seed_with_broken_driver
from harness.toolchains import linked_copy, private_heddle, shared_toolkit

pytestmark = pytest.mark.xdist_group("image-cells")

NVCC = "nvcc $NVCC_GENCODE -c main.cu"


@pytest.fixture(scope="module")
def base(tmp_path_factory):
    root = copy_machine_root(tmp_path_factory.mktemp("machine") / "root")
    yield root
    shutil.rmtree(root)


@pytest.fixture
def seed(heddle, base):
    yield lambda *arguments, **options: SeededImage(heddle.home / "images", base, *arguments, **options)
    shutil.rmtree(heddle.home / "images", ignore_errors=True)


def run(heddle, repository, recipe, *arguments, status=0):
    repository.commit({".heddle.yml": json.dumps(recipe), "main.cu": KERNEL})
    return heddle.json("run", repository, *arguments, status=status)["cells"]


def manifest_of(cell):
    return json.loads(Path(cell["manifest"]).read_text())


@pytest.fixture
def unprivileged(heddle):
    """Makes Heddles that run as a user other than root, each with a home and a store of images of its own."""
    user = pwd.getpwnam("nobody") if os.geteuid() == 0 else pwd.getpwuid(os.geteuid())
    # pytest's own folders are closed to other users.
    with tempfile.TemporaryDirectory() as name, contextlib.ExitStack() as disks:
        folder = Path(name).resolve()
        folder.chmod(0o755)
        toolkit = linked_copy(shared_toolkit(heddle, "cuda-13.0"), folder / "cuda")
        program = shutil.copy(PROGRAM, folder / "program")

        def make(home):
            own = Heddle(folder / home, toolchains=folder / home / "toolchains")
            os.chown(own.home, user.pw_uid, user.pw_gid)
            own.environment["HOME"] = str(own.home)
            if os.geteuid() == 0:
                # A pull syncs its whole file system, and to remove the images from a disk takes long too.
                options = f"size=2g,mode=700,uid={user.pw_uid},gid={user.pw_gid}"
                disks.enter_context(small_disk_at(own.home / "images", options))
                own.wrapper = ["setpriv", f"--reuid={user.pw_uid}", f"--regid={user.pw_gid}", "--clear-groups"]
            own.wrapper += ["env", "--chdir", folder, "bash", "-c", 'exec "$0" "${@:2}"', program]
            own("toolchain", "add", toolkit)
            return own

        yield folder, make


def test_one_axis_gives_two_releases_of_debian_and_the_same_bytes_in_another_home(unprivileged, registry, repository):
    folder, make = unprivileged
    for release in (12, 13):
        registry.push(f"cells/debian:{release}", debian_layer(release))
    recipe = {
        "matrix": {"cuda": "13.0", "sm": 80, "vars": {"debian": [12, 13]}},
        "image": f"{registry.host}/cells/debian:$HEDDLE_VAR_DEBIAN",
        "build": "nvcc $NVCC_GENCODE -lineinfo -o app main.cu",
        "test": "./app && cat /etc/debian_version",
        "artifacts": "app",
    }
    # glibc has had this header since 2.39.
    repository.commit({".heddle.yml": json.dumps(recipe), "main.cu": f"#include <stdbit.h>\n{KERNEL}"})
    project = shutil.copytree(repository, folder / "project")
    build = make("first").json("run", project, status=1)

    old, new = build["cells"]
    assert [(cell["axes"]["compiler"], cell["state"]) for cell in (old, new)] == [
        ("gcc-12", "failed"),
        ("gcc-14", "passed"),
    ]
    [cause] = build["causes"]
    assert (cause["category"], cause["where"]) == ("missing-header", {"debian": ["12"]})
    assert (new["evidence"], re.search(r"^13\.", log_of(new), re.MULTILINE) is not None) == ("compiled", True)
    tools = manifest_of(new)["host_tools"]
    assert (tools["glibc"], "python" in tools) == ("2.41", False)

    comparison = make("second").json("reproduce", new["manifest"])["comparison"]
    assert (len(new["artifacts"]), comparison["artifacts_match"], comparison["differing_inputs"]) == (1, True, [])


def test_a_step_sees_the_images_files_and_variables_and_none_of_the_machines(heddle, repository, seed, tmp_path):
    (tmp_path / "private").write_text("private")
    variables = {"PATH": "/opt/tools:/usr/bin", "GREETING": "a 'b' c", "CXX": "/bin/false", "LIBRARY_PATH": "/opt/lib"}
    image = seed("plain", {"var/opt/tools/hello": '#!/bin/sh\necho "$GREETING"'}, variables)
    image.place("opt").symlink_to("/var/opt")
    image.place("home").symlink_to(f"/oldroot{tmp_path}/made")
    image.place("usr/local/bin/g++-99").symlink_to(tmp_path / "private")
    (tmp_path / "made").mkdir()
    script = """hello; echo "$CXX $LIBRARY_PATH $SEEN"
        if command -v python3 || touch /usr/new || touch /opt/new; then false; fi
        if grep -r private /opt/heddle/ --include='g++-*'; then false; fi"""
    recipe = {"image": image.reference, "env": {"SEEN": "$GREETING"}, "verify": False, "build": script}
    [cell] = run(heddle, repository, recipe)
    assert "\na 'b' c\n/opt/heddle/bin/g++ /usr/local/cuda/lib64/stubs:/opt/lib a 'b' c\n" in log_of(cell)
    assert list((tmp_path / "made").iterdir()) == []

    assert f"image: {image.reference}" in heddle("plan", repository).stdout
    done = heddle(
        "reproduce", cell["manifest"], "--shell", input="pwd; hello; command -v python3; heddle-build >/dev/null"
    )
    assert done.stdout == "/src\na 'b' c\n"


def test_the_images_toolkit_serves_its_own_release_and_is_hidden_from_others(heddle, repository, seed):
    heddle.need("cuda-13.0")
    image = seed("toolkit", env={"PATH": "/usr/local/cuda/bin:/usr/bin", "CPATH": "/usr/local/cuda-12.9/include"})
    own = linked_copy(shared_toolkit(heddle, "cuda-12.9"), image.place("usr/local/cuda-12.9"))
    (own / "marker").write_text("")
    image.place("usr/local/cuda").symlink_to("/etc/alternatives/cuda")
    image.place("etc/alternatives/cuda").symlink_to("/usr/local/cuda-12.9")
    link = "g++ main.o -L/usr/local/cuda-12.9/lib -L$CUDA_HOME/lib64 -lcudart"
    script = f"{NVCC}; {link}; nvcc --version; ls /usr/local/cuda/marker /usr/local/cuda-12.9/bin/nvcc || true"
    recipe = {"matrix": {"sm": 80}, "image": image.reference, "build": script}
    repository.write({".heddle.yml": json.dumps(recipe)})
    assert heddle.json("plan", repository)["cells"][0]["axes"]["cuda"] == "12.9"

    of_image, mounted = run(heddle, repository, recipe | {"matrix": {"cuda": ["12.9", "13.0"], "sm": 80}})
    assert re.search(
        "release 12.9.*\n/usr/local/cuda-12.9/bin/nvcc\n/usr/local/cuda/marker\n", log_of(of_image), re.DOTALL
    )
    assert ("release 13.0" in log_of(mounted), log_of(mounted).count("No such file")) == (True, 2)
    pinned = [
        [key for pins in manifest_of(cell)["lock"]["hosts"].values() for key in pins if key.startswith("cuda")]
        for cell in (of_image, mounted)
    ]
    assert pinned == [[], ["cuda-13.0"]]


def test_a_compiler_is_mounted_in_where_the_image_has_none_that_works(heddle, repository, base, tmp_path):
    own = private_heddle(tmp_path / "own")
    own("toolchain", "add", shared_toolkit(heddle, "cuda-12.9"))
    # As a glibc that is too new for the toolkit does, this stops the image's own gcc.
    refused = SeededImage(own.home / "images", base, "refused", {"usr/local/include/math.h": "not C++;"})
    lacking = SeededImage(own.home / "images", base, "lacking")
    for driver in lacking.root.glob("usr/bin/*g++*"):
        driver.unlink()
    recipe = {
        "matrix": {"cuda": "12.9", "sm": 80, "vars": {"gcc": ["refused", "lacking"]}},
        "image": refused.reference,
        "overrides": [{"where": {"gcc": "lacking"}, "image": lacking.reference}],
        "build": f"{NVCC}; echo sysroot=$(g++ -print-sysroot)",
    }
    assert all("--fallback`" in cell["reason"] for cell in run(own, repository, recipe, status=3))
    own("toolchain", "lock", cwd=repository)
    assert all("sysroot=/opt/heddle/compiler" in log_of(cell) for cell in run(own, repository, recipe))
    assert {item["source"] for item in own.json("toolchain", "list")["items"] if item["name"].startswith("gcc")} == {
        "found"
    }


def test_both_caches_and_the_checks_work_in_an_image_with_no_ccache(heddle, repository, seed):
    recipe = {"matrix": {"sm": 80}, "image": seed("cached").reference, "build": f"command -v ccache || {NVCC}"}
    [first] = run(heddle, repository, recipe)
    [same] = heddle.json("run", repository)["cells"]
    [later] = run(heddle, repository, recipe)
    assert [(cell["cache"]["misses"], cell["cache"]["hits"]) for cell in (first, later)] == [(1, 0), (0, 1)]
    assert (first["reused_from"], same["reused_from"] is not None) == (None, True)

    [other] = run(heddle, repository, recipe | {"image": seed("other").reference})
    assert (other["cache"]["misses"], other["cache"]["hits"]) == (1, 0)
    [wrong] = run(heddle, repository, recipe | {"build": "nvcc -arch=sm_90 -c main.cu"}, status=1)
    assert wrong["failures"][0]["category"] == "wrong-target"


def test_a_compiler_that_is_not_the_cells_is_noticed_in_an_image(heddle, repository, seed):
    image = seed("compilers")
    other = image.place("usr/bin/g++-99")
    other.write_text(
        '#!/bin/sh\ncase "$*" in *dumpfullversion*) echo 99.1;; *dumpmachine*) echo x86_64-linux-gnu;; *) : >a.o;; esac'
    )
    other.chmod(0o755)
    repository.write({"a.cpp": ""})
    recipe = {"include": [{"cuda": "none"}], "image": image.reference, "build": "/usr/bin/g++-99 -c a.cpp"}
    [cell] = run(heddle, repository, recipe, status=1)
    assert "99.1" in cell["failures"][0]["text"]


def test_fetch_runs_once_in_each_image(heddle, repository, seed):
    first, second = (seed(name, {"etc/name": name}).reference for name in ("first", "second"))
    recipe = {
        "matrix": {"cuda": "none", "vars": {"root": ["first", "second", "machine"], "n": [1, 2]}},
        "image": first,
        "overrides": [{"where": {"root": "second"}, "image": second}, {"where": {"root": "machine"}, "image": False}],
        "fetch": "echo got=$(cat /etc/name || echo machine)-$RANDOM$RANDOM > got",
        "build": "cat got",
        "verify": False,
    }
    got = [
        (cell["axes"]["root"], *re.search(r"got=(\w+)-(\d+)", log_of(cell)).groups())
        for cell in run(heddle, repository, recipe)
    ]
    assert (len(got), len(set(got)), all(root == name for root, name, _ in got)) == (6, 3, True)


def test_a_kernel_runs_with_the_machines_driver_and_not_the_images(heddle, repository, machine, base):
    machine.add(H100)
    machine.append("bin/nvidia-smi", "#!/bin/sh\n")
    (machine.root / "bin/nvidia-smi").chmod(0o755)
    heddle.environment["PATH"] = f"{machine.root}/bin:{os.environ['PATH']}"
    repository.write(kernel_in_image(seed_with_broken_driver(heddle, base), "90", more_test="nvidia-smi"))
    [cell] = heddle.json("run", repository)["cells"]
    assert (cell["evidence"], "1 of 1 kernels ran" in log_of(cell)) == ("ran", True)


def test_both_sides_of_a_benchmark_are_built_and_run_in_the_heads_image(heddle, repository, machine, seed):
    machine.add(H100)
    in_image = "test ! -e /usr/bin/python3"
    recipe = {"matrix": {"sm": 90}, "verify": False, "build": in_image, "benchmark": {"run": in_image}}
    repository.commit({".heddle.yml": json.dumps(recipe)})
    repository.write({".heddle.yml": json.dumps(recipe | {"image": seed("whole").reference})})
    [cell] = heddle.json("run", repository, "--base", "main")["cells"]
    assert cell["benchmarks"]["state"] == "compared", cell["benchmarks"]["reason"]


def test_a_cell_that_cannot_run_in_its_image_is_an_error_that_says_why(heddle, repository, seed):
    image, bare = seed("whole"), seed("bare")
    (bare.root / "usr/bin/bash").unlink()
    recipe = {
        "include": [{"why": "shell"}, {"compiler": "gcc-9", "why": "compiler"}, {"cpu": "aarch64", "why": "cpu"}],
        "image": image.reference,
        "overrides": [{"where": {"why": "shell"}, "image": bare.reference}],
        "build": "true",
    }
    shell, compiler, cpu = (cell["reason"] for cell in run(heddle, repository, recipe, status=3))
    assert "it has no /bin/bash" in shell
    assert re.match("gcc-9 is not in the image .*`heddle toolchain install gcc-9 --fallback`", compiler)
    assert "not cross-compiled" in cpu
    heddle.configure("sandbox: {enabled: false}")
    assert "needs the sandbox" in run(heddle, repository, recipe, status=3)[0]["reason"]


def test_a_cell_whose_setup_failed_has_no_shell(heddle, repository, registry, shell):
    image = registry.push("cells/failing:1", shell)
    recipe = {"image": {"from": image.reference, "setup": "no-such-tool"}, "build": "true"}
    [cell] = run(heddle, repository, recipe, status=1)
    assert "leave out --shell" in heddle("reproduce", cell["manifest"], "--shell", input="", status=None).stderr
    assert "It fails as the original did" in heddle("reproduce", cell["manifest"], status=1).stdout


@pytest.mark.parametrize("name", ["preload.so", "realpath.so", "downloads.so", "audit.so", "cuda-trial"])
def test_what_runs_in_a_step_needs_no_newer_glibc_than_2_17(name):
    headers = subprocess.check_output(["objdump", "-p", Path(__file__).parents[2] / "build" / name], text=True)
    assert [
        version
        for version in re.findall(r"GLIBC_(\S+)", headers)
        if not re.fullmatch(r"2\.(\d|1[0-7])(\.\d+)?", version)
    ] == []
