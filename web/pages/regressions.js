// The list of regressions: what used to pass and now fails.

import { get } from "../api.js";
import {
  axesFilter,
  categoryFilter,
  filters,
  projectFilter,
  queryChoice,
  queryField,
  withAxes,
} from "../components/filters.js";
import { empty, heading, pager } from "../components/layout.js";
import { regressionTable } from "../components/regressions.js";

/** @param {View} view */
export default async function regressions(view) {
  /** @type {List<Regression>} */
  const list = await get("regressions", withAxes(view.query));
  view.title = "Regressions";
  return [
    heading({ title: "Regressions" }),
    filters(
      queryChoice("State", "state", ["fixed", "dropped", "all"], "open"),
      await projectFilter(),
      queryField("Branch", "branch"),
      await categoryFilter(),
      queryChoice("Trigger", "trigger", ["code", "environment", "both"]),
      axesFilter(),
      queryField("Since", "since", { type: "date" }),
    ),
    list.items.length
      ? regressionTable(list.items)
      : empty(
          view.query.size ? "No regression matches" : "No open regressions",
          "One opens when a cell that passed on a branch fails there, and is fixed when that cell passes again.",
        ),
    pager(view, list),
  ];
}
