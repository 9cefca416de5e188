// The table of what happened to benchmarks, kernels and artifacts between two builds.

import { h } from "../dom.js";
import { count, groupBy } from "../format.js";
import { pageUrl } from "../urls.js";
import { benchmarkUrl } from "./benchmarks.js";
import { table } from "./layout.js";
import { badge } from "./state-style.js";

/**
 * The address of the page that shows one kernel across a build's cells and over commits.
 * @param {number} build
 * @param {string} name
 * @param {number} [cell] the one to plot
 */
export const kernelUrl = (build, name, cell) => pageUrl(`builds/${build}/kernel`, { name, cell });

/** @param {FigureChange} change */
const countMembers = (change) => count(change.count, change.source === null ? "artifact" : "kernel");

/**
 * @param {FigureChange} change
 * @param {number} build
 */
function subjectCell(change, build) {
  const name = h("code", change.subject);
  if (change.cell) return h("div.wide", h("a", { href: benchmarkUrl(change.cell, change.example) }, name));
  const hasPage = change.source !== null && change.metric !== "removed";
  return h(
    "div.wide",
    hasPage ? h("a", { href: kernelUrl(build, change.example) }, name) : name,
    h("div.quiet", change.count > 1 ? countMembers(change) : change.source),
  );
}

/**
 * @param {FigureChange} change
 * @param {FigureChange} first of its family
 */
function changeLine(change, first) {
  const text = change.text.replace("->", "→");
  const isEverywhere = change.where && !Object.keys(change.where).length;
  const notes = [change.count !== first.count && countMembers(change), !isEverywhere && `where ${change.summary}`];
  return h(
    "div",
    change.regressed ? badge("regressed", text) : text,
    notes.map((note) => note && h("span.quiet", ` ${note}`)),
  );
}

/**
 * One row for each family.
 * @param {Changes} owner
 * @param {number} build that has the changed kernels
 */
export function changeTable({ changes, changes_left_out: leftOut }, build) {
  const families = [...groupBy(changes, ({ family, cell }) => `${!cell} ${family}`)].map(([id, lines]) => ({
    id,
    lines,
  }));
  return [
    table(families, {
      Subject: ({ lines }) => subjectCell(lines[0], build),
      Change: ({ lines }) =>
        h(
          "div.stack",
          lines.map((change) => changeLine(change, lines[0])),
        ),
    }),
    leftOut > 0 && h("p.quiet", `${count(leftOut, "smaller change")} left out.`),
  ];
}
