// A project's tests, and how often each is flaky.

import { get } from "../api.js";
import { buildLink } from "../components/builds.js";
import { filters, queryChoice, queryField } from "../components/filters.js";
import { empty, pager, table } from "../components/layout.js";
import { projectHeading } from "../components/projects.js";
import { badge } from "../components/state-style.js";
import { h } from "../dom.js";
import { count, duration, number } from "../format.js";
import { pageUrl } from "../urls.js";

/** @param {Test} test */
function latest({ state, build, cells, cells_failing }) {
  if (!state || !build) return null;
  const share = cells_failing > 0 && cells > 1 && `${number(cells_failing)} of ${count(cells, "cell")}, `;
  return h("span.together", badge(state), h("span.quiet", share, "in ", buildLink(build)));
}

/**
 * @param {string} project
 * @param {Test[]} tests
 */
function historyTable(project, tests) {
  return table(tests, {
    Latest: latest,
    Test: ({ id, name }) =>
      h("a.wide", { href: pageUrl(`projects/${project}/runs`, { test: id, name }) }, h("code", name)),
    Step: (test) => test.step,
    "#Runs": (test) => number(test.runs),
    "#Failed": (test) => number(test.failed),
    "#Flaky": (test) => test.flaky > 0 && badge("flaky", `${Number((100 * test.flaky_rate).toPrecision(2))}%`),
    "#Takes": (test) => duration(test.duration_ms),
  });
}

/** @param {View} view */
export default async function testsPage(view) {
  const top = await projectHeading(view);
  const { show, ...query } = Object.fromEntries(view.query);
  /** @type {List<Test>} */
  const list = await get(`projects/${view.id}/tests`, { ...query, flaky: show ? null : "true" });
  const nothing = show
    ? empty("No tests found", "Tests are read from the JUnit files that a step lists under reports.")
    : empty("No flaky tests", "A test is flaky when it both passes and fails on one commit and cell.");
  return [
    top,
    filters(queryChoice("Show", "show", ["all tests"], "flaky tests"), queryField("Name", "name", { type: "search" })),
    list.items.length ? historyTable(view.id, list.items) : nothing,
    pager(view, list),
  ];
}
