// The list of regressions: what used to pass and now fails, and what got worse.

import { get } from "../api.js";
import {
  axesFilter,
  categoryFilter,
  explainRefusal,
  filters,
  projectFilter,
  queryChoice,
  queryField,
  withAxes,
} from "../components/filters.js";
import { empty, heading, pager } from "../components/layout.js";
import { regressionTable } from "../components/regressions.js";

/** @param {View} view */
async function results(view) {
  /** @type {List<Regression>} */
  const list = await get("regressions", { ...withAxes(view.query), kind: view.query.get("kind") || "all" });
  return [
    list.items.length
      ? regressionTable(list.items)
      : empty(
          view.query.size ? "No regression matches" : "No open regressions",
          "One opens when a cell that passed on a branch fails there, or when its kernels or artifacts get worse.",
        ),
    pager(view, list),
  ];
}

/** @param {View} view */
export default async function regressions(view) {
  view.title = "Regressions";
  return [
    heading({ title: "Regressions" }),
    filters(
      queryChoice("State", "state", ["fixed", "dropped", "accepted", "all"], "open"),
      queryChoice("Kind", "kind", ["failure", "performance"]),
      await projectFilter(),
      queryField("Branch", "branch"),
      await categoryFilter(["Category", "PerformanceCategory"]),
      queryChoice("Trigger", "trigger", ["code", "environment", "both"]),
      axesFilter(),
      queryField("Since", "since", { type: "date" }),
    ),
    await results(view).catch(explainRefusal),
  ];
}
