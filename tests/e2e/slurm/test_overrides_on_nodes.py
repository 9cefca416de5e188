"""A node runs each cell from the cell's own recipe."""

from harness.cluster import SHARING, nodes_in, run_cells
from harness.program import log_of

pytestmark = SHARING


def test_overrides_and_a_cell_with_no_toolkit_run_on_a_node(cluster, heddle, repository):
    cluster.connect(heddle, {"ci": {"jobs": 2}})
    recipe = {
        "matrix": {"cuda": ["13.0", "none"], "sm": 80},
        "verify": False,
        "build": "echo step=$STEP nvcc=$(command -v nvcc).",
        "overrides": [{"where": {"cuda": ">=13"}, "env": {"STEP": "own"}}],
    }
    with_toolkit, without = logs = [log_of(cell) for cell in run_cells(heddle, repository, recipe)]
    assert all(map(nodes_in, logs))
    assert ("step=own nvcc=/usr/local/cuda/bin/nvcc." in with_toolkit, "step= nvcc=." in without) == (True, True)
