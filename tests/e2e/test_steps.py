"""What a step is given, and what it leaves to the next."""

from harness import CLANG
from harness.program import log_of
from harness.repository import script_recipe


def test_a_step_sees_its_cell_as_each_build_system_reads_it(heddle, repository):
    more = 'matrix: {sm: [[80, 90a]], vars: {std: [20]}}\nenv: {MINE: "${CUDAARCHS}/$$HOME \'\\"`"}'
    repository.commit({".heddle.yml": script_recipe("env; pwd; git describe --always --dirty", more)})

    [cell] = heddle.json("run", repository, env={"OPERATORS_SECRET": "hush"})["cells"]

    lines = log_of(cell).splitlines()
    assert {
        "CUDAARCHS=80;90a",
        "TORCH_CUDA_ARCH_LIST=8.0+PTX;9.0a+PTX",
        "NVCC_GENCODE=-gencode arch=compute_80,code=sm_80 -gencode arch=compute_80,code=compute_80 "
        "-gencode arch=compute_90a,code=sm_90a -gencode arch=compute_90a,code=compute_90a",
        "HEDDLE_SM=80+90a",
        "HEDDLE_VAR_STD=20",
        "CUDACXX=/usr/local/cuda/bin/nvcc",
        "MINE=80;90a/$HOME '\"`",
        f"SOURCE_DATE_EPOCH={repository.git('log', '-1', '--format=%ct')}",
        "/src",
        repository.git("describe", "--always"),
    } <= set(lines)
    assert "hush" not in log_of(cell)


def test_a_step_runs_nothing_of_the_step_before_it(heddle, repository):
    repository.commit({".heddle.yml": script_recipe("true # a long line\necho built", "test: true")})
    lines = log_of(heddle.json("run", repository)["cells"][0]).splitlines()
    assert lines[lines.index("built") :] == ["built", "heddle: step test"]


def test_bare_nvcc_links_the_cxx_library_when_clang_is_the_host(heddle, repository):
    source = '#include <iostream>\n__global__ void k() {}\nint main() { std::cout << __clang_major__ << "\\n"; }\n'
    recipe = f"matrix: {{compiler: [clang-{CLANG}]}}\nbuild: nvcc $NVCC_GENCODE main.cu\ntest: ./a.out"
    repository.commit({".heddle.yml": recipe, "main.cu": source})
    assert log_of(heddle.json("run", repository)["cells"][0]).splitlines()[-1] == str(CLANG)


def test_what_fetch_leaves_seeds_every_cell(heddle, repository):
    more = "matrix: {sm: [75, 80]}\nfetch: date +%N | tee stamp > ~/stamp"
    repository.commit({".heddle.yml": script_recipe("cmp stamp ~/stamp; rm ~/stamp", more + "\nartifacts: [stamp]")})
    first, second = heddle.json("run", repository)["cells"]
    assert first["artifacts"] == second["artifacts"] != []


def test_a_failed_fetch_is_told_in_every_cell(heddle, repository):
    repository.commit({".heddle.yml": script_recipe("true", "matrix: {sm: [75, 80]}\nfetch: echo no luck; exit 9")})
    for cell in heddle.json("run", repository, status=1)["cells"]:
        assert (cell["state"], cell["steps"][0]["name"]) == ("failed", "fetch")
        assert "no luck" in log_of(cell)
