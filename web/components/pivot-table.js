// Lays out things that have axes as a table, with any axes on its rows and the others on its columns.

import { h } from "../dom.js";
import { groupBy, naturalOrder } from "../format.js";
import { currentUrlWith } from "../urls.js";

/** @typedef {{rows: string[], columns: string[], fixed: Axes}} Pivot */

const MAX_DEFAULT_COLUMNS = 48;

/** @type {(a: string, b: string) => number} */
const lackingLast = (a, b) => Number(!a) - Number(!b) || naturalOrder(a, b);

/**
 * The values of these axes that occur together, in order.
 * @param {{axes: Axes}[]} items
 * @param {string[]} axes
 * @returns {string[][]}
 */
function combinations(items, axes) {
  return [...new Set(items.map((item) => keyOf(item, axes)))]
    .map((key) => JSON.parse(key))
    .sort((a, b) => axes.reduce((order, _, index) => order || lackingLast(a[index], b[index]), 0));
}

/**
 * @param {{axes: Axes}} item
 * @param {string[]} axes
 */
function keyOf(item, axes) {
  return JSON.stringify(axes.map((axis) => item.axes[axis] ?? ""));
}

/**
 * A cell may lack an axis that others have, such as the sm of a cell with no toolkit.
 * @param {string} value
 */
const headingOf = (value) => value || "–";

/**
 * The columns are the architectures. While the table is taller than wide, the last axes move to the columns too.
 * @param {{axes: Axes}[]} items
 * @param {string[]} axes
 */
function defaultColumns(items, axes) {
  const columns = axes.includes("sm") ? ["sm"] : axes.slice(-1);
  for (const axis of axes.filter((other) => !columns.includes(other)).reverse()) {
    const rows = axes.filter((other) => !columns.includes(other));
    const tall = combinations(items, rows).length > Math.max(16, combinations(items, columns).length);
    if (tall && combinations(items, [...columns, axis]).length <= MAX_DEFAULT_COLUMNS) columns.push(axis);
  }
  return columns;
}

/**
 * @param {{axes: Axes}[]} items
 * @param {URLSearchParams} query whose `rows` and `columns` are the reader's choice
 * @returns {Pivot}
 */
export function pivotOf(items, query) {
  const all = [...new Set(items.flatMap((item) => Object.keys(item.axes)))];
  const axes = all.filter((axis) => items.some((item) => item.axes[axis] !== items[0].axes[axis]));
  const asked = (/** @type {string} */ side) =>
    [...new Set(query.get(side)?.split(","))].filter((axis) => axes.includes(axis));
  const columns = query.has("rows") || query.has("columns") ? asked("columns") : defaultColumns(items, axes);
  return {
    rows: [...new Set([...asked("rows"), ...axes])].filter((axis) => !columns.includes(axis)),
    columns,
    fixed: Object.fromEntries(Object.entries(items[0].axes).filter(([axis]) => !axes.includes(axis))),
  };
}

/**
 * Clicking an axis moves it between the rows and the columns, where it becomes the outermost axis.
 * @param {Pivot} pivot
 */
export function pivotControls({ rows, columns }) {
  /** @type {(side: string[], axis: string) => string} */
  const moved = (side, axis) => String(side.includes(axis) ? side.filter((other) => other !== axis) : [axis, ...side]);
  /** @type {(side: string[], other: string, arrow: string) => Child} */
  const chips = (side, other, arrow) =>
    side.map((axis) => {
      const href = currentUrlWith({ rows: moved(rows, axis), columns: moved(columns, axis) });
      const label = `Move ${axis} to the ${other}`;
      return h("a.chip", { href, title: label, "aria-label": label }, axis, h("span.quiet", arrow));
    });
  return (
    rows.length + columns.length > 0 &&
    h(
      "div.pivot",
      h("span.together", h("span.quiet", "Rows"), chips(rows, "columns", "→")),
      h("span.together", h("span.quiet", "Columns"), chips(columns, "rows", "←")),
      h("a", { href: currentUrlWith({ rows: String(columns), columns: String(rows) }) }, "Swap"),
    )
  );
}

/**
 * How many lines, from this one on, have the same values down to `depth`. Returns 0 if the line before has them too.
 * @param {string[][]} lines
 * @param {number} index
 * @param {number} depth
 */
function spanOf(lines, index, depth) {
  const same = (/** @type {number} */ other) =>
    lines[other]?.every((value, level) => level > depth || value === lines[index][level]);
  let span = 0;
  while (!same(index - 1) && same(index + span)) span++;
  return span;
}

/**
 * A gap sets off each value of the outermost axis that spans several lines.
 * @type {(lines: string[][], index: number) => false | string}
 */
const gapBefore = (lines, index) => index > 0 && spanOf(lines, index, 0) > 1 && "gap";

/** @param {number} depth of a row's heading */
const stickLeft = (depth) => `--left: var(--row-heading-${depth})`;

/** Headings stay in view while the table scrolls. CSS cannot tell how much room the headings before each one take. */
function measureHeadings() {
  const head = document.querySelector(".matrix thead");
  const { style } = document.documentElement;
  if (!head) return;
  style.setProperty("--matrix-head", `${head.getBoundingClientRect().height}px`);
  const widths = [...head.querySelectorAll(".names .axis")].map((name) => name.getBoundingClientRect().width);
  const excess = widths.reduce((sum, width) => sum + width, 0) - innerWidth / 2;
  // The outer headings give way where all of them would leave little room for the cells.
  let left = -Math.max(0, excess);
  for (const [depth, width] of widths.entries()) {
    style.setProperty(`--row-heading-${depth}`, `${left}px`);
    left += width;
  }
}

addEventListener("resize", measureHeadings);
addEventListener("pagedrawn", measureHeadings);

/**
 * @param {Pivot} pivot
 * @param {string[][]} across
 */
function headRows(pivot, across) {
  const levels = pivot.columns.map((axis, depth) =>
    h(
      "tr",
      { class: depth === pivot.columns.length - 1 ? "inner" : "outer" },
      h("th.axis.across", { colspan: Math.max(1, pivot.rows.length) }, axis),
      across.map((values, index) => {
        const colspan = spanOf(across, index, depth);
        const attributes = { scope: "col", colspan, class: gapBefore(across, index), title: values[depth] };
        return colspan > 0 && h("th", attributes, h("span", headingOf(values[depth])));
      }),
    ),
  );
  const names = pivot.rows.map((axis, depth) => h("th.axis", { style: stickLeft(depth) }, axis));
  return [levels, names.length > 0 && h("tr.names", names, h("th", { colspan: across.length }))];
}

/**
 * @template {{axes: Axes}} T
 * @param {T[]} items
 * @param {Pivot} pivot
 * @param {(item: T, roomy: boolean) => Child} draw `roomy` says that there is room for a word or two
 */
export function pivotTable(items, pivot, draw) {
  const down = combinations(items, pivot.rows);
  const across = combinations(items, pivot.columns);
  const roomy = across.length <= 8 && down.length <= 32;
  const itemsByPosition = groupBy(items, (item) => keyOf(item, [...pivot.rows, ...pivot.columns]));
  const rows = down.map((values, index) =>
    h(
      "tr",
      { class: gapBefore(down, index) },
      values.length === 0 && across[0].length > 0 && h("th"),
      values.map((value, depth) => {
        const rowspan = spanOf(down, index, depth);
        const attributes = { scope: "row", rowspan, title: value, style: stickLeft(depth) };
        return rowspan > 0 && h("th", attributes, h("span", headingOf(value)));
      }),
      across.map((others, column) =>
        h(
          "td",
          { class: gapBefore(across, column) },
          itemsByPosition.get(JSON.stringify([...values, ...others]))?.map((item) => draw(item, roomy)),
        ),
      ),
    ),
  );
  return h(
    `table.matrix.${roomy ? "roomy" : "dense"}`,
    { style: `--columns: ${across.length}` },
    h("thead", headRows(pivot, across)),
    h("tbody", rows),
  );
}
