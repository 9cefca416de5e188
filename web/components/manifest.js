// What a cell was built from.

import { API, get } from "../api.js";
import { h } from "../dom.js";
import { bytes, duration } from "../format.js";
import { section, table } from "./layout.js";

/** @param {[string, unknown][]} entries */
function pairs(entries) {
  return h(
    "dl.card",
    entries.map(([name, value]) => [h("dt", name), h("dd", String(value))]),
  );
}

/** @param {Cell} cell */
export async function manifestSummary(cell) {
  const path = `cells/${cell.id}/manifest`;
  /** @type {Manifest} */
  const manifest = await get(path);
  const locked = Object.values(manifest.lock?.hosts ?? {}).flatMap((toolchains) => Object.entries(toolchains));
  const slowestFirst = manifest.compiles.toSorted((a, b) => (b.cpu_ms ?? 0) - (a.cpu_ms ?? 0));
  const compiles = table(slowestFirst, {
    Source: ({ source }) => h("code", source),
    Code: ({ code }) => code.join(", "),
    PTX: ({ ptx }) => ptx.join(", "),
    "#CPU time": ({ cpu_ms }) => (cpu_ms ? duration(cpu_ms) : "–"),
    "#Peak memory": ({ peak_memory }) => bytes(peak_memory),
  });
  return [
    h(
      "div.spread",
      h("p.quiet", "Given this file, heddle reproduce builds the same cell on another machine."),
      h("a.button", { href: API + path, download: `cell-${cell.id}.json` }, "Download manifest"),
    ),
    section("Toolchains", pairs(locked.map(([name, { version, source }]) => [name, `${version ?? ""} (${source})`]))),
    manifest.compiles.length > 0 && section("What nvcc compiled", compiles),
    section("Recipe", h("pre.card", manifest.recipe)),
    section("Environment", pairs(Object.entries(manifest.environment))),
    section("The machine's tools", pairs(Object.entries(manifest.host_tools ?? {}))),
  ];
}
