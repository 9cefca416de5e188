"""A project's recipe_file and forge.context, with which two projects share a repository."""

from harness import wait_for
from harness.forges import Hooked, commit_to_pull_request, push
from harness.manual import example
from harness.repository import script_recipe


def test_builds_schedules_forks_and_reproduce_use_the_recipe_file(gitlab, daemon, heddle, terminal, repository):
    more = "limits: {time: 1s}\ntiers: {nightly: {schedule: 0 3 1 1 *}}"
    files = {".heddle.yml": "not a recipe", ".heddle.lock": "nor a lock", "ci/cuda.yml": script_recipe("ls ci", more)}
    hooked = Hooked(daemon, repository, "solver", project={"auto_bisect": False})
    terminal(example("docs/forges.md", "--recipe-file"))
    limited = repository.commit(files)

    fork = commit_to_pull_request(repository, {"ci/cuda.yml": script_recipe("sleep 1000", "limits: {time: 1h}")})
    assert "time limit of 1 s" in hooked.approve(fork)["cells"][0]["reason"]
    hooked.change(**gitlab.settings())

    commit = repository.commit({"ci/cuda.yml": script_recipe("ls ci", more.replace("1s", "1h"))})
    build = daemon.build("solver")
    assert build["state"] == "passed"
    assert gitlab.wait_for(commit, "success")["name"] == "heddle/cuda"
    assert "All inputs are the same" in heddle("reproduce", build["cells"][0]["id"]).stdout
    schedules = wait_for(lambda: daemon.get("projects/solver/watch")["schedules"], "the schedule")
    assert [schedule["tier"] for schedule in schedules] == ["nightly"]

    repository.commit({"ci/cuda.lock": "{}"})
    reason = daemon.build("solver")["reason"]
    assert reason.startswith("ci/cuda.lock: ")
    assert "lock --recipe-file ci/cuda.yml" in reason
    repository.commit({"ci/cuda.yml": "biuld: make"})
    assert daemon.build("solver")["reason"].startswith("ci/cuda.yml:1:1: ")
    assert daemon.call("PATCH", "projects/solver", {"recipe_file": "./ci//a.yml"})["recipe_file"] == "ci/a.yml"
    assert "the project has no ci/a.yml" in daemon.build("solver", limited)["reason"]
    wait_for(lambda: not daemon.get("projects/solver/watch")["schedules"], "the schedule to go")


def test_a_checkout_locks_and_runs_each_recipe_file_by_itself(heddle, terminal, repository):
    repository.write({".heddle.lock": "not a lock", "ci/cuda.yaml": script_recipe("test -e ci/cuda.lock")})
    assert "Wrote ci/cuda.lock" in terminal("heddle toolchain lock --recipe-file ci/cuda.yaml")
    assert heddle.json("run", repository.path, "--recipe-file", "ci/cuda.yaml")["state"] == "passed"


def test_bad_values_are_refused_and_null_gives_the_default(github, daemon, repository):
    hooked = Hooked(
        daemon, repository, project={"recipe_file": "a.yml"}, context=" ci / α ", **github.come_up().settings()
    )
    for path in (
        "",
        "../a.yml",
        "ci/../../a.yml",
        "/etc/a.yml",
        "~/a.yml",
        "ci/",
        ".",
        "ci\\a.yml",
        ".git/config",
        "a" * 201,
        "a\n",
    ):
        assert "recipe_file " in daemon.call("PATCH", "projects/p", {"recipe_file": path}, status=400)["detail"]
    for context in "", " ", "a\nb", "a" * 256:
        refusal = daemon.call("PATCH", "projects/p", {"forge": {"context": context}}, status=400)
        assert "forge.context" in refusal["detail"]

    commit = repository.commit({"a.yml": script_recipe("true")})
    hooked.wait(hooked.send("push", push(commit)))
    assert github.wait_for(commit, "success")["context"] == "ci / α"
    project = daemon.call("PATCH", "projects/p", {"recipe_file": None, "forge": {"context": None}})
    assert (project["recipe_file"], project["forge"]["context"]) == (".heddle.yml", "heddle")
