"""Writing .heddle.lock, and building by it."""

import json
import re

import pytest

from harness import NEW_GLIBC
from harness.program import log_of
from harness.toolchains import (
    assert_untouched,
    borrow_fallbacks,
    kernel_project,
    listed,
    private_heddle,
    shared_toolkit,
)

RECIPE = "matrix: {cuda: 12.4, compiler: gcc-12, sm: 80}"


@pytest.fixture
def own(tmp_path):
    return borrow_fallbacks(private_heddle(tmp_path / "own"))


def pins(repository):
    return json.loads((repository.path / ".heddle.lock").read_text())["hosts"]["x86_64"]


def write_pins(repository, mine, **other_hosts):
    repository.write({".heddle.lock": json.dumps({"format": 1, "hosts": {"x86_64": mine, **other_hosts}})})


def planned(heddle, repository):
    return heddle.json("plan", repository, status=None)["cells"]


def test_another_home_builds_with_the_locked_files_beside_its_own_toolkit(heddle, own, repository, tmp_path):
    build = "test -e /usr/local/cuda/include/nvml.h && ls /opt/heddle/packages/include"
    repository.commit({".heddle.yml": f"{RECIPE}\nneeds: [nvml]\npackages: [zlib]\nverify: false\nbuild: {build}\n"})
    own("toolchain", "lock", cwd=repository)
    text = (repository.path / ".heddle.lock").read_text()
    assert "://" not in text
    assert '"/' not in text
    assert {key: pin["source"] for key, pin in pins(repository).items()} == {
        "cuda-12.4": "conda-forge",
        "gcc-12/x86_64": "conda-forge" if NEW_GLIBC else "machine",
        "packages": "conda-forge",
    }

    other = private_heddle(tmp_path / "other")
    plain = shared_toolkit(heddle, "cuda-12.4")
    other("toolchain", "add", plain)
    (cell,) = planned(other, repository)
    assert cell["state"] == "error"
    assert re.search(r"as \.heddle\.lock pins it.*made of other files.*`heddle toolchain install`", cell["reason"])

    other("toolchain", "install", cwd=repository)
    assert "zlib.h" in log_of(other.json("run", repository)["cells"][0])
    assert listed(other, "cuda-12.4")["root"] == str(plain)
    other("toolchain", "lock", cwd=repository)
    assert (repository.path / ".heddle.lock").read_text() == text


def test_a_package_with_another_hash_is_refused(heddle, own, repository):
    own("toolchain", "add", shared_toolkit(heddle, "cuda-12.4"))
    own("toolchain", "lock", cwd=kernel_project(repository, RECIPE + "\npackages: [nlohmann_json]"))
    own("toolchain", "remove", "packages")
    locked = pins(repository)
    files = locked["packages"]["files"]
    files[next(name for name in files if "nlohmann_json" in name)] = "0" * 64
    write_pins(repository, locked)

    assert "0" * 64 in own("toolchain", "install", cwd=repository, status=3).stderr
    own("toolchain", "remove", "cuda-12.4")
    assert_untouched(own)


def test_a_compiler_that_differs_from_its_pin_is_an_error_until_the_lock_is_renewed(heddle, repository):
    heddle("toolchain", "lock", cwd=kernel_project(repository, RECIPE.replace("12.4", "13.0")))
    locked = pins(repository)
    foreign = {"gcc-12/aarch64": locked["gcc-12/x86_64"]}
    write_pins(repository, locked | {"gcc-12/x86_64": locked["gcc-12/x86_64"] | {"sha256": "0" * 64}}, aarch64=foreign)
    (cell,) = planned(heddle, repository)
    assert cell["state"] == "error"
    assert re.search(r"another build of 12\.\S+ in /usr.*`heddle toolchain lock`", cell["reason"])

    assert re.search(r"gcc-12/x86_64 .* changed", heddle("toolchain", "lock", cwd=repository).stdout)
    assert json.loads((repository.path / ".heddle.lock").read_text())["hosts"] == {"x86_64": locked, "aarch64": foreign}


def test_a_lock_supplies_the_default_toolkit_and_refuses_what_it_does_not_pin(heddle, repository):
    heddle.need("cuda-12.4", "cuda-12.9")
    heddle("toolchain", "lock", cwd=kernel_project(repository, RECIPE))
    kernel_project(repository, "matrix: {sm: 80}\ninclude: [{cuda: 12.9}]")
    default, included = sorted(planned(heddle, repository), key=lambda cell: cell["axes"]["cuda"])
    assert (default["axes"]["cuda"], default["state"]) == ("12.4", "queued")
    assert included["state"] == "error"
    assert "does not pin cuda-12.9" in included["reason"]


def test_a_toolchain_whose_cells_are_all_excluded_is_not_installed(heddle, own, repository):
    own("toolchain", "add", shared_toolkit(heddle, "cuda-12.4"))
    kernel_project(repository, "matrix: {cuda: 12.4, compiler: [gcc-12, gcc-77]}\nexclude: [{compiler: gcc-77}]")
    (repository.path / ".heddle.yml").rename(repository.path / "other.yml")
    own("toolchain", "lock", "--recipe", "other.yml", cwd=repository)
    assert set(pins(repository)) == {"cuda-12.4", "gcc-12/x86_64"}


@pytest.mark.parametrize("command", [["plan"], ["toolchain", "install"], ["toolchain", "lock"]])
def test_a_damaged_lock_is_named_and_left_as_it_is(own, repository, command):
    damaged = '{\n  "format": 1,\n<<<<<<< HEAD\n'
    kernel_project(repository, RECIPE).write({".heddle.lock": damaged})
    said = own(*command, cwd=repository, status=2).stderr
    assert ".heddle.lock:3:1: it holds an unresolved merge conflict" in said
    assert (repository.path / ".heddle.lock").read_text() == damaged


@pytest.mark.parametrize("key", ["gcc-12/x86_64", "cuda-13.0"])
def test_an_unknown_key_in_a_pin_is_named_as_the_cause(heddle, repository, key):
    heddle("toolchain", "lock", cwd=kernel_project(repository, RECIPE.replace("12.4", "13.0")))
    locked = pins(repository)
    write_pins(repository, locked | {key: locked[key] | {"note": "mine"}})
    (cell,) = planned(heddle, repository)
    assert re.search('has the unknown key "note"; remove that key, or run `heddle toolchain lock`', cell["reason"])
    heddle("toolchain", "lock", cwd=repository)
    assert pins(repository) == locked
