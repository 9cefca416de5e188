// What the daemon builds and tests with: its cards and its toolchains.

import { get, send } from "../api.js";
import { button, copyable } from "../components/buttons.js";
import { empty, heading, section, table, when } from "../components/layout.js";
import { message } from "../components/messages.js";
import { pivotTable } from "../components/pivot-table.js";
import { badge, styleFor } from "../components/state-style.js";
import { h } from "../dom.js";
import { bytes, count } from "../format.js";
import { may } from "../session.js";
import { pageUrl } from "../urls.js";

/** @param {Card} card */
function use({ lease, quarantine, health, process }) {
  if (quarantine || health.fault) return message(quarantine?.reason ?? health.fault ?? "");
  if (!lease) return process && `${process.name ?? "Another program"} (pid ${process.pid}) is using it`;
  const holder = lease.cell ? h("a", { href: pageUrl(`cells/${lease.cell}`) }, `Cell ${lease.cell}`) : "A heddle run";
  return [holder, " took it ", when(lease.since)];
}

async function cards() {
  /** @type {List<Card> & {driver: string | null, cuda: string | null, problem: string | null}} */
  const { items, driver, cuda, problem } = await get("gpus");
  if (!items.length) return empty("No cards", message(problem ?? "the driver lists none"));
  const release = (/** @type {Card} */ { uuid }) => button("Release", () => send("POST", `gpus/${uuid}/release`));
  return [
    problem && h("p.banner.warn", message(problem)),
    table(items, {
      State: (card) => badge(card.state),
      Card: (card) => h("div.wide", h("b", card.model), card.sm && ` sm_${card.sm}`, h("code.excerpt", card.uuid)),
      Use: use,
      "#Memory": (card) => card.memory > 0 && bytes(card.memory),
      "#Temperature": ({ health }) => health.temperature && `${health.temperature} °C`,
      "": (card) => card.quarantine && may("admin") && release(card),
    }),
    driver && h("p.quiet", `Driver ${driver}, which runs code of CUDA ${cuda} and earlier.`),
  ];
}

/** @param {Toolchain[]} toolchains */
function toolchainTable(toolchains) {
  return table(toolchains, {
    Name: ({ name }) => h("b.together", name),
    Version: ({ version }) => version,
    "Builds for": ({ cpus }) => cpus.join(", "),
    From: ({ source }) => source,
    Details: ({ problem, components, root }) =>
      h(
        "div.wide",
        problem ? [badge("error"), " ", message(problem)] : components?.join(", "),
        root && h("code.excerpt", root),
      ),
  });
}

/**
 * @param {string} title
 * @param {Toolchain[]} toolchains
 * @param {string} [note]
 */
function toolchainSection(title, toolchains, note) {
  return toolchains.length > 0 && section(title, note && h("p.quiet", note), toolchainTable(toolchains));
}

/** @param {{axes: Axes, fits: boolean}} pair */
function fitTile({ axes, fits }) {
  const { tone, symbol } = styleFor(fits ? "passed" : "unsupported");
  const label = `${axes.toolkit} ${fits ? "can" : "cannot"} target sm_${axes.sm}`;
  return h(`span.tile.${tone}`, { role: "img", title: label, "aria-label": label }, h("span", symbol));
}

/** @param {Toolchain[]} toolchains */
function compatibility(toolchains) {
  const toolkits = toolchains.filter((toolchain) => toolchain.archs);
  if (!toolkits.length) return empty("No CUDA toolkit", "Install one:", copyable("heddle toolchain install cuda-12.9"));
  const architectures = [...new Set(toolkits.flatMap((toolkit) => toolkit.archs ?? []))];
  const limit = (/** @type {number | undefined} */ newest) => (newest ? `≤ ${newest}` : "any");
  const pairs = toolkits.flatMap(({ name, archs, newest_gcc, newest_clang }) =>
    architectures.map((sm) => ({
      axes: { toolkit: name, gcc: limit(newest_gcc), clang: limit(newest_clang), sm },
      fits: !!archs?.includes(sm),
    })),
  );
  const pivot = { rows: ["toolkit", "gcc", "clang"], columns: ["sm"], fixed: {} };
  return h("div.card.heat-map", h("div.scrolls", pivotTable(pairs, pivot, fitTile)));
}

/** @param {View} view */
export default async function machines(view) {
  /** @type {[List<Toolchain> & {others: Toolchain[]}, List<Build> & {slots: number}]} */
  const [{ items, others }, queue] = await Promise.all([get("toolchains"), get("queue", { limit: 1 })]);
  view.title = "Machines";
  view.busy = queue.items.length > 0;
  return [
    heading({ title: "Machines", facts: [`This daemon builds ${count(queue.slots, "cell")} at a time.`] }),
    may("read") && section("Cards", await cards()),
    section("Compatibility", compatibility(items)),
    toolchainSection("Toolchains", items),
    toolchainSection(
      "Fallbacks",
      others.filter(({ fallback }) => fallback),
      "These serve only toolkits that cannot use the machine's compiler of that name.",
    ),
    toolchainSection(
      "Not in use",
      others.filter(({ fallback }) => !fallback),
      "No cell is built with these, unless a project's lock asks for one.",
    ),
  ];
}
