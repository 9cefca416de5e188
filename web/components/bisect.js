// A bisect: starting one, and how far it has got.

import { send } from "../api.js";
import { h } from "../dom.js";
import { count, sentence, shortCommit } from "../format.js";
import { pageUrl } from "../urls.js";
import { badge, mark } from "./state-style.js";

/** @type {Record<string, string>} */
const STATE_OF_VERDICT = { good: "passed", bad: "failed", skipped: "skipped" };

/**
 * Starts a bisect, and goes to it.
 * @param {{regression?: number | null, cell?: number, axis?: string}} request
 */
export async function startBisect(request) {
  location.hash = pageUrl(`bisects/${(await send("POST", "bisects", request)).id}`);
}

/** @param {Bisect} bisect */
export function bisectCard({ axis, state, summary, suspects, probes }) {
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
    h("p", badge(state), " ", summary ? sentence(summary) : `${count(suspects.length, "suspect")} left`),
    probes.length > 0 && h("div.steps", probes.map(probe)),
  );
}
