"""Overrides, ranges and cells with no toolkit, from the recipe to reuse and `heddle reproduce`."""

import json
import re
from pathlib import Path

import pytest

from harness import ROOT
from harness.cards import H100, step_of
from harness.history import MISSING_HEADER
from harness.program import log_of
from harness.repository import KERNEL, script_recipe
from harness.toolchains import private_heddle

RELEASED_PLANS = json.loads((ROOT / "tests/schemas/0.1.0-plans.json").read_text())
NO_TOOLKIT = """
    test -z "$(command -v nvcc)$CUDA_HOME$CUDACXX$CUDAARCHS$HEDDLE_SM$NVCC_GENCODE$LD_LIBRARY_PATH"
    test ! -e /usr/local/cuda
    if env nvcc --version; then exit 1; fi
    if echo '#include <cuda_runtime.h>' | c++ -E -x c++ - > /dev/null 2>&1; then exit 1; fi
    echo 'int main() { return 0; }' > host.cpp
    $CXX -c host.cpp
    $CXX host.o -o host
"""


def write_recipe(repository, **recipe):
    return repository.commit({".heddle.yml": json.dumps(recipe, indent=1), "main.cu": KERNEL})


@pytest.mark.parametrize("plan", RELEASED_PLANS, ids=lambda plan: plan["from"])
def test_a_recipe_of_the_first_release_plans_the_same_cells(heddle, repository, plan):
    """A null stands for the value of an axis that the recipe leaves to the machine."""
    repository.write({".heddle.yml": plan["recipe"]})
    cells = heddle.json("plan", repository)["cells"]
    assert [list(cell["axes"]) for cell in cells] == [plan["axes"]] * len(plan["cells"])
    for cell, values in zip(cells, plan["cells"], strict=True):
        assert [old and new for old, new in zip(values, cell["axes"].values(), strict=True)] == values


def test_each_cell_runs_its_own_steps_and_one_with_no_toolkit_is_reproduced(heddle, repository, machine):
    machine.add(H100)
    write_recipe(
        repository,
        matrix={"sm": [80, 90]},
        include=[{"cuda": "none", "task": "host"}],
        env={"ARCH": "ampere", "FLAGS": "-DARCH=$ARCH"},
        build="echo flags=$FLAGS; nvcc $NVCC_GENCODE -c main.cu",
        test="echo tested",
        gpu_test={"run": "exit 1", "require": "all"},
        artifacts="main.o",
        overrides=[
            {"where": {"sm": "<90"}, "gpu_test": False},
            {
                "where": {"sm": ">=90"},
                "env": {"ARCH": "hopper"},
                "test": False,
                "gpu_test": {"run": "true", "require": "none"},
            },
            {"where": {"task": "host"}, "build": NO_TOOLKIT, "test": "./host", "artifacts": "host"},
        ],
    )

    ampere, hopper, host = cells = heddle.json("run", repository)["cells"]

    steps = [[step["name"] for step in cell["steps"]] for cell in cells]
    assert steps == [["build", "test"], ["build", "gpu_test"], ["build", "test"]]
    assert step_of(hopper)["state"] == "passed"
    assert ("flags=-DARCH=ampere" in log_of(ampere), "flags=-DARCH=hopper" in log_of(hopper)) == (True, True)
    assert list(host["axes"]) == ["cuda", "compiler", "cpu", "task"]
    assert (host["state"], host["evidence"], host["artifacts"][0]["path"]) == ("passed", None, "host")
    manifest = json.loads(Path(host["manifest"]).read_text())
    assert "cuda-" not in json.dumps(manifest["lock"])
    comparison = heddle.json("reproduce", host["manifest"])["comparison"]
    assert (comparison["artifacts_match"], comparison["differing_inputs"]) == (True, [])
    assert (
        "cuda=none"
        in heddle("reproduce", "--shell", host["manifest"], input="heddle-build && echo cuda=$HEDDLE_CUDA").stdout
    )


def test_a_cell_with_no_toolkit_needs_none_installed_or_locked(tmp_path, repository):
    heddle = private_heddle(tmp_path / "bare")
    write_recipe(repository, matrix={"cuda": "none"}, needs="cublas", fetch="touch fetched", build="cat fetched")
    heddle("toolchain", "lock", cwd=repository)
    assert "cuda-" not in (repository.path / ".heddle.lock").read_text()
    assert heddle.json("run", repository)["state"] == "passed"


def test_a_step_gets_no_variable_that_an_override_may_not_use(heddle, repository):
    """The recipe's reader has its own list of the variables that Heddle sets."""
    repository.write({".heddle.yml": script_recipe("true")})
    (cell,) = heddle.json("run", repository)["cells"]
    uses = " ".join(f"${name}" for name in json.loads(Path(cell["manifest"]).read_text())["environment"])
    write_recipe(repository, matrix={"sm": 80}, build="make", overrides={"where": {"sm": 80}, "env": {"ALL": uses}})
    heddle("plan", repository)


def test_an_overrides_limits_hold_for_its_cells_and_stay_within_the_operators(heddle, serve, repository):
    heddle.configure("limits: {memory: 2G}")
    daemon = serve()
    write_recipe(
        repository,
        matrix={"cuda": "none", "vars": {"task": ["usual", "slow", "large"]}},
        build="true",
        overrides=[
            {"where": {"task": "slow"}, "build": "sleep 1000", "limits": {"time": "1s"}},
            {"where": {"task": "large"}, "build": "true", "limits": {"memory": "1T", "time": "24d"}},
        ],
    )
    daemon.add_project("p", repository)
    usual, slow, large = daemon.build("p")["cells"]
    assert (usual["state"], slow["state"], large["state"]) == ("passed", "failed", "passed")
    assert "time limit of 1 s" in slow["reason"]


def test_an_override_for_another_cell_does_not_stop_reuse(heddle, repository, tmp_path):
    repository.commit({"file": ""})
    recipe = tmp_path / "recipe.yml"
    recipe.write_text("matrix: {cuda: none, vars: {std: [17, 20]}}\nbuild: echo $FLAGS\n")
    heddle("run", repository, "--recipe", recipe)
    recipe.write_text(recipe.read_text() + "overrides: [{where: {std: 20}, env: {FLAGS: -g}}]\n")
    cells = heddle.json("run", repository, "--recipe", recipe)["cells"]
    assert [bool(cell["reused_from"]) for cell in cells] == [True, False]


def test_regressions_bisects_and_filters_with_uneven_cells(daemon, heddle, repository):
    def commit(*overrides):
        return write_recipe(
            repository,
            matrix={"sm": 80, "vars": {"torch": ["2.7", "2.10"]}},
            include=[{"cuda": "none", "task": "lint"}],
            verify=False,
            build="true",
            test="true",
            overrides=overrides,
        )

    commit()
    daemon.add_project("p", repository, auto_bisect=False)
    daemon.build("p")
    repository.commit({}, "Harmless")
    culprit = commit({"where": {"task": "lint"}, "test": f"echo '{MISSING_HEADER}'; false"})
    broken = daemon.build("p")

    (regression,) = daemon.get("regressions?axis.cuda=none")["items"]
    assert regression["where"] == broken["causes"][0]["where"] == {"cuda": ["none"]}
    assert heddle.json("bisect", regression["id"], "--wait")["first_bad"] == culprit
    assert "uses no toolkit" in heddle("bisect", regression["id"], "--axis", "cuda", status=2).stderr
    newer = daemon.get(f"cells?build={broken['id']}&axis.torch=%3E2.8")["items"]
    assert [cell["axes"]["torch"] for cell in newer] == ["2.10"]
    assert daemon.get("regressions?axis.cuda=%3E=11")["items"] == []
    assert "none" not in json.dumps(daemon.get("projects/p/support"))

    commit({"where": {"task": "lint"}, "test": False})
    assert daemon.build("p")["state"] == "passed"
    assert daemon.get(f"regressions/{regression['id']}")["state"] == "dropped"


def test_plan_warns_of_an_unset_variable_and_carries_on(heddle, repository):
    repository.write({".heddle.yml": "env: {ARCHS: $CUDAARCH}\nbuild: make\n"})
    assert re.search(r"yml:1:14: \$CUDAARCH is not set; did you mean \$CUDAARCHS", heddle("plan", repository).stderr)


def test_plan_shows_each_cells_packages_and_refuses_a_variable_that_a_cell_lacks(heddle, repository):
    recipe = "matrix: {cuda: [13.0, none]}\npackages: [cuda-version=$HEDDLE_CUDA]\nbuild: make\n"
    repository.write({".heddle.yml": recipe})
    assert "yml:2:12: $HEDDLE_CUDA is not set" in heddle("plan", repository, status=2).stderr
    repository.write({".heddle.yml": recipe + "overrides: {where: {cuda: none}, packages: ruff}"})
    cells = heddle.json("plan", repository)["cells"]
    assert [cell["settings"]["packages"] for cell in cells] == [["cuda-version=13.0"], ["ruff"]]


def test_a_missing_component_stops_only_the_cells_that_need_it(heddle, repository):
    overrides = {"where": {"sm": 90}, "needs": "nvjpeg"}
    write_recipe(repository, matrix={"cuda": "13.0", "sm": [80, 90]}, build="make", overrides=overrides)
    without, needing = heddle.json("plan", repository)["cells"]
    assert (without["state"], needing["state"], "--with nvjpeg" in needing["reason"]) == ("queued", "error", True)
