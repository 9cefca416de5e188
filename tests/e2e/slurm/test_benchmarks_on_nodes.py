"""Nodes build both sides of a benchmark, and one node measures them."""

from harness.benchmarks import benchmark_files, verdicts
from harness.cluster import A100_POOL, H100_POOL, SHARING, nodes_in
from harness.program import log_of

pytestmark = SHARING


def test_both_sides_are_built_in_the_cells_pool_and_share_one_native_card(cluster, heddle, repository):
    cluster.connect(heddle, {"ci": {"constraint": "two"}, "hopper": {"gpu": H100_POOL}, "ampere": {"gpu": A100_POOL}})
    more = {
        "fetch": "cp side $HOME",
        "build": "mkdir built; cp $HOME/side times.txt built",
        "step": {"inputs": "built"},
    }
    repository.commit(benchmark_files("base", {"blur": 2.0}, **more))
    repository.write(benchmark_files("head", {"blur": 2.2}, **more))
    (cell,) = heddle.json("run", repository, "--base", "main")["cells"]

    assert verdicts(cell["benchmarks"]) == {"blur": "slower"}
    assert cell["benchmarks"]["card"]["model"] == "NVIDIA H100"
    assert nodes_in(log_of(cell)) == ["n2", "n2", "n2", "n1"]
