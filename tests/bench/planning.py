"""`heddle plan` of 10,000 cells, with 100 overrides and with none."""

import json
import statistics
import subprocess
import time
from pathlib import Path

from harness.program import Heddle
from harness.repository import Repository

AXES = "abcd"
ROUNDS = 5


def make_override(number):
    """Each names two axes, one by a range, so that nearly every cell gets a set of overrides of its own."""
    one, other = AXES[number % 4], AXES[(number + 1 + number // 40) % 4]
    where = {one: f"2.{number // 4 % 10}", other: f">=2.{number % 7}"}
    return {"where": where, "env": {f"OPTION_{number % 10}": str(number)}, "test": f"make check-{number}"}


def measure(scratch: Path) -> dict:
    """The median milliseconds, by the number of overrides and the form of the output."""
    heddle, repository = Heddle(scratch / "home"), Repository(scratch / "project")
    matrix = {"vars": {axis: [f"2.{minor}" for minor in range(10)] for axis in AXES}}
    times = {}
    for _ in range(ROUNDS):
        for count in (0, 100):
            recipe = {"matrix": matrix, "build": "make", "overrides": [make_override(n) for n in range(count)]}
            repository.write({".heddle.yml": json.dumps(recipe, indent=1)})
            for form, options in (("text", []), ("JSON", ["--json"])):
                start = time.monotonic()
                assert heddle.start("plan", repository, *options, stdout=subprocess.DEVNULL).wait() == 0
                times.setdefault((count, form), []).append(1000 * (time.monotonic() - start))
    return {key: statistics.median(values) for key, values in times.items()}
