// What a branch or tag is known to support.

import { API, get } from "../api.js";
import { buildLink, commitOf, refOf } from "../components/builds.js";
import { filters, queryField } from "../components/filters.js";
import { EVIDENCE, heatMap } from "../components/heat-map.js";
import { empty, factLine } from "../components/layout.js";
import { projectHeading } from "../components/projects.js";
import { h } from "../dom.js";
import { withQuery } from "../urls.js";

/** @param {Support["entries"]} entries */
function asTiles(entries) {
  const withDevice = entries.some((entry) => entry.device);
  return entries.map(({ cuda, compiler, cpu, sm, device = "nvcc", status, cell, commit, earlier }) => {
    const evidence = status in EVIDENCE ? status : null;
    /** @type {Axes} */
    const axes = { cuda, compiler, cpu, sm };
    if (withDevice) axes.device = device;
    return {
      id: cell,
      axes,
      state: evidence ? "passed" : status,
      evidence,
      reason: null,
      earlier_commit: earlier ? commit : null,
    };
  });
}

/** @param {View} view */
async function supportTable(view) {
  const path = `projects/${view.id}/support`;
  const ref = view.query.get("ref");
  /** @type {Support} */
  const support = await get(path, { ref });
  const { state, commit, build } = support.status;
  return [
    build &&
      state === "error" &&
      commit !== support.commit &&
      h(
        "p.banner.warn",
        ["The latest commit, ", commitOf(commit), ", gave no verdict in build ", buildLink(build)],
        ". These results are of an earlier commit.",
      ),
    h(
      "div.spread",
      factLine([refOf(support), commitOf(support.commit), ["as of build ", buildLink(support.build)]]),
      h(
        "a.button",
        { href: API + withQuery(path, { ref, format: "markdown" }), download: "support.md" },
        "Download as Markdown",
      ),
    ),
    support.entries.length > 0 && heatMap(asTiles(support.entries), view.query),
  ];
}

/** @param {View} view */
export default async function supportPage(view) {
  const top = await projectHeading(view);
  const ref = view.query.get("ref");
  const built = (
    await get(ref ? "builds" : `projects/${view.id}/branches`, { limit: 1, ...(ref && { project: view.id, ref }) })
  ).items.length;
  const nothing = (/** @type {string} */ why) => empty("Nothing is known yet", why);
  return [
    top,
    filters(queryField("Branch or tag", "ref", { placeholder: "the default branch" })),
    built
      ? await supportTable(view).catch((error) => nothing(error.message))
      : nothing("The table fills in once a build of this branch or tag has finished."),
  ];
}
