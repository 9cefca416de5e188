// One kernel: side by side across the cells of a build, and over the commits of a branch.

import { get } from "../api.js";
import { buildBreadcrumbs, buildLink, commitOf } from "../components/builds.js";
import { filters, queryField } from "../components/filters.js";
import { choice } from "../components/form-fields.js";
import { empty, heading, section, table } from "../components/layout.js";
import { plot } from "../components/plot.js";
import { badge } from "../components/state-style.js";
import { h } from "../dom.js";
import { axesLabel, number, shortCommit } from "../format.js";
import { pageUrl } from "../urls.js";

const BUILDS_SHOWN = 100;

/** @typedef {"registers" | "spills" | "stack" | "shared" | "occupancy" | "code_size"} Figure */
/** @type {{figure: Figure, title: string, unit: string}[]} */
const FIGURES = [
  { figure: "registers", title: "Registers", unit: "" },
  { figure: "spills", title: "Spills", unit: " B" },
  { figure: "stack", title: "Stack", unit: " B" },
  { figure: "shared", title: "Shared memory", unit: " B" },
  { figure: "occupancy", title: "Occupancy", unit: "%" },
  { figure: "code_size", title: "Code size", unit: " B" },
];

/** A fat cell has an entry for each architecture. @param {CellKernel} entry */
const labelOf = ({ axes, sm }) => axesLabel({ ...axes, sm });

/**
 * Marks the worst of the values, unless all are equal.
 * @param {CellKernel[]} entries
 * @param {(typeof FIGURES)[0]} column
 */
function figureColumn(entries, { figure, unit }) {
  const values = entries.flatMap((entry) => entry[figure] ?? []);
  const [least, most] = [Math.min(...values), Math.max(...values)];
  const worst = least === most ? null : figure === "occupancy" ? least : most;
  return (/** @type {CellKernel} */ { [figure]: value }) => {
    if (value === null) return "–";
    return value === worst ? badge("worst", number(value) + unit) : number(value) + unit;
  };
}

/** @param {CellKernel[]} entries */
function sideBySide(entries) {
  const known = FIGURES.filter(({ figure }) => entries.some((entry) => entry[figure] !== null));
  const severalSources = new Set(entries.map(({ source }) => source)).size > 1;
  return table(
    entries.map((entry, id) => ({ ...entry, id })),
    {
      Cell: (entry) => h("a", { href: pageUrl(`cells/${entry.cell}`, { tab: "kernels" }) }, labelOf(entry)),
      ...(severalSources && { Source: ({ source }) => source }),
      ...Object.fromEntries(known.map((column) => [`#${column.title}`, figureColumn(entries, column)])),
      "#Machine code": ({ code_hash }) => (code_hash ? h("code", code_hash.slice(0, 8)) : "–"),
    },
  );
}

/**
 * A figure that is zero or unknown throughout gets no plot.
 * @param {KernelTrend[]} trends newest first
 * @param {CellKernel} shown
 */
function plots(trends, shown) {
  const entries = trends.toReversed().flatMap((trend) => {
    const alike = trend.kernels.filter((entry) => labelOf(entry) === labelOf(shown));
    const entry = alike.find(({ source }) => source === shown.source) ?? alike[0];
    return entry ? { trend, entry } : [];
  });
  return FIGURES.flatMap(({ figure, title, unit }) => {
    const points = entries.flatMap(({ trend, entry: { [figure]: value } }) => {
      const label = `${shortCommit(trend.commit)} ${trend.subject ?? ""}`;
      return value === null ? [] : { value, label, href: pageUrl(`builds/${trend.build}/compare`) };
    });
    return points.some(({ value }) => value) ? plot(title, points, (value) => number(Math.round(value)) + unit) : [];
  });
}

/**
 * The entry that the address names, or else the one that spills most, or has the most registers.
 * @param {CellKernel[]} entries
 * @param {URLSearchParams} query
 */
function chooseEntry(entries, query) {
  const worstFirst = entries.toSorted(
    (a, b) => (b.spills ?? 0) - (a.spills ?? 0) || (b.registers ?? 0) - (a.registers ?? 0),
  );
  return (
    entries.find((entry) => labelOf(entry) === query.get("plot")) ??
    worstFirst.find(({ cell }) => String(cell) === query.get("cell")) ??
    worstFirst[0]
  );
}

/**
 * @param {Build} build
 * @param {CellKernel[]} entries
 * @param {URLSearchParams} query
 */
async function overCommits(build, entries, query) {
  const shown = chooseEntry(entries, query);
  const ownBranch = build.source?.ref?.match(/^refs\/heads\/(.+)/)?.[1];
  const axes = Object.fromEntries(Object.entries(shown.axes).map(([axis, value]) => [`axis.${axis}`, value]));
  const parameters = { ...axes, name: shown.name, branch: query.get("branch") || ownBranch, limit: BUILDS_SHOWN };
  /** @type {List<KernelTrend>} */
  const { items } = await get(`projects/${build.project}/kernel`, parameters);
  const drawn = plots(items, shown);
  return [
    filters(
      choice("Cell", "plot", [...new Set(entries.map(labelOf))], labelOf(shown)),
      queryField("Branch", "branch", { placeholder: ownBranch ?? "the default branch" }),
    ),
    drawn.length
      ? h("div.plots", drawn)
      : empty("Nothing to plot", "No build of the branch has figures for this kernel."),
  ];
}

/** @param {View} view */
export default async function kernelPage(view) {
  const name = view.query.get("name");
  /** @type {[Build, {items: CellKernel[]}]} */
  const [build, { items }] = await Promise.all([get(`builds/${view.id}`), get(`builds/${view.id}/kernel`, { name })]);
  view.title = `Kernel in #${build.id}`;
  return [
    heading({
      breadcrumbs: buildBreadcrumbs(build),
      title: h("code.kernel-name", name),
      facts: [[buildLink(build.id), " ", commitOf(build.commit)], items[0]?.source],
    }),
    items.length
      ? [
          section("Across the build", sideBySide(items)),
          section("Over commits", await overCommits(build, items, view.query)),
        ]
      : empty("No cell of this build lists this kernel", "A cell's kernels are kept as long as its log."),
  ];
}
