"""`make test-gpu`: the daemon on this machine's first card, with its default toolkit."""

import json
import os
import subprocess

import pytest

from harness import wait_for
from harness.cards import copy_example, step_of
from harness.program import log_of

pytestmark = pytest.mark.skipif("HEDDLE_TEST_GPU" not in os.environ, reason="needs a card: run `make test-gpu`")

MAIN = """
int main()
{
    float *device, host = 0;
    cudaMalloc(&device, 64 * sizeof(float));
    kernel<<<1, 68>>>(device);
    if (cudaError_t status = cudaMemcpy(&host, device, sizeof host, cudaMemcpyDeviceToHost))
        return printf("CUDA error: %s\\n", cudaGetErrorString(status)), 2;
    CHECK;
}
"""
OVERRUN = "__global__ void kernel(float *p)\n{\n    p[threadIdx.x] = 1;\n}\n"
WILD = "__global__ void kernel(float *p) { p[1LL << 40] = 1; }\n"
RACE = "__global__ void kernel(float *p) { __shared__ volatile float x; x = threadIdx.x; *p = x; }\n"
HANG = "__global__ void kernel(volatile float *p) { for (*p = 0; *p == 0;); }\n"
DRIFT = "__global__ void kernel(float *p) { float x = 1e8f + threadIdx.x % 1; x += 3; *p = x - 1e8f + 2; }\n"
DRIFT_CHECK = 'return printf("error %.3f exceeds tolerance %.3f\\n", 5 - host, 0.5), host != 5'
SLOW = "__global__ void kernel(float *p) { for (long long start = clock64(); clock64() - start < 1e8;); }\n"
# Idles until it gets a line, and then keeps the card at work while the CPU sleeps.
IDLE_THEN_WORK = "for (getchar();; usleep(100000)) kernel<<<1, 1>>>(device)"
ONE_TEST = """cmake_minimum_required(VERSION 3.21)
project(one CUDA)
enable_testing()
add_executable(app main.cu)
add_test(NAME app COMMAND app)
"""
CTEST = {"run": "ctest --test-dir build --output-junit report.xml", "reports": ["build/report.xml"]}


@pytest.fixture
def daemon(card, serve):
    return serve()


def commit_kernel(repository, kernel, gpu_test, check="return 0", **more):
    recipe = {"build": "cmake -B build && cmake --build build", "gpu_test": gpu_test, **more}
    source = "#include <cstdio>\n#include <unistd.h>\n" + kernel + MAIN.replace("CHECK", check)
    repository.commit({"main.cu": source, "CMakeLists.txt": ONE_TEST, ".heddle.yml": json.dumps(recipe)})


def build_and_show(daemon, repository, **fields):
    daemon.add_project("p", repository, **fields)
    print(daemon.heddle("trigger", "p", "--wait", status=None).stdout)
    return daemon.get(f"builds/{daemon.get('builds')['items'][0]['id']}")


def test_the_example_runs_natively_and_through_jit(daemon, card, repository):
    expected = {card["sm"]: "ran"}
    if int(card["sm"]) >= 90:
        expected |= {card["sm"] + "a": "ran", "80": "ran-jit", f"80+{card['sm']}": "ran"}
    recipe = copy_example(repository, [sm.split("+") if "+" in sm else sm for sm in expected])
    repository.commit({})

    build = build_and_show(daemon, repository, recipe=recipe)
    assert build["state"] == "passed"
    assert {cell["axes"]["sm"]: cell["evidence"] for cell in build["cells"]} == expected
    for cell in build["cells"]:
        assert step_of(cell)["tests"] == {"passed": 4, "failed": 0, "skipped": 0}
        assert {test["tries"][0]["card"] for test in cell["tests"] if test["step"] == "gpu_test"} == {card["uuid"]}


def test_a_build_step_sees_no_card(daemon, repository):
    commit_kernel(repository, OVERRUN, "build/app", test="if build/app; then false; fi")
    assert build_and_show(daemon, repository)["state"] == "passed"


def test_a_drifting_sum_is_one_numerical_cause_with_its_margin(daemon, repository):
    commit_kernel(repository, DRIFT, CTEST, DRIFT_CHECK, matrix={"vars": {"n": [1, 2]}})
    (cause,) = build_and_show(daemon, repository)["causes"]
    assert (cause["category"], len(cause["cells"])) == ("numerical-tolerance", 2)
    (test,) = daemon.get("projects/p/tests")["items"]
    (last,) = daemon.get(f"projects/p/tests/{test['id']}/runs")["items"][0]["tries"]
    assert (last["observed"], last["limit"]) == (3, 0.5)


@pytest.mark.parametrize("step", [{"run": "build/app"}, CTEST], ids=["directly", "under-ctest"])
def test_memcheck_catches_an_overrun_with_its_file_and_line(daemon, repository, step):
    commit_kernel(repository, OVERRUN, step | {"sanitizer": "memcheck"})
    (cause,) = build_and_show(daemon, repository)["causes"]
    assert cause["category"] == "gpu-memory-error"
    assert cause["hint"].endswith("main.cu:5")


@pytest.mark.parametrize("tool", ["memcheck", "racecheck", "initcheck", "synccheck"])
def test_a_sound_kernel_passes_each_sanitizer(daemon, repository, tool):
    commit_kernel(repository, OVERRUN.replace("threadIdx.x", "threadIdx.x % 64"), CTEST | {"sanitizer": tool})
    assert [cell["evidence"] for cell in build_and_show(daemon, repository)["cells"]] == ["ran"]


def test_racecheck_catches_a_race(daemon, repository):
    commit_kernel(repository, RACE, CTEST | {"sanitizer": "racecheck"})
    (cause,) = build_and_show(daemon, repository)["causes"]
    assert cause["category"] == "gpu-memory-error"


def test_a_kernels_own_fault_does_not_quarantine_the_card(daemon, repository):
    commit_kernel(repository, WILD, "build/app")
    build = build_and_show(daemon, repository)
    print(daemon.log(build["cells"][0])[-400:])
    assert [cause["category"] for cause in build["causes"]] == ["gpu-memory-error"]
    assert daemon.get("gpus")["items"][0]["quarantine"] is None


def test_a_hung_kernel_is_stopped_at_the_limit_and_the_card_is_free(daemon, repository):
    commit_kernel(repository, HANG, "build/app", limits={"time": "15s"})
    (cell,) = build_and_show(daemon, repository)["cells"]
    assert (cell["failures"][0]["category"], cell["failures"][0]["step"]) == ("timeout", "gpu_test")
    print(daemon.heddle("gpu", "list").stdout)
    assert daemon.get("gpus")["items"][0]["state"] == "free"
    commit_kernel(repository, OVERRUN, "build/app")
    assert daemon.build("p")["cells"][0]["evidence"] == "ran"


def test_a_cell_waits_for_a_program_that_starts_or_computes_but_not_for_an_idle_one(daemon, card, repository):
    commit_kernel(repository, SLOW, "build/app", IDLE_THEN_WORK, artifacts=["build/app"])
    (built,) = daemon.heddle.json("run", repository, "--no-gpu")["cells"]
    assert "gpu_test is skipped" in log_of(built)
    commit_kernel(repository, OVERRUN, "build/app")
    daemon.add_project("p", repository)

    def wait_until(state):
        wait_for(lambda: daemon.get("gpus")["items"][0]["state"] == state, f"the card to be {state}", 60)
        print(daemon.heddle("gpu", "list").stdout)

    def reasons():
        return [cell["reason"] for cell in daemon.get(f"builds/{build['id']}")["cells"] if cell["reason"]]

    environment = os.environ | {"CUDA_VISIBLE_DEVICES": card["uuid"]}
    with subprocess.Popen([f"{built['artifacts_folder']}/build/app"], stdin=subprocess.PIPE, env=environment) as app:
        try:
            wait_until("busy")
            wait_until("free")
            assert daemon.build("p")["cells"][0]["evidence"] == "ran"

            os.write(app.stdin.fileno(), b"\n")
            wait_until("busy")
            build = daemon.trigger("p")
            assert f"app (pid {app.pid}) is using card" in wait_for(reasons, "the cell to wait", 60)[0]
        finally:
            app.kill()
    assert daemon.wait(build)["cells"][0]["evidence"] == "ran"
