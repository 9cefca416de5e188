// Links to builds, and tables of builds, for other pages.

import { send } from "../api.js";
import { h } from "../dom.js";
import { count, shortCommit, shortRef, took } from "../format.js";
import { pageUrl } from "../urls.js";
import { describeWhere } from "./causes.js";
import { table, when } from "./layout.js";
import { message } from "./messages.js";
import { badge, bar, describeCounts, styleFor, total } from "./state-style.js";

/** @param {string} name */
export const projectLink = (name) => h("a", { href: pageUrl(`projects/${name}`) }, name);

/** @param {number} id */
export const buildLink = (id) => h("a", { href: pageUrl(`builds/${id}`) }, `#${id}`);

/** @param {Build} build */
export const buildBreadcrumbs = ({ project, id }) => [
  projectLink(project),
  h("a", { href: pageUrl(`builds/${id}`) }, `Build #${id}`),
];

/** @param {{ref: string | null}} build */
export const refOf = ({ ref }) => h("span.ref", /^[0-9a-f]{40}$/.test(ref ?? "") ? "commit" : shortRef(ref));

/** @param {string | null} commit */
export const commitOf = (commit) => commit && h("code", { title: commit }, shortCommit(commit));

/**
 * The build's result, in one line.
 * @param {Build} build
 */
export function verdict(build) {
  const [cause, ...others] = build.causes;
  if (!cause || build.state !== "failed") return message(build.reason ?? describeCounts(build.counts));
  return [
    h("b", cause.category),
    ` ${describeWhere(cause)}`,
    others.length > 0 && `, and ${count(others.length, "more cause")}`,
  ];
}

/**
 * A row of small tiles, one for each build, with the oldest on the left.
 * @param {Build[]} builds newest first
 */
export function buildStrip(builds) {
  const tiles = builds.toReversed().map((build) => {
    const { tone, symbol } = styleFor(build.state);
    const label = `#${build.id} ${build.state}: ${shortRef(build.ref)} ${build.source?.subject ?? ""}`;
    return h(`a.mark.${tone}`, { href: pageUrl(`builds/${build.id}`), title: label, "aria-label": label }, symbol);
  });
  return h("div.strip", tiles);
}

/**
 * @param {Build[]} builds
 * @param {boolean} [named] whether to say the project of each
 */
export function buildTable(builds, named) {
  return table(builds, {
    State: (build) => badge(build.state),
    Build: (build) =>
      h(
        "div.wide",
        h(
          "a",
          { href: pageUrl(`builds/${build.id}`) },
          named && `${build.project} `,
          `#${build.id} `,
          build.source?.subject,
        ),
        build.purpose !== "build" && [" ", h("span.chip", build.purpose)],
        h("div.quiet", verdict(build)),
      ),
    Commit: (build) => h("span.together", refOf(build), commitOf(build.commit)),
    Cells: (build) => total(build.counts) > 0 && bar(build.counts),
    "#Took": took,
    "#Started": (build) => when(build.created_at),
  });
}

/**
 * Asks for a build, and goes to it.
 * @param {string} path
 * @param {object} body
 */
export async function startBuild(path, body = {}) {
  location.hash = pageUrl(`builds/${(await send("POST", path, body)).id}`);
}
