// Every kind of failure that has been seen, and a search of their lines.

import { get } from "../api.js";
import { categoryFilter, explainRefusal, filters, projectFilter, queryField } from "../components/filters.js";
import { empty, heading, pager, table, when } from "../components/layout.js";
import { sightingTable } from "../components/sightings.js";
import { h } from "../dom.js";
import { number } from "../format.js";
import { pageUrl } from "../urls.js";

/** @param {Signature[]} items */
function signatureTable(items) {
  return table(items, {
    Signature: ({ signature, category, text }) =>
      h("div.wide", h("a", { href: pageUrl(`signatures/${signature}`) }, h("b", category)), h("code.excerpt", text)),
    Projects: ({ projects }) => projects.join(", "),
    "#Builds": ({ builds }) => number(builds),
    "#First seen": (signature) => when(signature.first_seen),
    "#Last seen": (signature) => when(signature.last_seen),
  });
}

/** @param {View} view */
async function results(view) {
  const searching = view.query.has("q");
  const list = await get(searching ? "search" : "signatures", Object.fromEntries(view.query));
  if (list.items.length)
    return [searching ? sightingTable(list.items, true) : signatureTable(list.items), pager(view, list)];
  return empty(
    view.query.size ? "No failure matches" : "Nothing has failed yet",
    "Failures with one cause share a signature, whichever cell, build or project they strike.",
  );
}

/** @param {View} view */
export default async function signatures(view) {
  view.title = "Signatures";
  return [
    heading({ title: "Signatures" }),
    filters(
      queryField("Search the error lines", "q", { type: "search", class: "long" }),
      await projectFilter(),
      await categoryFilter(),
    ),
    await results(view).catch(explainRefusal),
  ];
}
