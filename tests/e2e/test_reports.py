"""What `reports`, `retries`, `pass` and `fail` make of a test step, and each test's history."""

import json

import pytest

from harness.cards import step_of
from harness.program import log_of

PASSING = '<testsuite><testcase name="a"/></testsuite>'
FAILING = '<testsuite><testcase name="a"><failure message="wrong"/></testcase></testsuite>'
LAUGHS = '<!DOCTYPE t [<!ENTITY a "aaaaaaaa"><!ENTITY b "&a;&a;&a;&a;">]><testsuite name="&b;"/>'
CTEST_PROJECT = """cmake_minimum_required(VERSION 3.21)
project(p NONE)
enable_testing()
add_test(good true)
add_test(drift sh -c "echo relative error 0.02 exceeds rtol 0.01; false")
add_test(silent false)
add_test(absent sh -c "exit 77")
set_tests_properties(absent PROPERTIES SKIP_RETURN_CODE 77)
"""
PYTEST_FILE = """import pytest
def test_good(): pass
class TestSum:
    def test_drift(self): assert 1.5 == pytest.approx(1.0, abs=0.1)
@pytest.mark.skip(reason="no card")
def test_absent(): pass
"""
GTEST_FILE = """#include <gtest/gtest.h>
TEST(Sum, Good) {}
TEST(Sum, Drift) { EXPECT_NEAR(1.5, 1.0, 0.1); }
TEST(Sum, Absent) { GTEST_SKIP(); }
TEST(Sum, DISABLED_Off) {}
"""


def recipe(test, build="true", **more):
    return {".heddle.yml": json.dumps({"verify": False, "build": build, "test": test, **more})}


def reporting(script, **more):
    return {"run": script, "reports": ["report.xml"], **more}


@pytest.fixture
def run(heddle, repository):
    def run_cell(test, status, files=None, **more):
        repository.write(recipe(test, **more) | (files or {}))
        return heddle.json("run", repository, status=status)["cells"][0]

    return run_cell


def states(cell):
    return {test["name"]: test["state"] for test in cell["tests"]}


def categories(cell):
    return {failure["test"]: failure["category"] for failure in cell["failures"]}


def test_ctests_report_explains_what_its_log_leaves_out(run):
    signatures = []
    for flag in ("", "--output-on-failure"):
        step = reporting(f"ctest {flag} --output-junit report.xml")
        cell = run(step, 1, {"CMakeLists.txt": CTEST_PROJECT}, build="cmake .")
        assert states(cell) == {"good": "passed", "drift": "failed", "silent": "failed", "absent": "skipped"}
        assert categories(cell) == {"drift": "numerical-tolerance", "silent": "test-failure"}
        drift = cell["failures"][0]
        assert (drift["observed"], drift["limit"]) == (0.02, 0.01)
        assert log_of(cell).splitlines()[drift["line"] - 1] == drift["text"]
        signatures.append([failure["signature"] for failure in cell["failures"]])
    assert signatures[0] == signatures[1]


def test_a_fault_of_the_machine_that_only_the_report_shows_is_an_error(run):
    project = CTEST_PROJECT.replace("relative error 0.02 exceeds rtol 0.01", "No space left on device")
    cell = run(reporting("ctest --output-junit report.xml"), 3, {"CMakeLists.txt": project}, build="cmake .")
    assert "No space left" in cell["reason"]


def test_pytests_report_and_its_log_name_one_failure(run):
    cell = run(reporting("/usr/bin/python3 -m pytest --junitxml=report.xml"), 1, {"test_x.py": PYTEST_FILE})
    assert states(cell) == {
        "test_x.test_good": "passed",
        "test_x.TestSum.test_drift": "failed",
        "test_x.test_absent": "skipped",
    }
    assert categories(cell) == {"test_x.TestSum.test_drift": "numerical-tolerance"}
    assert cell["tests"][1]["signature"] == cell["failures"][0]["signature"]


def test_googletests_failures_count_even_when_its_status_is_thrown_away(run):
    step = {"run": "./sums --gtest_output=xml:out/ || true", "reports": ["out"]}
    cell = run(step, 1, {"sums.cpp": GTEST_FILE}, build="c++ -o sums sums.cpp -lgtest -lgtest_main")
    assert step_of(cell, "test")["tests"] == {"passed": 1, "failed": 1, "skipped": 2}
    assert categories(cell) == {"Sum.Drift": "numerical-tolerance"}


@pytest.mark.parametrize(
    ("script", "words"),
    [
        (f"echo '{PASSING[:-8]}' > report.xml", "the report is cut short"),
        (f"echo '{LAUGHS}' > report.xml", "declares entities"),
        ("truncate -s 9G report.xml", "limit of 64 MiB"),
        ("mkfifo report.xml", "report.xml is not a file"),
        ("ln -s /etc/os-release report.xml", "report.xml leads out of the checkout"),
        ("true", "the step wrote no report.xml"),
        ("echo '<testsuite/>' > report.xml", "no test ran"),
        ("echo '<testsuite><testcase><skipped/></testcase></testsuite>' > report.xml", "only skipped ones"),
    ],
)
def test_a_report_that_shows_no_pass_is_an_error(run, script, words):
    cell = run(reporting(script), 3)
    assert (cell["state"], step_of(cell, "test")["state"]) == ("error", "stopped")
    assert words in cell["reason"]


def test_a_linked_folder_does_not_lead_reports_or_artifacts_out_of_the_checkout(run):
    cell = run({"run": "ln -s /etc out", "reports": ["out/os-*"]}, 3)
    assert "leads out of the checkout" in cell["reason"]
    cell = run("true", 1, build="ln -s /etc out", artifacts=["out/os-release"])
    assert ("leads out of the checkout" in cell["reason"], cell["artifacts"]) == (True, [])


def test_a_report_from_before_the_step_is_not_its_own(run):
    assert "from before it" in run(reporting("true"), 3, {"report.xml": PASSING})["reason"]


def test_a_crash_fails_the_cell_though_it_cuts_the_report_short(run):
    cell = run(reporting("echo '<testsuite>' > report.xml; exit 139"), 1)
    assert "cut short" in log_of(cell)
    assert states(cell) == {"test": "failed"}


@pytest.mark.parametrize("script", ["ctest -L none", "ctest -R absent", "/usr/bin/python3 -m pytest -k absent"])
def test_a_runner_that_ran_nothing_is_no_pass_with_no_report_either(run, script):
    cell = run(script, 3, {"CMakeLists.txt": CTEST_PROJECT, "test_x.py": PYTEST_FILE}, build="cmake .")
    assert "no test ran" in cell["reason"]


def test_patterns_judge_a_program_that_always_exits_with_0(run):
    patterns = {"pass": "^Result = PASS$", "fail": "Result = F"}
    assert run({"run": r"printf '\e[32mResult = PASS\e[0m\r\n'"} | patterns, 0)["state"] == "passed"
    assert "no line matches its `pass` pattern" in run({"run": "echo done"} | patterns, 1)["reason"]
    cell = run({"run": "echo Result = PASS; printf 'Result = F'"} | patterns, 1)
    (failure,) = cell["failures"]
    assert failure["text"] == log_of(cell).splitlines()[failure["line"] - 1] == "Result = F"


def test_every_retry_is_kept_and_a_test_that_recovers_is_flaky(run, heddle, repository):
    script = f"if [ -e tried ]; then echo '{PASSING}'; else touch tried; echo '{FAILING}'; fi > report.xml"
    cell = run(reporting(script, retries=3), 0)
    (test,) = cell["tests"]
    assert [(one["state"], one["message"]) for one in test["tries"]] == [("failed", "wrong"), ("passed", None)]
    assert (test["flaky"], cell["failures"], cell["reason"], step_of(cell, "test")["retries"]) == (True, [], None, 1)
    assert "flaky in 1 cell: a (failed 1 of 2 tries)" in heddle("run", repository).stdout

    (test,) = run({"run": "false", "retries": 2}, 1)["tests"]
    assert (len(test["tries"]), test["flaky"]) == (3, False)


def test_history_keeps_margins_and_finds_flakiness_across_builds_of_one_commit(mounted, daemon, repository):
    daemon.add_project("p", repository)

    def build(error):
        (mounted / "error").write_text(error)
        return daemon.build("p")["cells"][0]["tests"][0]

    script = f"e=$(cat {mounted}/error); [ $e = 0 ] || {{ echo error $e exceeds tolerance 0.1; false; }}"
    repository.commit(recipe(script))
    assert not build("0")["flaky"]
    repository.commit({})
    assert not build("0.2")["flaky"]
    assert not build("0.3")["flaky"]
    assert daemon.get("projects/p/tests?flaky=true")["items"] == []
    assert build("0")["flaky"]

    (test,) = daemon.get("projects/p/tests?flaky=true&name=TES")["items"]
    assert (test["runs"], test["failed"], test["flaky"], test["flaky_rate"]) == (4, 2, 3, 0.75)
    runs = daemon.get(f"projects/p/tests/{test['id']}/runs")["items"]
    assert [run["tries"][0]["observed"] for run in runs] == [None, 0.3, 0.2, None]

    daemon.add_project("other", repository, public=True)
    daemon.get(f"projects/other/tests/{test['id']}/runs", status=404)
    assert daemon.request("GET", "projects/p/tests", token=None).status in (401, 404)
    daemon.call("DELETE", "projects/p", status=204)


def test_a_cell_lists_its_failed_tests_first_and_the_history_has_the_rest(daemon, repository):
    cases = "".join(f'<testcase name="t{number}"/>' for number in range(1500))
    repository.commit(recipe(reporting("cp many report.xml")) | {"many": FAILING.replace(">", f">{cases}", 1)})
    daemon.add_project("p", repository)
    (cell,) = daemon.build("p")["cells"]
    assert (len(cell["tests"]), cell["tests"][0]["name"]) == (1000, "a")
    assert step_of(cell, "test")["tests"]["passed"] == 1500
    assert daemon.get(f"projects/p/tests?cell={cell['id']}&name=t1499")["items"][0]["state"] == "passed"
