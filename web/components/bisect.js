// A bisect: starting one, and how far it has got.

import { get, send } from "../api.js";
import { h } from "../dom.js";
import { count, number, shortCommit } from "../format.js";
import { pageUrl } from "../urls.js";
import { commitOf } from "./builds.js";
import { message } from "./messages.js";
import { badge, mark } from "./state-style.js";

/** @type {Record<string, string>} */
const STATE_OF_VERDICT = { good: "passed", bad: "failed", skipped: "skipped" };

const SUSPECTS_SHOWN = 20;

/**
 * Starts a bisect, and goes to it.
 * @param {{regression?: number | null, cell?: number, axis?: string}} request
 */
export async function startBisect(request) {
  location.hash = pageUrl(`bisects/${(await send("POST", "bisects", request)).id}`);
}

/**
 * A commit that may be the cause. Its subject and author are known once the bisect has built it.
 * @param {string} commit
 * @param {Bisect["probes"]} probes
 */
async function suspect(commit, probes) {
  const build = probes.findLast(({ value }) => value === commit)?.build;
  /** @type {Build["source"]} */
  const source = build && (await get(`builds/${build}`)).source;
  return h(
    "li",
    { key: commit },
    commitOf(commit),
    source && [" ", h("a", { href: pageUrl(`builds/${build}`) }, source.subject), h("span.quiet", ` ${source.author}`)],
  );
}

/** @param {Bisect} bisect */
async function suspectList({ axis, state, suspects, probes }) {
  if (axis || !suspects.length || state === "fails-throughout") return null;
  const shown = suspects.slice(-SUSPECTS_SHOWN).reverse();
  return [
    h("h3", state === "found" ? "The first bad commit" : "Suspects, newest first"),
    h("ul.suspects", await Promise.all(shown.map((commit) => suspect(commit, probes)))),
    shown.length < suspects.length && h("p.quiet", `And ${number(suspects.length - shown.length)} older`),
  ];
}

/** @param {Bisect} bisect */
export async function bisectCard(bisect) {
  const { axis, state, summary, suspects, probes } = bisect;
  const probe = (/** @type {Bisect["probes"][0]} */ { value, build, verdict }) =>
    h(
      "a.step",
      { href: pageUrl(`builds/${build}`) },
      mark(verdict ? STATE_OF_VERDICT[verdict] : "running"),
      h("code", axis ? value : shortCommit(value)),
      h("span.quiet", verdict ?? "building"),
    );
  return h(
    "div.card.stack",
    h("p", badge(state), " ", summary ? message(summary) : `${count(suspects.length, "suspect")} left`),
    await suspectList(bisect),
    probes.length > 0 && [h("h3", "Builds"), h("div.steps", probes.map(probe))],
  );
}
