"""Secrets reach the steps that name them, and nothing else."""

import json
import uuid

import pytest

from harness.daemon_helpers import wait_for_output
from harness.forges import Hooked, commit_to_pull_request, pull_request
from harness.processes import descendants, processes_naming, read_command
from harness.program import log_of
from harness.repository import KERNEL

VALUE = "s3cr3t_" + uuid.uuid4().hex
USES_IT = "verify: false\nbuild: {run: 'echo \"length ${#TOKEN}\"', secrets: [TOKEN]}"


@pytest.fixture
def hooked(daemon, heddle, repository):
    project = Hooked(daemon, repository, project={"auto_bisect": False})
    heddle("secret", "set", "p", "TOKEN", input=VALUE + "\r\n")
    return project


def test_a_secret_reaches_only_its_steps_and_no_reply(daemon, heddle, repository, hooked):
    recipe = """
fetch:
  run: echo "fetch has ${#TOKEN}"; printf %s "$TOKEN" >~/left
  secrets: TOKEN
build: |
  echo "build has ${#TOKEN}"
  for ((i = 1; i <= $(wc -c <~/left); i++)); do cut -c$i ~/left | tr -d '\\n'; done; echo " in pieces"
  nvcc $NVCC_GENCODE -DKEY=$(cat ~/left) -c a.cu
test:
  run: 'echo "a.cu:1:1: error: $TOKEN is wrong"; printf %s "${TOKEN:0:3}"; false'
  secrets: [TOKEN]
"""
    repository.commit({".heddle.yml": recipe, "a.cu": KERNEL})

    build = daemon.build("p")

    (cell,) = build["cells"]
    log = daemon.log(cell)
    for line in f"fetch has {len(VALUE)}", "build has 0", "*** in pieces", "a.cu:1:1: error: *** is wrong", "s3c":
        assert line in log.splitlines()
    assert cell["failures"][0]["text"] == "a.cu:1:1: error: *** is wrong"
    manifest = daemon.get(f"cells/{cell['id']}/manifest")
    replies = [build, manifest, daemon.get("projects/p"), heddle.json("secret", "list", "p")]
    assert VALUE not in json.dumps(replies) + log + daemon.output.read_text()


def test_a_secret_in_a_test_report_is_masked(daemon, repository, hooked):
    recipe = """
verify: false
build: "true"
test:
  run: |
    long="<testcase name='long'><failure message='$(printf %0490d 0)$TOKEN'/></testcase>"
    echo "<testsuite><testcase name='login'><failure message='$TOKEN refused'/></testcase>$long</testsuite>" >report.xml
    false
  reports: [report.xml]
  secrets: [TOKEN]
"""
    repository.commit({".heddle.yml": recipe})

    (cell,) = daemon.build("p")["cells"]

    assert "test login failed: *** refused" in daemon.log(cell)
    assert VALUE[:8] not in json.dumps([daemon.get(f"cells/{cell['id']}"), daemon.get("signatures"), daemon.log(cell)])


def test_a_secret_is_on_no_command_line(daemon, repository, hooked):
    repository.commit({".heddle.yml": "build: {run: 'echo ready; sleep 1000', secrets: [TOKEN]}"})
    wait_for_output(daemon, daemon.trigger("p"), "ready")

    assert any(b"bwrap" in read_command(pid) for pid in descendants(daemon.process.pid))
    assert not processes_naming(VALUE)


def test_a_missing_or_short_secret_is_explained(daemon, heddle, repository, hooked):
    repository.commit({".heddle.yml": USES_IT})
    assert "from 8 bytes" in heddle("secret", "set", "p", "TOKEN", input="short", status=2).stderr
    heddle("secret", "remove", "p", "TOKEN")

    build = daemon.build("p")

    assert build["state"] == "error"
    assert "heddle secret set PROJECT TOKEN" in build["reason"]


def test_a_local_run_takes_only_variables_that_are_meant_for_it(heddle, repository):
    repository.commit({".heddle.yml": USES_IT})
    heddle("run", repository, env={"TOKEN": VALUE}, status=3)
    build = heddle.json("run", repository, env={"HEDDLE_SECRET_TOKEN": VALUE})
    assert f"length {len(VALUE)}" in log_of(build["cells"][0])


def test_a_forks_commit_gets_no_secret_however_it_is_built(daemon, repository, hooked):
    repository.commit({".heddle.yml": USES_IT})
    commit = commit_to_pull_request(repository, {})

    approved = hooked.approve(commit)
    again = daemon.rerun(f"builds/{approved['id']}")
    by_hand = [daemon.build("p", ref) for ref in (commit, "refs/pull/7/head")] + [daemon.build("p", commit=commit)]

    assert (approved["from_fork"], approved["approved_by"], again["from_fork"]) == (True, "admin", True)
    for build in approved, again, *by_hand:
        assert "length 0" in daemon.log(build["cells"][0])
    repository.git("branch", "adopted", commit)
    own = hooked.wait(hooked.send("pull_request", pull_request(commit, number=8)))
    assert f"length {len(VALUE)}" in daemon.log(own["cells"][0])
