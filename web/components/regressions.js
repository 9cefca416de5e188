// The table of regressions, for other pages.

import { h } from "../dom.js";
import { pageUrl } from "../urls.js";
import { commitOf, projectLink } from "./builds.js";
import { describeWhere } from "./causes.js";
import { table, when } from "./layout.js";
import { badge, styleFor } from "./state-style.js";

/**
 * When it was open, on a line that runs from `start` to now.
 * @param {Regression} regression
 * @param {number} start
 */
function span({ opened_at, closed_at, state }, start) {
  const percent = (/** @type {number} */ time) => (100 * (time - start)) / Math.max(1, Date.now() - start);
  const [from, until] = [Date.parse(opened_at), closed_at ? Date.parse(closed_at) : Date.now()].map(percent);
  const style = `left: min(${from.toFixed(1)}%, 100% - 6px); width: ${(until - from).toFixed(1)}%`;
  return h(
    "div.span",
    h("div.track", { "aria-hidden": "true" }, h(`span.${styleFor(state).tone}`, { style })),
    h("div.spread.quiet", when(opened_at), closed_at ? h("span", "to ", when(closed_at)) : "to now"),
  );
}

/** @param {Regression[]} regressions */
export function regressionTable(regressions) {
  const start = Math.min(...regressions.map((regression) => Date.parse(regression.opened_at)));
  return table(regressions, {
    State: (regression) => badge(regression.muted && regression.state === "open" ? "muted" : regression.state),
    Regression: (regression) =>
      h(
        "div.wide",
        h(
          "a",
          { href: pageUrl(`regressions/${regression.id}`) },
          h("b", regression.category),
          ` ${describeWhere(regression)}`,
        ),
        h("code.excerpt", regression.text),
      ),
    Project: ({ project, branch }) => h("div", projectLink(project), h("div", h("span.ref", branch))),
    Since: ({ first_bad, trigger }) =>
      h("div", commitOf(first_bad), h("div.quiet", trigger === "both" ? "code and environment" : trigger)),
    Timeline: (regression) => span(regression, start),
  });
}
