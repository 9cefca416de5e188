"""A node's cache has the daemon's scopes, and what a node built is on the daemon's disk before its verdict."""

import os

from harness.caches import commit_to_branch, note_recipe, notes_seen, notes_seen_by_fork
from harness.cluster import SHARING
from harness.daemon_helpers import add
from harness.forges import Hooked
from harness.syncs import SyncTrace

pytestmark = SHARING
ONE_NODE = {"one": {"constraint": "one", "jobs": 1}}


def test_a_branch_writes_only_its_own_scope_on_a_node(cluster, heddle, serve, repository):
    cluster.connect(heddle, ONE_NODE)
    daemon = serve()
    repository.commit(note_recipe("main"))
    daemon.add_project("p", repository)
    daemon.build("p")
    commit_to_branch(repository, "feature", note_recipe("feature"))
    assert notes_seen(daemon, daemon.build("p", "feature")) == {"main"}
    assert notes_seen(daemon, daemon.build("p")) == {"main"}

    # The node is not told of this.
    daemon.call("DELETE", "projects/p", status=204)
    notes = list(cluster.folder("n1").glob("cache/**/note-*"))
    for note in notes:
        os.utime(note.parents[1], (0, 0))
    daemon.add_project("p", repository)
    assert notes_seen(daemon, daemon.build("p")) == set()
    assert [note.exists() for note in notes] == [False, False]


def test_a_fork_sees_nothing_of_a_removed_commit_on_a_node(cluster, heddle, serve, repository):
    cluster.connect(heddle, ONE_NODE)
    daemon = serve()
    repository.commit(note_recipe("first"))
    repository.commit(note_recipe("removed"))
    hooked = Hooked(daemon, repository)
    daemon.build("p")
    assert notes_seen_by_fork(hooked, repository) == {"removed"}
    repository.git("reset", "--quiet", "--hard", "HEAD~")
    daemon.build("p")
    assert notes_seen_by_fork(hooked, repository) == {"first"}


def test_the_artifacts_of_a_node_are_synced_before_the_verdict(cluster, heddle, serve, repository):
    cluster.connect(heddle, ONE_NODE)
    trace = SyncTrace(heddle)
    daemon = serve()
    add(daemon, repository, "mkdir out; echo a > out/a", "artifacts: [out]")
    trace.assert_artifacts_came_before_the_verdict(daemon.build("p")["cells"][0])
