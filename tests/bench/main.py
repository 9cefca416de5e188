"""`make bench`: each figure beside its baseline, from one run. Name parts to run only those."""

import functools
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from bench import checkouts, commits, costs, images, matrix, planning, queries, replies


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
    row("Cold matrix against a loop with ccache, s", figures["cold_s"], figures["loop_cold_s"])
    hits = figures["warm_cache"]["hits"]
    row(f"The same after one file changes, with {hits} hits a cell, s", figures["warm_s"], figures["loop_warm_s"])


def report_commits():
    figures = in_scratch(commits.measure)
    row("30 mixed commits against a loop with ccache, s", figures["ours_s"], figures["loop_s"])
    row("Their time on the card, s", figures["ours_card_s"], figures["loop_card_s"])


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


def report_watch(figures):
    row("Slowest reply meanwhile, against its limit, ms", figures["slowest_reply_ms"], 250)
    row("The daemon's peak memory meanwhile, against its limit, MiB", figures["peak_mib"], 100)


def report_checkouts():
    for name, (files, compression) in checkouts.REPOSITORIES.items():
        figures = in_scratch(functools.partial(checkouts.measure_cells, files=files, compression=compression))
        row(f"Ten cells of {name} against one git clone, s", figures["cells_s"], figures["clone_s"])
        row("The same against a clone that links the objects, s", figures["cells_s"], figures["linked_clone_s"])
        report_watch(figures)


def report_compiles():
    figures = in_scratch(checkouts.measure_compiles)
    row("A warm cell of 5,000 compiles against one of 500, s", figures["many_s"], figures["few_s"])
    row("A cache hit beside 100,000 files against none, ms", figures["hit_beside_ms"], figures["hit_alone_ms"])
    report_watch(figures)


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


def report_reports():
    figures = in_scratch(replies.measure_reports)
    for work, name in [
        ("beside reports of 100,000 tests", "passing_ms"),
        ("when 500 of them break", "broken_ms"),
        ("while that project is deleted", "deletion_ms"),
    ]:
        row(f"Slowest list, trigger or webhook {work}, against a quiet daemon, ms", figures[name], figures["quiet_ms"])
    row("The daemon's peak memory meanwhile, against a quiet one, MiB", figures["peak_mib"], figures["quiet_mib"])
    row(
        "The database after the first four cells, against a report, MiB",
        figures["first_build_mib"],
        figures["report_mib"],
    )
    row("Its growth by each later cell, against a report, MiB", figures["cell_mib"], figures["report_mib"])


def report_hang():
    figures = in_scratch(replies.measure_hang)
    row(
        "Slowest list, trigger or webhook while nvcc hangs, against a quiet daemon, ms",
        figures["hang_ms"],
        figures["quiet_ms"],
    )
    row("The daemon's peak memory meanwhile, against a quiet one, MiB", figures["peak_mib"], figures["quiet_mib"])


PARTS = {
    "cache": report_cache,
    "commits": report_commits,
    "cpu": report_cpu,
    "order": report_order,
    "plan": report_plan,
    "daemon": report_daemon,
    "checkouts": report_checkouts,
    "compiles": report_compiles,
    "reports": report_reports,
    "hang": report_hang,
    "images": report_images,
    "queries": report_queries,
}

if unknown := set(sys.argv[1:]) - set(PARTS):
    sys.exit(f"no such part: {', '.join(sorted(unknown))}; the parts are {', '.join(PARTS)}")
print("| Work | Heddle | Baseline | Ratio |\n|---|---|---|---|")
for part in sys.argv[1:] or PARTS:
    PARTS[part]()
