// One test over time.

import { get, getAll } from "../api.js";
import { buildLink, commitOf, projectLink } from "../components/builds.js";
import { heading, pager, table, when } from "../components/layout.js";
import { plot } from "../components/plot.js";
import { badge } from "../components/state-style.js";
import { displayStateOf, triesOf } from "../components/tests.js";
import { h } from "../dom.js";
import { axesLabel, duration, shortCommit } from "../format.js";
import { pageUrl } from "../urls.js";

/** @param {TestRun} run */
const cellOf = (run) => pageUrl(`cells/${run.cell}`, { tab: "tests" });

/**
 * @param {TestRun[]} runs newest first
 * @param {(run: TestRun) => number | null | undefined} measure
 */
function points(runs, measure) {
  return runs.toReversed().flatMap((run) => {
    const value = measure(run);
    const label = `${shortCommit(run.commit)} ${axesLabel(run.axes)}`;
    return typeof value === "number" ? { value, label, href: cellOf(run), failed: run.state === "failed" } : [];
  });
}

/** @param {View} view */
export default async function testRuns(view) {
  const path = `projects/${view.id}/tests`;
  const id = Number(view.query.get("test"));
  /** @type {List<TestRun>} */
  const list = await get(`${path}/${id}/runs`, { cursor: view.query.get("cursor") });
  const observed = (/** @type {TestRun} */ run) => run.tries.findLast((attempt) => attempt.observed !== null)?.observed;
  /** @type {Test[]} */
  const alike = await getAll(path, { name: view.query.get("name") });
  view.title = alike.find((test) => test.id === id)?.name ?? `Test ${id}`;
  return [
    heading({ breadcrumbs: [projectLink(view.id), h("a", { href: pageUrl(path) }, "Tests")], title: view.title }),
    plot("Numerical error", points(list.items, observed), (value) => value.toExponential(1)),
    plot(
      "Time",
      points(list.items, (run) => (run.state === "skipped" ? null : run.duration_ms)),
      duration,
    ),
    table(list.items, {
      State: (run) => badge(displayStateOf(run)),
      Cell: (run) => h("a.wide", { href: cellOf(run) }, axesLabel(run.axes)),
      Build: (run) => h("span.together", buildLink(run.build), commitOf(run.commit)),
      Tries: triesOf,
      "#Took": (run) => duration(run.duration_ms),
      "#Ran": (run) => when(run.finished_at),
    }),
    pager(view, list),
  ];
}
