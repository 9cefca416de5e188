"""`heddle explain`, on the labelled logs of tests/logs and on logs that are hard to read."""

import functools
import gzip
import itertools
import json
import os
import random
import subprocess
import sys

import pytest

from harness import ROOT, SANITIZED
from harness.program import Heddle

LOGS = ROOT / "tests/logs"
CAUSE = "src/trace.cuh:3:10: fatal error: nvToolsExt.h: No such file or directory"
LABELS = [json.loads(line) for line in (LOGS / "labels.jsonl").read_text().splitlines()]


@pytest.fixture(scope="session")
def default_toolkit():
    """Replaces the fixture of conftest.py, since `explain` needs no toolkit."""


@pytest.fixture
def heddle(tmp_path):
    return Heddle(tmp_path / "home", toolchains=tmp_path / "no-toolchains")


@pytest.fixture(scope="module")
def failures_in(tmp_path_factory):
    """Explains the labelled log of this id, once for all tests."""
    home = tmp_path_factory.mktemp("home")
    heddle = Heddle(home, toolchains=home / "no-toolchains")
    return functools.cache(lambda name: heddle.json("explain", LOGS / f"{name}.log")["failures"])


def test_every_sample_log_has_a_label():
    assert sorted(label["id"] for label in LABELS) == sorted(log.stem for log in LOGS.glob("*.log"))


@pytest.mark.parametrize("label", LABELS, ids=lambda label: label["id"])
def test_a_sample_log_gets_its_line_and_category(failures_in, label):
    failures = failures_in(label["id"])
    if not label["category"]:
        assert failures == []
        return
    assert failures
    assert any(cause in failures[0]["text"] for cause in label["cause"]), failures[0]
    assert failures[0]["category"] in [label["category"], *label["also_ok"]]


def test_two_sample_logs_share_a_signature_exactly_when_they_show_one_fault(failures_in):
    signed = [(label, failures_in(label["id"])[0]["signature"]) for label in LABELS if label["fault"]]
    wrong = [
        (a["id"], b["id"])
        for (a, first), (b, second) in itertools.combinations(signed, 2)
        if (a["fault"] == b["fault"]) != (first == second)
    ]
    assert wrong == []


def test_a_failure_is_printed_with_its_line_and_hint(heddle):
    printed = heddle("explain", "-", input=f"+ make\n{CAUSE}\nmake: *** [trace.o] Error 1\n").stdout
    heading, text, hint = printed.splitlines()
    assert heading.startswith("missing-header at line 2, signature ")
    assert text == f"  {CAUSE}"
    assert hint == "  CUDA 12.9 dropped NVTX v2: include <nvtx3/nvToolsExt.h>"


def test_a_tolerance_failure_is_printed_with_its_test_and_margin(heddle):
    printed = heddle("explain", LOGS / "pytest-numpy.log").stdout
    assert "numerical-tolerance in test_a.TestConv.test_edges" in printed
    assert "The error is 0.1, and the limit is 0.01" in printed


@pytest.mark.parametrize("flags", [["-v"], ["-q"], ["-q", "-rN"], ["--tb=no"]])
def test_pytest_tests_of_one_name_in_different_files_are_different_tests(heddle, tmp_path, flags):
    for folder in ["cpu", "gpu"]:
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "__init__.py").touch()
        (tmp_path / folder / "test_scan.py").write_text("def test_empty():\n    assert 1 == 2\n")

    def signatures(*paths):
        command = [sys.executable, "-m", "pytest", "-p", "no:cacheprovider", *flags, *paths]
        log = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False).stdout
        return [
            (failure["test"], failure["signature"]) for failure in heddle.json("explain", "-", input=log)["failures"]
        ]

    cpu, gpu = signatures("cpu", "gpu")
    assert (cpu[0], gpu[0]) == ("cpu.test_scan.test_empty", "gpu.test_scan.test_empty")
    assert cpu[1] != gpu[1]
    assert signatures("gpu") == [gpu]


def test_a_log_with_no_failure_says_so(heddle):
    assert heddle("explain", "-", input="").stdout == "No failure found in this log.\n"


def test_a_recipe_adds_its_own_rules(heddle, tmp_path):
    recipe = tmp_path / "recipe.yml"
    recipe.write_text(
        "build: make\ntriage:\n  ignore: [trace]\n"
        "  rules: [{match: 'no licence for (\\w+)', category: infrastructure, hint: Renew it}]\n"
    )
    (failure,) = heddle.json("explain", "-", "--recipe", recipe, input=f"{CAUSE}\nno licence for mesh\n")["failures"]
    assert (failure["category"], failure["line"], failure["hint"]) == ("infrastructure", 2, "Renew it")


def test_what_cannot_be_read_is_refused_with_the_reason(heddle, tmp_path):
    packed = tmp_path / "build.log.gz"
    packed.write_bytes(gzip.compress(CAUSE.encode()))
    recipe = tmp_path / "recipe.yml"
    recipe.write_text("build: make\ntriage: {ignore: ['(']}\n")
    for arguments, reason in [
        ([tmp_path / "absent.log"], "No such file"),
        ([tmp_path], "Is a directory"),
        ([packed], "zcat"),
        ([LOGS / "asan.log", "--recipe", recipe], "recipe.yml:2:"),
        ([LOGS / "asan.log", "--recipe", tmp_path / "absent.yml"], "absent.yml"),
    ]:
        assert reason in heddle("explain", *arguments, status=2).stderr


def explain_stream(heddle, chunks):
    """Return the failures, and the peak memory in bytes."""
    with heddle.start("explain", "--json", "-", stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdin.writelines(chunks)
        process.stdin.flush()
        with open(f"/proc/{process.pid}/status") as status:
            peak = next(int(line.split()[1]) for line in status if line.startswith("VmHWM"))
        printed, _ = process.communicate()
    assert process.returncode == os.EX_OK
    return json.loads(printed)["failures"], peak * 1024


def test_a_cause_in_the_middle_of_200_mb_is_found_in_constant_memory(heddle):
    megabyte = b"[12/900] Building CUDA object src/CMakeFiles/core.dir/gemm.cu.o\n" * 16384
    half = [megabyte] * 100
    (failure,), peak = explain_stream(heddle, [*half, f"{CAUSE}\n".encode(), *half])
    _, small_peak = explain_stream(heddle, [f"{CAUSE}\n".encode(), megabyte])
    assert (failure["line"], failure["text"]) == (100 * 16384 + 1, CAUSE)
    assert SANITIZED or peak < small_peak + 4 * 2**20


def test_binary_junk_and_a_line_of_50_mb_do_no_harm(heddle):
    junk = random.Random(1).randbytes(5 * 2**20).replace(b"\n", b"")
    chunks = [b"start\n", junk, b"\n", *[b"x" * 2**20] * 50, b" nvcc fatal : Unknown option '-q'\n", CAUSE.encode()]
    failures, peak = explain_stream(heddle, chunks)
    assert [(failure["line"], failure["category"]) for failure in failures] == [
        (3, "unsupported-compiler-flag"),
        (4, "missing-header"),
    ]
    assert "Unknown option" in failures[0]["text"]
    assert SANITIZED or peak < 40 * 2**20


@pytest.mark.parametrize(
    ("intruder", "category"), [(f" {CAUSE}", "missing-header"), ("[  FAILED  ] Sum.Drift (1 ms)", "test-failure")]
)
def test_what_lands_in_the_middle_of_a_warning_is_still_found(heddle, intruder, category):
    warning = 'src/a.cu(3): warning #177-D: variable "x" was declared but never referenced\n'
    failures, _ = explain_stream(heddle, [f"{warning}{warning[:40]}{intruder}\n{warning}".encode()])
    assert [(failure["line"], failure["category"]) for failure in failures] == [(2, category)]


def test_a_package_that_is_there_but_unfit_is_not_one_to_install(heddle):
    (failure,) = heddle.json("explain", LOGS / "cmake-rejected-package.log")["failures"]
    assert failure["hint"].startswith("mesh_io is installed, but ")
