"""A node gets a cell's image by the digest that the daemon resolved."""

import json
from pathlib import Path

from harness.cluster import H100_POOL, SHARING, nodes_in
from harness.images import Registry, debian_layer
from harness.program import log_of
from harness.seeded_images import kernel_in_image

pytestmark = SHARING


def test_a_node_pulls_the_image_and_builds_and_runs_a_kernel_in_it(cluster, heddle, repository, tmp_path):
    layer = debian_layer(12)
    cluster.connect(heddle, {"ci": {"constraint": "one"}, "hopper": {"gpu": H100_POOL}})
    with cluster.network(), Registry(tmp_path / "registry") as registry:
        image = registry.push("debian:12", layer)
        repository.write(kernel_in_image(image.reference, "90"))
        [cell] = heddle.json("run", repository)["cells"]

    assert (cell["evidence"], nodes_in(log_of(cell))) == ("ran", ["n1", "n1"])
    assert image.digest in json.dumps(json.loads(Path(cell["manifest"]).read_text())["lock"])
    assert len(list(cluster.folder("n1").glob(f"images/*-{image.digest.removeprefix('sha256:')}"))) == 1
