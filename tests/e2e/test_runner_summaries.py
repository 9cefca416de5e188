"""A test runner's own summary outweighs the exit status, also where CTest hides it."""

import json

import pytest

from harness import ROOT
from harness.cards import step_of
from harness.program import log_of

SAMPLES = ROOT / "tests/runner_logs"
PYTHON = "/usr/bin/python3"
UNITTEST = """import unittest
class Sums(unittest.TestCase):
    def test_good(self): pass
    def test_bad(self): print("noise\\n" * 9000, flush=True); self.assertEqual(1, 2)
    @unittest.skip("no card")
    def test_off(self): pass
unittest.main(exit=False)
"""
CTEST_PROJECT = f"""cmake_minimum_required(VERSION 3.21)
project(p NONE)
enable_testing()
function(program name)
  add_test(NAME ${{name}} COMMAND ${{ARGN}} WORKING_DIRECTORY ${{CMAKE_SOURCE_DIR}})
endfunction()
program(plain true)
program(lost cat googletest-fails.log)
program(long {PYTHON} sums.py Sums.test_bad)
program(skipping cat googletest-skips.log)
program(lenient cat googletest-fails.log)
set_tests_properties(lenient PROPERTIES PASS_REGULAR_EXPRESSION PASSED)
program(sound-will-fail sh -c "cat googletest-fails.log && false")
set_tests_properties(sound-will-fail PROPERTIES WILL_FAIL ON)
program(sound-pattern cat googletest-fails.log)
set_tests_properties(sound-pattern PROPERTIES PASS_REGULAR_EXPRESSION "1 FAILED TEST")
program(sound-exits sh -c "cat googletest-exits.log && exit 77")
set_tests_properties(sound-exits PROPERTIES SKIP_RETURN_CODE 77)
program(sound-nested cat googletest-nested.log)
program(sound-retried sh -c "test -e tried || ! touch tried")
"""
CTEST = "ctest --test-dir build"
DOCTEST_REPORT = """<testsuites><testsuite doctest_version="2.4.9">
<testcase classname="/src/d.cpp" name="known gap/small"><failure message="1 == 2"/></testcase>
</testsuite></testsuites>"""


@pytest.fixture
def run(heddle, repository):
    def run_cell(test, status, files=None, build="true", **more):
        recipe = {"verify": False, "build": build, "test": test, **more}
        repository.commit({".heddle.yml": json.dumps(recipe), "sums.py": UNITTEST} | (files or {}))
        return heddle.json("run", repository, status=status)["cells"][0]

    return run_cell


@pytest.fixture
def ctest(run):
    files = {path.name: path.read_text() for path in SAMPLES.glob("googletest-*")} | {"CMakeLists.txt": CTEST_PROJECT}
    return lambda test, status: run(test, status, files, build="cmake -B build")


def states(cell):
    return {test["name"]: test["state"] for test in cell["tests"]}


def test_a_failed_case_has_the_signature_that_it_has_with_a_failing_status(run):
    lost = run(f"{PYTHON} sums.py -v", 1)
    assert "unittest says that a test failed" in lost["reason"]
    assert states(lost) == {
        "test": "failed",
        "__main__.Sums.test_bad": "failed",
        "__main__.Sums.test_good": "passed",
        "__main__.Sums.test_off": "skipped",
    }
    assert lost["failures"] == run(f"{PYTHON} sums.py -v; false", 1)["failures"]
    assert run(f"{PYTHON} sums.py", 0, triage={"ignore": ["^FAILED"]})["state"] == "passed"


def test_a_step_that_skips_every_case_is_no_pass(run):
    assert "no test ran: OK (skipped=1)" in run(f"{PYTHON} sums.py Sums.test_off", 3)["reason"]


def test_a_log_from_the_checkout_may_be_printed_but_one_that_a_step_wrote_counts(run):
    files = {"old.log": (SAMPLES / "catch2-fails.log").read_text()}
    assert states(run(f"cat old.log; {PYTHON} sums.py Sums.test_good", 0, files)) == {"test": "passed"}
    run("cat new.log", 1, build=f"{PYTHON} sums.py 2>new.log")


@pytest.mark.parametrize("reports", [[], ["build/r.xml"]])
def test_ctest_hides_no_failed_case(ctest, reports):
    flags = "--output-junit r.xml" if reports else "-Q"
    cell = ctest({"run": f"{CTEST} -E sound {flags}"} | ({"reports": reports} if reports else {}), 1)
    assert "a program that CTest or Meson passed" in cell["reason"]
    assert [failure["test"] for failure in cell["failures"]] == ["Bad.Sums", "test_bad"]
    assert {name for name, state in states(cell).items() if state == "failed"} - {"test"} == {"lost", "long", "lenient"}


@pytest.mark.parametrize("reports", [{}, {"reports": ["build/r.xml"]}])
def test_ctest_may_expect_a_failure_or_retry(ctest, reports):
    script = f"{CTEST} -V -R sound --repeat until-pass:2 --output-junit r.xml; cat build/Testing/Temporary/LastTest.log"
    cell = ctest({"run": script} | reports, 0)
    assert [test["name"] for test in cell["tests"] if test["flaky"]] == ["sound-retried"]


def test_ctest_passes_nothing_if_its_programs_skip_every_case(ctest):
    assert "skipped all their cases" in ctest(f"{CTEST} -R skipping", 3)["reason"]


@pytest.mark.parametrize("folder", ["/src", "$HOME", "/tmp"])
def test_a_second_ctest_does_not_hide_what_the_first_hid(ctest, folder):
    """The second run cannot end before its output is read, since that does not fit in a pipe."""
    loud = "echo 'add_test(loud seq 300000)' >>build/CTestTestfile.cmake"
    cell = ctest(f"cd {folder}; cmake -S /src -B build; {loud}; {CTEST} -R lost; {CTEST} -V -R loud", 1)
    assert [failure["test"] for failure in cell["failures"]] == ["Bad.Sums"]


def test_doctests_report_does_not_fail_a_case_that_may_fail(run):
    step = {"run": "cp doctest.xml r.xml", "reports": ["r.xml"]}
    files = {"doctest.xml": DOCTEST_REPORT, "d.cpp": 'TEST_CASE("known gap" * doctest::may_fail()) {}'}
    assert step_of(run(step, 0, files), "test")["tests"] == {"passed": 0, "failed": 0, "skipped": 1}
    run(step, 1, {"d.cpp": 'TEST_CASE("known gap") {}\nTEST_CASE("other" * doctest::may_fail()) {}'})


def test_a_retry_that_the_runner_does_not_name_makes_the_step_flaky(run):
    cell = run("cat pytest.log", 0, {"pytest.log": (SAMPLES / "pytest-rerun-quiet.log").read_text()})
    assert [(test["name"], test["flaky"]) for test in cell["tests"]] == [("test", True)]
    assert "1 rerun" in log_of(cell)


MESON_PROJECT = """project('p.q')
test('lost', find_program('cat'), args: files('googletest-fails.log'))
test('skipping', find_program('cat'), args: files('googletest-skips.log'))
test('expected', find_program('sh'), args: ['-c', 'cat ../googletest-fails.log; false'], should_fail: true)
test('plain', find_program('true'))
"""


@pytest.mark.parametrize(
    ("test", "status", "reason"),
    [
        ("meson test -C build lost plain; meson test -C build plain", 1, "a case failed in a program"),
        ("meson test -C build skipping", 3, "no test ran"),
        ({"run": "meson test -C build skipping", "reports": ["build/meson-logs"]}, 3, "no test ran"),
        ("meson test -C build skipping expected plain", 0, ""),
    ],
    ids=["lost", "skipped", "reported", "sound"],
)
def test_meson_hides_no_summary(run, test, status, reason):
    files = {path.name: path.read_text() for path in SAMPLES.glob("googletest-*")} | {"meson.build": MESON_PROJECT}
    assert reason in (run(test, status, files, build="meson setup build")["reason"] or "")


def test_a_crash_fails_the_step_unless_the_script_expects_it(heddle, repository):
    scripts = {
        "bash": "bash drops.sh",
        "make": "make -f loop.mk",
        "assertion": "sh -c './crash abort; true'",
        "sound-step": "if ./crash; then false; fi",
        "sound-script": "bash expects.sh",
        "sound-generated": "cp expects.sh made.sh; bash made.sh",
        "sound-word": "echo Aborted",
        "sound-ignored": "bash ignored.sh",
    }
    recipe = {
        "matrix": {"cuda": "none", "vars": {"case": list(scripts)}},
        "build": "cc crash.c -o crash",
        "overrides": [{"where": {"case": name}, "test": script} for name, script in scripts.items()],
        "triage": {"ignore": ["^ignored.sh: line"]},
    }
    files = {
        ".heddle.yml": json.dumps(recipe),
        "crash.c": "#include <assert.h>\nint main(int count, char **words) { assert(count == 1); return *words[1]; }",
        "drops.sh": "echo start\n./crash || echo failed\necho done\n",
        "ignored.sh": "./crash\necho done\n",
        "loop.mk": "check:\n\tfor test in ./crash true; do $$test; done\n",
        "expects.sh": "if ./crash; then exit 1; fi\n./crash \\\n  abort\n\n[ $? = 134 ]\n",
    }
    repository.commit(files)

    cells = {cell["axes"]["case"]: cell for cell in heddle.json("run", repository, status=1)["cells"]}

    assert {name: cell["state"] for name, cell in cells.items()} == {
        name: "passed" if name.startswith("sound-") else "failed" for name in scripts
    }
    assert "exited with status 0, but a program crashed" in cells["make"]["reason"]
    line = int(log_of(cells["bash"]).split("a pattern for line ")[1].split()[0])
    assert log_of(cells["bash"]).splitlines()[line - 1].startswith("drops.sh: line 2:")
