"""The proof that CUDA works in a step's sandbox, against the test-only libcuda."""

import re
import subprocess

import pytest

from harness import ROOT, wait_for
from harness.cards import A100, CARD, H100, HOLD, JOB, run_cell, start_build, step_of
from harness.program import log_of

pytestmark = pytest.mark.usefixtures("machine")
START_CUDA = """python3 -c 'import ctypes; exit(ctypes.CDLL("libcuda.so.1").cuInit(0) != 0)'"""


def card_findings(heddle):
    return heddle.json("doctor", "--check", "cards", status=None)["findings"]


def test_a_step_sees_what_the_driver_reads_in_sys_and_no_more(heddle, repository, machine):
    machine.add(H100)
    for name in ("devices/system/node/node0/cpumap", "devices/system/memory/block_size_bytes"):
        machine.append(f"sys/{name}", "1\n")
    for name in ("module/nvidia/parameters/x", "class/net/eth0/address", "class/dmi/id/product_serial"):
        machine.append(f"sys/{name}", "private\n")
    for name in ("3a:00.0/numa_node", "3a:00.0/resource0", "3b:00.0/numa_node"):
        machine.append(f"sys/bus/pci/devices/0000:{name}", "0\n")
    look = "echo sees $(find /sys -path /sys/devices/system/cpu -prune -o ! -type d -print | sort)"
    log = log_of(
        run_cell(heddle, repository, f"{START_CUDA}; test $(< /sys/class/net/lo/type) = 772; {look}", build=look)
    )
    in_build, on_card = (line.split()[1:] for line in log.splitlines() if line.startswith("sees"))
    assert in_build == []
    assert [path.removeprefix("/sys/") for path in on_card if "/virtual/net/lo/" not in path] == [
        "bus/pci/devices/0000:3a:00.0/numa_node",
        "class/net/lo",
        "devices/system/memory/block_size_bytes",
        "devices/system/node/node0/cpumap",
        "module/nvidia/initstate",
        "module/nvidia_uvm/initstate",
    ]


@pytest.mark.parametrize("missing", [["dev/nvidia-uvm"], []], ids=["no-device-file", "static-device-file"])
def test_the_first_step_after_a_boot_finds_nvidia_uvm_loaded(heddle, repository, machine, missing):
    machine.add(H100)
    for name in ("sys/module/nvidia_uvm/initstate", *missing):
        (machine.root / name).unlink()
    assert run_cell(heddle, repository, START_CUDA)["state"] == "passed"
    assert machine.written(0, "launch") == ["outside", "inside"]


def test_each_lease_tries_each_of_its_cards_and_no_other(heddle, repository, machine):
    machine.add(H100, A100, H100)
    run_cell(heddle, repository, {"run": "true", "gpus": 2, "model": "H100"}, matrix={"vars": {"n": [1, 2]}})
    assert [machine.written(index, "launch") for index in range(3)] == [["inside"] * 2, [], ["inside"] * 2]


@pytest.mark.parametrize(
    ("fault", "problem", "fix"),
    [
        ({"sandbox_error": 304}, "but not in it: cuDevicePrimaryCtxRetain gave error 304, CUDA_ERROR_OP", "add /sys"),
        ({"cuda_error": 802}, "in the sandbox or outside it", "start nvidia-fabricmanager"),
        ({"miscounts": 1}, "a kernel computed 1000001 in place of 1000000", "dmesg"),
        ({"cuda_crash": 1}, "the trial crashed with status 134", "dmesg"),
    ],
)
def test_a_failed_trial_is_an_error_with_the_fix_until_it_is_mended(heddle, repository, machine, fault, problem, fix):
    machine.add(H100 | fault)
    cell = run_cell(heddle, repository, f"echo step=ran >> {CARD}", status=3)
    assert (cell["state"], cell["failures"], step_of(cell)["state"]) == ("error", [], "stopped")
    assert step_of(cell, "build")["state"] == "passed"
    assert problem in cell["reason"]
    assert fix in cell["reason"]
    assert not machine.written(0, "step")

    machine.set(0, **dict.fromkeys(fault, 0))
    assert run_cell(heddle, repository, "true")["state"] == "passed"


def test_a_machine_with_nvml_but_no_libcuda_is_told_what_to_install(heddle, repository, machine):
    machine.add(H100)
    (machine.root / "lib/libcuda.so.1").write_text("")
    cell = run_cell(heddle, repository, "true", status=None)
    if cell["state"] == "passed":
        pytest.skip("this machine has a libcuda of its own")
    assert "install the driver's libcuda.so.1" in cell["reason"]


def test_without_a_sandbox_the_trial_runs_where_the_step_does(heddle, repository, machine):
    machine.add(H100 | {"cuda_error": 999})
    heddle.configure("sandbox: off")
    assert "sandbox" not in run_cell(heddle, repository, "true", status=3)["reason"]


def test_tests_that_fail_as_cuda_stops_working_are_an_error(heddle, repository, machine):
    machine.add(H100)
    cell = run_cell(heddle, repository, f"echo sandbox_error=304 >> {CARD}; echo Assertion failed; false", status=3)
    assert (cell["state"], cell["failures"], cell["tests"]) == ("error", [], [])
    assert "the tests failed, and now CUDA works on card 0 (NVIDIA H100) outside" in cell["reason"]


def test_a_project_that_breaks_cuda_for_itself_has_failed(heddle, repository, machine):
    machine.add(H100)
    build = "mkdir own; echo 'int cuInit(void) { return 304; }' | gcc -shared -xc -o own/libcuda.so.1 -"
    env = {"LD_LIBRARY_PATH": "/src/own", "LD_PRELOAD": "/src/own/libcuda.so.1"}
    cell = run_cell(heddle, repository, f"{START_CUDA} || {{ chmod 0 ~ /tmp; false; }}", 1, build=build, env=env)
    assert cell["state"] == "failed"
    assert machine.written(0, "launch") == ["inside", "inside"]


def test_a_project_cannot_hide_that_cuda_is_broken(heddle, repository, machine):
    machine.add(H100 | {"sandbox_error": 304})
    repository.write({"libcuda.so.1": ""})
    cell = run_cell(heddle, repository, "true", 3, env={"LD_LIBRARY_PATH": "/src", "BASH_ENV": "/dev/null"})
    assert "gave error 304" in cell["reason"]


def test_a_card_that_breaks_in_the_trial_is_quarantined_and_the_cell_moves(heddle, repository, machine):
    machine.add(H100 | {"cuda_xid": 1, "cuda_error": 719}, H100)
    assert run_cell(heddle, repository, "true")["cards"][0]["uuid"] == "GPU-1-0"
    assert heddle.json("gpu", "list")["items"][0]["state"] == "quarantined"


def test_a_cell_waits_again_if_another_program_takes_an_exclusive_card_first(daemon, repository, machine):
    machine.add(H100 | {"compute_mode": 3, "cuda_rival": 1, "cuda_error": 46})
    build = start_build(daemon, repository, "true")

    def reasons():
        return [cell["reason"] for cell in daemon.get(f"builds/{build['id']}")["cells"] if cell["reason"]]

    assert wait_for(reasons, "a wait")[0].endswith("is using card 0 (NVIDIA H100), which is in exclusive-process mode")
    machine.set(0, cuda_error=0, processes="")
    assert daemon.wait(build)["state"] == "passed"


def test_the_doctor_tries_the_free_cards_and_leaves_the_others_alone(daemon, repository, machine):
    machine.add(H100, H100 | {"processes": JOB}, A100, A100 | {"sandbox_error": 304})
    build = start_build(daemon, repository, HOLD)
    machine.wait_until_held(0)
    leased, busy, sound, broken = card_findings(daemon.heddle)[2::2]

    assert all("is in use, so no trial" in finding["text"] for finding in (leased, busy))
    assert (sound["level"], sound["text"]) == ("ok", "a trial kernel ran on card 2 (NVIDIA A100) in the sandbox")
    assert (broken["level"], "304" in broken["text"], "add /sys" in broken["fix"]) == ("warning", True, True)
    assert [machine.written(index, "launch") for index in range(4)] == [["inside"], [], ["inside"], ["outside"]]
    assert not list(daemon.heddle.home.glob("card-check-*"))
    machine.set(0, go=1)
    assert daemon.wait(build)["state"] == "passed"


@pytest.mark.parametrize(
    ("file", "text", "name"),
    [
        ("dev/dxg", "", "WSL2"),
        ("dev/nvgpu/igpu0/ctrl", "", "a Jetson"),
        ("proc/device-tree/model", "NVIDIA Jetson AGX Thor Developer Kit\0", "a Jetson"),
    ],
)
def test_wsl2_and_jetson_are_told_that_their_cards_cannot_be_used(heddle, repository, machine, file, text, name):
    machine.add(H100)
    machine.append(file, text)
    words = f"this is {name}, whose cards cannot run Heddle's GPU steps"
    (finding,) = card_findings(heddle)
    assert (finding["level"], words in finding["text"]) == ("warning", True)
    assert words in step_of(run_cell(heddle, repository, "false", status=3))["reason"]


def test_the_trial_program_needs_only_glibc_2_17():
    needs = subprocess.check_output(["readelf", "--dynamic", "--version-info", ROOT / "build/cuda-trial"], text=True)
    assert re.findall(r"NEEDED.*\[(lib.*)\]", needs) == ["libdl.so.2", "libc.so.6"]
    assert max(int(minor) for minor in re.findall(r"GLIBC_2\.(\d+)", needs)) <= 17
