// The kernels of a cell: what each costs, and which of them ran.

import { ApiError, get } from "../api.js";
import { h } from "../dom.js";
import { count, number, sentence } from "../format.js";
import { currentUrlWith } from "../urls.js";
import { kernelUrl } from "./changes.js";
import { filters, queryChoice, queryField } from "./filters.js";
import { empty, table } from "./layout.js";

const KERNELS_SHOWN = 200;
const LONG_NAME = 160;
const ORDERS = ["name", "stack", "registers", "shared", "code_size"];

/** @param {KernelCounts} counts */
const wereCounted = ({ ran, not_run }) => ran + not_run > 0;

/** @param {KernelCounts} counts */
function describeCounts(counts) {
  const built = `${counts.incomplete ? "at least " : ""}${count(counts.built, "kernel")}`;
  if (!wereCounted(counts)) return built;
  const unknown = counts.built - counts.ran - counts.not_run;
  return `${number(counts.ran)} of ${built} ran${unknown > 0 ? ` (and ${number(unknown)} more may have)` : ""}`;
}

/** "41 of 57 kernels ran", as a link to the kernels. @param {Cell} cell */
export function kernelsThatRan({ kernel_counts: counts }) {
  const href = currentUrlWith({ tab: "kernels", all: null, cursor: null });
  return wereCounted(counts) && h("a", { href }, describeCounts(counts));
}

/**
 * @param {KernelCounts} counts
 * @param {boolean} onlyNotRun
 */
function introduction(counts, onlyNotRun) {
  const link = (/** @type {string} */ label) =>
    h("a", { href: currentUrlWith({ all: onlyNotRun ? 1 : null, cursor: null }) }, label);
  return h(
    "p",
    `${sentence(describeCounts(counts))}. `,
    counts.incomplete && "The device code of some sources could not be read, and has no figures. ",
    !wereCounted(counts) && "No launches were counted on a card.",
    onlyNotRun && [`${counts.not_run === 1 ? "This one" : "These"} did not run. `, link("Show all kernels")],
    !onlyNotRun && counts.not_run > 0 && link("Show those that did not run"),
  );
}

/** @param {unknown} error */
function explainExpiry(error) {
  if (error instanceof ApiError && error.status === 410) return null;
  throw error;
}

/** @param {number | null} value */
const figure = (value) => (value === null ? "–" : number(value));

/**
 * @param {Kernel} kernel
 * @param {Cell} cell
 */
function kernelName({ name }, { id, build }) {
  const link = h("a", { href: kernelUrl(build, name, id) }, h("code", name));
  if (name.length <= LONG_NAME) return link;
  return h("details", h("summary", h("code", `${name.slice(0, LONG_NAME)}…`)), link);
}

/**
 * @param {Kernel[]} kernels
 * @param {Cell} cell
 */
function figureTable(kernels, cell) {
  const rows = kernels.map((kernel, position) => ({ ...kernel, id: position }));
  return table(rows, {
    Kernel: (kernel) => h("div.wide", kernelName(kernel, cell)),
    Source: ({ source }) => source,
    "#sm": ({ sm }) => sm,
    "#Spills": ({ spills }) => (spills ? h("strong", figure(spills)) : figure(spills)),
    "#Stack": ({ stack }) => figure(stack),
    "#Registers": ({ registers }) => figure(registers),
    "#Shared": ({ shared }) => figure(shared),
    "#Code": ({ code_size }) => figure(code_size),
    ...(wereCounted(cell.kernel_counts) && { "#Launches": ({ launches }) => figure(launches) }),
  });
}

/**
 * If some kernels did not run, only those are shown at first.
 * @param {Cell} cell
 * @param {URLSearchParams} query
 */
export async function kernelTable(cell, query) {
  const { id, kernel_counts: counts } = cell;
  const onlyNotRun = counts.not_run > 0 && !query.has("all");
  const parameters = {
    ran: onlyNotRun ? "false" : null,
    search: query.get("search"),
    sort: ORDERS.find((order) => order === query.get("sort")) ?? "worst",
    limit: KERNELS_SHOWN,
    cursor: query.get("cursor"),
  };
  /** @type {List<Kernel> | null} */
  const page = await get(`cells/${id}/kernels`, parameters).catch(explainExpiry);
  if (!page) return empty("The kernels are no longer kept", "They were removed together with the cell's log.");
  return [
    introduction(counts, onlyNotRun),
    filters(
      queryField("Search", "search", { type: "search", class: "long", placeholder: "Words of a name or a source" }),
      queryChoice("Sort by", "sort", ORDERS, "worst"),
    ),
    page.items.length === 0 && counts.built > 0
      ? empty("No kernel matches", "Each word must be part of a kernel's name or of its source.")
      : [
          figureTable(page.items, cell),
          h("p.quiet", "Figures other than registers are bytes. A dash means unknown, as for a kernel with only PTX."),
        ],
    h(
      "p.actions",
      query.has("cursor") && h("a.button", { href: currentUrlWith({ cursor: null }) }, "First"),
      page.next && h("a.button", { href: currentUrlWith({ cursor: page.next }) }, "Next"),
    ),
  ];
}
