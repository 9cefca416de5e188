"""What the tests of the cache's scopes share."""

from harness.forges import commit_to_pull_request, pull_request
from harness.repository import script_recipe

# Prints the strings of every result that the step can see.
EXTRACT = """cd $(mktemp -d)
for result in $(find /opt/heddle/cache* -type f -size +0 2>/dev/null); do
  ccache --extract-result $result &>/dev/null && cat ccache-result* | strings || true
done"""
# Leaves a note in each part of the cache that the step can write, and prints those that it can read.
LEAVE_NOTE = "for part in /opt/heddle/cache*; do echo note of {} > $part/note-{} || true; done"
READ_NOTES = "cat /opt/heddle/cache*/note-* || true"


def note_recipe(name):
    return {".heddle.yml": script_recipe(f"{READ_NOTES}\n{LEAVE_NOTE.format(name, name)}")}


def notes_seen(daemon, build):
    assert build["state"] == "passed", build["reason"]
    lines = daemon.log(build["cells"][0]).splitlines()
    return {line.removeprefix("note of ") for line in lines if line.startswith("note of ")}


def notes_seen_by_fork(hooked, repository, base="main"):
    body = pull_request(commit_to_pull_request(repository, {".heddle.yml": script_recipe(READ_NOTES)}), fork=True)
    body["pull_request"]["base"]["ref"] = base
    delivery = hooked.send("pull_request", body)
    hooked.daemon.call("POST", f"builds/{delivery['build']}/approve", status=202)
    return notes_seen(hooked.daemon, hooked.wait(delivery))


def commit_to_branch(repository, branch, files, start="main"):
    """Make the branch anew from `start`, and leave HEAD where it was."""
    before = repository.git("branch", "--show-current")
    repository.git("checkout", "--quiet", "--detach", start)
    commit = repository.commit(files)
    repository.git("update-ref", f"refs/heads/{branch}", commit)
    repository.git("checkout", "--quiet", before)
    return commit


def tally(build):
    [cell] = build["cells"]
    assert cell["state"] == "passed", cell["reason"]
    return cell["cache"]["hits"], cell["cache"]["misses"]
