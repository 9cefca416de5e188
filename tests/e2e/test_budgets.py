"""Budgets and `heddle kernels`, with the real nvcc."""

import json

from harness.kernel_sources import SPILLING
from harness.manual import Terminal, example
from harness.program import log_of

SOURCE = SPILLING + 'extern "C" __global__ void light(float *p) { *p = 1; }\n'
BUILD = "build: nvcc $NVCC_GENCODE -c k.cu && mkdir dist && cp k.o dist/k.whl\n"


def test_the_manuals_way_to_forbid_new_spills(heddle, repository):
    assert "no `heddle run` has built a cell" in heddle("kernels", status=2).stderr
    heddle.need("cuda-13.0")
    terminal = Terminal(heddle, repository)
    recipe = "matrix: {cuda: 13.0, sm: 90}\n" + BUILD
    repository.commit({"k.cu": SOURCE, ".heddle.yml": recipe + example("docs/budgets.md", "450M")})
    [cell] = heddle.json("run", repository)["cells"]
    terminal.follow(example("docs/kernels.md", "$ heddle kernels"))
    assert [item["name"] for item in heddle.json("kernels", cell["kernels"], "--search", "LIG")["items"]] == ["light"]
    assert "is not a list of kernels" in heddle("kernels", cell["manifest"], status=2).stderr

    recipe += terminal.follow(example("docs/budgets.md", "$ heddle kernels --budgets"))
    repository.commit({".heddle.yml": recipe + '  - {kernels: "gone*", spills: 8}\n'})
    assert 'the budget for "gone*" matches no kernel' in heddle("run", repository).stdout

    repository.commit({"k.cu": SOURCE + SPILLING.splitlines()[-1].replace("heavy", "added"), ".heddle.yml": recipe})
    [cell] = heddle.json("run", repository, status=1)["cells"]
    [failure] = cell["failures"]
    assert (failure["category"], failure["step"]) == ("over-budget", "build")
    assert "added in k.cu, for sm_90, has " in failure["text"]
    assert log_of(cell).splitlines()[failure["line"] - 1] == failure["text"]
    assert "`heddle kernels`" in failure["hint"]
    [reused] = heddle.json("run", repository, status=1)["cells"]
    assert reused["reused_from"]
    assert reused["failures"] == [failure]


def test_a_kernel_that_is_assembled_from_ptx_by_hand_meets_no_budget_unless_it_is_ignored(heddle, repository):
    script = "nvcc $NVCC_GENCODE -c light.cu && nvcc -arch=sm_90 -ptx k.cu && nvcc -arch=sm_90 -cubin k.ptx"
    recipe = f"matrix: {{sm: 90}}\nbuild: {script}\nbudgets: [{{kernels: '*', spills: 0}}]\n"
    repository.commit({"k.cu": SPILLING, "light.cu": "__global__ void light() {}", ".heddle.yml": recipe})
    [cell] = heddle.json("run", repository, status=3)["cells"]
    assert "heavy in k.cu, for sm_90, was not compiled to machine code" in cell["reason"]
    repository.commit({".heddle.yml": recipe + "verify: {ignore: [k.cu]}"})
    assert heddle.json("run", repository)["state"] == "passed"


def test_a_cell_over_its_budget_opens_a_regression(heddle, daemon, repository):
    # On sm_75 the launch bounds leave each thread enough registers.
    recipe = "matrix: {sm: [[75, 90]]}\n" + BUILD + "budgets: [{kernels: '*', spills: 0}]"
    repository.commit({"k.cu": SOURCE.replace("<48>", "<2>"), ".heddle.yml": recipe})
    daemon.add_project("p", repository)
    assert daemon.build("p")["state"] == "passed"
    repository.commit({"k.cu": SOURCE})
    build = daemon.build("p")
    [cell] = build["cells"]
    assert [(part["sm"], part["state"]) for part in cell["architectures"]] == [("75", "passed"), ("90", "failed")]
    [regression] = daemon.get("regressions")["items"]
    assert (regression["category"], regression["first_bad"]) == ("over-budget", build["commit"])

    [worst] = daemon.get(f"cells/{cell['id']}/kernels?sort=worst&search=k.cu&limit=1")["items"]
    assert (worst["name"], worst["sm"]) == ("heavy", "90")
    assert daemon.request("GET", f"cells/{cell['id']}/kernels?sort=best").status == 400
    assert heddle.json("kernels", cell["id"], "--limit", 1)["items"] == [worst | {"cell": cell["id"]}]
    proposed = heddle.json("kernels", "--build", build["id"], "--budgets")["budgets"]
    assert proposed == [{"kernels": "*", "spills": 0}, {"kernels": "heavy", "spills": worst["spills"]}]


def test_device_code_that_cannot_be_read_matters_only_with_a_budget(heddle, repository):
    recipe = {
        "matrix": {"sm": 90, "vars": {"damage": ["cut", "version"], "budget": ["no", "yes"]}},
        # The copy that the shim keeps of the compile's output is what gets measured.
        "build": """
            nvcc -arch=sm_90 -cubin k.cu
            copy=$(echo /opt/heddle/device-code/*/1)
            if [ $HEDDLE_VAR_DAMAGE = cut ]; then truncate -s 1000 $copy
            else printf '\\143' | dd of=$copy bs=1 seek=8 conv=notrunc; fi
        """,
        "overrides": [{"where": {"budget": "yes"}, "budgets": [{"kernels": "*", "registers": 255}]}],
    }
    repository.commit({"k.cu": SOURCE, ".heddle.yml": json.dumps(recipe)})
    cells = heddle.json("run", repository, status=3)["cells"]
    assert len(cells) == 4
    for cell in cells:
        assert cell["kernel_counts"] == {"built": 0, "ran": 0, "not_run": 0, "incomplete": True}
        assert cell["state"] == {"no": "passed", "yes": "error"}[cell["axes"]["budget"]]
        if cell["state"] == "error":
            assert {"cut": "is cut short", "version": "unknown version 99"}[cell["axes"]["damage"]] in cell["reason"]
    assert heddle("kernels").stdout.count("Some of its device code could not be read") == 4
