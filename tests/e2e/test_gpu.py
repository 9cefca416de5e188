"""What a GPU step sees and shows, against the test-only NVML. tests/gpu/ needs a real card."""

import json
from pathlib import Path

import pytest

from harness.cards import A100, H100, cuda_command, gpu_recipe, run_cell, step_of
from harness.program import log_of
from harness.repository import KERNEL

USE = cuda_command("launch('_Z5twicePf')")


def test_evidence_follows_the_code_that_is_really_in_the_build(heddle, repository, machine):
    heddle.need("cuda-12.9")
    machine.add(H100)
    build = """case $HEDDLE_SM in
        75) nvcc -c -gencode arch=compute_75,code=sm_75 main.cu ;;
        86) nvcc -c $NVCC_GENCODE -gencode arch=compute_90,code=sm_90 main.cu ;;
        *) nvcc -c $NVCC_GENCODE main.cu ;;
    esac"""
    matrix = {"cuda": [12.9], "sm": [75, 80, 86, "90a", 100, [80, 90]]}
    repository.write({"main.cu": KERNEL} | gpu_recipe(USE, matrix=matrix, build=build, verify=True))
    by_sm = {cell["axes"]["sm"]: cell for cell in heddle.json("run", repository)["cells"]}

    assert {sm: cell["evidence"] for sm, cell in by_sm.items()} == {
        "75": "compiled",
        "80": "ran-jit",
        "86": "compiled",
        "90a": "ran",
        "100": "compiled",
        "80+90": "ran",
    }
    assert [arch["evidence"] for arch in by_sm["80+90"]["architectures"]] == ["compiled", "ran"]
    assert "built with no PTX" in step_of(by_sm["75"])["reason"]
    assert "ran in place of the cell's" in step_of(by_sm["86"])["reason"]
    skipped = step_of(by_sm["100"])
    assert "is sm_90, and cannot run sm_100 code" in log_of(by_sm["100"]).splitlines()[skipped["line"] - 1]
    assert by_sm["80"]["cards"] == [{"uuid": "GPU-0-0", "model": "NVIDIA H100", "sm": "90", "driver": "580.1"}]


@pytest.mark.parametrize(
    ("driver", "words"),
    [
        ({"status": 9}, "kernel module is not loaded"),
        ({"status": 18}, "libraries and its kernel module differ"),
        ({"crash": 1}, "driver crashed"),
        ({}, "the driver finds no card"),
    ],
)
def test_a_build_that_reaches_no_card_is_an_error_that_says_why(heddle, repository, machine, driver, words):
    machine.set_driver(**driver)
    repository.write(gpu_recipe("false"))
    build = heddle.json("run", repository, status=3)
    assert (build["state"], build["cells"][0]["state"]) == ("error", "passed")
    assert words in build["reason"]
    assert json.loads(Path(build["cells"][0]["manifest"]).read_text())["state"] == "passed"
    assert words in heddle("doctor", "--check", "cards", status=None).stdout


def test_require_and_no_gpu_decide_whether_a_missing_card_matters(heddle, repository, machine):
    assert step_of(run_cell(heddle, repository, {"run": "false", "require": "none"}))["state"] == "skipped"
    machine.add(H100)
    repository.write(gpu_recipe("false"))
    assert step_of(heddle.json("run", repository, "--no-gpu")["cells"][0])["state"] == "skipped"


def test_only_the_leased_card_is_in_the_sandbox_and_only_for_gpu_test(heddle, repository, machine):
    machine.add(A100, H100)
    script = 'echo sees /dev/nvidia* $CUDA_VISIBLE_DEVICES; cat built; python3 -c "$LOAD"'
    load = "import ctypes; ctypes.CDLL('libnvidia-ml.so.1')"
    build = "echo build sees /dev/nvidia* | tee built"
    log = log_of(run_cell(heddle, repository, {"run": script, "model": "h100"}, build=build, env={"LOAD": load}))
    assert log.count("build sees /dev/nvidia*\n") == 2
    assert "\nsees /dev/nvidia-uvm /dev/nvidia6 /dev/nvidiactl GPU-1-0\n" in log


def test_a_missing_sanitizer_is_an_error_that_names_the_fix(heddle, repository, machine):
    heddle.need("cuda-12.9")
    machine.add(H100)
    cell = run_cell(heddle, repository, {"run": "true", "sanitizer": "memcheck"}, None, matrix={"cuda": [12.9]})
    if "========= COMPUTE-SANITIZER" in log_of(cell):
        pytest.skip("this machine has a GPU toolkit with compute-sanitizer, which `make test-gpu` covers")
    assert cell["state"] == "error"
    assert "add cuda-sanitizer-api to the recipe's `packages`" in cell["reason"]


def test_a_missing_device_file_is_an_error_that_names_it(heddle, repository, machine):
    machine.add(H100)
    (machine.root / "dev/nvidiactl").unlink()
    assert "dev/nvidiactl: No such file" in run_cell(heddle, repository, "true", status=3)["reason"]


def test_without_a_sandbox_only_gpu_test_is_shown_a_card(heddle, repository, machine):
    machine.add(H100)
    heddle.configure("sandbox: off")
    script = 'echo "[${CUDA_VISIBLE_DEVICES-all}]"'
    log = log_of(run_cell(heddle, repository, script, build=script))
    assert log.index("\n[]\n") < log.index("\n[GPU-0-0]\n")
