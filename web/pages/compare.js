// What is new, fixed and still failing between two builds, and what happened to their benchmarks, kernels and artifacts.

import { get } from "../api.js";
import { cellBenchmarks, runFacts } from "../components/benchmarks.js";
import { buildBreadcrumbs, buildLink, commitOf } from "../components/builds.js";
import { describeWhere, failureCard } from "../components/causes.js";
import { changeTable } from "../components/changes.js";
import { filters } from "../components/filters.js";
import { choice } from "../components/form-fields.js";
import { empty, heading, section } from "../components/layout.js";
import { badge, isActive, styleFor } from "../components/state-style.js";
import { h } from "../dom.js";
import { axesLabel, count, shortRef } from "../format.js";
import { pageUrl } from "../urls.js";

const CELLS_WITH_TABLES = 8;

/** @type {{list: "new" | "fixed" | "still_failing" | "uncompared" | "unconfirmed", title: string, state: string, side: "head" | "base"}[]} */
const GROUPS = [
  { list: "new", title: "New", state: "failed", side: "head" },
  { list: "fixed", title: "Fixed", state: "fixed", side: "base" },
  { list: "still_failing", title: "Still failing", state: "failed", side: "head" },
  { list: "uncompared", title: "Failing where the base did not get that far", state: "failed", side: "head" },
  {
    list: "unconfirmed",
    title: "Failing in the base, where this build did not get that far",
    state: "error",
    side: "base",
  },
];

/** @param {Comparison} comparison */
function failures(comparison) {
  if (!comparison.base) return empty("No earlier build can serve as the base", "Choose one above.");
  const groups = GROUPS.filter(({ list }) => comparison[list].length);
  if (!groups.length && !comparison.incomplete) {
    if (!comparison.cells_compared) return empty("Nothing to compare", "No cell has a result in both builds.");
    const words = "Neither build has a failing cell.";
    const isAlike = !comparison.changes.length && !comparison.benchmarks.length && !comparison.cells_without_base;
    return isAlike ? empty("No difference", words) : h("p", words);
  }
  return groups.map(({ list, title, state, side }) =>
    section(
      title,
      comparison[list].map((change) =>
        failureCard(change, {
          title: describeWhere(change),
          href: pageUrl(`cells/${change.cells[0]}`),
          tags: h(
            "a",
            { href: pageUrl(`builds/${comparison[side]}`, { cause: change.signature }) },
            badge(state, count(change.cells.length, "cell")),
          ),
          fixed: list === "fixed",
        }),
      ),
    ),
  );
}

/** @param {Comparison} comparison */
function figures(comparison) {
  const changes = comparison.changes.filter(({ metric }) => metric !== "time");
  const content = [
    comparison.machine_code === "same" && h("p", "No machine code changed."),
    changes.length > 0 && changeTable({ ...comparison, changes }, comparison.head),
  ];
  return content.some(Boolean) && section("Kernels and artifacts", content);
}

/**
 * The cells with a slowdown come first. Of many cells, only the first have their tables here.
 * @param {Comparison} comparison
 * @param {URLSearchParams} query
 */
async function benchmarks(comparison, query) {
  const worstFirst = comparison.benchmarks.toSorted((a, b) => b.run.counts.slower - a.run.counts.slower);
  const parts = worstFirst.map(async ({ cell, axes, in_changes, run }, index) => {
    const hasOtherBase = !in_changes && ["compared", "same_inputs"].includes(run.state);
    return h(
      "div.stack",
      { key: cell },
      h("h3", h("a", { href: pageUrl(`cells/${cell}`, { tab: "benchmarks" }) }, axesLabel(axes))),
      hasOtherBase && h("p", "These were measured against another commit than this comparison's base."),
      hasOtherBase || index >= CELLS_WITH_TABLES ? runFacts(run) : await cellBenchmarks(cell, query),
    );
  });
  return parts.length > 0 && section("Benchmarks", await Promise.all(parts));
}

/** @param {View} view */
export default async function compare(view) {
  const base = view.query.get("base");
  /** @type {[Build, Comparison]} */
  const [build, comparison] = await Promise.all([get(`builds/${view.id}`), get(`builds/${view.id}/compare`, { base })]);
  /** @type {List<Build>} */
  const recent = await get("builds", { project: build.project, limit: 100 });
  /** @type {[string, string][]} */
  const others = recent.items
    .filter((other) => other.id !== build.id && !isActive(other))
    .map(({ id, ref, source }) => [String(id), `#${id} ${shortRef(ref)}: ${source?.subject ?? ""}`]);
  view.title = `Compare #${build.id}`;
  return [
    heading({
      breadcrumbs: buildBreadcrumbs(build),
      title: comparison.base ? `What changed from #${comparison.base} to #${build.id}` : view.title,
      facts: [
        comparison.base && ["base ", buildLink(comparison.base), " ", commitOf(comparison.base_commit)],
        ["this build ", buildLink(build.id), " ", commitOf(build.commit)],
      ],
      actions: filters(choice("Compare with", "base", [["", "the build before it"], ...others], base ?? "")),
    }),
    comparison.incomplete &&
      h(
        `p.banner.${styleFor("error").tone}`,
        `This build may have broken more than is known: ${comparison.incomplete}`,
      ),
    comparison.base &&
      comparison.cells_without_base > 0 &&
      h("p.banner.warn", `The base has no result for ${count(comparison.cells_without_base, "cell")} of this build.`),
    failures(comparison),
    await benchmarks(comparison, view.query),
    figures(comparison),
  ];
}
