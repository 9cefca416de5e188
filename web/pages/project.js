// A project's builds.

import { get } from "../api.js";
import { buildTable, startBuild } from "../components/builds.js";
import { explainRefusal, filters, queryChoice, queryField } from "../components/filters.js";
import { field } from "../components/form-fields.js";
import { form } from "../components/forms.js";
import { empty, pager } from "../components/layout.js";
import { projectHeading } from "../components/projects.js";
import { isActive } from "../components/state-style.js";
import { h } from "../dom.js";
import { may } from "../session.js";

const STATES = ["passed", "failed", "error", "cancelled", "running", "queued", "awaiting-approval"];

/** @param {string} name */
function triggerForm(name) {
  const send = (/** @type {Record<string, string>} */ { ref, tier }) =>
    startBuild(`projects/${name}/builds`, { ref: ref.trim() || null, tier: tier.trim() || null });
  return form(
    { label: "Build", send },
    field("Branch, tag or commit", "ref", { placeholder: "the default branch" }),
    field("Tier", "tier", { placeholder: "optional", class: "short" }),
  );
}

/** @param {View} view */
async function listBuilds(view) {
  /** @type {List<Build>} */
  const builds = await get("builds", { ...Object.fromEntries(view.query), project: view.id });
  view.busy = builds.items.some(isActive);
  if (!builds.items.length) return null;
  // Behind a long queue, the builds that are running would be on a later page.
  const queueGoesOn = builds.next && !view.query.size && isActive(builds.items[builds.items.length - 1]);
  /** @type {Build[]} */
  const running = queueGoesOn ? (await get("builds", { project: view.id, state: "running" })).items : [];
  const hidden = running.filter(({ id }) => !builds.items.some((build) => build.id === id));
  return [buildTable([...hidden, ...builds.items]), pager(view, builds)];
}

/** @param {View} view */
export default async function project(view) {
  const mayBuild = may("trigger", view.id);
  const top = await projectHeading(view, mayBuild && triggerForm(view.id));
  const builds = await listBuilds(view).catch(explainRefusal);
  if (!builds && !view.query.size) {
    const advice = mayBuild ? ["Press ", h("b", "Build"), " to start the first."] : "Its builds will be listed here.";
    return [top, empty("No builds yet", advice)];
  }
  return [
    top,
    filters(queryChoice("State", "state", STATES), queryField("Branch or tag", "ref"), queryField("Commit", "commit")),
    builds ?? empty("No build matches", "Try fewer filters."),
  ];
}
