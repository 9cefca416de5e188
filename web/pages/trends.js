// Build time and peak memory over a branch's commits.

import { get } from "../api.js";
import { axesFilter, explainRefusal, filters, queryField, withAxes } from "../components/filters.js";
import { empty } from "../components/layout.js";
import { plot } from "../components/plot.js";
import { projectHeading } from "../components/projects.js";
import { bytes, duration, shortCommit } from "../format.js";
import { pageUrl } from "../urls.js";

const BUILDS_SHOWN = 100;

/**
 * @param {Trend[]} trends newest first
 * @param {"build_ms" | "peak_memory"} figure
 */
function points(trends, figure) {
  return trends
    .toReversed()
    .flatMap(({ id, commit, subject, [figure]: value }) =>
      value === null ? [] : { value, label: `${shortCommit(commit)} ${subject ?? ""}`, href: pageUrl(`builds/${id}`) },
    );
}

/** @param {View} view */
async function plots(view) {
  /** @type {List<Trend>} */
  const { items } = await get(`projects/${view.id}/trends`, { ...withAxes(view.query), limit: BUILDS_SHOWN });
  return [
    plot("Build time, the mean of the cells that passed", points(items, "build_ms"), duration) ??
      empty("Nothing to plot", "Each build of the branch in which a cell passed becomes a point."),
    plot("Peak memory, the most that one of them took", points(items, "peak_memory"), bytes),
  ];
}

/** @param {View} view */
export default async function trendsPage(view) {
  return [
    await projectHeading(view),
    filters(queryField("Branch", "branch", { placeholder: "the default branch" }), axesFilter()),
    await plots(view).catch(explainRefusal),
  ];
}
