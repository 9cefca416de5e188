"""Webhooks: what each starts, and that nothing is lost or doubled."""

import json
import os
import re
import subprocess
import urllib.parse
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from harness import wait_for
from harness.forges import FOREVER, SECRET, ZEROS, Hooked, commit_script, merge_request, pull_request, push, sign
from harness.manual import example
from harness.repository import Repository

A, B = "a" * 40, "b" * 40
TIERS = """
matrix: {vars: {x: [1, 2], y: [1, 2]}}
tiers: {quick: {cover: each-value, on: [pull_request]}, full: {on: [push]}}
"""


def test_a_push_builds_its_own_commit_in_the_tier_of_its_event(daemon, repository):
    commit = commit_script(repository, more=TIERS)
    commit_script(repository, "false")
    hooked = Hooked(daemon, repository)

    pushed = hooked.wait(hooked.send("push", push(commit)))
    pulled = hooked.wait(hooked.send("pull_request", pull_request(commit)))

    assert (pushed["state"], pushed["commit"], pushed["branch"]) == ("passed", commit, "main")
    assert (pushed["event"], pushed["tier"], len(pushed["cells"])) == ("push", "full", 4)
    assert (pulled["event"], pulled["tier"], len(pulled["cells"])) == ("pull_request", "quick", 2)
    assert (pulled["ref"], pulled["branch"], pulled["base"]) == ("refs/pull/7/head", None, "main")


@pytest.mark.parametrize("kind", ["github", "gitlab", "gitea", "generic"])
def test_a_wrong_or_missing_signature_gets_401_and_starts_nothing(daemon, repository, kind):
    hooked = Hooked(daemon, repository, type=kind)
    body = json.dumps(push(A)).encode()
    events = {"X-GitHub-Event": "push", "X-Gitea-Event": "push", "X-Gitlab-Event": "Push Hook"}

    def proofs(secret, signed):
        digits = sign(signed, secret)
        return {"X-Hub-Signature-256": f"sha256={digits}", "X-Gitea-Signature": digits, "X-Gitlab-Token": secret}

    own = {"gitlab": "X-Gitlab-Token", "gitea": "X-Gitea-Signature"}.get(kind, "X-Hub-Signature-256")
    right = proofs(SECRET, body)
    wrong = [{}, {own: ""}, proofs("another", body), {own: right[own][:-1]}, {own: right[own] + "0"}]
    wrong.append({name: proof for name, proof in right.items() if name != own})
    if kind != "gitlab":
        wrong.append(proofs(SECRET, body + b" "))
    replies = [hooked.post(body, events | headers) for headers in wrong]

    assert {reply.status for reply in replies} == {401}
    assert daemon.request("POST", "/hooks/nobody", body, token=None).body == replies[0].body
    assert hooked.builds() == []
    (refusal,) = hooked.list("deliveries")
    assert refusal["result"] == "refused"
    assert own in refusal["reason"]
    assert hooked.post(body, events | {own: right[own]}).json["result"] == "started"


def test_a_burst_is_all_answered_and_outlives_a_crash(serve, repository):
    daemon = serve("--slots", "1")
    commit = commit_script(repository, FOREVER)
    hooked = Hooked(daemon, repository)
    refs = [f"refs/heads/topic-{number}" for number in range(200)]

    with ThreadPoolExecutor(100) as pool:
        answers = list(pool.map(lambda ref: hooked.send("push", push(commit, ref), delivery=ref), refs + refs[:50]))
    daemon.kill()
    daemon.start()

    assert sum(answer["result"] == "started" for answer in answers) == 200
    assert sorted(build["ref"] for build in hooked.builds()) == sorted(refs)
    assert len(hooked.list("deliveries")) == 250


def test_repeats_are_dropped_but_a_way_back_is_built(daemon, repository):
    first, second = commit_script(repository), commit_script(repository)
    hooked = Hooked(daemon, repository)
    original = hooked.send("push", push(first), delivery="one")
    hooked.wait(original)
    hooked.send("push", push(second, before=first))

    for repeat in hooked.send("push", push(first), delivery="one"), hooked.send("push", push(first)):
        assert (repeat["result"], repeat["build"]) == ("duplicate", original["build"])
    assert hooked.send("push", push(first, before=second))["result"] == "started"
    assert hooked.send("push", push(first, before=second))["result"] == "duplicate"


@pytest.mark.parametrize("second_id", ["one", "two"])
def test_a_redelivery_tries_again_what_gave_no_verdict(daemon, repository, tmp_path, second_id):
    commit = commit_script(repository)
    hooked = Hooked(daemon, repository)
    repository.path.rename(tmp_path / "away")
    assert hooked.wait(hooked.send("push", push(commit), delivery="one"))["state"] == "error"
    (tmp_path / "away").rename(repository.path)

    assert hooked.wait(hooked.send("push", push(commit), delivery=second_id))["state"] == "passed"

    assert [hooked.send("push", push(commit), delivery=each)["result"] for each in ("one", "two")] == ["duplicate"] * 2


@pytest.mark.parametrize("kind", ["github", "gitlab"])
def test_a_pull_request_is_built_once_an_edit_asks_for_it(daemon, repository, kind):
    hooked = Hooked(daemon, repository, type=kind, branches=["main", "next"])

    def edit(base, state="open", was_base=None, was_title=None):
        if kind == "gitlab":
            changes = {"target_branch": {"previous": was_base}, "title": {"previous": was_title}}
            body = merge_request(A, "update", fork=True, target_branch=base, state=state)
            return hooked.send("Merge Request Hook", body | {"changes": changes})
        changes = {"base": {"ref": {"from": was_base}}, "title": {"from": was_title}}
        body = pull_request(A, "edited", fork=True, base={"ref": base, "repo": {"id": 1}}, state=state)
        return hooked.send("pull_request", body | {"changes": changes})

    assert edit("main", was_title="Fastr")["result"] == "ignored"
    assert edit("main", "closed", was_base="wip")["result"] == "ignored"
    first = edit("main", was_title="Faster [skip ci]")
    second = edit("next", was_base="main")

    assert (first["result"], second["result"]) == ("started", "started")
    assert hooked.build_of(first)["reason"] == "the pull request is now for next"
    assert (hooked.build_of(second)["base"], hooked.build_of(second)["state"]) == ("next", "awaiting-approval")
    assert edit("next", was_base="main")["result"] == "duplicate"


def test_a_tag_that_was_told_by_its_own_object_is_built_once(daemon, repository):
    commit = commit_script(repository)
    repository.git("tag", "--annotate", "--message", "First", "v1")
    hooked = Hooked(daemon, repository, type="generic")
    tag = {"ref": "refs/tags/v1", "after": repository.git("rev-parse", "v1")}

    assert hooked.wait(hooked.send("push", tag))["commit"] == commit

    assert [hooked.send("push", body)["result"] for body in (tag, tag | {"after": commit})] == ["duplicate"] * 2


def test_the_log_says_why_and_a_replay_follows_todays_settings(daemon, heddle, repository):
    commit = commit_script(repository)
    repository.git("branch", "wip")
    hooked = Hooked(daemon, repository, branches=["main", "release/*"], tags=[])

    filtered = hooked.send("push", push(commit, "refs/heads/wip"))
    hooked.send("push", push(commit, "refs/tags/v1"))
    hooked.send("push", push(commit, message="Typo\n\n[Skip CI]"))
    hooked.send("issues", {})
    hooked.send("ping", {})
    for body in b"{", b"[]", json.dumps(push("main")).encode(), json.dumps(push(commit, "refs/heads/a~1")).encode():
        assert hooked.post(body, hooked.headers("push", body)).status == 400

    log = heddle("forge", "deliveries", "p").stdout
    for reason in '"wip" does not match forge.branches', '"v1" does not', "[skip ci]", '"issues"', "ping", "not JSON":
        assert reason in log
    assert hooked.builds() == []
    assert "started nothing" in heddle("forge", "replay", "p", filtered["id"]).stdout
    heddle("forge", "set", "p", "--branches", "*, !main")
    assert "started build 1" in heddle("forge", "replay", "p", filtered["id"]).stdout
    assert daemon.wait({"id": 1})["branch"] == "wip"
    assert hooked.list("deliveries")[0]["replay_of"] == filtered["id"]


def test_a_newer_push_to_a_pull_request_cancels_the_older_build_and_never_the_reverse(daemon, repository):
    old, new = commit_script(repository, FOREVER), commit_script(repository, FOREVER)
    hooked = Hooked(daemon, repository)
    first = hooked.send("pull_request", pull_request(old, updated_at="2025-01-01T10:00:00Z"))
    wait_for(lambda: hooked.build_of(first)["counts"]["running"], "the first build to run")

    second = hooked.send("pull_request", pull_request(new, "synchronize", updated_at="2025-01-01T10:01:00Z"))
    late = hooked.send("pull_request", pull_request(old, "synchronize", updated_at="2025-01-01T10:00:30Z"))

    assert hooked.wait(first)["reason"] == f"replaced by a newer push, {new[:7]}"
    assert late["result"] == "ignored"
    wait_for(lambda: hooked.build_of(second)["counts"]["running"], "the second build to run")
    hooked.send("pull_request", pull_request(new, "closed"))
    assert hooked.wait(second)["state"] == "cancelled"
    assert hooked.send("pull_request", pull_request(new, "reopened"))["result"] == "started"


def test_a_deleted_branch_loses_its_builds_and_its_place_in_the_history(daemon, repository):
    hooked = Hooked(daemon, repository)
    commit_script(repository)
    repository.git("checkout", "--quiet", "-b", "wip")
    hooked.wait(hooked.send("push", push(commit_script(repository), "refs/heads/wip")))
    running = hooked.send("push", push(commit_script(repository, FOREVER), "refs/heads/wip"))
    wait_for(lambda: hooked.build_of(running)["counts"]["running"], "the build to run")
    assert len(hooked.list("branches")) == 1

    deletion = hooked.send("push", {"ref": "refs/heads/wip", "after": ZEROS, "deleted": True, "head_commit": None})

    assert deletion["reason"] == "refs/heads/wip was deleted; cancelled 1 unfinished build"
    assert hooked.wait(running)["state"] == "cancelled"
    assert hooked.list("branches") == []


def test_gitlabs_events(daemon, repository):
    hooked = Hooked(daemon, repository, type="gitlab")

    def heard(event, body):
        delivery = hooked.send(event, body)
        return delivery["event"], delivery["ref"], delivery["commit"], delivery["result"]

    tag = {"ref": "refs/tags/v1", "after": B, "checkout_sha": A}
    skipped = {"ref": "refs/heads/main", "after": A, "commits": [{"id": A, "message": "[ci skip]"}]}
    head = "refs/merge-requests/7/head"
    assert heard("Tag Push Hook", tag) == ("tag", "refs/tags/v1", A, "started")
    assert heard("Push Hook", skipped) == ("push", "refs/heads/main", A, "ignored")
    assert heard("Merge Request Hook", merge_request(A)) == ("pull_request", head, A, "started")
    assert heard("Merge Request Hook", merge_request(B, "update")) == ("other", None, None, "ignored")
    forked = hooked.send("Merge Request Hook", merge_request(B, "update", fork=True, oldrev=A))
    assert hooked.build_of(forked)["state"] == "awaiting-approval"
    assert heard("Merge Request Hook", merge_request(B, "merge")) == ("closing", head, None, "ignored")
    assert hooked.build_of(forked)["state"] == "cancelled"


def test_a_form_and_an_odd_commit_message_are_read(daemon, repository):
    hooked = Hooked(daemon, repository)
    form = urllib.parse.urlencode({"payload": json.dumps(push(A, message="1 + 1 & ü = 100%"))}).encode()
    odd = json.dumps(push(B, message="caf@\0")).encode().replace(b"@", b"\xe9")

    assert hooked.send("push", form)["title"] == "1 + 1 & ü = 100%"
    assert hooked.send("push", odd)["result"] == "started"


def test_the_manuals_post_receive_hook_works(daemon, heddle, repository, tmp_path):
    bare = tmp_path / "solver.git"
    subprocess.run(["git", "init", "--quiet", "--bare", "--initial-branch=main", bare], check=True)
    daemon.add_project("solver", bare)
    shown = heddle("forge", "set", "solver", "--type", "generic").stdout
    address, secret = re.search(r"Webhook +(\S+).*Secret +(\S+)", shown, re.DOTALL).groups()
    here = {"https://ci.example.org/hooks/solver": f"--noproxy '*' {address}"}
    hook = bare / "hooks/post-receive"
    hook.write_text(example("docs/forges.md", "#!/bin/sh", here))
    hook.chmod(0o755)
    (bare / "heddle.secret").write_text(secret + "\n")
    commit = commit_script(repository)
    repository.git("tag", "--annotate", "--message", "First", "v1")

    repository.git("push", bare, 'main:refs/heads/c++/"quoted"', "v1")

    builds = [daemon.wait(build) for build in daemon.get("builds")["items"]]
    assert {(build["ref"], build["commit"], build["state"]) for build in builds} == {
        ('refs/heads/c++/"quoted"', commit, "passed"),
        ("refs/tags/v1", commit, "passed"),
    }
    assert secret not in heddle("forge", "show", "solver").stdout
    repository.git("push", bare, ":v1")
    told = {(each["event"], each["commit"]) for each in daemon.get("projects/solver/deliveries")["items"]}
    assert told == {("push", commit), ("tag", commit), ("deletion", None)}


def test_settings_are_checked_and_only_the_operator_chooses_where_requests_go(daemon, tmp_path):
    hooked = Hooked(daemon, Repository(tmp_path / "p"), project={"public": True})
    token = daemon.make_token("admin", project="p")

    def refusal(forge, **options):
        reply = daemon.request("PATCH", "projects/p", {"forge": forge}, **options)
        return reply.status, reply.json["detail"]

    assert refusal({"type": "svn"}) == (400, "forge.type must be github, gitlab, gitea, forgejo or generic")
    assert "forge.secret" in refusal({"secret": ""})[1]
    assert "OWNER/NAME" in refusal({"repo": "../x"})[1]
    assert "pattern" in refusal({"branches": ["refs/heads/main"]})[1]
    assert 'unknown field "tokn"' in refusal({"tokn": "x"})[1]
    assert refusal({"api_url": daemon.url}, token=token)[0] == 403
    assert daemon.call("PATCH", "projects/p", {"forge": {"tags": ["v*"]}}, token=token)["forge"]["tags"] == ["v*"]
    assert SECRET not in daemon.request("GET", "projects/p").text
    assert daemon.request("GET", "projects/p/deliveries", token=None).status == 401
    assert hooked.send("ping", {})["event"] == "ping"


@pytest.mark.skipif(
    not os.environ.get("HEDDLE_GITHUB_PAYLOADS"),
    reason="opt-in: set HEDDLE_GITHUB_PAYLOADS to a folder of the example bodies of octokit/webhooks",
)
def test_githubs_own_bodies(daemon, repository):
    hooked = Hooked(daemon, repository)
    pushed, pulled = "6113728f27ae82c7b1a177c8d03f9e96e0adf246", "ec26c3e57ca3a959ca5aad62de7213c562f8c821"
    expected = {
        "ping": ("ping", None, None, "ignored"),
        "push-with-new-branch": ("push", "refs/heads/master", pushed, "started"),
        "push-deleted-tag": ("deletion", "refs/tags/simple-tag", None, "ignored"),
        "pull_request-opened": ("pull_request", "refs/pull/2/head", pulled, "started"),
        # The commit is not in the repository, so its first build is an error, and it is tried again.
        "pull_request-synchronize": ("pull_request", "refs/pull/2/head", pulled, "started"),
        "pull_request-closed": ("closing", "refs/pull/2/head", None, "ignored"),
    }
    for name, wanted in expected.items():
        body = (Path(os.environ["HEDDLE_GITHUB_PAYLOADS"]) / f"{name}.json").read_bytes()
        delivery = hooked.send(name.split("-")[0], body)
        assert (delivery["event"], delivery["ref"], delivery["commit"], delivery["result"]) == wanted, name
        assert (delivery["sender"], delivery["from_fork"]) == ("Codertocat", False)
        if delivery["result"] == "started":
            assert str(repository) in hooked.wait(delivery)["reason"], "it fetches from the project's own address"
