"""A cell with the same inputs is not built again, and cells start in the order that tells most."""

import os

import pytest

from harness.program import log_of
from harness.repository import script_recipe

# Differs each time that it is built.
RANDOM = script_recipe("head -c 16 /dev/urandom | base64 | tee out", "artifacts: [out]")


def origins(build):
    return [cell["reused_from"] and cell["reused_from"]["build"] for cell in build["cells"]]


def test_an_unchanged_cell_says_which_build_it_came_from(daemon, repository):
    repository.commit({".heddle.yml": RANDOM})
    repository.git("branch", "other")
    daemon.add_project("p", repository)
    first, again = daemon.build("p"), daemon.build("p", "other")

    [built], [reused] = first["cells"], again["cells"]
    assert (built["reused_from"], reused["state"]) == (None, "passed")
    assert reused["reused_from"] == {"build": first["id"], "cell": built["id"], "run": None}
    assert reused["artifacts"] == built["artifacts"]
    assert daemon.request("GET", f"cells/{reused['id']}/artifacts/out").text in daemon.log(built)
    assert daemon.log(reused).startswith(daemon.log(built))
    assert f"of build {first['id']}, which had the same inputs" in daemon.log(reused)
    assert daemon.get(f"cells/{reused['id']}/manifest")["source"]["ref"] == "refs/heads/other"

    rerun = daemon.rerun(f"builds/{again['id']}")
    assert origins(rerun) == [None]
    assert origins(daemon.build("p", "other")) == [rerun["id"]]
    assert origins(daemon.build("p")) == [first["id"]]

    repository.git("tag", "v1")
    assert origins(daemon.build("p", "v1")) == [None]
    daemon.add_project("q", repository)
    assert origins(daemon.build("q")) == [None]


def test_run_reuses_only_a_committed_tree_and_only_if_it_may(heddle, repository):
    repository.commit({".heddle.yml": RANDOM})
    first = heddle.json("run", repository)
    [reused] = heddle.json("run", repository)["cells"]
    assert first["cells"][0]["log"].startswith(reused["reused_from"]["run"])
    assert log_of(reused).startswith(log_of(first["cells"][0]))
    assert "result reused in 1 cell" in heddle("run", repository).stdout

    assert origins(heddle.json("run", repository, "--no-cache")) == [None]
    twice = heddle.json("run", repository, "--twice", status=1)
    assert (origins(twice), len(twice["differences"])) == ([None], 1)
    heddle.configure("cache: {cells: false}")
    assert origins(heddle.json("run", repository)) == [None]
    heddle.configure("")
    repository.write({"edit": "uncommitted"})
    assert [origins(heddle.json("run", repository)) for _ in range(2)] == [[None], [None]]


@pytest.mark.parametrize(
    ("recipe", "status", "reused"),
    [
        (script_recipe("echo '#error no' | cc -xc -c -"), 1, True),
        (script_recipe("true", "test: 'false'"), 1, False),
        (script_recipe("echo '[  FAILED  ] Sum.Random (3 ms)'; false"), 1, False),
        (script_recipe("echo 'No space left on device'; false"), 3, False),
        (script_recipe("sleep 60", "limits: {time: 1s}"), 1, False),
        (script_recipe("true", "gpu_test: {run: 'true', require: none}"), 0, False),
        (script_recipe("true", "fetch: echo same > ~/fetched"), 0, True),
        (script_recipe("true", "fetch: head -c 16 /dev/urandom > ~/fetched"), 0, False),
    ],
    ids=["compile error", "failed test", "in the build", "error", "timeout", "GPU step", "same fetch", "other fetch"],
)
def test_only_what_is_bound_to_recur_is_reused(heddle, repository, recipe, status, reused):
    heddle.configure("gpus: {allow: []}")
    repository.commit({".heddle.yml": recipe})
    first, second = (heddle.json("run", repository, status=status) for _ in range(2))
    assert bool(second["cells"][0]["reused_from"]) == reused
    assert second["cells"][0]["failures"] == first["cells"][0]["failures"]


def test_a_change_deep_in_a_mounted_folder_is_another_input(heddle, repository, tmp_path):
    data = tmp_path / "mounted/deep/data"
    data.parent.mkdir(parents=True)
    data.write_text("good")
    heddle.configure(f"sandbox: {{mounts: [{tmp_path / 'mounted'}]}}")
    repository.commit({".heddle.yml": script_recipe(f"grep good {data}")})
    assert [bool(*origins(heddle.json("run", repository))) for _ in range(2)] == [False, True]
    data.write_text("evil")
    heddle("run", repository, status=1)


def test_a_result_that_has_lost_an_artifact_is_built_again(heddle, repository):
    repository.commit({".heddle.yml": RANDOM})
    heddle("run", repository)
    [kept] = heddle.home.glob("cache/**/artifacts/out")
    kept.unlink()
    assert origins(heddle.json("run", repository)) == [None]


def test_cells_start_with_each_value_and_then_with_those_that_failed(heddle, repository):
    def started():
        build = heddle.json("run", repository, "--slots", 1, status=1)
        return sorted(build["cells"], key=lambda cell: cell["finished_at"])

    recipe = script_recipe("test $HEDDLE_VAR_A != 4", "matrix: {vars: {a: [1, 2, 3, 4], b: [1, 2, 3]}}")
    repository.commit({".heddle.yml": recipe})
    assert "failed" in [cell["state"] for cell in started()[:4]]
    repository.commit({"next": ""})
    assert [cell["state"] for cell in started()[:3]] == ["failed"] * 3


def test_a_file_that_is_edited_deep_in_the_system_is_another_input(heddle, repository, tmp_path):
    data = tmp_path / "share/deep/data"
    data.parent.mkdir(parents=True)
    data.write_text("good")
    heddle.wrapper = ["bwrap", "--dev-bind", "/", "/", "--bind", tmp_path / "share", "/usr/local/share"]
    repository.commit({".heddle.yml": script_recipe("grep good /usr/local/share/deep/data")})
    assert [bool(*origins(heddle.json("run", repository))) for _ in range(2)] == [False, True]

    before = data.stat()
    data.write_text("evil")
    os.utime(data, ns=(before.st_atime_ns, before.st_mtime_ns))
    heddle("run", repository, status=1)
