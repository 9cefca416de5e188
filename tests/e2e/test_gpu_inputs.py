"""`gpu_test.inputs`: what the step sees, and when an earlier pass stands, against the test-only driver."""

import fcntl
import json
from pathlib import Path

import pytest

from harness import ROOT
from harness.caches import commit_to_branch
from harness.cards import A100, CARD, H100, cuda_command, gpu_recipe, run_cell, step_of
from harness.forges import Hooked, commit_to_pull_request
from harness.manual import example
from harness.program import log_of

COUNT_RUN = f"echo run=1 >> {CARD}"
STEP = {"run": f"{COUNT_RUN}; cat data/*; ! grep -q broken=1 {CARD}", "inputs": ["data"]}
CMAKE = """cmake_minimum_required(VERSION 3.18)
project(blur CUDA)
add_library(blur SHARED blur.cu)
set_target_properties(blur PROPERTIES VERSION 1.2)
add_executable(tests tests.cu)
target_link_libraries(tests blur)
add_library(other OBJECT other.cu)
"""


@pytest.fixture(autouse=True)
def card(machine):
    machine.add(H100)


@pytest.fixture
def runs(machine):
    return lambda: len(machine.written(0, "run"))


def origin_of(build):
    assert build["state"] == "passed", build
    return step_of(build["cells"][0]).get("reused_from", {}).get("build")


def test_the_step_sees_only_its_inputs_and_nothing_that_tells_the_commit(heddle, repository):
    script = "echo files $(find . ~ -mindepth 1 | sort); stat -c 'time %Y' data/a built; env"
    repository.commit({"data/a": "", "data/b": ""})
    step = {"run": script, "inputs": ["data/a", "built"]}
    log = log_of(run_cell(heddle, repository, step, build="touch built other ~/left"))
    assert "files ./built ./data ./data/a\ntime 946700017\ntime 946700018\n" in log
    assert "HEDDLE_SM=" in log
    assert "SOURCE_DATE_EPOCH" not in log


def test_a_pattern_that_matches_nothing_fails_the_cell_before_it_takes_a_card(heddle, repository):
    cell = run_cell(heddle, repository, {"run": "true", "inputs": ["build/tset"]}, status=1)
    assert (cell["state"], cell["cards"]) == ("failed", [])
    assert cell["failures"][0]["text"].endswith("gpu_test.inputs: no file matches build/tset")


def test_a_failure_names_the_file_that_was_not_declared(heddle, repository):
    ways = {
        "data": "cat data/b",
        "library": "./app",
        "silent": "test -e data/b",
    }
    script = "".join(f"if [ $HEDDLE_VAR_WAY = {way} ]; then {command}; fi\n" for way, command in ways.items())
    build = "echo 'int main(){}' > a.c; cc -shared a.c -o data/liba.so; cc a.c -o app -Wl,--no-as-needed -Ldata -la"
    step = {"run": script, "inputs": ["app", "data/a"]}
    repository.write({"data/a": "", "data/b": ""} | gpu_recipe(step, build=build, matrix={"vars": {"way": list(ways)}}))
    cells = heddle.json("run", repository, status=1)["cells"]
    data, library, silent = (cell["failures"][0]["hint"] for cell in cells)
    assert data == "data/b is in the checkout, but the step sees only its inputs. Add it to `gpu_test.inputs`."
    assert library.startswith("data/liba.so is in the checkout")
    assert "sees only the files in `gpu_test.inputs`" in silent


def test_files_that_are_no_inputs_still_tell_which_failures_are_expected(heddle, repository):
    report = """<testsuites><testsuite doctest_version="2.4.9">
    <testcase classname="/src/tests/d.cu" name="gap"><failure message="1 == 2"/></testcase></testsuite></testsuites>"""
    log = (ROOT / "tests/runner_logs/catch2-fails.log").read_text()
    repository.commit({"out/d.xml": report, "tests/d.cu": 'TEST_CASE("gap" * doctest::may_fail()) {}', "old.log": log})
    script = "test ! -e tests; test ! -e old.log; cat out/old.log; cp out/d.xml r.xml"
    step, build = {"run": script, "reports": ["r.xml"], "inputs": ["out"]}, "cp old.log out"
    cell = run_cell(heddle, repository, step, build=build)
    assert step_of(cell)["tests"] == {"passed": 0, "failed": 0, "skipped": 1}

    for changed in ("old.log", "tests/d.cu"):
        run_cell(heddle, repository, step, status=1, build=f"{build}; echo >> {changed}", env={"CHANGED": changed})


def test_ctest_leaves_no_test_out_silently(heddle, repository):
    cmake = "cmake_minimum_required(VERSION 3.18)\nproject(p NONE)\nenable_testing()\nadd_subdirectory(a/b)\n"
    repository.write(
        {"CMakeLists.txt": cmake + "add_test(top true)", "a/b/CMakeLists.txt": "add_test(deep /src/out/deep)"}
    )
    step, build = {"run": "ctest --test-dir out"}, "cmake -B out; cp /bin/true out/deep"
    cell = run_cell(heddle, repository, step | {"inputs": ["out/CTestTestfile.cmake"]}, status=1, build=build)
    assert cell["failures"][0]["hint"].startswith("out/deep is in the checkout")
    cell = run_cell(heddle, repository, step | {"inputs": ["out/deep"]}, status=3, build=build)
    assert "sees only the files in `gpu_test.inputs`" in cell["reason"]


def test_a_real_build_of_an_unrelated_commit_keeps_the_evidence_and_takes_no_lease(heddle, repository, machine):
    launches = cuda_command("launch('_Z4blurv'); launch('_Z4blurv')")
    changes = {"run: out/tests\n": f"run: {json.dumps(f'{COUNT_RUN}; out/tests; {launches}')}\n"}
    sources = {
        ".heddle.yml": example("docs/gpus.md", "inputs:", changes),
        "CMakeLists.txt": CMAKE,
        "blur.cu": "__global__ void blur() {}\nnamespace { __global__ void unused() {} }\nvoid (*kept)() = unused;",
        "tests.cu": "extern void (*kept)();\nint main() { return !kept; }",
        "other.cu": "__global__ void other() {}",
        "tests/data/a": "",
    }
    repository.commit(sources)
    first = heddle.json("run", repository)["cells"][0]
    repository.commit({"other.cu": "__global__ void renamed() {}"})
    with open(machine.locks / f"heddle-{first['cards'][0]['uuid']}.lock") as lease:
        fcntl.flock(lease, fcntl.LOCK_EX)
        second = heddle.json("run", repository)["cells"][0]

    assert machine.written(0, "run") == ["1"]
    assert (second["evidence"], second["cards"], second["reused_from"]) == ("ran", first["cards"], None)
    assert Path(first["log"]).is_relative_to(step_of(second)["reused_from"]["run"])
    assert "step gpu_test is not run again" in log_of(second).splitlines()[step_of(second)["line"] - 1]
    kernels = json.loads(Path(second["kernels"]).read_text())["items"]
    assert sorted((kernel["source"], kernel["name"][-9:], kernel["launches"]) for kernel in kernels) == [
        ("blur.cu", ":unused()", 0),
        ("blur.cu", "blur()", 2),
        ("other.cu", "renamed()", 0),
    ]


def test_a_pass_stands_only_while_all_that_the_step_depends_on_is_equal(heddle, repository, machine, runs):
    def has_run(step=STEP, *arguments, **more):
        repository.write(gpu_recipe(step, **more))
        before = runs()
        printed = heddle("run", repository, *arguments).stdout
        assert ("gpu_test result reused in 1 cell" in printed) == (runs() == before), printed
        return runs() > before

    repository.commit({"data/a": "1"})
    assert has_run()
    assert not has_run(build="touch other", test="true")
    assert has_run(STEP, "--no-cache")
    assert has_run(STEP | {"fail": "wrong"})
    assert has_run(env={"SIZE": 2})
    assert has_run(build="chmod +x data/a")
    assert has_run(matrix={"sm": 80})
    machine.set_driver(version="580.2")
    assert has_run()
    machine.set(0, model="NVIDIA H200")
    assert has_run()
    assert not has_run()
    heddle.configure("sandbox: off")
    step = STEP | {"run": f"echo run=1 >> {machine.root}/dev/nvidia7"}
    assert has_run(step)
    assert has_run(step)


def test_a_pass_on_a_card_that_the_cell_would_not_get_does_not_stand(heddle, repository, machine):
    machine.add(A100)
    repository.commit({"data/a": "1"})
    for allowed, model in ((0, "NVIDIA H100"), (1, "NVIDIA A100")):
        heddle.configure(f"gpus: {{allow: [{allowed}]}}")
        cell = run_cell(heddle, repository, STEP, matrix={"sm": 80})
        assert (cell["cards"][0]["model"], "reused_from" in step_of(cell)) == (model, False)


def test_inputs_that_have_failed_or_were_flaky_are_always_tested(daemon, repository, machine, runs):
    repository.commit({"data/a": "1"} | gpu_recipe(STEP))
    daemon.add_project("p", repository)
    first = daemon.build("p")
    repository.commit({"README": "1"})
    second = daemon.build("p")
    assert (origin_of(second), runs()) == (first["id"], 1)
    assert [test["name"] for test in daemon.get(f"cells/{second['cells'][0]['id']}")["tests"]] == ["gpu_test"]
    assert [test["runs"] for test in daemon.get("projects/p/tests")["items"]] == [1]

    # A tag's build writes no cache, and its failure counts all the same.
    repository.git("tag", "v1")
    tagged = daemon.build("p", "v1")
    assert origin_of(tagged) == first["id"]
    machine.set(0, broken=1)
    assert daemon.rerun(f"builds/{tagged['id']}")["state"] == "failed"
    device = machine.root / "dev/nvidia7"
    device.write_text(device.read_text().replace("broken=1", "broken=0"))
    assert [origin_of(daemon.build("p")) for _ in range(2)] == [None, None]

    fails_once = f"grep -q tried= {CARD} || {{ echo tried=1 >> {CARD}; false; }}"
    repository.commit(gpu_recipe(STEP | {"run": fails_once, "retries": 1}))
    assert [origin_of(daemon.build("p")) for _ in range(3)] == [None, None, None]


def test_a_pass_serves_only_the_builds_that_trust_its_scope(daemon, repository):
    repository.commit({"data/a": "main"} | gpu_recipe(STEP))
    hooked = Hooked(daemon, repository)
    main = daemon.build("p")
    commit_to_branch(repository, "docs", {"README": "1"})
    assert origin_of(daemon.build("p", "docs")) == main["id"]

    changed = {"data/a": "changed"}
    assert origin_of(hooked.approve(commit_to_pull_request(repository, changed))) is None
    commit_to_branch(repository, "feature", changed)
    assert origin_of(daemon.build("p", "feature")) is None
    repository.commit(changed)
    assert origin_of(daemon.build("p")) is None
