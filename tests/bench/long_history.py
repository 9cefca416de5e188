"""A long history, made by copying a few real builds with SQL."""

import functools
import hashlib
import json
import math
import sqlite3

from harness.history import MISSING_HEADER, UNDEFINED, Story, fault

MATRIX = "matrix: {vars: {std: [14, 17, 20, 23], width: [1, 2, 4, 8, 16, 32]}}"
CELLS = 24
BREAKS = fault(MISSING_HEADER, '[ "$HEDDLE_VAR_STD" -ge 20 ]')
# Each project's share of every eight rounds. The last one's regression is never fixed.
TURNS = ["busy", "steady", "busy", "quiet", "busy", "steady", "busy", "neglected"]
# One round: main breaks with a new signature and is fixed, and a pull request fails with an old one.
ROUND = ["green"] * 6 + ["broken"] * 2 + ["green"] * 4 + ["pull", "topic", "green", "green"]
START = 1_700_000_000_000
GAP = 600_000


def sow(daemon, repository):
    """Make the real builds, in a project that then lies dormant. Return them by their kind."""
    story = Story(daemon, repository, MATRIX, name="dormant")
    builds = {"green": story.build()}
    story.commit(BREAKS)
    builds["broken"] = story.build()
    story.commit("")
    builds["topic"] = story.build()
    repository.git("checkout", "--quiet", "--detach")
    repository.git("update-ref", "refs/pull/1/head", story.commit(fault(UNDEFINED, '[ "$HEDDLE_VAR_WIDTH" = 32 ]')))
    builds["pull"] = story.build("refs/pull/1/head", base="main")
    repository.git("checkout", "--quiet", "main")
    assert [build["state"] for build in builds.values()] == ["passed", "failed", "passed", "failed"]
    return builds


def digest(*parts):
    return hashlib.sha1(repr(parts).encode()).hexdigest()


class Copier:
    def __init__(self, path, seeds):
        self.db = sqlite3.connect(path)
        self.db.row_factory = sqlite3.Row
        self.db.executescript("PRAGMA synchronous = OFF; PRAGMA journal_mode = OFF; PRAGMA cache_size = -200000")
        self.seeds = seeds
        self.tips = {}
        self.build = self.row("SELECT max(id) AS id FROM builds")["id"]
        self.db.execute("UPDATE builds SET finished_at = ?", [START])
        self.columns = functools.cache(self.list_columns)
        self.cell_columns = ", ".join(self.columns("cells")[2:])

    def row(self, sql, *values):
        return dict(self.db.execute(sql, values).fetchone())

    def list_columns(self, table):
        return [column["name"] for column in self.db.execute(f"PRAGMA table_info({table})")]

    def copy(self, table, where, changes, renamed=("", "")):
        """Copy the rows, with some columns changed and a signature renamed in the rest. Return the last id."""
        kept = [name for name in self.columns(table) if name not in changes and name != "id"]
        values = [f"iif(typeof({name}) = 'text', replace({name}, :old, :new), {name})" for name in kept]
        sql = f"INSERT INTO {table} ({', '.join([*kept, *changes])}) "
        sql += f"SELECT {', '.join(values + [f':{name}' for name in changes])} FROM {table} WHERE {where}"
        return self.db.execute(sql, changes | {"old": renamed[0], "new": renamed[1]}).lastrowid

    def add_build(self, project, kind, commit, renamed):
        seed = self.seeds[kind]
        self.build = build = self.build + 1
        ref = {"pull": f"refs/pull/{build}/head", "topic": f"refs/heads/topic-{build // 16 % 12}"}
        ref = ref.get(kind, "refs/heads/main")
        self.db.execute("REPLACE INTO commits VALUES (?, ?, ?)", (project, commit, self.tips.get(project, "")))
        if ref == "refs/heads/main":
            self.tips[project] = commit
        shift = (build - seed["id"]) * CELLS
        time = START + build * GAP
        causes = [cause | {"cells": [cell + shift for cell in cause["cells"]]} for cause in seed["causes"]]
        changes = {"id": build, "project": project, "ref": ref, "causes": json.dumps(causes).replace(*renamed)}
        changes |= {"source": json.dumps(seed["source"] | {"ref": ref, "commit": commit})}
        self.copy(
            "builds", f"id = {seed['id']}", changes | {"created_at": time, "started_at": time, "finished_at": time}
        )
        columns = self.cell_columns.replace("outcome", "replace(outcome, ?, ?)")
        self.db.execute(
            f"INSERT INTO cells (id, build, {self.cell_columns}) "
            f"SELECT id + ?, ?, {columns} FROM cells WHERE build = ?",
            (shift, build, *renamed, seed["id"]),
        )
        summary = self.row(
            "SELECT summary FROM result_summaries JOIN build_records ON result_summary = id WHERE build = ?", seed["id"]
        )
        summary = summary["summary"].replace(*renamed)
        summary = self.row(
            "INSERT INTO result_summaries (project, hash, summary) VALUES (?, ?, ?) "
            "ON CONFLICT DO UPDATE SET hash = hash RETURNING id",
            project,
            hashlib.sha256(summary.encode()).hexdigest(),
            summary,
        )
        changes = {"build": build, "project": project}
        self.copy(
            "build_records",
            f"build = {seed['id']}",
            changes | {"hash": commit, "head": commit, "ref": ref, "result_summary": summary["id"]},
        )
        if causes:
            self.copy("sightings", f"build = {seed['id']}", changes | {"cell": causes[0]["cells"][0]}, renamed)
        return {"id": build, "commit": commit, "cells": causes and causes[0]["cells"]}

    def add_regression(self, project, good, first, last, fix, renamed):
        episode = {"last_good": good["commit"], "first_bad": first["commit"], "fixed_in": fix and fix["commit"]}
        span = {"first_build": first["id"], "last_build": last["id"]}
        changes = span | {
            "project": project,
            "state": "fixed" if fix else "open",
            "closing_build": fix and fix["id"],
            "last_good_cell": first["cells"][0] - (first["id"] - good["id"]) * CELLS,
            "first_bad_cell": first["cells"][0],
            "cells": json.dumps(last["cells"]),
            "episodes": json.dumps([episode | span]),
        }
        self.copy("regressions", "id = 1", changes, renamed)


def multiply(path, seeds, cells):
    """Grow the database to at least that many cells. Each project's main ends at the repository's real tip."""
    copier = Copier(path, seeds)
    projects = {name: copier.copy("projects", "id = 1", {"name": name}) for name in dict.fromkeys(TURNS)}
    signature = seeds["broken"]["causes"][0]["signature"]
    turns = TURNS * math.ceil(cells / (CELLS * len(ROUND) * len(TURNS)))
    neglected = []
    for number, name in enumerate(turns):
        kinds = ROUND
        if name == "neglected":
            kinds = ["broken" if neglected or at else "green" for at in range(len(ROUND))]
        renamed = (signature, signature if name == "neglected" else digest(number)[:16])
        commits = [digest(number, at) for at in range(len(kinds))]
        if name not in turns[number + 1 :]:
            commits[-1] = seeds["topic"]["commit"]
        made = [copier.add_build(projects[name], *build, renamed) for build in zip(kinds, commits, strict=True)]
        if name == "neglected":
            neglected += made
        else:
            at = ROUND.index("broken")
            copier.add_regression(projects[name], *made[at - 1 : at + 3], renamed)
    copier.add_regression(projects["neglected"], *neglected[:2], neglected[-1], None, (signature, signature))
    copier.db.commit()
    copier.db.close()
