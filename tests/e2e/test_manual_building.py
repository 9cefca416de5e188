"""The manual's examples of building with no daemon: first steps, toolchains and recipes."""

import json
import re

from harness import NEW_GLIBC, ROOT
from harness.cards import A100, ALLOCATE, CARD, H100, step_of
from harness.git_http import HttpServer
from harness.history import MISSING_HEADER
from harness.manual import Terminal, assert_shows, example
from harness.program import log_of
from harness.repository import KERNEL, script_recipe
from harness.toolchains import private_heddle, shared_toolkit

SCRIPTS_ONLY = "verify: false\n"


def make_runs(script):
    return {"Makefile": f"all:\n\t@{script}\n"}


def ctest_runs(script):
    """A CMake project with one test, and nothing to compile."""
    lists = "project(app NONE)\nenable_testing()\nadd_test(NAME sums COMMAND sh ${CMAKE_SOURCE_DIR}/test.sh)\n"
    return {"CMakeLists.txt": f"cmake_minimum_required(VERSION 3.22)\n{lists}", "test.sh": script}


def planned(heddle, repository, recipe, *options):
    repository.write({".heddle.yml": recipe})
    return heddle.json("plan", repository, *options)["cells"]


def test_the_readmes_first_build_finds_the_header_that_cuda_dropped(terminal, heddle, repository):
    heddle.need("cuda-12.4", "cuda-12.8", "cuda-12.9", "cuda-13.0")
    repository.write({"main.cu": f"#include <nvToolsExt.h>\n{KERNEL}"} | make_runs("nvcc -c main.cu"))
    axes = re.search(r"With `(cuda: .*?)` and `(sm: .*?)`", (ROOT / "README.md").read_text()).groups()
    edits = "; ".join(f"s/^  {axis.split()[0]}.*/  {axis}/" for axis in (*axes, "compiler: gcc-12"))
    edit_first = {"heddle toolchain install": f"sed -i '{edits}' .heddle.yml; heddle toolchain install"}

    printed = terminal(example("README.md", "heddle init", edit_first), status=1)

    assert_shows(printed, "…" + example("README.md", "8 cells"))


def test_running_a_tree_an_address_and_a_part(terminal, heddle, repository, tmp_path):
    heddle.need("cuda-13.0")
    matrix = "matrix: {cuda: 13.0, sm: [80, 90a, 100]}\ntiers: {quick: pairwise}"
    repository.commit({".heddle.yml": script_recipe("false")})
    repository.git("tag", "v2.1")
    repository.write({".heddle.yml": script_recipe("true", matrix)})
    repository.write({"other.yml": script_recipe("test ! -e other.yml", "matrix: {sm: [75, 80]}")})

    with HttpServer(tmp_path) as server:
        address = {"https://example.org/lib.git": f"{server.url}/project"}
        printed = terminal(example("docs/commands.md", "heddle plan", address))

    assert re.findall(r"^\d cells?: (.*)", printed, re.MULTILINE) == ["3 passed", "2 passed", "1 passed", "3 queued"]


def test_building_twice_names_what_differs(terminal, repository):
    recipe = script_recipe("echo same > same; head -c 16 /dev/urandom > random", "artifacts: [same, random]")
    repository.commit({".heddle.yml": recipe})
    assert re.findall(r"(\w+) differs", terminal(example("docs/reproducibility.md", "--twice"), status=1)) == ["random"]


def test_explaining_a_log(terminal, repository):
    repository.write({"build.log": f"[1/2] Building CUDA object trace.cu.o\n{MISSING_HEADER}\n"})
    terminal.follow(example("docs/signatures.md", "heddle explain"))


def shape_of(pin):
    return {name: value if name in ("source", "specs") else type(value) for name, value in pin.items()}


def test_installing_and_locking_toolchains(heddle, repository, tmp_path):
    own = private_heddle(tmp_path / "own")
    own("toolchain", "add", shared_toolkit(heddle, "cuda-12.4"))  # with no toolkit at all, the doctor exits with 3
    recipe = script_recipe("true", "matrix: {cuda: 12.9, compiler: gcc-12}\npackages: [eigen]")
    repository.write({".heddle.yml": recipe})

    assert "0 problems" in Terminal(own, repository)(example("docs/toolchains.md", "heddle doctor"))

    sources = {item["name"]: item["source"] for item in own.json("toolchain", "list")["items"]}
    assert sources["cuda-12.9"] == sources["gcc-13"] == "conda-forge"
    assert own.json("run", repository)["state"] == "passed"
    written = json.loads((repository.path / ".heddle.lock").read_text())
    shown = json.loads(example("docs/toolchains.md", '"hosts"'))
    assert (written.keys(), written["format"]) == (shown.keys(), shown["format"])
    if NEW_GLIBC:
        shown["hosts"]["x86_64"]["gcc-12/x86_64"] = shown["hosts"]["x86_64"]["cuda-12.9"]  # a fallback is a download
    shapes = [{key: shape_of(pin) for key, pin in lock["hosts"]["x86_64"].items()} for lock in (written, shown)]
    assert shapes[0] == shapes[1]


def test_the_whole_recipe_plans_its_matrix_and_builds_a_cell(heddle, repository):
    heddle.need("cuda-12.9")
    recipe = example("docs/recipe.md", "artifacts: [build/app]", {"cublas": "nvtx"})  # cuBLAS is a large download
    assert len(planned(heddle, repository, recipe)) == 3 * 3 * 3 * 2 + 1
    lists = """cmake_minimum_required(VERSION 3.22)
        project(app CUDA)
        add_executable(app main.cu)
        enable_testing()
        add_test(NAME exits COMMAND app)
        set_tests_properties(exits PROPERTIES LABELS cpu)
    """
    repository.write({"CMakeLists.txt": lists, "main.cu": f"static_assert(__cplusplus > 201703);\n{KERNEL}"})
    only = [f"--only={each}" for each in ("cuda=12.9", "compiler=gcc-12", "cpu=x86_64", "sm=90a", "std=20")]

    (cell,) = heddle.json("run", repository, *only)["cells"]

    assert (cell["evidence"], [artifact["path"] for artifact in cell["artifacts"]]) == ("compiled", ["build/app"])
    assert "100% tests passed" in log_of(cell)


def test_a_mistake_gets_its_place(heddle, repository):
    repository.write({".heddle.yml": "matrix:\n  cuda: 12.9\n  complier: gcc-12\nbuild: make\n"})
    assert heddle("plan", cwd=repository, status=2).stderr == "heddle: " + example("docs/recipe.md", "unknown key")


def test_choosing_cells(heddle, repository):
    cells = planned(heddle, repository, example("docs/recipe.md", "[75, 80+86]"))
    chosen = {(cell["axes"]["cuda"], cell["axes"]["sm"], cell["axes"]["std"]): cell["allow_failure"] for cell in cells}
    assert chosen == {
        **{(cuda, sm, "17"): False for cuda in ("12.4", "12.9") for sm in ("75", "80+86", "90")},
        ("12.9", "90", "20"): False,
        ("13.0", "100+120", "17"): True,
    }


def test_ranges(heddle, repository):
    cells = planned(heddle, repository, example("docs/recipe.md", '">=gcc-12,<gcc-14"'))
    pairs = {(cell["axes"]["cuda"], cell["axes"]["torch"]) for cell in cells}
    assert pairs == {("12.9", "2.7"), ("12.9", "2.10"), ("13.0", "2.10")}
    assert {cell["axes"]["compiler"] for cell in cells if cell["allow_failure"]} == {"gcc-12"}


def test_rows_with_no_matrix(heddle, repository):
    cells = planned(heddle, repository, example("docs/recipe.md", "task: docs"))
    assert [(cell["axes"].get("sm"), cell["axes"].get("task")) for cell in cells] == [
        ("80", None),
        ("90", None),
        (None, "docs"),
    ]


def test_overrides(heddle, repository):
    _, hopper, lint = planned(heddle, repository, example("docs/recipe.md", "ARCH: HOPPER90"))
    assert (hopper["override_lines"], hopper["settings"]["limits"], "test" in lint["settings"]) == (
        [7],
        {"time": "2h"},
        False,
    )
    assert heddle("plan", repository).stdout.endswith(example("docs/recipe.md", "with no override"))


def test_a_tiers_cells(heddle, repository):
    recipe = example("docs/recipe.md", "review:")
    assert [len(planned(heddle, repository, recipe, *tier)) for tier in ([], ["--tier=review"])] == [7, 2]


def test_tiers(heddle, repository):
    recipe = "matrix: {vars: {a: [1, 2, 3], b: [1, 2, 3], c: [1, 2, 3]}}\n" + example("docs/recipe.md", "smoke:")
    full, quick, smoke = (planned(heddle, repository, recipe, "--tier", tier) for tier in ("full", "quick", "smoke"))
    assert (len(full), len(smoke)) == (27, 3)
    assert len(quick) < len(full)
    for one, other in ("ab", "ac", "bc"):
        assert len({(cell["axes"][one], cell["axes"][other]) for cell in quick}) == 9


def test_dependencies_that_are_missing_name_the_command_that_gets_them(heddle, repository):
    """Getting these is a large download."""
    (cell,) = planned(heddle, repository, example("docs/recipe.md", "fmt>=9"))
    assert (cell["state"], "run `heddle toolchain install" in cell["reason"]) == ("error", True)


def test_a_step_gets_the_variables_of_the_table_and_those_of_env(heddle, repository):
    heddle.need("cuda-12.9")
    more = SCRIPTS_ONLY + "matrix: {cuda: 12.9, compiler: gcc-12, sm: [[80, 90a]]}\n"
    repository.write({".heddle.yml": more + example("docs/recipe.md", "TCNN_CUDA_ARCHITECTURES")} | make_runs("env"))

    (cell,) = heddle.json("run", repository)["cells"]

    given = dict(re.findall(r"^(\w+)=(.*)", log_of(cell), re.MULTILINE))
    assert (given["TCNN_CUDA_ARCHITECTURES"], given["NVCC_APPEND_FLAGS"]) == ("80;90a", given["NVCC_GENCODE"])
    table = (ROOT / "docs/recipe.md").read_text().split("\n| Variable |")[1].split("\n\n")[0]
    for row in table.splitlines()[2:]:
        columns = row.strip("| ").split(" | ")
        names, values = (re.findall(r"`(.*?)`", column) for column in columns)
        assert set(names) - {"HEDDLE_VAR_NAME"} <= given.keys()
        if columns[1].startswith("`"):  # values, and not a description
            assert [given[name] for name in names] == values * (len(names) // len(values))


def test_a_projects_own_triage_rules(heddle, repository):
    log = "probe.c:1:1: error: expected declaration\nno licence for gurobi\n"
    repository.write({".heddle.yml": example("docs/recipe.md", "triage:"), "log": log} | make_runs("cat log; false"))
    (cell,) = heddle.json("run", repository, status=None)["cells"]
    found = [(failure["category"], failure["hint"]) for failure in cell["failures"]]
    assert found == [("infrastructure", "Renew the solver's licence")]


def test_a_gpu_test_gets_its_model_and_a_second_try(heddle, repository, machine):
    machine.add(A100 | {"gib": 16}, H100)
    second_time = f"{ALLOCATE}; echo try=1 >> {CARD}; test $(grep -c try= {CARD}) = 2"
    repository.write({".heddle.yml": SCRIPTS_ONLY + example("docs/gpus.md", "model: H100")} | ctest_runs(second_time))
    (cell,) = heddle.json("run", repository)["cells"]
    assert [(test["name"], test["flaky"]) for test in cell["tests"]] == [("sums", True)]
    assert (machine.written(0, "try"), machine.written(1, "try")) == ([], ["1", "1"])


def test_steps_as_a_list_and_a_mapping_build_for_the_sanitizer(heddle, repository):
    """The sanitizer itself needs a real card, as in tests/gpu/."""
    recipe = SCRIPTS_ONLY + example("docs/recipe.md", "sanitizer: memcheck")
    files = ctest_runs("true")
    files["CMakeLists.txt"] += 'add_custom_target(flags ALL echo "flags=$ENV{NVCC_APPEND_FLAGS}")\n'
    repository.write({".heddle.yml": recipe} | files)
    (cell,) = heddle.json("run", repository, "--no-gpu")["cells"]
    assert ("flags=-lineinfo" in log_of(cell), step_of(cell)["state"]) == (True, "skipped")
