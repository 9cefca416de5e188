// Every project's state, and what is being built.

import { get, getAll } from "../api.js";
import { addProjectForm } from "../components/add-project.js";
import { buildStrip, buildTable, commitOf, projectLink, refOf, verdict } from "../components/builds.js";
import { copyable } from "../components/buttons.js";
import { empty, factLine, heading, section, when } from "../components/layout.js";
import { regressionTable } from "../components/regressions.js";
import { badge } from "../components/state-style.js";
import { h } from "../dom.js";
import { count, naturalOrder, number } from "../format.js";
import { may } from "../session.js";
import { currentUrlWith, pageUrl } from "../urls.js";

const STRIP_LENGTH = 12;
const REGRESSIONS_SHOWN = 10;
const QUEUE_SHOWN = 10;

/**
 * The counts of a re-run are only those of its own cells.
 * @param {BranchStatus} status
 * @param {Build} build
 */
function branchVerdict(status, build) {
  return status.state === "passed" && build.purpose !== "build" ? "Passed after a re-run" : verdict(build);
}

/**
 * A project's state is that of its default branch. Until that branch is built, it is the state of the latest build.
 * @param {Project} project
 * @param {Regression[]} regressions
 */
async function projectCard({ name }, regressions) {
  /** @type {[List<Build>, BranchStatus]} */
  const [{ items: builds }, status] = await Promise.all([
    get("builds", { project: name, purpose: "build", limit: STRIP_LENGTH }),
    get(`projects/${name}/status`),
  ]);
  /** @type {Build | undefined} */
  const last = status.build
    ? (builds.find(({ id }) => id === status.build) ?? (await get(`builds/${status.build}`)))
    : builds[0];
  const open = regressions.filter(({ project }) => project === name).length;
  return h(
    "article.card.project",
    { key: name },
    h("div.spread", h("h2", projectLink(name)), last && badge(status.state ?? last.state)),
    last
      ? [
          h("a.verdict", { href: pageUrl(`builds/${last.id}`) }, branchVerdict(status, last) || `Build #${last.id}`),
          status.commit &&
            status.commit !== last.commit &&
            h("p.quiet", "As of an earlier commit: the build of ", commitOf(status.commit), " left these cells out."),
          factLine([
            refOf(last),
            commitOf(last.commit),
            when(last.created_at),
            open > 0 && h("a", { href: pageUrl("regressions", { project: name }) }, count(open, "regression")),
          ]),
          buildStrip(builds),
        ]
      : h("p.quiet", "No builds yet."),
  );
}

/**
 * The builds that are running, then the oldest of those that wait.
 * @param {View} view
 * @param {Build[]} queue newest first
 */
function queueSection(view, queue) {
  const isBuilding = (/** @type {Build} */ build) => Number(build.counts.running > 0);
  const sorted = queue.toReversed().sort((a, b) => isBuilding(b) - isBuilding(a));
  const shown = sorted.filter((build, index) => index < QUEUE_SHOWN || isBuilding(build) || view.query.has("all"));
  return section(
    "Running and queued",
    buildTable(shown, true),
    shown.length < queue.length && h("a", { href: currentUrlWith({ all: 1 }) }, `Show all ${number(queue.length)}`),
  );
}

function welcome() {
  if (!may("admin")) {
    const signIn = h("a.button.primary", { href: pageUrl("sign-in") }, "Sign in");
    const advice = "Adding a project takes an admin's token. This prints a link that signs you in with one:";
    return empty(h("h1", "No projects to show"), advice, h("div.actions", copyable("heddle login"), signIn));
  }
  return [
    heading({ title: "Welcome to Heddle", facts: ["Three steps lead to a first build."] }),
    section(
      "1. Give the repository a recipe",
      h(
        "div.card.spread",
        h("p", "In a checkout, this writes a .heddle.yml. Look it over, and commit it."),
        copyable("heddle init"),
      ),
    ),
    section(
      "2. Check this machine",
      h(
        "div.card.spread",
        h("p", "This lists its toolkits, compilers and cards, and says how to get what is missing."),
        copyable("heddle doctor"),
      ),
    ),
    section("3. Add the project", addProjectForm()),
  ];
}

/** @param {View} view */
export default async function home(view) {
  /** @type {[Project[], Regression[], Build[]]} */
  const [projects, regressions, queue] = await Promise.all([
    getAll("projects"),
    getAll("regressions"),
    getAll("queue"),
  ]);
  if (!projects.length) return welcome();
  const sorted = projects.toSorted((a, b) => naturalOrder(a.name, b.name));
  view.busy = queue.length > 0;
  return [
    heading({
      title: "Projects",
      actions: may("admin") && h("a.button", { href: pageUrl("settings") }, "Add a project"),
    }),
    h("div.cards", await Promise.all(sorted.map((project) => projectCard(project, regressions)))),
    view.busy && queueSection(view, queue),
    regressions.length > 0 &&
      section(
        "Open regressions",
        regressionTable(regressions.slice(0, REGRESSIONS_SHOWN)),
        regressions.length > REGRESSIONS_SHOWN && h("a", { href: pageUrl("regressions") }, `All ${regressions.length}`),
      ),
  ];
}
