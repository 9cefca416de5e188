// One benchmark: its result in a cell, and its time over the commits of a branch.

import { get } from "../api.js";
import { cellBenchmarks, time } from "../components/benchmarks.js";
import { buildBreadcrumbs, buildLink, commitOf } from "../components/builds.js";
import { filters, queryField } from "../components/filters.js";
import { empty, heading, section } from "../components/layout.js";
import { plot } from "../components/plot.js";
import { h } from "../dom.js";
import { axesLabel, groupBy, shortCommit } from "../format.js";
import { pageUrl } from "../urls.js";

const BUILDS_SHOWN = 100;

/**
 * Times are comparable only on one card with one driver, so each gets a plot of its own.
 * @param {BenchmarkTrend[]} trends newest first
 * @param {Cell} cell
 */
function plots(trends, cell) {
  const entries = trends.toReversed().flatMap((trend) => {
    const result = trend.results.find(({ axes }) => axesLabel(axes) === axesLabel(cell.axes));
    if (!result?.head) return [];
    const { card, verdict, text } = result;
    const point = {
      value: result.head,
      label: `${shortCommit(trend.commit)} ${trend.subject ?? ""}`,
      href: pageUrl(`cells/${result.cell}`, { tab: "benchmarks" }),
      failed: verdict === "slower",
      note: text.replace("->", "→"),
    };
    return { title: card ? `${card.model} ${card.uuid?.slice(0, 12)}, driver ${card.driver}` : "Time", point };
  });
  return [...groupBy(entries, ({ title }) => title)].map(([title, group]) =>
    plot(
      title,
      group.map(({ point }) => point),
      time,
      { fromZero: false },
    ),
  );
}

/**
 * @param {Build} build
 * @param {Cell} cell
 * @param {URLSearchParams} query
 */
async function overCommits(build, cell, query) {
  const ownBranch = build.source?.ref?.match(/^refs\/heads\/(.+)/)?.[1];
  const axes = Object.fromEntries(Object.entries(cell.axes).map(([axis, value]) => [`axis.${axis}`, value]));
  const parameters = {
    ...axes,
    name: query.get("name"),
    branch: query.get("branch") || ownBranch,
    limit: BUILDS_SHOWN,
  };
  /** @type {List<BenchmarkTrend>} */
  const { items } = await get(`projects/${build.project}/benchmark`, parameters);
  const drawn = plots(items, cell);
  return [
    filters(queryField("Branch", "branch", { placeholder: ownBranch ?? "the default branch" })),
    drawn.length ? h("div.plots", drawn) : empty("Nothing to plot", "No build of the branch has a time for it."),
    drawn.length > 0 &&
      h("p.quiet", "A cross marks a build that was slower than its base. Times from different leases give no verdict."),
  ];
}

/** @param {View} view */
export default async function benchmarkPage(view) {
  const name = view.query.get("name");
  /** @type {Cell} */
  const cell = await get(`cells/${view.id}`);
  /** @type {Build} */
  const build = await get(`builds/${cell.build}`);
  view.title = `Benchmark in #${build.id}`;
  return [
    heading({
      breadcrumbs: [buildBreadcrumbs(build), h("a", { href: pageUrl(`cells/${cell.id}`) }, `Cell ${cell.id}`)],
      title: h("code.kernel-name", name),
      facts: [[buildLink(build.id), " ", commitOf(build.commit)], axesLabel(cell.axes)],
    }),
    section("In this build", await cellBenchmarks(cell.id, view.query, (result) => result.name === name)),
    section("Over commits", await overCommits(build, cell, view.query)),
  ];
}
