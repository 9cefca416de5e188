"""`make bench`: each figure beside its baseline, from one run. Name parts to run only those."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from bench import costs, images, matrix, planning, queries


def measure_buildbot(scratch):
    """BUILDBOT_BASELINE names a program that does the work of costs.py on Buildbot, and prints JSON."""
    program = os.environ.get("BUILDBOT_BASELINE")
    if not program:
        return {}
    figures = json.loads(subprocess.check_output([program, scratch]))
    return {
        "idle_mib": figures["idle_rss_mib"]["master"] + sum(figures["idle_rss_mib"]["workers"]),
        "first_command_ms": figures["trigger_to_first_command_ms"]["median"],
        "lists_per_s": figures["build_list"]["wrk_req_s"],
        "empty_cells_s": figures["noop"]["wall_s"],
        "log_s": figures["big_log"]["wall_s"],
        "log_peak_mib": figures["big_log"]["master_peak_rss_mib"],
        "log_slowest_reply_ms": figures["big_log"]["api_during_ms"]["max"],
    }


def in_scratch(measure):
    with tempfile.TemporaryDirectory(prefix="heddle-bench-") as folder:
        return measure(Path(folder))


def row(work, ours, baseline):
    beside = f"{baseline:,.1f} | {ours / baseline:.3f}" if baseline else "not measured |"
    print(f"| {work} | {ours:,.1f} | {beside} |", flush=True)


def report_cache():
    figures = in_scratch(matrix.measure_cache)
    row("Cold matrix against a bare loop, s", figures["cold_s"], figures["bare_s"])
    hits = figures["warm_cache"]["hits"]
    row(f"The same after one file changes, with {hits} hits a cell, s", figures["warm_s"], figures["bare_s"])


def report_cpu():
    figures = in_scratch(matrix.measure_cpu)
    row("Cold matrix against a bare loop, CPU s", figures["cold_cpu_s"], figures["bare_cpu_s"])


def report_order():
    figures = in_scratch(matrix.measure_order)
    row("Cells until every axis value has had one, against all", figures["worst_place"], figures["cells"])


def report_daemon():
    ours, buildbot = in_scratch(costs.measure), in_scratch(measure_buildbot)
    for name, figure in ours.items():
        row(f"{name}, against Buildbot", figure, buildbot.get(name))


def report_images():
    figures = in_scratch(images.measure)
    row("Trigger to first command in a pinned image, against the machine, ms", figures["digest"], figures["machine"])
    row("The same with a tag that the registry is asked about, ms", figures["tag"], figures["machine"])


def report_queries():
    figures = in_scratch(queries.measure)
    print(json.dumps(figures, indent=2), file=sys.stderr)
    row("The query that grows most from 100,000 to 1,000,000 cells", figures["worst_ratio"], 1)


def report_plan():
    figures = in_scratch(planning.measure)
    for form in ("text", "JSON"):
        row(
            f"Planning 10,000 cells with 100 overrides against none, as {form}, ms",
            figures[100, form],
            figures[0, form],
        )


PARTS = {
    "cache": report_cache,
    "cpu": report_cpu,
    "order": report_order,
    "plan": report_plan,
    "daemon": report_daemon,
    "images": report_images,
    "queries": report_queries,
}

if unknown := set(sys.argv[1:]) - set(PARTS):
    sys.exit(f"no such part: {', '.join(sorted(unknown))}; the parts are {', '.join(PARTS)}")
print("| Work | Heddle | Baseline | Ratio |\n|---|---|---|---|")
for part in sys.argv[1:] or PARTS:
    PARTS[part]()
