// Cells as a heat map.

import { h } from "../dom.js";
import { axesLabel, count, groupBy, naturalOrder, number, shortCommit } from "../format.js";
import { pageUrl } from "../urls.js";
import { filterForm, queryChoice } from "./filters.js";
import { empty } from "./layout.js";
import { message } from "./messages.js";
import { pivotControls, pivotOf, pivotTable } from "./pivot-table.js";
import { badge, byUrgency, styleFor } from "./state-style.js";

/** @typedef {Pick<Cell, "axes" | "state" | "evidence" | "reason"> & Partial<Cell> & {earlier_commit?: string | null}} Tile */

/** @type {Record<string, string>} */
export const EVIDENCE = {
  ran: "ran as native code on a card",
  "ran-jit": "ran on a card, through its PTX",
  compiled: "compiled, but not run on a card",
  "link-checked": "cross-linked, and not runnable here",
  partial: "only partly built for its sm",
};

/** A matrix with more cells than this has filters. */
const MAX_UNFILTERED_CELLS = 24;

/** @type {Record<string, [down: number, across: number]>} */
const ARROWS = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] };

/** @param {Tile} cell */
const displayStateOf = (cell) => (cell.state === "passed" && cell.evidence) || cell.state;

/**
 * @param {Tile} cell
 * @param {{roomy: boolean, dim: boolean, first: boolean}} how
 */
function tile(cell, { roomy, dim, first }) {
  const { tone, symbol } = styleFor(displayStateOf(cell));
  const failure = cell.state === "failed" ? cell.failures?.[0] : undefined;
  const why = failure?.category ?? cell.reason ?? EVIDENCE[cell.evidence ?? ""];
  const age = cell.earlier_commit ? `, as of the earlier commit ${shortCommit(cell.earlier_commit)}` : "";
  const label = `${axesLabel(cell.axes)}: ${cell.state}${cell.allow_failure ? " (may fail)" : ""}${why ? `, ${why}` : ""}${age}`;
  return h(
    `a.tile.${tone}`,
    {
      href: cell.id && pageUrl(`cells/${cell.id}`),
      class: `${dim ? "dim" : ""} ${cell.allow_failure ? "allowed" : ""}`,
      "aria-label": label,
      // The whole matrix is one stop for the Tab key, and the arrows move within it.
      tabindex: first ? 0 : -1,
    },
    roomy ? [h("span", symbol), failure?.category ?? displayStateOf(cell)] : symbol,
    cell.earlier_commit && h("sup", "†"),
  );
}

/** @param {KeyboardEvent} event */
function moveFocus(event) {
  const tableCell = /** @type {Element} */ (event.target).closest("td");
  if (!tableCell || !ARROWS[event.key] || event.altKey) return;
  event.preventDefault();
  const [down, across] = ARROWS[event.key];
  const grid = [...(tableCell.closest("tbody")?.rows ?? [])].map((row) => [...row.querySelectorAll("td")]);
  let row = grid.findIndex((tableCells) => tableCells.includes(tableCell));
  let column = grid[row].indexOf(tableCell);
  let next;
  do next = grid[(row += down)]?.[(column += across)];
  while (next && !next.firstChild);
  next?.querySelector("a")?.focus();
}

/** @param {Event} event */
function describe(event) {
  const target = /** @type {Element} */ (event.target).closest(".tile");
  const output = target?.closest(".heat-map")?.querySelector("output");
  if (output) output.textContent = target?.getAttribute("aria-label") ?? "";
}

document.addEventListener("focusin", describe);
document.addEventListener("pointerover", describe);

/** @param {Tile[]} cells */
function legend(cells) {
  const kinds = [...groupBy(cells, displayStateOf)].sort(([a], [b]) => byUrgency(a, b));
  return h(
    "div.legend",
    kinds.map(([kind, members]) =>
      h("span", { title: EVIDENCE[kind] }, badge(kind, `${number(members.length)} ${kind}`)),
    ),
    cells.some((cell) => cell.allow_failure) && h("span.badge.idle.allowed", "may fail"),
    cells.some((cell) => cell.earlier_commit) && h("span.badge.idle", "† as of an earlier commit"),
  );
}

/**
 * Lists the reasons of the cells that are unsupported or had an error, since those cells have no cause to show.
 * @param {Tile[]} cells
 */
function reasons(cells) {
  const unbuilt = cells.filter((cell) => cell.reason && (cell.state === "unsupported" || cell.state === "error"));
  const lines = [...groupBy(unbuilt, (cell) => cell.reason ?? "")].map(([reason, members]) =>
    h(
      "li",
      badge(members[0].state),
      h("span", message(reason), h("span.quiet", ` (${count(members.length, "cell")})`)),
    ),
  );
  return lines.length > 0 && h("ul.reasons", lines);
}

/**
 * The cells that the query's filters pick, and the fields for those filters: the state, and each axis that varies.
 * @param {Tile[]} cells
 * @param {URLSearchParams} query
 */
function applyFilters(cells, query) {
  const axes = [...new Set(cells.flatMap((cell) => Object.keys(cell.axes)))];
  /** @type {{label: string, name: string, valueOf: (cell: Tile) => string | undefined}[]} */
  const all = [
    { label: "State", name: "state", valueOf: (cell) => cell.state },
    ...axes.map((axis) => ({
      label: axis,
      name: `axis.${axis}`,
      valueOf: (/** @type {Tile} */ cell) => cell.axes[axis],
    })),
  ];
  const used = all.filter(({ name }) => query.get(name));
  const fields = all.flatMap((filter) => {
    const values = [...new Set(cells.flatMap((cell) => filter.valueOf(cell) ?? []))].sort(naturalOrder);
    return values.length > 1 || used.includes(filter) ? [queryChoice(filter.label, filter.name, values)] : [];
  });
  return {
    picked: cells.filter((cell) => used.every(({ name, valueOf }) => valueOf(cell) === query.get(name))),
    form: (cells.length > MAX_UNFILTERED_CELLS || used.length > 0) && filterForm("matrix", fields),
  };
}

/**
 * @param {Tile[]} all
 * @param {URLSearchParams} query
 * @param {Set<number | undefined>} [highlighted] the ids of the cells to highlight
 */
export function heatMap(all, query, highlighted) {
  const { picked: cells, form } = applyFilters(all, query);
  if (!cells.length) return h("div.card.heat-map", form, empty("No cell matches", "Try fewer filters."));
  const pivot = pivotOf(cells, query);
  let drawn = 0;
  const grid = pivotTable(cells, pivot, (cell, roomy) =>
    tile(cell, { roomy, dim: highlighted ? !highlighted.has(cell.id) : false, first: drawn++ === 0 }),
  );
  const fixed = axesLabel(pivot.fixed);
  return h(
    "div.card.heat-map",
    form,
    cells.length < all.length && h("p.quiet", `${number(cells.length)} of ${count(all.length, "cell")}`),
    h("div.spread", pivotControls(pivot), legend(cells)),
    h("div.scrolls", { onkeydown: moveFocus }, grid),
    h("output", { "aria-hidden": "true" }, fixed && `Every cell${cells.length < all.length ? " shown" : ""}: ${fixed}`),
    reasons(cells),
  );
}
