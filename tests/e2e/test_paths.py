"""A push or pull request that changes nothing in the recipe's `paths` carries an earlier verdict."""

import pytest

from harness import wait_for
from harness.daemon_helpers import wait_for_output
from harness.forges import Hooked, merge_request
from harness.git_http import HttpServer
from harness.history import MISSING_HEADER, fault
from harness.manual import example
from harness.repository import script_recipe

MAIN = "refs/heads/main"


class Project(Hooked):
    """Its one cell runs the file `code`, and its `paths` are the manual's."""

    def __init__(self, daemon, repository, more="", url=None, file=".heddle.yml", **forge):
        self.repository, self.tips, self.edits = repository, {}, 0
        paths = example("docs/paths.md", "!docs/**").removesuffix("build: make\n")
        self.recipe = script_recipe(". ./code", paths + more)
        repository.write({file: self.recipe, "code": "", "docs/a": ""})
        super().__init__(daemon, url or repository, project={"recipe_file": file}, **{"type": "gitlab"} | forge)

    def commit(self, files=None):
        """With no files, only the docs change."""
        self.edits += 1
        return self.repository.commit({"docs/a": str(self.edits)} if files is None else files, f"Edit {self.edits}")

    def announce(self, commit, ref=MAIN):
        body = {"ref": ref, "before": self.tips.get(ref, "0" * 40), "after": commit, "checkout_sha": commit}
        self.tips[ref] = commit
        return self.send("Tag Push Hook" if "/tags/" in ref else "Push Hook", body)

    def push(self, files=None, ref=MAIN):
        return self.wait(self.announce(self.commit(files), ref))

    def propose(self, files=None, fork=False):
        commit = self.commit(files)
        self.repository.git("update-ref", "refs/merge-requests/7/head", commit)
        delivery = self.send("Merge Request Hook", merge_request(commit, fork=fork))
        if fork:
            assert self.build_of(delivery)["state"] == "awaiting-approval"
            self.daemon.call("POST", f"builds/{delivery['build']}/approve", status=202)
        return self.wait(delivery)


def carried(build):
    assert bool(build["cells"]) != bool(build["carried_from"]), build
    return build["state"], build["carried_from"]


def test_a_verdict_is_carried_to_the_status_the_badge_and_the_history(daemon, repository, gitlab):
    project = Project(daemon, repository, **gitlab.settings())
    green = project.push()
    docs = project.push({"README.md": "Read me"})
    assert carried(docs) == ("passed", green["id"])
    assert (docs["branch"], docs["source"]["subject"]) == ("main", "Edit 2")
    assert gitlab.wait_for(docs["commit"], "success")["description"] == "as build 1: 1 cell passed"
    assert daemon.get("projects/p/support")["commit"] == green["commit"]

    red = project.push({"code": fault(MISSING_HEADER)})
    (regression,) = daemon.get("regressions")["items"]
    assert (regression["last_good"], regression["first_bad"]) == (docs["commit"], red["commit"])
    assert (regression["suspects"], regression["bisect"]) == (1, None)

    still = project.push()
    assert carried(still) == ("failed", red["id"])
    assert gitlab.wait_for(still["commit"], "failed")["description"] == "as build 3: missing-header (1 of 1 cell)"
    assert project.badge() == "failing"
    (branch,) = project.list("branches")
    assert (branch["commit"], branch["state"], branch["open_regressions"]) == (still["commit"], "failed", 1)
    comparison = daemon.get(f"builds/{still['id']}/compare")
    assert (len(comparison["still_failing"]), comparison["new"], comparison["fixed"]) == (1, [], [])
    assert "verdict of build 3" in daemon.call("POST", "builds/4/rerun", {"failed": True}, status=409)["detail"]
    assert carried(daemon.rerun("builds/4")) == ("failed", None)

    fixed = project.push({"code": ""})
    assert daemon.get(f"regressions/{regression['id']}")["fixed_in"] == fixed["commit"]


def test_each_kind_of_change_is_built(daemon, repository):
    project = Project(daemon, repository, file="docs/ci.yml")
    (repository.path / "header").symlink_to("docs/../docs/header")
    project.push({"docs/header": "1", "a": "a", "b": "b"})
    git, some_commit = repository.git, repository.git("rev-parse", "HEAD")
    (repository.path / "module").mkdir()
    changes = {
        "renamed out of the paths": lambda: git("mv", "a", "docs/b"),
        "made executable": lambda: (repository.path / "b").chmod(0o755),
        "deleted": (repository.path / "b").unlink,
        "behind a link": lambda: repository.write({"docs/header": "2"}),
        "a submodule": lambda: git("update-index", "--add", "--cacheinfo", f"160000,{some_commit},module"),
        "its commit": lambda: git("update-index", "--cacheinfo", f"160000,{git('rev-parse', 'HEAD')},module"),
        "the recipe": lambda: repository.write({"docs/ci.yml": project.recipe + "# changed"}),
        "the project's recipe": lambda: daemon.call("PATCH", "projects/p", {"recipe": project.recipe}),
    }
    for name, change in changes.items():
        change()
        last = project.push()
        assert carried(last) == ("passed", None), name
    assert carried(project.push()) == ("passed", last["id"])
    assert project.push({"docs/ci.lock": "not a lock"})["state"] == "error"
    (repository.path / "docs/ci.lock").unlink()
    assert carried(project.push()) == ("passed", None)


def test_a_change_behind_a_link_to_a_folder_is_built(daemon, repository):
    project = Project(daemon, repository)
    repository.write({".heddle.yml": script_recipe(". ./code", "paths: [code, include/*.h, src]")})
    repository.write({"headers/a.h": "", "vendor/a": "", "common/b.h": "", "src/a": ""})
    links = {"include": "headers", "src/vendor": "../vendor", "vendor/b.h": "../common/b.h", "vendor/loop": "../src"}
    for link, target in links.items():
        (repository.path / link).symlink_to(target)
    first = project.push()
    assert carried(project.push()) == ("passed", first["id"])
    for name in ("headers/a.h", "common/b.h"):
        assert carried(project.push({name: "changed"})) == ("passed", None), name
    (repository.path / "src/top").symlink_to("..")
    project.push()
    assert carried(project.push()) == ("passed", None)


def test_a_change_behind_a_link_that_only_a_step_can_follow_is_built(daemon, repository):
    project = Project(daemon, repository)
    repository.write({".heddle.yml": script_recipe(". ./code", "paths: [code, include/*.h, lib]"), "lib/a": ""})
    links = {"include": "/src/headers", "lib/b": "//usr/../src/b", "lib/c": "../../src/c", "lib/d": "../out/../d"}
    for link, target in (links | {"lib/system": "/usr/include", "lib/other": "/srcdocs/a"}).items():
        (repository.path / link).symlink_to(target)
    behind = ("headers/a.h", "b", "c", "d")
    first = project.push(dict.fromkeys(behind, ""))
    assert carried(project.push()) == ("passed", first["id"])
    for name in behind:
        assert carried(project.push({name: "changed"})) == ("passed", None), name


def test_a_push_is_judged_against_the_last_build_and_not_its_before(daemon, repository):
    project = Project(daemon, repository)
    first = project.push()
    project.tips[MAIN] = project.commit({"code": "false"})  # its webhook is lost
    assert carried(project.push()) == ("failed", None)

    repository.git("reset", "--quiet", "--hard", first["commit"])
    assert carried(project.push()) == ("passed", None)
    assert project.badge() == "passing"

    assert carried(project.push(ref=MAIN))[1]
    repository.git("tag", "v1")
    assert carried(project.wait(project.announce(project.tips[MAIN], "refs/tags/v1"))) == ("passed", None)
    project.commit()
    by_hand = daemon.build("p")
    assert carried(by_hand) == ("passed", None)
    assert carried(project.push()) == ("passed", by_hand["id"])


@pytest.mark.parametrize("fork", [False, True])
def test_a_pull_request_carries_from_its_base_and_then_from_itself(daemon, repository, fork):
    project = Project(daemon, repository, "tiers: {quick: {on: [pull_request]}}")
    base = project.push()
    project.push({"code": "true"})
    repository.git("checkout", "--quiet", "-b", "topic", base["commit"])

    docs = project.propose(fork=fork)
    assert (*carried(docs), docs["tier"]) == ("passed", base["id"], "quick")
    red = project.propose({"code": fault(MISSING_HEADER)}, fork)
    again = project.propose(fork=fork)
    assert carried(again) == ("failed", red["id"])
    assert len(daemon.get(f"builds/{again['id']}/compare")["new"]) == 1


def test_a_poll_of_a_remote_carries_and_a_new_branch_gets_a_badge(daemon, repository):
    with HttpServer(repository.path.parent) as server:
        project = Project(daemon, repository, url=f"{server.url}/project")
        first = project.push()
        project.change(poll=1)
        wait_for(lambda: daemon.get("projects/p/watch")["looked_at"], "the first poll")
        repository.git("checkout", "--quiet", "--detach")
        repository.git("branch", "topic", commit := project.commit())
        repository.git("checkout", "--quiet", "main")
        (polled,) = wait_for(lambda: daemon.get(f"builds?commit={commit}")["items"], "the poll's build")
        assert carried(daemon.wait(polled)) == ("passed", first["id"])
    assert "passing" in daemon.request("GET", "projects/p/badge.svg?ref=topic").text
    support = daemon.get("projects/p/support?ref=topic")
    assert (support["ref"], support["build"]) == ("refs/heads/topic", first["id"])


def test_a_build_waits_for_its_source_and_is_built_if_that_gives_no_verdict(gate, daemon, repository):
    project = Project(daemon, repository)
    running = project.announce(project.commit({"code": gate.wait}))
    wait_for_output(daemon, {"id": running["build"]}, "waiting")
    second, third, fourth = (project.announce(project.commit()) for _ in range(3))

    def waits(delivery, source):
        expected = f"waiting for build {source['build']},"
        wait_for(lambda: expected in (project.build_of(delivery)["reason"] or ""), expected)

    waits(fourth, third)
    daemon.call("POST", f"builds/{third['build']}/cancel", status=202)
    waits(fourth, second)
    daemon.stop()
    daemon.start()
    daemon.call("POST", f"builds/{running['build']}/cancel", status=202)
    wait_for_output(daemon, {"id": second["build"]}, "waiting")
    gate.open()
    assert carried(project.wait(fourth)) == ("passed", second["build"])
    assert project.build_of(third)["state"] == "cancelled"


def test_a_rerun_of_the_source_changes_the_carried_verdict(mounted, daemon, repository, gitlab):
    project = Project(daemon, repository, "matrix: {vars: {std: [17, 20]}}", **gitlab.settings())
    red = project.push({"code": f"test -e {mounted}/mended"})
    docs = project.push()
    (mounted / "mended").touch()

    assert daemon.rerun(f"cells/{red['cells'][0]['id']}")["state"] == "passed"
    assert carried(daemon.get(f"builds/{docs['id']}")) == ("failed", red["id"])
    rerun = daemon.rerun(f"cells/{red['cells'][1]['id']}")
    assert carried(daemon.get(f"builds/{docs['id']}")) == ("passed", rerun["id"])
    gitlab.wait_for(docs["commit"], "success")
    assert carried(project.push()) == ("passed", rerun["id"])


def test_a_carried_build_publishes_nothing_and_needs_a_source_that_did(daemon, repository):
    project = Project(daemon, repository, "publish: {run: 'true', on: [push]}")
    project.commit()
    daemon.build("p")
    published = project.push()
    assert published["publish"]["state"] == "passed"
    docs = project.push()
    assert (*carried(docs), docs.get("publish")) == ("passed", published["id"], None)
