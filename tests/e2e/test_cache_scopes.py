"""Only the default branch writes what every build reads."""

import os
import shutil

import pytest

from harness import wait_for
from harness.caches import READ_NOTES, commit_to_branch, note_recipe, notes_seen, tally
from harness.daemon_helpers import wait_for_output
from harness.forges import ZEROS, Hooked, pull_request, push
from harness.history import MISSING_HEADER, fault
from harness.repository import script_recipe

SOURCES = {f"{name}.c": f"int {name};\n" for name in "abcdefghij"}
COMPILE = {".heddle.yml": script_recipe("for source in *.c; do cc -c $source; done")}


@pytest.fixture
def hooked(daemon, repository):
    """A project whose main has been built, and has left a note."""
    repository.commit(note_recipe("main"))
    hooked = Hooked(daemon, repository, project={"auto_bisect": False})
    daemon.build("p")
    return hooked


def seen_by_main(daemon, repository):
    repository.commit({".heddle.yml": script_recipe(READ_NOTES)})
    return notes_seen(daemon, daemon.build("p", "refs/heads/main"))


def open_pull_request(hooked, commit, head, base="main", action="opened", number=7):
    body = pull_request(commit, action, number=number)
    body["pull_request"]["head"]["ref"], body["pull_request"]["base"]["ref"] = head, base
    return hooked.send("pull_request", body)


def test_main_takes_no_compile_from_a_branch(daemon, repository):
    repository.commit(COMPILE | {"a.c": "int a;\n"})
    daemon.add_project("p", repository)
    commit_to_branch(repository, "feature", {"notes": ""})
    assert tally(daemon.build("p", "feature")) == tally(daemon.build("p")) == (0, 1)


@pytest.mark.parametrize("branch", ["feature", "Main", "refs/heads/main", "refs/pull/7/head", "HEAD", "ü/" + "x" * 200])
def test_a_branch_reads_what_main_wrote_and_writes_only_for_itself(daemon, repository, hooked, branch):
    commit = commit_to_branch(repository, branch, note_recipe("branch"))
    assert notes_seen(daemon, hooked.wait(hooked.send("push", push(commit, f"refs/heads/{branch}")))) == {"main"}
    assert notes_seen(daemon, daemon.rerun("builds/2")) == {"main", "branch"}
    commit = commit_to_branch(repository, "other", note_recipe("other"))
    assert notes_seen(daemon, hooked.wait(open_pull_request(hooked, commit, "other"))) == {"main"}
    assert seen_by_main(daemon, repository) == {"main"}
    assert daemon.build("p", None)["branch"] == "main"


def test_nothing_that_only_claims_to_be_main_writes_for_it(daemon, repository, hooked):
    commit = commit_to_branch(repository, "feature", note_recipe("intruder"))
    repository.git("tag", "main", commit)
    orders = [
        lambda: daemon.build("p", commit),
        lambda: daemon.build("p", "main", commit=commit),
        lambda: daemon.build("p", "refs/tags/main"),
        lambda: daemon.build("p", "refs/pull/7/head", commit=commit, base="main"),
        lambda: hooked.wait(hooked.send("push", push(commit))),
        lambda: hooked.wait(hooked.send("push", push(commit, "refs/tags/main"))),
    ]
    for order in orders:
        build = order()
        assert notes_seen(daemon, build) == notes_seen(daemon, daemon.rerun(f"builds/{build['id']}")) == {"main"}

    # Nor does a commit that main reaches only through a merge.
    repository.git("merge", "--quiet", "--strategy=ours", "--no-ff", "--no-edit", commit)
    assert notes_seen(daemon, daemon.build("p", "main", commit=commit)) == {"main"}
    assert seen_by_main(daemon, repository) == {"main"}


def test_a_push_that_main_has_moved_past_still_writes_for_it(daemon, repository, hooked):
    earlier = repository.commit(note_recipe("earlier"))
    repository.commit({})
    hooked.wait(hooked.send("push", push(earlier)))
    assert seen_by_main(daemon, repository) == {"main", "earlier"}


def test_a_bisect_reads_what_main_wrote_and_writes_nothing(daemon, repository):
    repository.commit(note_recipe("main"))
    daemon.add_project("p", repository)
    daemon.build("p")
    repository.commit(note_recipe("bisect"))
    repository.commit({".heddle.yml": script_recipe(fault(MISSING_HEADER))})
    daemon.build("p")
    [probe] = wait_for(lambda: daemon.get("builds?purpose=bisect")["items"], "the bisect")
    assert notes_seen(daemon, daemon.wait(probe)) == {"main"}
    assert seen_by_main(daemon, repository) == {"main"}


def test_a_build_keeps_its_scope_over_a_restart(gate, daemon, repository, hooked):
    [script] = note_recipe("resumed").values()
    repository.commit({".heddle.yml": script.replace("build: |\n", f"build: |\n  {gate.wait}\n")})
    build = daemon.trigger("p")
    wait_for_output(daemon, build, "waiting")
    daemon.stop()
    gate.open()
    daemon.start()
    daemon.wait(build)
    assert seen_by_main(daemon, repository) == {"main", "resumed"}


def test_a_pull_request_reads_its_head_and_base_and_writes_only_for_itself(daemon, repository, hooked):
    for branch in ("release", "feature", "unrelated"):
        commit_to_branch(repository, branch, note_recipe(branch))
        daemon.build("p", branch)
    commit = commit_to_branch(repository, "feature", note_recipe("pull"))

    first = hooked.wait(open_pull_request(hooked, commit, "feature", "release"))

    assert notes_seen(daemon, first) == {"main", "release", "feature"}
    assert notes_seen(daemon, daemon.rerun(f"builds/{first['id']}")) >= {"main", "release", "pull"}
    for branch in ("release", "feature"):
        commit_to_branch(repository, branch, {".heddle.yml": script_recipe(READ_NOTES)})
        assert notes_seen(daemon, daemon.build("p", branch)) == {"main", branch}


def test_the_first_build_of_a_pull_request_compiles_only_what_nobody_has(daemon, repository):
    repository.commit(COMPILE | SOURCES)
    hooked = Hooked(daemon, repository)
    assert tally(daemon.build("p")) == (0, 10)
    commit = commit_to_branch(repository, "unbuilt", {"a.c": "int changed;\n"})
    assert tally(hooked.wait(open_pull_request(hooked, commit, "unbuilt"))) == (9, 1)

    commit_to_branch(repository, "built", {"b.c": "int changed;\n"})
    assert tally(daemon.build("p", "built")) == (9, 1)
    commit = commit_to_branch(repository, "built", {"notes": ""}, "built")
    assert tally(hooked.wait(open_pull_request(hooked, commit, "built", number=8))) == (10, 0)


def test_a_header_that_shadows_one_of_main_is_a_miss_once(daemon, repository):
    recipe = script_recipe("cc -c a.c -Ifirst -Isecond")
    repository.commit({".heddle.yml": recipe, "a.c": '#include "a.h"\n', "second/a.h": ""})
    daemon.add_project("p", repository)
    daemon.build("p")
    for expected in [(0, 1), (1, 0)]:
        commit_to_branch(repository, "feature", {"first/a.h": "int a;\n", "notes": str(expected)})
        assert tally(daemon.build("p", "feature")) == expected


def test_main_reuses_no_cell_of_a_branch(daemon, repository):
    repository.commit({".heddle.yml": script_recipe("true")})
    repository.git("branch", "feature")
    daemon.add_project("p", repository)
    daemon.build("p", "feature")
    assert daemon.build("p")["cells"][0]["reused_from"] is None


def test_a_branch_whose_rerun_failed_does_not_go_back_to_the_pass_of_main(daemon, repository):
    # The wrapper folder has that file only in a re-run.
    repository.commit({".heddle.yml": script_recipe("true", "test: test ! -e /opt/heddle/refresh")})
    repository.git("branch", "feature")
    daemon.add_project("p", repository)
    passed = daemon.build("p")
    reused = daemon.build("p", "feature")
    assert daemon.rerun(f"builds/{reused['id']}")["state"] == "failed"
    assert daemon.build("p", "feature")["cells"][0]["reused_from"] is None
    assert daemon.build("p")["cells"][0]["reused_from"]["build"] == passed["id"]


def test_a_branch_that_becomes_the_default_starts_afresh(daemon, repository, hooked):
    commit_to_branch(repository, "feature", note_recipe("untrusted"))
    daemon.build("p", "feature")
    daemon.call("PATCH", "projects/p", {"default_branch": "feature"})
    commit_to_branch(repository, "feature", note_recipe("trusted"))
    assert notes_seen(daemon, daemon.build("p", "feature")) == set()
    assert seen_by_main(daemon, repository) == {"trusted"}


def test_another_repository_reads_nothing_of_the_last(daemon, repository, hooked, tmp_path):
    shutil.copytree(repository, tmp_path / "other")
    daemon.call("PATCH", "projects/p", {"url": str(tmp_path / "other")})
    assert notes_seen(daemon, daemon.build("p")) == set()


def test_results_that_lie_in_no_scope_are_removed_unread(heddle, daemon, repository, hooked):
    daemon.stop()
    old = [heddle.home / "cache/1" / name for name in ("compiles", "compiles-with-secrets", "cells")]
    for folder in old:
        folder.mkdir(exist_ok=True)
        (folder / "note-old").write_text("note of old\n")
    daemon.start()
    wait_for(lambda: not any(folder.exists() for folder in old), "the old results to go", 30)
    assert seen_by_main(daemon, repository) == {"main"}


def notes_on_disk(heddle):
    # Folders may go during the walk, which os.walk allows.
    names = [name for _, _, names in os.walk(heddle.home / "cache") for name in names]
    return {name.removeprefix("note-") for name in names if name.startswith("note-")}


def test_the_scopes_of_what_is_closed_deleted_or_long_unused_go(heddle, daemon, repository, hooked):
    for branch in ("deleted", "idle", "kept"):
        commit_to_branch(repository, branch, note_recipe(branch))
        daemon.build("p", branch)
    commit = commit_to_branch(repository, "head", note_recipe("closed"))
    hooked.wait(open_pull_request(hooked, commit, "head"))
    for name in ("idle", "main"):
        [note] = heddle.home.glob(f"cache/**/note-{name}")
        os.utime(note.parents[1], (0, 0))

    open_pull_request(hooked, commit, "head", action="closed")
    hooked.send("push", push(ZEROS, "refs/heads/deleted"))

    wait_for(lambda: notes_on_disk(heddle) == {"main", "kept"}, "three scopes to go", 30)


def test_a_scope_that_a_build_reads_stays_until_that_has_ended(heddle, gate, daemon, repository, hooked):
    for branch in ("release", "witness"):
        commit_to_branch(repository, branch, note_recipe(branch))
        daemon.build("p", branch)
    commit = commit_to_branch(repository, "head", {".heddle.yml": script_recipe(gate.wait, f"test: {READ_NOTES}")})
    delivery = open_pull_request(hooked, commit, "head", "release")
    wait_for_output(daemon, {"id": delivery["build"]}, "waiting")
    for branch in ("release", "witness"):
        hooked.send("push", push(ZEROS, f"refs/heads/{branch}"))
    wait_for(lambda: "witness" not in notes_on_disk(heddle), "a round", 30)
    gate.open()
    assert notes_seen(daemon, hooked.wait(delivery)) == {"main", "release"}


def test_all_scopes_together_keep_to_the_size_and_leave_main_its_share(heddle, serve, repository):
    heddle.configure("cache: {size: 2M}")
    daemon = serve()
    repository.commit(COMPILE | SOURCES)
    daemon.add_project("p", repository)
    daemon.build("p")
    source = 'char a[] = \\"$(head -c 50000 /dev/urandom | base64 -w0)\\";'
    flood = script_recipe(f'for i in $(seq 15); do echo "{source}" > $i.c; cc -c $i.c; done')
    for branch in "abcd":
        commit_to_branch(repository, branch, {".heddle.yml": flood, "name": branch})
        assert tally(daemon.build("p", branch)) == (0, 15)

    assert (
        sum(path.stat().st_size for path in heddle.home.glob("cache/**/compiles/**/*") if path.is_file()) < 1.5 * 2**20
    )
    repository.commit({})
    assert tally(daemon.build("p")) == (10, 0)


def test_a_tag_whose_rerun_failed_does_not_go_back_to_the_pass_of_main(daemon, repository):
    repository.commit({".heddle.yml": script_recipe("true", "test: test ! -e /opt/heddle/refresh")})
    repository.git("tag", "v1")
    daemon.add_project("p", repository)
    daemon.build("p")
    reused = daemon.build("p", "v1")
    assert reused["cells"][0]["reused_from"]
    assert daemon.rerun(f"builds/{reused['id']}")["state"] == "failed"
    assert daemon.build("p", "v1")["cells"][0]["reused_from"] is None


@pytest.mark.parametrize("kind", ["heads", "tags"])
def test_a_ref_that_is_named_like_a_short_hash_is_not_built_for_that_commit(daemon, repository, kind):
    broken = repository.commit({".heddle.yml": script_recipe("false")})
    other = commit_to_branch(repository, "feature", {".heddle.yml": script_recipe("true")})
    repository.git("update-ref", f"refs/{kind}/{broken[:8]}", other)
    daemon.add_project("p", repository)
    build = daemon.build("p", "main", commit=broken[:8])
    assert (build["state"], build["commit"], build["branch"]) == ("failed", broken, "main")
