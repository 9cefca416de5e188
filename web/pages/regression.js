// One regression: what broke, what changed, and each time that it came and went.

import { get, send } from "../api.js";
import { cellBenchmarks } from "../components/benchmarks.js";
import { bisectCard, startBisect } from "../components/bisect.js";
import { buildLink, commitOf, projectLink } from "../components/builds.js";
import { button, copyable } from "../components/buttons.js";
import { describeWhere, failureCard, reproduceCommand, signatureLink } from "../components/causes.js";
import { changeTable } from "../components/changes.js";
import { differenceTable } from "../components/input-differences.js";
import { heading, section, when } from "../components/layout.js";
import { badge, mark } from "../components/state-style.js";
import { h } from "../dom.js";
import { axesLabel, count, shortCommit } from "../format.js";
import { may } from "../session.js";
import { pageUrl } from "../urls.js";

/** @type {Record<string, string>} */
const TRIGGERS = {
  code: "the code changed",
  environment: "the environment changed",
  both: "the code and the environment changed",
};

/**
 * The branch's own builds, which may be of later commits than the first bad one.
 * @param {Regression["episodes"][0]} episode
 */
function sightings({ first_build, last_build }) {
  const last = last_build !== first_build && [", and last in ", buildLink(last_build)];
  return ["First seen on this branch in ", buildLink(first_build), last];
}

/** @param {Regression} regression */
function timeline({ kind, episodes, subject, author, first_bad_build, state, accepted_by, closed_at }) {
  const [good, bad] = kind === "failure" ? ["Last passed at ", "Failed at "] : ["Last good at ", "Regressed at "];
  const latest = episodes.at(-1);
  const entries = episodes.flatMap((episode) => [
    h("li", mark("passed"), h("span", good, commitOf(episode.last_good))),
    h(
      "li",
      mark("failed"),
      h(
        "span",
        [bad, commitOf(episode.first_bad), episode === latest && [" in ", buildLink(first_bad_build)]],
        episode === latest && subject && h("div.quiet", subject, author && ` (${author})`),
        h("div.quiet", sightings(episode)),
      ),
    ),
    episode.fixed_in && h("li", mark("fixed"), h("span", "Fixed at ", commitOf(episode.fixed_in))),
  ]);
  const acceptance =
    state === "accepted" && h("li", mark("accepted"), h("span", `Accepted by ${accepted_by} `, when(closed_at)));
  return h("ol.card.timeline", entries, acceptance);
}

/**
 * The samples of the benchmarks, in each cell where one slowed most, and the kernels that changed with them.
 * @param {Regression} regression
 * @param {URLSearchParams} query
 */
async function slowdown(regression, query) {
  const names = new Set(regression.changes.filter(({ cell }) => cell).map(({ example }) => example));
  const ids = new Set(regression.changes.flatMap(({ cell }) => cell ?? []));
  /** @type {Cell[]} */
  const cells = await Promise.all([...ids].map((id) => get(`cells/${id}`)));
  const samples = cells.map(async ({ id, axes }) =>
    h(
      "div.stack",
      { key: id },
      h("h3", h("a", { href: pageUrl(`cells/${id}`, { tab: "benchmarks" }) }, axesLabel(axes))),
      await cellBenchmarks(id, query, ({ name, verdict }) => verdict === "slower" && names.has(name)),
    ),
  );
  const changes = regression.changes.filter(({ cell }) => !cell);
  return [
    section("What got slower", await Promise.all(samples)),
    changes.length > 0 &&
      section("Kernels that changed with it", changeTable({ changes, changes_left_out: 0 }, cells[0].build)),
  ];
}

/** @param {Regression} regression */
const measureCommand = ({ episodes: [{ last_good, first_bad }] }) =>
  copyable(`heddle run --rev ${shortCommit(first_bad)} --base ${shortCommit(last_good)}`);

/** @param {View} view */
export default async function regressionPage(view) {
  /** @type {Regression} */
  const regression = await get(`regressions/${view.id}`);
  const { id, project, suspects } = regression;
  /** @type {Bisect | null} */
  const bisect = regression.bisect && (await get(`bisects/${regression.bisect}`));
  const cell = regression.cells[0] ?? regression.first_bad_cell;
  const mayBisect = may("trigger", project) && suspects > 1 && bisect?.state !== "running";
  const isFailure = regression.kind === "failure";
  const isSlowdown = regression.category === "slower";
  const mayAccept = may("trigger", project) && !isFailure && regression.state === "open";
  view.title = `${regression.category} in ${project}`;
  return [
    heading({
      breadcrumbs: [projectLink(project), h("a", { href: pageUrl("regressions", { project }) }, "Regressions")],
      title: [badge(regression.state), `Regression #${id}`],
      facts: [
        h("span.ref", regression.branch),
        TRIGGERS[regression.trigger],
        suspects > 1 && `any of ${count(suspects, "commit")} could be the cause`,
        when(regression.opened_at),
        regression.muted && "muted",
      ],
      actions: [
        mayBisect && button("Bisect", () => startBisect({ regression: id })),
        mayAccept && button("Accept", () => send("POST", `regressions/${id}/accept`)),
      ],
    }),
    failureCard(regression, {
      title: describeWhere(regression),
      href: isFailure ? pageUrl(`cells/${cell}`) : undefined,
      footer: isSlowdown
        ? measureCommand(regression)
        : [reproduceCommand(cell), isFailure && signatureLink(regression)],
    }),
    isSlowdown && (await slowdown(regression, view.query)),
    !isFailure && !isSlowdown && section("What got worse", changeTable(regression, regression.episodes[0].first_build)),
    section("Timeline", timeline(regression)),
    bisect && section("Bisect", await bisectCard(bisect)),
    !isSlowdown &&
      section("What changed", differenceTable(regression.differences, isFailure ? undefined : ["Before", "After"])),
  ];
}
