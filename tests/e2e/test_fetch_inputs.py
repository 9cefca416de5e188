"""What the fetch step leaves is an input of each cell."""

import json
import os
from pathlib import Path

import pytest

from harness.git_http import HttpServer
from harness.repository import Repository, script_recipe

# Besides its download, it leaves what differs in every run.
FETCH = """\
fetch: |
  cp {mounted}/$(cat version) data
  date +'%c %s%N' > fetched-at; echo $RANDOM$RANDOM > ~/download.log
test:
  run: |
    grep -q good data && test ! -e broken && test ! -e {mounted}/unlucky || failure='<failure/>'
    echo "<testsuite><testcase name='a'>$failure</testcase></testsuite>" > report.xml; test -z "$failure"
  reports: [report.xml]
"""


@pytest.fixture
def project(mounted, daemon, repository):
    """It has passed once."""
    (mounted / "1").write_text("good")
    repository.commit({".heddle.yml": script_recipe("true", FETCH.format(mounted=mounted)), "version": "1"})
    daemon.add_project("p", repository)
    build = daemon.build("p")
    assert build["state"] == "passed"
    return build


def regressions(daemon):
    return [
        (found["trigger"], "fetched" in [difference["input"] for difference in found["differences"]])
        for found in daemon.get("regressions")["items"]
    ]


def flaky_tests(daemon):
    return [test["name"] for test in daemon.get("projects/p/tests?flaky=true")["items"]]


def test_a_changed_download_is_the_environments_doing(project, daemon, repository, mounted):
    (mounted / "1").write_text("bad")
    daemon.build("p")
    repository.commit({"notes": "unrelated"})
    daemon.build("p")
    assert (regressions(daemon), flaky_tests(daemon)) == ([("environment", True)], [])
    assert daemon.get("regressions")["items"][0]["first_bad"] == project["commit"]


def test_with_the_same_download_a_test_that_changes_its_result_is_flaky(project, daemon, mounted):
    (mounted / "unlucky").touch()
    daemon.rerun(f"builds/{project['id']}")
    assert (regressions(daemon), flaky_tests(daemon)) == ([], ["a"])


@pytest.mark.parametrize(
    ("commit", "download", "expected"),
    [
        ({"broken": ""}, None, ("code", False)),
        ({"version": "2"}, "2", ("code", True)),
        ({"a": ""}, "1", ("both", True)),
    ],
    ids=["the code changes", "the commit asks for another download", "the download changes by itself"],
)
def test_a_commit_answers_for_what_it_changes(project, daemon, repository, mounted, commit, download, expected):
    if download:
        (mounted / download).write_text("bad")
    repository.commit(commit)
    daemon.build("p")
    if download == "1" and os.statvfs(mounted).f_flag & os.ST_NOATIME:
        expected = ("code", True)
    assert regressions(daemon) == [expected]


def test_reproduce_says_when_it_fetched_something_else(heddle, repository, mounted, tmp_path):
    def differing(manifest):
        comparison = heddle.json("reproduce", manifest)["comparison"]
        return [difference["input"] for difference in comparison["differing_inputs"]]

    (mounted / "1").write_text("good")
    repository.commit({".heddle.yml": script_recipe("true", FETCH.format(mounted=mounted)), "version": "1"})
    manifest = Path(heddle.json("run", repository, "--no-cache")["cells"][0]["manifest"])
    assert differing(manifest) == []
    (mounted / "1").write_text("good, but newer")
    assert differing(manifest) == ["fetched"]

    # A manifest of 0.1.0 does not say what was fetched.
    old = {name: value for name, value in json.loads(manifest.read_text()).items() if not name.startswith("fetch")}
    (tmp_path / "old.json").write_text(json.dumps(old))
    assert differing(tmp_path / "old.json") == []


@pytest.mark.parametrize(
    "fetch",
    [
        "git fetch -q $URL main",
        "git fetch -q --no-write-fetch-head $URL main",
        "git clone -q $URL dep; git -C dep repack -adq --window=$((RANDOM % 9)); git -C dep status",
    ],
    ids=["FETCH_HEAD", "only objects", "a clone"],
)
def test_a_cell_is_reused_only_while_git_fetches_the_same(heddle, repository, tmp_path, fetch):
    def reused():
        return bool(heddle.json("run", repository)["cells"][0]["reused_from"])

    upstream = Repository(tmp_path / "served/upstream")
    upstream.commit({"a": "first"})
    with HttpServer(tmp_path / "served") as server:
        # git's logs hold this time, which must differ between the runs.
        setup = f"export GIT_COMMITTER_DATE=$(date -d @$((RANDOM * 9)) -Is) URL={server.url}/upstream"
        repository.commit({".heddle.yml": script_recipe("true", f"fetch: |\n  {setup}; {fetch}")})
        assert [reused(), reused()] == [False, True]
        upstream.commit({"a": "second"})
        assert not reused()
