// Plots a value over builds, as a line whose points are links.

import { h, svg } from "../dom.js";

/** @typedef {{value: number, label: string, href: string, failed?: boolean, note?: string}} Point */

/**
 * Coordinates are percentages, so that the plot fits any width and its text keeps its size.
 * @param {string} title
 * @param {Point[]} points oldest first
 * @param {(value: number) => string} show
 * @param {{fromZero?: boolean}} options without `fromZero`, the scale ends a little below the least value
 */
export function plot(title, points, show, { fromZero = true } = {}) {
  if (!points.length) return null;
  const top = Math.max(...points.map((point) => point.value)) || 1;
  const bottom = fromZero ? 0 : Math.min(0.9 * top, ...points.map((point) => 0.98 * point.value));
  const x = (/** @type {number} */ index) => `${points.length > 1 ? (100 * index) / (points.length - 1) : 50}%`;
  const y = (/** @type {number} */ value) => `${100 - (100 * (value - bottom)) / (top - bottom)}%`;
  const rules = [bottom, (bottom + top) / 2, top].map((value) => [
    svg("line.rule", { x2: "100%", y1: y(value), y2: y(value) }),
    svg("text", { x: -12, y: y(value), dy: 4, "text-anchor": "end" }, value ? show(value) : 0),
  ]);
  const lines = points
    .slice(1)
    .map(({ value }, index) =>
      svg("line", { x1: x(index), y1: y(points[index].value), x2: x(index + 1), y2: y(value) }),
    );
  const dots = points.map(({ value, label, href, failed, note }, index) =>
    svg(
      "a",
      { href },
      svg("title", `${label}: ${note ?? show(value) + (failed ? ", failed" : "")}`),
      svg("circle", { cx: x(index), cy: y(value), r: failed ? 7 : 4, class: failed && "failed" }),
      failed && svg("text.sign", { x: x(index), y: y(value), dy: 3 }, "✕"),
    ),
  );
  const [first, last] = [points[0], points[points.length - 1]];
  return h(
    "figure.card.plot",
    h("figcaption.spread", h("h2", title), h("span", h("span.quiet", "latest "), h("b", show(last.value)))),
    h("div", svg("svg", { role: "group", "aria-label": title }, rules, lines, dots)),
    h("div.spread.quiet", h("span", first.label), first !== last && h("span", last.label)),
  );
}
