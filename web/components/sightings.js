// Where a signature has been seen.

import { h } from "../dom.js";
import { count, localDate, number } from "../format.js";
import { pageUrl } from "../urls.js";
import { buildLink, commitOf, projectLink, refOf } from "./builds.js";
import { table, when } from "./layout.js";

/** @param {Signature} signature */
export function seenIn({ builds, projects, first_seen, last_seen }) {
  return [
    `Seen in ${count(builds, "build")} of ${projects.join(", ")}: first `,
    when(first_seen),
    ", last ",
    when(last_seen),
  ];
}

/** @param {Note} note */
export function describeNote({ note, issue, muted, muted_until }) {
  const link = issue && /^https?:/i.test(issue) && h("a", { href: issue, rel: "noreferrer" }, issue);
  return [
    note && h("span.note", note),
    " ",
    link,
    muted_until && h("span.quiet", ` ${muted ? "Muted until" : "Not muted since"} ${localDate(muted_until)}.`),
  ];
}

/**
 * @param {(Sighting & Pick<Failure, "signature" | "category">)[]} sightings
 * @param {boolean} [linked] whether each leads to its signature
 */
export function sightingTable(sightings, linked) {
  return table(sightings, {
    Seen: (sighting) => when(sighting.seen_at),
    Build: ({ project, build }) => h("span.together", projectLink(project), buildLink(build)),
    Commit: (sighting) => h("span.together", refOf(sighting), commitOf(sighting.commit)),
    Line: ({ cell, line, text }) => h("a.wide", { href: pageUrl(`cells/${cell}`, { line }) }, h("code.excerpt", text)),
    ...(linked && {
      Signature: ({ signature, category }) => h("a.together", { href: pageUrl(`signatures/${signature}`) }, category),
    }),
    "#Cells": (sighting) => number(sighting.cells),
  });
}
