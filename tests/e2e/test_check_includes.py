"""The lint step that keeps the layers apart."""

import shutil
import subprocess

import pytest

from harness import ROOT


def check(tree, includes):
    """Adds files with one include each to the tree, and runs the check on it."""
    shutil.copytree(ROOT / ".ci", tree / ".ci", dirs_exist_ok=True)
    fine = {f"{top}/fine.c": "<glib.h>" for top in ("matrix", "runners", "daemon/scheduler")}
    for name, header in (fine | includes).items():
        (tree / name).parent.mkdir(parents=True, exist_ok=True)
        (tree / name).write_text(f"#include {header}\n")
    return subprocess.run(tree / ".ci/check-includes", capture_output=True, text=True)


@pytest.mark.parametrize(
    ("file", "header", "complaint"),
    [
        ("daemon/cli/a.c", '"runners/job/a.h"', None),
        ("daemon/store/a.c", "<sqlite3.h>", None),
        ("matrix/plan/a.c", '"runners/job/a.h"', "matrix/ may not depend on"),
        ("runners/job/a.h", '"daemon/config/config.h"', "runners/ may not depend on"),
        ("daemon/http/a.c", '"daemon/store/a.h"', None),
        ("runners/job/steps/a.c", '"runners/job/a.h"', None),
        ("daemon/store/a.c", '"daemon/forge/a.h"', "daemon/store/ may not depend on daemon/forge/"),
        ("runners/gpu/a.c", '"runners/job/steps/a.h"', "runners/gpu/ may not depend on runners/job/"),
        ("runners/job/env/a.c", '"runners/job/steps/a.h"', "runners/job/env/ may not depend on runners/job/steps/"),
        ("runners/backend/a.c", '"runners/backend/local/a.h"', "the files of runners/backend/ may not depend on"),
        ("matrix/new/a.c", '"matrix/model/a.h"', "add matrix/new/ to ORDER"),
        ("matrix/plan/a.c", '"matrix/../daemon/a.h"', "by its path from the top"),
        ("matrix/plan/a.c", "<sys/socket.h>", "pure logic"),
        ("daemon/http/a.c", "<sqlite3.h>", "only daemon/store/ may use SQLite"),
        ("daemon/cli/a.c", "<git2/sys/repository.h>", "may use libgit2"),
    ],
)
def test_an_include_that_crosses_the_layers_is_named(tmp_path, file, header, complaint):
    done = check(tmp_path, {file: header})
    assert done.returncode == (1 if complaint else 0), done.stderr
    if complaint:
        assert f"{file}:1:" in done.stderr
        assert complaint in done.stderr


def test_files_that_include_each_other_are_named(tmp_path):
    one_way = {"daemon/scheduler/a.c": '"daemon/scheduler/b.h"', "daemon/scheduler/b.h": '"daemon/scheduler/c.h"'}
    assert check(tmp_path, one_way).returncode == 0

    done = check(tmp_path, {"daemon/scheduler/c.c": '"daemon/scheduler/a.h"'})
    assert done.returncode == 1
    assert all(f"daemon/scheduler/{name}" in done.stderr for name in "abc")
