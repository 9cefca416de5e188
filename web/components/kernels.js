// The kernels of a cell, and which of them ran.

import { ApiError, get } from "../api.js";
import { h } from "../dom.js";
import { count, number, sentence } from "../format.js";
import { currentUrlWith } from "../urls.js";
import { empty, table } from "./layout.js";

const KERNELS_SHOWN = 200;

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
    counts.incomplete && "The device code of some sources could not be read. ",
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

/**
 * If some kernels did not run, only those are shown at first.
 * @param {Cell} cell
 * @param {URLSearchParams} query
 */
export async function kernelTable({ id, kernel_counts: counts }, query) {
  const onlyNotRun = counts.not_run > 0 && !query.has("all");
  const parameters = { ran: onlyNotRun ? "false" : null, limit: KERNELS_SHOWN, cursor: query.get("cursor") };
  /** @type {List<Kernel> | null} */
  const page = await get(`cells/${id}/kernels`, parameters).catch(explainExpiry);
  if (!page) return empty("The kernels are no longer kept", "They were removed together with the cell's log.");
  const rows = page.items.map((kernel, position) => ({ ...kernel, id: position }));
  return [
    introduction(counts, onlyNotRun),
    table(rows, {
      Kernel: ({ name }) => h("div.wide", h("code", name)),
      Source: ({ source }) => source,
      "#sm": ({ sm }) => sm,
      ...(wereCounted(counts) && { "#Launches": ({ launches }) => (launches === null ? "–" : number(launches)) }),
    }),
    h(
      "p.actions",
      query.has("cursor") && h("a.button", { href: currentUrlWith({ cursor: null }) }, "First"),
      page.next && h("a.button", { href: currentUrlWith({ cursor: page.next }) }, "Next"),
    ),
  ];
}
