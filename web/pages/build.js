// A build: its causes first, then its matrix.

import { get, send } from "../api.js";
import { startBisect } from "../components/bisect.js";
import { buildLink, commitOf, projectLink, refOf, startBuild } from "../components/builds.js";
import { button } from "../components/buttons.js";
import { describeWhere, failureCard, reproduceCommand, signatureLink } from "../components/causes.js";
import { runningFetches } from "../components/fetches.js";
import { heatMap } from "../components/heat-map.js";
import { heading, when } from "../components/layout.js";
import { message } from "../components/messages.js";
import { publication } from "../components/publication.js";
import { pullRequestCard } from "../components/pull-request.js";
import { badge, bar, describeCounts, isActive, styleFor, total } from "../components/state-style.js";
import { h } from "../dom.js";
import { count, duration, elapsed, number, shortCommit, took } from "../format.js";
import { may } from "../session.js";
import { currentUrlWith, pageUrl } from "../urls.js";

const CAUSES_SHOWN = 5;

/**
 * Assumes that the cells to come take as long as those that are done, and that as many run at once as now.
 * @param {Cell[]} cells
 */
function timeLeft(cells) {
  const done = cells.filter((cell) => cell.started_at && cell.finished_at);
  const running = cells.filter((cell) => cell.state === "running").length;
  if (!done.length || !running) return null;
  const usual = done.reduce((sum, cell) => sum + elapsed(cell), 0) / done.length;
  const work = cells.filter(isActive).reduce((sum, cell) => sum + Math.max(0, usual - elapsed(cell)), 0);
  const minutes = work / running / 60_000;
  return minutes < 1 ? "less than a minute left" : `about ${duration(Math.round(minutes) * 60_000)} left`;
}

/** @param {Build} build */
function progress({ cells, counts, state, reason, publish }) {
  if (publish) return h("p.banner.busy", "The cells have passed. Publishing.");
  const all = total(counts);
  if (!all && reason) return h("p.banner.busy", message(reason));
  if (!all) return h("p.banner.busy", state === "queued" ? "Waiting for its turn." : "Fetching the commit.");
  const words = `${number(all - counts.queued - counts.running)} of ${count(all, "cell")} done`;
  return h("div.progress", bar(counts), h("div.spread", h("span", words), h("span", timeLeft(cells))));
}

/** Below several causes, the matrix is off the screen, and the user would not see the highlighted cells. */
function scrollToMatrix() {
  const top = document.querySelector(".heat-map")?.getBoundingClientRect().top ?? 0;
  scrollBy({ top: Math.max(0, top - innerHeight / 2), behavior: "smooth" });
}

/** @param {Cause} cause */
function age({ new: isNew, since, regression, muted }) {
  const first = since && h("a.chip", { href: pageUrl(`regressions/${regression}`) }, "since", commitOf(since));
  return [muted && badge("muted"), isNew && badge("new"), first || (isNew === false && h("span.chip", "not new"))];
}

/**
 * @param {Build} build
 * @param {Cause} cause
 * @param {boolean} chosen
 */
function causeCard(build, cause, chosen) {
  const { regression, cells } = cause;
  const failing = new Set(cells);
  const highlight = {
    href: currentUrlWith({ cause: chosen ? null : cause.signature }),
    "aria-current": chosen && "true",
  };
  const bisect = regression && may("trigger", build.project) && button("Bisect", () => startBisect({ regression }));
  return failureCard(cause, {
    title: describeWhere(cause),
    tags: [
      !build.cells.some((cell) => !cell.allow_failure && failing.has(cell.id)) && h("span.chip", "may fail"),
      age(cause),
      h("a.chip", { ...highlight, onclick: !chosen && scrollToMatrix }, `Show ${count(cells.length, "cell")}`),
    ],
    href: pageUrl(`cells/${cells[0]}`, { line: cause.line }),
    footer: [reproduceCommand(cells[0]), h("div.actions", !isActive(build) && signatureLink(cause), bisect)],
    chosen,
  });
}

/**
 * @param {Build} build
 * @param {string} kind
 * @param {string[]} states of the cells of that kind
 */
function rerunButton({ id, counts }, kind, states) {
  const cells = states.reduce((sum, state) => sum + counts[state], 0);
  return cells > 0 && button(`Re-run ${number(cells)} ${kind}`, () => startBuild(`builds/${id}/rerun`, { states }));
}

/**
 * @param {Build} build
 * @param {boolean} wasCancellable whether this visit to the page has shown the Cancel button
 */
function actions(build, wasCancellable) {
  const path = `builds/${build.id}`;
  const allowed = may("trigger", build.project);
  const held = build.state === "awaiting-approval";
  if (held || isActive(build))
    return (
      allowed && [
        held && button(`Approve ${shortCommit(build.commit)}`, () => send("POST", `${path}/approve`)),
        button("Cancel", () => send("POST", `${path}/cancel`)),
      ]
    );
  return [
    (build.cells.length > 0 || build.carried_from) && h("a.button", { href: pageUrl(`${path}/compare`) }, "Compare"),
    allowed && [
      rerunButton(build, "failed", ["failed"]),
      rerunButton(build, "unfinished", ["error", "cancelled"]),
      button(build.carried_from ? "Build anyway" : "Re-run all", () => startBuild(`${path}/rerun`)),
      // It keeps its place, so that a late click on it starts nothing.
      wasCancellable && h("button", { key: "Cancel", type: "button", disabled: true }, "Cancel"),
    ],
  ];
}

/**
 * @param {View} view
 * @param {Build} build
 * @param {Cause | undefined} chosen
 */
function causeList(view, build, chosen) {
  const { causes } = build;
  const shown = causes.filter((cause, index) => index < CAUSES_SHOWN || cause === chosen || view.query.has("all"));
  return h(
    "div.stack",
    shown.map((cause) => causeCard(build, cause, cause === chosen)),
    shown.length < causes.length &&
      h("a", { href: currentUrlWith({ all: 1 }) }, `Show all ${number(causes.length)} causes`),
  );
}

/** @param {Build} build */
function outcome(build) {
  if (isActive(build)) return progress(build);
  const explained = build.state === "failed" && build.causes.length > 0 && !build.publish;
  const counts = describeCounts(build.counts);
  const words = build.state === "passed" && build.reason ? `${counts}; ${build.reason}` : (build.reason ?? counts);
  return !explained && h(`p.banner.${styleFor(build.state).tone}`, message(words));
}

/** @param {View} view */
export default async function buildPage(view) {
  /** @type {Build} */
  const build = await get(`builds/${view.id}`);
  /** @type {Build} */
  const built = build.carried_from ? await get(`builds/${build.carried_from}`) : build;
  const chosen = built.causes.find((cause) => cause.signature === view.query.get("cause"));
  view.title = `${styleFor(build.state).symbol} ${build.project} #${build.id}`;
  view.busy = isActive(build);
  view.memory.wasCancellable ||= view.busy || build.state === "awaiting-approval";
  view.follows = (change) => change.build === build.id || change.kind === "regression";
  return [
    heading({
      breadcrumbs: [projectLink(build.project), h("span", `Build #${build.id}`)],
      title: [badge(build.state), build.source?.subject || `Build #${build.id}`],
      facts: [
        refOf(build),
        commitOf(build.commit),
        build.source?.author,
        build.tier && `tier ${build.tier}`,
        build.approved_by && `from a fork, approved by ${build.approved_by}`,
        when(build.created_at),
        took(build),
        build.rerun_of && ["re-run of ", buildLink(build.rerun_of)],
        build.carried_from && ["carried from ", buildLink(build.carried_from)],
        build.bisect && h("a", { href: pageUrl(`bisects/${build.bisect}`) }, "part of a bisect"),
      ],
      actions: actions(build, view.memory.wasCancellable),
    }),
    h("div.stack", pullRequestCard(build), outcome(build)),
    build.carried_from && h("h2", "Results of build ", buildLink(built.id)),
    causeList(view, built, chosen),
    runningFetches(build),
    built.cells.length > 0 && heatMap(built.cells, view.query, chosen && new Set(chosen.cells)),
    build.publish && publication(build.publish),
  ];
}
