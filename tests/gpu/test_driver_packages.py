"""`make test-gpu`: a machine that has nvidia-modprobe, as every one with NVIDIA's driver packages does."""

import json
import os
import subprocess
from pathlib import Path

import pytest

from harness import PROGRAM
from harness.cards import copy_example, step_of
from harness.program import log_of

pytestmark = pytest.mark.skipif("HEDDLE_TEST_GPU" not in os.environ, reason="needs a card: run `make test-gpu`")


def with_modprobe(heddle, *arguments):
    command = [Path(__file__).with_name("with-failing-modprobe"), PROGRAM, *map(str, arguments), "--json"]
    return json.loads(subprocess.run(command, env=heddle.environment, stdout=subprocess.PIPE).stdout)


def run_example(heddle, card, repository):
    repository.commit({".heddle.yml": copy_example(repository, [card["sm"]])})
    (cell,) = with_modprobe(heddle, "run", repository)["cells"]
    print(log_of(cell)[log_of(cell).find("heddle: leased") :], cell["state"], cell["evidence"], sep="\n")
    return cell


def trial_finding(heddle):
    finding = [item for item in with_modprobe(heddle, "doctor")["findings"] if item["check"] == "cards"][2]
    print(finding)
    return finding


def test_the_example_runs_where_nvidia_modprobe_fails(heddle, card, repository):
    cell = run_example(heddle, card, repository)
    assert (cell["state"], cell["evidence"], step_of(cell)["tests"]["passed"]) == ("passed", "ran", 4)
    assert "a trial kernel ran" in trial_finding(heddle)["text"]


def test_a_sandbox_without_sys_module_is_an_error_whose_fix_works(heddle, card, cmake_in_reach, repository, tmp_path):
    if int(heddle.json("gpu", "list")["driver"].split(".")[0]) < 560:
        pytest.skip("older drivers do not read /sys/module")
    # Heddle finds nothing to show in this sys/.
    root = tmp_path / "driver"
    (root / "sys").mkdir(parents=True)
    for name in ("dev", "proc"):
        (root / name).symlink_to(f"/{name}")
    heddle.environment["HEDDLE_DRIVER_ROOT"] = str(root)

    cell = run_example(heddle, card, repository)
    assert (cell["state"], cell["failures"]) == ("error", [])
    assert "outside Heddle's sandbox, but not in it: cuInit gave error 304" in cell["reason"]
    assert "add /sys to `sandbox.mounts`" in trial_finding(heddle)["fix"]

    sandbox = cmake_in_reach | {"mounts": ["/sys", *cmake_in_reach.get("mounts", [])]}
    heddle.configure(f"gpus: {{allow: [{card['uuid']}]}}\nsandbox: {json.dumps(sandbox)}")
    assert run_example(heddle, card, repository)["evidence"] == "ran"
