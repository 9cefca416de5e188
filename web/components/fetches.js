// The output of a build's fetch step, while it runs. Afterwards it is part of each cell's log.

import { h } from "../dom.js";
import { axesLabel } from "../format.js";
import "../log/viewer.js";
import { section } from "./layout.js";

/** @param {Build} build */
export function runningFetches({ cells, fetching = [] }) {
  const logs = cells
    .filter(({ id }) => fetching.includes(id))
    .map(({ id, axes }) => [
      h("p.quiet", `Running with the tools of ${axesLabel(axes)}`),
      h("log-viewer", { key: id, cell: id, fetch: true, growing: true }),
    ]);
  return logs.length > 0 && section("Fetch", logs);
}
