"""A pull request's one comment, against loopback servers that hold to GitHub's and GitLab's limits."""

import json
import re
import threading

from harness import wait_for
from harness.benchmarks import benchmark_files
from harness.cards import H100
from harness.forges import STANDARDS, Hooked, commit_to_pull_request, merge_request, pull_request, push
from harness.repository import script_recipe

# A cell prints the file that is named after its standard, and fails if there is one.
RECIPE = script_recipe("! cat $HEDDLE_VAR_STD 2>/dev/null", STANDARDS)
NO_SPAN = "/src/a.cu:3:10: fatal error: span: No such file or directory\n"
NO_RANGES = NO_SPAN.replace("span", "ranges")


class MergeRequest:
    """Number 7 on GitLab, for a branch that has been built."""

    def __init__(self, daemon, repository, gitlab, files=None, fork=False, **more):
        self.hooked = Hooked(daemon, repository, **gitlab.settings(), **more)
        self.repository, self.fork = repository, fork
        self.hooked.wait(self.hooked.send("Push Hook", push(repository.commit(files or {".heddle.yml": RECIPE}))))

    def send(self, files, visibility=0):
        self.commit = commit_to_pull_request(self.repository, files, "refs/merge-requests/7/head")
        body = merge_request(self.commit, fork=self.fork, source_branch="topic")
        project = {"web_url": "https://git.invalid/lab/solver", "visibility_level": visibility}
        return self.hooked.send("Merge Request Hook", body | {"project": project})

    def build(self, files, **options):
        build = self.hooked.wait(self.send(files, **options))
        self.hooked.wait_until_sent()
        return build


def test_a_comment_appears_with_the_first_finding_and_is_edited_from_then_on(daemon, heddle, repository, gitlab):
    request = MergeRequest(daemon, repository, gitlab)
    request.build({})
    assert gitlab.comments == []

    old = request.build({"20": NO_SPAN})
    first = gitlab.wait_for_comment("where `std = 20`")
    assert f"(https://git.invalid/lab/solver/-/blob/{request.commit}/a.cu#L3)" in first["body"]
    request.build({})
    assert gitlab.wait_for_comment("**Fixed:**")["id"] == first["id"]

    daemon.rerun(f"builds/{old['id']}")
    (delivery,) = (each for each in request.hooked.list("deliveries") if each["build"] == old["id"])
    request.hooked.wait(daemon.call("POST", f"projects/p/deliveries/{delivery['id']}/replay", status=202))
    request.hooked.wait_until_sent()
    assert "**Fixed:**" in gitlab.comments[0]["body"]

    assert "Comments  none" in heddle("forge", "set", "p", "--comments", "no").stdout
    request.build({"20": NO_SPAN})
    assert "**Fixed:**" in gitlab.comments[0]["body"]
    assert request.hooked.change(comments=None)["forge"]["comments"] is True


def test_a_comment_whose_answer_was_lost_in_a_crash_is_found_among_copies(daemon, repository, github):
    hooked = Hooked(daemon, repository, **github.come_up().settings())
    repository.commit({".heddle.yml": RECIPE})
    for _ in range(100):
        github.add_comment("<!-- heddle 0 -->\n" + "Long. " * 1000, "someone")
    killed = threading.Event()
    github.after_commenting = lambda: (daemon.kill(), killed.set())

    hooked.send("pull_request", pull_request(commit_to_pull_request(repository, {"20": NO_SPAN})))
    wait_for(killed.is_set, "the new comment")
    first = github.wait_for_comment("span")
    github.add_comment(first["body"], "someone")
    daemon.start()
    hooked.wait_until_sent()
    assert github.own_comments() == [first]

    github.comments.remove(first)
    hooked.send("pull_request", pull_request(commit_to_pull_request(repository, {"20": NO_RANGES}), "synchronize"))
    assert github.wait_for_comment("ranges")["id"] > first["id"]


def test_a_comment_whose_connection_dropped_is_not_made_twice(daemon, repository, gitlab):
    request = MergeRequest(daemon, repository, gitlab)
    gitlab.after_commenting = lambda: None

    request.build({"20": NO_SPAN})

    assert len(gitlab.comments) == 1


def test_a_token_that_cannot_comment_still_posts_statuses(daemon, heddle, repository, github):
    hooked = Hooked(daemon, repository, **github.come_up().settings())
    github.may_comment = False
    repository.commit({".heddle.yml": RECIPE})
    hooked.send("pull_request", pull_request(commit_to_pull_request(repository, {"20": NO_SPAN})))
    wait_for(lambda: "Pull requests: write" in heddle("forge", "outbox", "p").stdout, "the refusal")

    commit = commit_to_pull_request(repository, {"20": NO_RANGES})
    hooked.send("pull_request", pull_request(commit, "synchronize"))
    github.wait_for(commit, "failure")

    hooked.send("pull_request", pull_request(commit, "closed"))
    hooked.change(context="heddle/cuda")
    hooked.wait_until_sent()
    assert [message["error"] for message in hooked.list("outbox")] == [None] * 3


def test_a_forks_verdict_reaches_its_merge_request_as_the_comment(daemon, repository, gitlab):
    request = MergeRequest(daemon, repository, gitlab, fork=True)
    build = request.send({})["build"]
    first = gitlab.wait_for_comment("waiting for a maintainer to approve")

    daemon.call("POST", f"builds/{build}/approve", status=202)

    assert gitlab.wait_for_comment("heddle: passed")["id"] == first["id"]
    request.hooked.wait_until_sent()
    assert {(message["state"], message["error"]) for message in request.hooked.list("outbox")} == {("sent", None)}


def test_a_public_repository_is_not_shown_a_private_projects_output(daemon, repository, gitlab):
    request = MergeRequest(daemon, repository, gitlab, {".heddle.yml": RECIPE + "\nfetch: 'true'"})
    daemon.call("PUT", "projects/p/secrets/KEY", {"value": "open-sesame"}, status=204)

    request.build({"20": NO_SPAN}, visibility=20)
    assert "span" not in gitlab.wait_for_comment("**missing-header** in 1 cell where `std = 20`")["body"]

    request.build({"20": NO_SPAN.replace("span", "open-sesame")})
    assert "sesame" not in gitlab.wait_for_comment("fatal error: ***: No such file")["body"]


def test_a_rerun_and_a_late_base_bring_the_comment_up_to_date(mounted, daemon, repository, gitlab):
    hooked = Hooked(daemon, repository, **gitlab.settings())
    script = f"test $HEDDLE_VAR_STD = 17 -o -e {mounted}/mended || ! echo {json.dumps(NO_SPAN.strip())}"
    base = repository.commit({".heddle.yml": script_recipe(script, STANDARDS)})
    commit = commit_to_pull_request(repository, {}, "refs/merge-requests/7/head")
    daemon.call("PATCH", "projects/p", {"auto_bisect": False})
    build = hooked.wait(hooked.send("Merge Request Hook", merge_request(commit)))
    gitlab.wait_for_comment("no build of a base")

    hooked.send("Push Hook", push(base))
    gitlab.wait_for_comment("failed, as the base does")

    (mounted / "mended").touch()
    daemon.rerun(f"builds/{build['id']}", {"failed": True})
    assert "The matrix: 3 passed" in gitlab.wait_for_comment("**Fixed:**")["body"]


def test_a_change_is_not_blamed_for_commits_of_the_base_that_were_never_built(daemon, repository, gitlab):
    request = MergeRequest(daemon, repository, gitlab)
    broken = repository.commit({"20": NO_SPAN})
    repository.git("rm", "20")
    request.hooked.wait(request.hooked.send("Push Hook", push(repository.commit({}))))
    repository.git("checkout", "--quiet", broken)

    request.build({"README": ""})

    text = gitlab.wait_for_comment("also includes 1 later commit of the base with no result")["body"]
    assert "#### Broken since the base's last result" in text
    assert "by this change" not in text


def test_a_carried_verdict_is_told_as_that_of_the_build_it_is_from(daemon, repository, gitlab):
    recipe = RECIPE + "\npaths: ['**', '!docs/**']"
    request = MergeRequest(daemon, repository, gitlab, {".heddle.yml": recipe, "23": NO_RANGES})

    assert request.build({"docs/a": ""})["carried_from"] == 1
    text = gitlab.wait_for_comment("failed, as the base does")["body"]
    assert "are as in [build 1]" in text

    broken = request.build({"20": NO_SPAN})
    assert request.build({"20": NO_SPAN, "docs/a": ""})["carried_from"] == broken["id"]
    text = gitlab.wait_for_comment(request.commit[:7])["body"]
    assert "with 1 new cause" in text
    assert "The matrix: 1 passed, 2 failed" in text


def test_a_slowdown_is_told_although_the_build_passes(machine, heddle, daemon, repository, gitlab, tmp_path):
    machine.add(H100 | {"sm_mhz": 1980, "memory_mhz": 2619, "percent": 0})
    request = MergeRequest(daemon, repository, gitlab, benchmark_files("base", {"blur": 2.0, "sum": 1.0}))
    slower = benchmark_files("head", {"blur": 2.2, "sum": 1.0})
    row = r"#### Benchmarks\n\n.*\n.*\n\| `blur` \| \S+ \*\*slower by [\d.]+% .*\n\nMeasured against `"
    row += repository.git("rev-parse", "main")[:7]

    assert request.build(slower)["state"] == "passed"
    assert re.search(row, gitlab.wait_for_comment("passed, with 1 worse figure")["body"])

    request.build(benchmark_files("mended", {"blur": 2.0, "sum": 1.0}))
    assert "blur" not in gitlab.wait_for_comment("**Fixed:**")["body"]

    repository.write(slower)
    heddle("run", repository, "--base", "main", "--markdown", tmp_path / "report.md")
    assert re.search(row, (tmp_path / "report.md").read_text())
