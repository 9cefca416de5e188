"""How much later a cell starts in a kept image than on the machine's own system."""

import re
import statistics
from pathlib import Path

from bench.costs import Rig

from harness.images import Registry, debian_layer
from harness.repository import script_recipe

ROUNDS = 20


def time_to_first_command(rig, settings):
    start, _, build = rig.build(script_recipe("date +at=%s.%N", f"matrix: {{sm: [80]}}\n{settings}"))
    return (float(re.search(r"at=(\S+)", rig.daemon.log(build["cells"][0]))[1]) - start) * 1000


def measure(scratch: Path) -> dict:
    """Milliseconds from the trigger. A tag that no lock pins is looked up in the registry for each build."""
    with Registry(scratch / "registry") as registry:
        image = registry.push("debian:12", debian_layer(12))
        roots = {
            "machine": "",
            "digest": f"image: {image.reference}@{image.digest}",
            "tag": f"image: {image.reference}",
        }
        rig = Rig(scratch, registry.settings(None))
        try:
            rounds = [
                {name: time_to_first_command(rig, text) for name, text in roots.items()} for _ in range(ROUNDS + 1)
            ]
        finally:
            rig.daemon.stop()
    return {name: statistics.median(times[name] for times in rounds[1:]) for name in roots}
