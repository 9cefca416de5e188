"""Where on a cluster a cell goes, what it finds there, and what comes back."""

import json
import os
import re

import pytest

from harness import OTHER_GCC
from harness.cards import ALLOCATE, CARD, H100, Machine, cuda_command, step_of
from harness.channel import Channel
from harness.cluster import A100_POOL, H100_POOL, SHARING, nodes_in, run_cells
from harness.program import log_of
from harness.repository import KERNEL, script_recipe
from harness.toolchains import shared_toolkit

pytestmark = SHARING


def verdict(cell, log):
    lines = log.splitlines()
    assert all(lines[failure["line"] - 1] == failure["text"] for failure in cell["failures"])
    failures = [(failure["signature"], failure["text"]) for failure in cell["failures"]]
    tests = [(test["name"], test["state"]) for test in cell["tests"]]
    return cell["axes"], cell["state"], cell["evidence"], cell["artifacts"], failures, tests


def test_a_matrix_on_both_nodes_has_the_verdicts_and_hashes_of_a_local_run(cluster, heddle, serve, repository):
    heddle.need("cuda-12.4", "cuda-12.9")
    recipe = {
        "matrix": {"cuda": [12.4, 12.9], "compiler": "gcc-12", "sm": 100},
        "include": [{"cuda": 12.4, "sm": 75}, {"cuda": 12.4, "sm": 80, "cpu": "aarch64"}],
        "fetch": "echo fetched > $HOME/dependency",
        "build": "cat $HOME/dependency; nvcc $NVCC_GENCODE -c main.cu",
        "test": {"run": """echo '<testsuite><testcase name="t"/></testsuite>' > r.xml""", "reports": "r.xml"},
        "artifacts": "main.o",
    }
    broken_on_75 = "#if __CUDA_ARCH__ == 750\n#include <absent.h>\n#endif\n"
    repository.commit({".heddle.yml": json.dumps(recipe), "main.cu": broken_on_75 + KERNEL})
    local = heddle.json("run", repository, "--no-cache", status=1)["cells"]

    cluster.connect(heddle, {"one": {"constraint": "one", "jobs": 1}, "two": {"constraint": "two", "jobs": 1}})
    daemon = serve()
    daemon.add_project("p", repository)
    remote = [daemon.get(f"cells/{cell['id']}") for cell in daemon.build("p")["cells"]]

    logs = [daemon.log(cell) for cell in remote]
    assert {node for log in logs for node in nodes_in(log)} == {"n1", "n2"}
    assert sorted(cell["state"] for cell in remote) == ["failed", "passed", "passed", "unsupported"]
    assert list(map(verdict, remote, logs)) == [verdict(cell, log_of(cell) if cell["log"] else "") for cell in local]
    object_file = daemon.request("GET", f"cells/{remote[1]['id']}/artifacts/main.o").body
    with open(f"{local[1]['artifacts_folder']}/main.o", "rb") as built_here:
        assert object_file == built_here.read()
    cluster.wait_until_tidy("n1", "n2")


def test_this_machine_and_a_pool_serve_one_build_under_the_same_limits(cluster, heddle, repository):
    cluster.connect(heddle, {"ci": {"jobs": 1}}, slots=1)
    hog = "x=$(head -c 300M /dev/zero | tr '\\0' x); sleep 600"
    cells = run_cells(heddle, repository, script_recipe(hog, "matrix: {sm: [75, 80]}\nlimits: {memory: 64M}"), status=1)
    assert sorted(len(nodes_in(log_of(cell))) for cell in cells) == [0, 1]
    assert [cell["failures"][0]["category"] for cell in cells] == ["out-of-memory"] * 2


def test_a_node_sees_neither_the_daemons_home_nor_its_environment(cluster, heddle, repository):
    cluster.connect(heddle, {"ci": {}}, sandbox=False)
    look = f"""test ! -e {heddle.home}; echo token=$TOKEN; (cat /proc/[0-9]*/environ || :) | tr '\\0' '\\n'"""
    recipe = {"verify": False, "build": {"run": look, "secrets": "TOKEN"}}
    daemons_own = {"PRIVATE": "for-the-daemon", "SLURM_PARTITION": "absent", "HEDDLE_SECRET_TOKEN": "for-the-step"}
    log = log_of(run_cells(heddle, repository, recipe, env=daemons_own)[0])
    assert "SLURM_JOB_ID=" in log
    assert "token=***" in log
    assert not re.search("PRIVATE|HEDDLE_SECRET|HEDDLE_HOME|for-the-", log)


def test_a_proxys_password_that_fetch_left_is_masked_in_what_a_node_reports(cluster, heddle, repository):
    cluster.connect(heddle, {"ci": {}})
    recipe = {"fetch": "echo $https_proxy > proxy", "build": 'echo "a.cu:1:1: error: $(cat proxy)"; exit 1'}
    proxy = "http://ci:proxy-password@127.0.0.1:port"
    [cell] = run_cells(heddle, repository, recipe, status=1, env={"https_proxy": proxy})
    assert cell["failures"][0]["text"] == "a.cu:1:1: error: http://ci:***@127.0.0.1:port"
    assert cell["failures"][0]["text"] in log_of(cell).splitlines()
    assert "proxy-password" not in log_of(cell) + json.dumps(cell)


def test_a_node_installs_what_is_locked_once(cluster, heddle, repository, tmp_path):
    toolkit = shared_toolkit(heddle, "cuda-12.4")
    archive = Channel(tmp_path / "channel").add("ours", files={"ours": "installed\n"})
    heddle.environment["HEDDLE_TOOLCHAINS"] = str(heddle.home / "toolchains")
    node = {"HEDDLE_HOME": str(tmp_path / "node"), "HEDDLE_TOOLCHAINS": ""}
    for machine in (None, node):
        heddle("toolchain", "add", toolkit, env=machine)
    pool = {"folder": node["HEDDLE_HOME"], "env": {"PATH": os.environ["PATH"]}}
    toolchains = {"conda_channel": (tmp_path / "channel").as_uri(), "nvidia_mirror": tmp_path.as_uri(), "install": True}
    cluster.connect(heddle, {"ci": pool}, toolchains=toolchains)
    recipe = script_recipe("cat $CMAKE_PREFIX_PATH/ours", "matrix: {cuda: 12.4}\npackages: [ours]")

    assert "installing the cell's toolchain" in log_of(run_cells(heddle, repository, recipe)[0])
    archive.unlink()
    again = log_of(run_cells(heddle, repository, recipe)[0])
    assert "installed\n" in again
    assert "installing" not in again


def test_only_gpu_tests_ask_for_cards_and_get_just_those_that_were_granted(cluster, heddle, repository, tmp_path):
    pools = {"ci": {"constraint": "two"}, "hopper": {"gpu": H100_POOL}, "ampere": {"gpu": A100_POOL}}
    cluster.connect(heddle, pools)
    # This machine's card could run the sm_90 cell too, but only through its PTX.
    here = Machine(tmp_path / "machine", cluster.root)
    here.add({**H100, "sm": 120})
    heddle.environment |= here.environment
    free = cluster.occupy("n1", "--gres=gpu:1")
    repository.write({"main.cu": KERNEL})
    recipe = {
        "matrix": {"sm": [90, "100a"], "cuda": 12.9},
        "build": "nvcc $NVCC_GENCODE -c main.cu; ln -s main.o link; touch -d @1.5 $HOME/old; printf x > $'\\xff'",
        "gpu_test": f"test -s link -a -s $'\\xff'; date -r $HOME/old +%s.%N; ls /dev/nvidia[0-9]; cat {CARD}; "
        + cuda_command("launch('_Z5twicePf')"),
    }
    earlier = set(cluster.jobs("all"))
    hopper, blackwell = run_cells(heddle, repository, recipe)
    free()

    assert (hopper["evidence"], [card["uuid"][:5] for card in hopper["cards"]]) == ("ran", ["GPU-1"])
    assert nodes_in(log_of(hopper)) == ["n2", "n1"]
    assert hopper["kernel_counts"] == {"built": 1, "ran": 1, "not_run": 0, "incomplete": False}
    assert "1.500000000\n/dev/nvidia6\nmodel=" in log_of(hopper)
    assert (blackwell["state"], blackwell["evidence"]) == ("passed", "compiled")
    assert "in pool hopper, card 0 (NVIDIA H100) is sm_90, and cannot run sm_100" in step_of(blackwell)["reason"]
    jobs = ",".join(set(cluster.jobs("all")) - earlier)
    asked = cluster.run("squeue", "-ht", "all", "-j", jobs, "-o", "%b").split()
    assert sorted(asked) == ["N/A", "N/A", "gres:gpu:h100:1"]


def test_a_card_that_fails_on_one_node_sends_the_tests_to_another(cluster, heddle, repository, tmp_path):
    pools = {"ampere": {"gpu": A100_POOL, "jobs": 2, "folder": str(tmp_path)}, "hopper": {"gpu": H100_POOL, "jobs": 1}}
    cluster.connect(heddle, pools, slots=1)
    break_a100 = f"{ALLOCATE}; if grep -q A100 {CARD}; then echo xid=79 >> {CARD}; fi"
    cell = run_cells(heddle, repository, {"verify": False, "build": "true", "gpu_test": break_a100})[0]
    assert nodes_in(log_of(cell))[0] == "n2"
    assert "is in quarantine" in log_of(cell)
    assert [card["model"] for card in cell["cards"]] == ["NVIDIA H100"]


def test_a_node_where_cuda_does_not_work_names_the_fix_and_another_takes_over(cluster, heddle, repository):
    ampere = {"ampere": {"gpu": A100_POOL, "jobs": 2}}
    recipe = {"verify": False, "build": "true", "gpu_test": ALLOCATE}
    cluster.machines["n2"].set(0, sandbox_error=304)
    try:
        cluster.connect(heddle, ampere, slots=1)
        (cell,) = run_cells(heddle, repository, recipe, status=3)
        assert (cell["state"], "add /sys to `sandbox.mounts`" in cell["reason"]) == ("error", True), cell["reason"]
        assert "ampere: on n2, CUDA works on card 0 (NVIDIA A100) outside" in heddle("doctor").stdout

        cluster.connect(heddle, ampere | {"hopper": {"gpu": H100_POOL, "jobs": 1}}, slots=1)
        (cell,) = run_cells(heddle, repository, recipe)
        assert (nodes_in(log_of(cell))[0], cell["cards"][0]["model"]) == ("n2", "NVIDIA H100")
    finally:
        cluster.machines["n2"].set(0, sandbox_error=0)


def test_an_arm_cell_goes_to_an_arm_pool_whose_nodes_must_be_arm(cluster, heddle, repository):
    cluster.connect(heddle, {"arm": {"cpu": "aarch64"}}, slots=1)
    recipe = script_recipe("true", f"matrix: {{cpu: [x86_64, aarch64], compiler: gcc-{OTHER_GCC}}}")
    native, arm = run_cells(heddle, repository, recipe, status=3)
    assert (native["state"], arm["state"]) == ("passed", "error")
    assert "it is an x86_64 machine, not aarch64" in arm["reason"]


@pytest.mark.parametrize(
    ("pool", "more", "words"),
    [
        ({"constraint": "three"}, "", "Invalid feature specification"),
        ({}, "limits: {memory: 64G}", "--mem=65792M"),
        ({"program": "/absent/heddle"}, "", "No such file or directory"),
    ],
)
def test_what_no_node_has_is_an_error_that_says_so(cluster, heddle, repository, pool, more, words):
    cluster.connect(heddle, {"ci": pool})
    cell = run_cells(heddle, repository, script_recipe("true", more), status=3)[0]
    assert (cell["state"], cell["failures"]) == ("error", [])
    assert words in cell["reason"]


def test_a_pool_that_refuses_leaves_the_build_to_the_others(cluster, heddle, repository):
    cluster.connect(heddle, {"wrong": {"partition": "absent", "jobs": 2}, "ci": {"jobs": 1}})
    cells = run_cells(heddle, repository, script_recipe("true", "matrix: {sm: [75, 80]}"))
    assert "Slurm refused the job of pool wrong" in log_of(cells[0])


def test_the_doctor_tries_each_pool(cluster, heddle, tmp_path):
    os.chmod(tmp_path, 0o777)
    pools = {
        "ci": {"constraint": "two"},
        "hopper": {"gpu": H100_POOL},
        "mislabelled": {"gpu": {**H100_POOL, "sm": 80}},
        "absent": {"partition": "absent"},
        "open": {"folder": str(tmp_path)},
    }
    cluster.connect(heddle, pools)
    findings = [item for item in heddle.json("doctor")["findings"] if item["check"] == "pools"]
    expected = [
        ("ok", "ci: a trial job ran on n2"),
        ("ok", "hopper: a trial job ran on n1"),
        ("ok", "(NVIDIA H100), sm_90"),
        ("ok", "hopper: a trial kernel ran on it"),
        ("warning", "is sm_90, not sm_80"),
        ("warning", "Invalid partition"),
        ("warning", "only Heddle's user owns"),
    ]
    for finding, (level, words) in zip(findings, expected, strict=True):
        assert (finding["level"], words in finding["text"]) == (level, True), finding


def test_a_node_gets_the_cells_own_packages_and_seed(cluster, heddle, repository, tmp_path):
    channel = Channel(tmp_path / "channel").add_cuda_packages()
    toolchains = {"conda_channel": channel.url, "nvidia_mirror": tmp_path.as_uri(), "install": True}
    toolkit = shared_toolkit(heddle, "cuda-13.0")
    heddle.environment["HEDDLE_TOOLCHAINS"] = str(heddle.home / "toolchains")
    heddle("toolchain", "add", toolkit)
    cluster.connect(heddle, {"ci": {"toolchains": str(heddle.home / "toolchains")}}, toolchains=toolchains)
    more = "matrix: {cuda: 13.0, vars: {want: [nccl, eigen]}}\npackages: $HEDDLE_VAR_WANT\n"
    more += "fetch: echo $HEDDLE_VAR_WANT > f"

    cells = run_cells(heddle, repository, script_recipe("cat /opt/heddle/packages/share/$(cat f)", more))

    assert [log_of(cell).splitlines()[-1] for cell in cells] == ["nccl 2.29 h13", "eigen 1 0"]
    assert all("on node" in log_of(cell) for cell in cells)
