"""A node's cache has the daemon's scopes, and what a node built is on the daemon's disk before its verdict."""

import os

from harness.caches import commit_to_branch, note_recipe, notes_seen, notes_seen_by_fork, tally
from harness.cards import CARD, gpu_recipe, step_of
from harness.cluster import A100_POOL, H100_POOL, SHARING, nodes_in, run_cells
from harness.daemon_helpers import add
from harness.forges import Hooked
from harness.program import log_of
from harness.repository import KERNEL, script_recipe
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


def test_a_compile_on_one_node_is_a_hit_on_another_through_the_pools_cache(cluster, heddle, repository, tmp_path):
    def build_on(feature, **pool):
        cluster.connect(heddle, {"ci": {"constraint": feature, **pool}})
        (cell,) = run_cells(heddle, repository, {"build": "nvcc $NVCC_GENCODE -c main.cu; cc -c plain.c"})
        return nodes_in(log_of(cell)), cell["cache"]["hits"], "its own cache" in log_of(cell)

    repository.write({"main.cu": KERNEL, "plain.c": "int a;"})
    shared = tmp_path / "shared"
    assert build_on("one", cache=str(shared)) == (["n1"], 0, False)
    assert build_on("two", cache=str(shared)) == (["n2"], 2, False)

    # Another user could have put anything there.
    (shared / "heddle-projects").chmod(0o777)
    assert build_on("two", cache=str(shared)) == (["n2"], 0, True)
    assert "n2 cannot use the pool's cache" in heddle("doctor").stdout


def test_a_pools_cache_keeps_the_scopes_and_the_size(cluster, heddle, serve, repository, tmp_path):
    shared = tmp_path / "shared"
    cluster.connect(heddle, {"ci": {"jobs": 1, "cache": str(shared)}}, cache={"size": "2M"})
    daemon = serve()
    repository.commit(note_recipe("main"))
    hooked = Hooked(daemon, repository)
    free = cluster.occupy("n2", "--cpus-per-task=2")
    daemon.build("p")
    commit_to_branch(repository, "feature", note_recipe("feature"))
    daemon.build("p", "feature")
    free()

    cluster.occupy("n1", "--cpus-per-task=2")
    assert notes_seen_by_fork(hooked, repository) == {"main"}
    source = 'char a[] = \\"$(head -c 50000 /dev/urandom | base64 -w0)\\";'
    flood = f'for i in $(seq 15); do echo "{source}" > $i.c; cc -c $i.c; done'
    for branch in "abc":
        commit_to_branch(repository, branch, {".heddle.yml": script_recipe(flood), "name": branch})
        assert tally(daemon.build("p", branch)) == (0, 15)
    stored = sum(path.stat().st_size for path in shared.glob("**/compiles/**/*") if path.is_file())
    assert 2**20 < stored < 1.5 * 2**20


def test_only_the_inputs_reach_a_node_and_its_pass_stands_until_they_fail(cluster, heddle, repository):
    def gpu_test(pool, status=0):
        cluster.connect(heddle, {"ci": {"constraint": "two"}, "cards": {"gpu": pool}})
        (cell,) = heddle.json("run", repository, status=status)["cells"]
        return "reused_from" in step_of(cell), "saw ./a\n" in log_of(cell)

    step = {"run": f"echo saw $(find . -type f); grep -q H100 {CARD}", "inputs": ["a"]}
    repository.commit({"a": "", "b": ""} | gpu_recipe(step, matrix={"sm": 80}))
    assert gpu_test(H100_POOL) == (False, True)
    repository.commit({"b": "changed"})
    assert gpu_test(H100_POOL) == (True, False)
    assert gpu_test(A100_POOL, status=1) == (False, True)
    assert gpu_test(H100_POOL) == (False, True)


def test_the_artifacts_of_a_node_are_synced_before_the_verdict(cluster, heddle, serve, repository):
    cluster.connect(heddle, ONE_NODE)
    trace = SyncTrace(heddle)
    daemon = serve()
    add(daemon, repository, "mkdir out; echo a > out/a", "artifacts: [out]")
    trace.assert_artifacts_came_before_the_verdict(daemon.build("p")["cells"][0])
