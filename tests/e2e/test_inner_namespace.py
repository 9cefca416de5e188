"""Where the kernel refuses the shim its namespace, compiles are still cached and give the same bytes."""

import json
import shutil
from pathlib import Path

import pytest

from harness.namespaces import REFUSALS, refuse_inner_namespace
from harness.program import Heddle
from harness.repository import KERNEL

SOURCES = {
    "main.cu": KERNEL,
    # With nothing external in a file, its symbols are named after a process id and the file's time.
    "private.cu": "namespace { __global__ void kernel() {} auto used = kernel; }\n",
    "Makefile": """\
app: main.o private.o
\tnvcc $(NVCC_GENCODE) $(FLAGS) $^ -o $@
%.o: %.cu
\tnvcc $(NVCC_GENCODE) $(FLAGS) -c $< -o $@
""",
}


@pytest.fixture
def refused(tmp_path):
    return refuse_inner_namespace(Heddle(tmp_path / "refused"))


def build(heddle, repository, script, *arguments, sm="80"):
    """Each call makes a commit, so that no cell is reused, and gives the sources another time."""
    count = len(repository.git("rev-list", "--all"))
    recipe = f"matrix: {{sm: [{sm}]}}\nartifacts: [app]\nbuild: |\n  touch -d @{count} *.cu; {script}\n"
    repository.commit(SOURCES | {".heddle.yml": recipe})
    [cell] = heddle.json("run", repository, *arguments)["cells"]
    return cell


@pytest.mark.parametrize(("how", "flags"), [("unshare", "-g -G -rdc=true"), ("id maps", "-g -rdc=true")])
def test_the_bytes_are_those_of_a_namespace_cold_and_cached(heddle, repository, tmp_path, how, flags):
    refused = refuse_inner_namespace(Heddle(tmp_path / "refused"), how)
    expected = build(heddle, repository, f"make FLAGS='{flags}'")["artifacts"]
    for hits in (0, 2):
        cell = build(refused, repository, f"make -j2 FLAGS='{flags}'; test -z \"$(ls /dev/shm)\"")
        assert cell["cache"] == {"hits": hits, "misses": 2 - hits, "uncacheable": 0}
        assert cell["artifacts"] == expected != []
        assert cell["steps"][0]["reason"] is None


@pytest.mark.parametrize("flag", ["-lineinfo", "-G"])
def test_the_time_of_a_header_reaches_no_line_table(heddle, refused, repository, flag):
    repository.commit({"outer.cu": '#include "main.cu"\n'})
    script = f"nvcc $NVCC_GENCODE {flag} -c outer.cu -o app"
    first, *others = [build(machine, repository, script, "--no-cache") for machine in (heddle, heddle, refused)]
    assert [cell["artifacts"] for cell in others] == [first["artifacts"]] * 2


def test_the_number_of_threads_changes_no_byte(heddle, refused, repository):
    cells = [
        build(machine, repository, f"nvcc $NVCC_GENCODE -t{threads} -c private.cu -o app", sm="[80, 86, 90]")
        for machine, threads in [(heddle, 2), (heddle, 3), (refused, 3)]
    ]
    assert cells[0]["artifacts"] == cells[1]["artifacts"] == cells[2]["artifacts"]


def test_a_changed_header_is_a_miss_and_a_namespace_takes_no_result_from_without(heddle, refused, repository):
    script = "nvcc $NVCC_GENCODE -include extra.h -c main.cu -o app"
    for header, hits in [("", 0), ("", 1), ("int more;\n", 0)]:
        repository.commit({"extra.h": header})
        assert build(refused, repository, script)["cache"]["hits"] == hits
    # The same home, once the kernel allows the namespace.
    shutil.rmtree(refused.home / "wrappers")
    assert build(refused, repository, script)["cache"] == {"hits": 0, "misses": 1, "uncacheable": 0}


CLOSING_WRAPPER = '#!/usr/bin/python3\nimport subprocess, sys\nsys.exit(subprocess.call(["g++", *sys.argv[1:]]))\n'


@pytest.mark.parametrize("options", ["-ccbin ./wrapper -c", "--run -Xcompiler -fsanitize=address"])
def test_a_compile_that_cannot_be_isolated_works_and_is_reported(heddle, refused, repository, options):
    repository.commit({"wrapper": CLOSING_WRAPPER, "plain.cu": "__global__ void kernel() {}\nint main() {}\n"})
    script = f"chmod +x wrapper; ASAN_OPTIONS=detect_leaks=0 nvcc $NVCC_GENCODE {options} plain.cu -o app"
    cell = build(refused, repository, script)
    reason = cell["steps"][0]["reason"]
    assert "plain.cu" in reason
    assert "--run" in reason
    assert [item["isolated"] for item in json.loads(Path(cell["manifest"]).read_text())["compiles"]] == [False]
    assert reason in refused("run", repository).stdout

    shutil.rmtree(refused.home / "wrappers")
    [cell] = refused.json("run", repository)["cells"]
    assert (cell["reused_from"], cell["steps"][0]["reason"]) == (None, None)


@pytest.mark.parametrize("how", [None, *REFUSALS])
def test_doctor_says_so(heddle, how):
    if how:
        refuse_inner_namespace(heddle, how)
    findings = heddle.json("doctor", "--check", "sandbox")["findings"]
    assert any("--run" in finding["text"] and finding["fix"] for finding in findings) == bool(how)


def test_programs_with_address_sanitizer_start_under_the_library(heddle, repository):
    """nvcc starts one as its host compiler, and runs another because an options file says so."""
    forward = '#include <unistd.h>\nint main(int c, char **v) { return execvp(v[0] = "g++", v); }\n'
    repository.commit({"forward.c": forward, "plain.cu": "int main() {}\n", "options": "--run\n"})
    script = "export ASAN_OPTIONS=detect_leaks=0; gcc -fsanitize=address forward.c -o forward; "
    script += (
        "nvcc $NVCC_GENCODE -lineinfo -ccbin ./forward -optf options -Xcompiler -fsanitize=address plain.cu -o app"
    )
    assert build(heddle, repository, script)["state"] == "passed"
