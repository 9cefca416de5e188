// Plots a value over builds, as a line whose points are links.

import { h, svg } from "../dom.js";

/** @typedef {{value: number, label: string, href: string, failed?: boolean}} Point */

/**
 * Coordinates are percentages, so that the plot fits any width and its text keeps its size.
 * @param {string} title
 * @param {Point[]} points oldest first
 * @param {(value: number) => string} show
 */
export function plot(title, points, show) {
  if (!points.length) return null;
  const top = Math.max(...points.map((point) => point.value)) || 1;
  const x = (/** @type {number} */ index) => `${points.length > 1 ? (100 * index) / (points.length - 1) : 50}%`;
  const y = (/** @type {number} */ value) => `${100 - (100 * value) / top}%`;
  const rules = [0, top / 2, top].map((value) => [
    svg("line.rule", { x2: "100%", y1: y(value), y2: y(value) }),
    svg("text", { x: -12, y: y(value), dy: 4, "text-anchor": "end" }, value ? show(value) : 0),
  ]);
  const lines = points
    .slice(1)
    .map(({ value }, index) =>
      svg("line", { x1: x(index), y1: y(points[index].value), x2: x(index + 1), y2: y(value) }),
    );
  const dots = points.map(({ value, label, href, failed }, index) =>
    svg(
      "a",
      { href },
      svg("title", `${label}: ${show(value)}${failed ? ", failed" : ""}`),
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
