"""Whatever a compile's processes read, run or look for in vain is an input of its cached result."""

import subprocess
from pathlib import Path

import pytest

from harness import CLANG
from harness.namespaces import refuse_inner_namespace
from harness.program import log_of
from harness.repository import KERNEL, script_recipe

# Each case runs in a folder of its own, and prints what the cache did with each compile.
PRELUDE = """\
attempt() { "$@" && status=passed || status=failed; results+=" $(last_result)-$status"; }
last_result() { grep ^cache /opt/heddle/compiles | tail -1 | cut -d' ' -f2; }
"""
CAUGHT = "miss-passed hit-passed miss-failed"
ASSEMBLER = r"printf '#!/bin/sh\nexit 1\n' > bin/as; chmod +x bin/as"
HAS_LOCAL = "#define S(x) #x\n#if __has_include(S(local.h))\n#error broken\n#endif\n"

# The source, what else is there at first, the options, and the change that breaks the compile.
HOST_CASES = {
    "include": (r'asm("\t.include \"a.s\"");', "touch a.s", "", "echo .err > a.s"),
    "incbin": (r'asm(".INCBIN \"blob\", 2, 1");', "echo 123 > blob", "", "rm blob"),
    "has_include": (HAS_LOCAL, "", "", "touch local.h"),
    "same size": ('#include "a.h"', "echo //rror > a.h", "", "echo '#error' > a.h"),
    "response file": ("#ifdef A\n#error\n#endif", "echo -DB > options", "@options", "echo -DA > options"),
    "in .git": ("#include <limits.h>", "mkdir .git", "-I.git", "echo '#error' > .git/limits.h"),
    "in /dev/shm": (
        "#include <stdio.h>",
        "",
        "-I/dev/shm/new",
        "mkdir /dev/shm/new; echo '#error' > /dev/shm/new/stdio.h",
    ),
    "folder link": (
        "#include <a/a.h>",
        "mkdir s g b; touch g/a.h; echo '#error' > b/a.h; ln -s ../g s/a",
        "-isystem $PWD/s",
        "ln -sfn ../b s/a",
    ),
}
GCC_CASES = {
    "as on PATH": ("", "mkdir bin; PATH=$PWD/bin:$PATH", "", ASSEMBLER),
    "as by -B": ("", "mkdir bin", "-Bbin/", ASSEMBLER),
}


def run_cases(heddle, repository, cases, matrix=""):
    """`cases` has a script for each name. Returns what each script's attempts came to."""
    files = {f"{i}/case": f'{script}\necho "case {i}:$results"\n' for i, script in enumerate(cases.values())}
    script = PRELUDE + f"for i in $(seq 0 {len(cases) - 1}); do (cd $i; . ./case); done"
    repository.commit(files | {".heddle.yml": script_recipe(script, f"matrix: {{sm: [80], {matrix}}}")})
    [cell] = heddle.json("run", repository, status=None)["cells"]
    lines = [line.partition(": ")[2] for line in log_of(cell).splitlines() if line.startswith("case ")]
    assert len(lines) == len(cases), log_of(cell)
    return dict(zip(cases, lines, strict=True))


def write(name, text):
    return f"cat > {name} <<'END'\n{text}\nEND\n"


def changing(command, source, before, options, change):
    attempt = f"attempt {command} {options}\n"
    return f"{write(command.split()[-1], source)}{before}\n{attempt}touch unrelated\n{attempt}{change}\n{attempt}"


@pytest.mark.parametrize("compiler", ["gcc", f"clang-{CLANG}"])
def test_a_host_compile_misses_when_anything_that_it_used_changes(heddle, repository, compiler):
    cases = HOST_CASES | (GCC_CASES if compiler == "gcc" else {})
    scripts = {name: changing("cc -c a.c", *case) for name, case in cases.items()}
    matrix = "" if compiler == "gcc" else f"compiler: [{compiler}]"
    assert run_cases(heddle, repository, scripts, matrix) == dict.fromkeys(cases, CAUGHT)


@pytest.mark.parametrize("namespace", [True, False])
def test_so_does_nvcc(heddle, repository, namespace):
    if not namespace:
        refuse_inner_namespace(heddle)
    attempt = "attempt nvcc $NVCC_GENCODE -Xptxas --options-file,ptxas.txt -c a.cu\n"
    changes = ["echo --no-such-option > ptxas.txt", "echo -O2 > ptxas.txt; touch local.h", "rm local.h"]
    changes += [ASSEMBLER] if namespace else []
    script = write("a.cu", HAS_LOCAL + KERNEL) + "echo -O2 > ptxas.txt; mkdir bin; PATH=$PWD/bin:$PATH\n"
    script += attempt * 2 + "".join(f"{change}\n{attempt}" for change in changes)
    expected = f"{CAUGHT} miss-failed hit-passed" + " miss-failed" * namespace
    assert run_cases(heddle, repository, {"nvcc": script}) == {"nvcc": expected}


@pytest.mark.parametrize("compiler", ["gcc", f"clang-{CLANG}"])
def test_a_compile_whose_inputs_or_effects_cannot_be_repeated_is_not_stored(heddle, repository, compiler):
    own_assembler = r"printf '#!/bin/sh\nexec /usr/bin/as $@\n' > as; chmod +x as"
    cases = {
        "pasted date": ("#define PASTE(a, b) a##b\nchar *s = PASTE(__DA, TE__);", "", ""),
        "time of the file": ("char *s = __TIMESTAMP__;", "", ""),
        "another zone": ("char *s = __TIME__;", "export TZ=JST-9", ""),
        "descriptor": ('#include "/dev/fd/7"', "touch a.h; exec 7<a.h", ""),
        "second output": ("int a;", "", "-Wp,-MD,list"),
        "own program": ("", own_assembler, "-B./" if compiler == "gcc" else "-B./ -fno-integrated-as"),
    }
    scripts = {
        name: f"{write('a.c', source)}{before}\n" + f"attempt cc -c a.c {options}\n" * 2
        for name, (source, before, options) in cases.items()
    }
    matrix = "" if compiler == "gcc" else f"compiler: [{compiler}]"
    expected = dict.fromkeys(cases, "uncacheable-passed uncacheable-passed")
    assert run_cases(heddle, repository, scripts, matrix) == expected


def test_a_mounted_file_counts_by_its_contents_and_only_if_it_is_used(heddle, repository, tmp_path):
    mounted = tmp_path / "mounted"
    (mounted / "first/deep").mkdir(parents=True)
    (mounted / "deep").mkdir()
    (mounted / "deep/a.h").write_text("int a;\n")
    heddle.configure(f"sandbox: {{mounts: [{mounted}]}}")
    recipe = script_recipe(f"cc -c a.c -I{mounted}/first -I{mounted}")
    repository.commit({".heddle.yml": recipe, "a.c": "#include <deep/a.h>\n"})
    heddle("run", repository)

    (mounted / "deep/a.h").touch()
    (mounted / "unrelated").touch()
    assert heddle.json("run", repository)["cells"][0]["cache"]["hits"] == 1
    (mounted / "first/deep/a.h").write_text("#error broken\n")
    heddle("run", repository, status=1)


def test_where_the_kernel_refuses_to_show_a_compiles_files_nothing_is_stored(heddle, repository, tmp_path):
    """A process can have only one listener among its filters, as in some containers."""
    source = Path(__file__).parents[1] / "harness/hold_listener.c"
    subprocess.run(["cc", source, "-o", tmp_path / "hold"], check=True)
    heddle.wrapper = [tmp_path / "hold"]
    script = "touch a.c\n" + "attempt cc -c a.c\n" * 2
    assert run_cases(heddle, repository, {"held": script}) == {"held": "uncacheable-passed uncacheable-passed"}
    assert "which files a compile uses" in heddle("doctor", "--check", "cache", status=None).stdout
    heddle.wrapper = []
    assert "which files a compile uses" not in heddle("doctor", "--check", "cache").stdout
