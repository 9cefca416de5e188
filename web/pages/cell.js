// A cell: why it failed, its log, and what went in and came out.

import { API, get, request } from "../api.js";
import { h } from "../dom.js";
import { axesLabel, bytes, duration, number, took } from "../format.js";
import { currentUrlWith, pageUrl } from "../urls.js";
import "../log/viewer.js";
import { cellBenchmarks } from "../components/benchmarks.js";
import { startBisect } from "../components/bisect.js";
import { buildBreadcrumbs, buildLink, commitOf, startBuild } from "../components/builds.js";
import { button } from "../components/buttons.js";
import { failureCard, reproduceCommand } from "../components/causes.js";
import { runningFetches } from "../components/fetches.js";
import { EVIDENCE } from "../components/heat-map.js";
import { differenceTable } from "../components/input-differences.js";
import { kernelsThatRan, kernelTable } from "../components/kernels.js";
import { empty, furtherErrors, heading, section, table, tabs } from "../components/layout.js";
import { manifestSummary } from "../components/manifest.js";
import { message } from "../components/messages.js";
import { badge, isActive, mark, styleFor, total } from "../components/state-style.js";
import { testTable } from "../components/tests.js";
import { may } from "../session.js";

const BISECTS = { cuda: "Bisect CUDA", compiler: "Bisect compiler" };

/** @param {number} line */
const atLine = (line) => currentUrlWith({ line, tab: null });

/** @param {Cell} cell */
function failures(cell) {
  const [first, ...later] = cell.failures;
  const shownAs = cell.state === "passed" && cell.evidence === "partial" ? cell.evidence : cell.state;
  const banner = cell.reason && h(`p.banner.${styleFor(shownAs).tone}`, message(cell.reason));
  if (!first) return banner;
  const card = (/** @type {Failure} */ failure) =>
    failureCard(failure, {
      href: atLine(failure.line),
      footer: failure === first && reproduceCommand(cell.id),
    });
  return [cell.state !== "failed" && banner, card(first), furtherErrors(later.map(card))];
}

/** What a step that passed could not do. @param {Cell} cell */
function stepWarnings(cell) {
  return cell.steps.map(
    (step) => step.state === "passed" && step.reason && h("p.banner.warn", `${step.name}: `, message(step.reason)),
  );
}

/** @param {Cell} cell */
function steps(cell) {
  return h(
    "div.steps",
    cell.steps.map((step) =>
      h(
        "a.step",
        { href: step.line > 0 && atLine(step.line) },
        mark(step.state),
        h("b", step.name),
        h(
          "span.quiet",
          step.state === "skipped" ? step.reason : step.reused_from ? "reused" : duration(step.duration_ms),
        ),
      ),
    ),
    cell.architectures.map(({ sm, state, evidence }) =>
      h("span.step", mark(state), h("b", `sm ${sm}`), h("span.quiet", evidence ?? state)),
    ),
  );
}

/** @param {Response} response */
const isEmpty = (response) => response.headers.get("Content-Length") === "0";

/**
 * @param {Cell} cell
 * @param {URLSearchParams} query
 */
async function log(cell, query) {
  if (!cell.started_at && isActive(cell))
    return runningFetches(await get(`builds/${cell.build}`)) || empty("No log", "This cell is waiting for its turn.");
  // A cell whose fetch did not pass has never started, but it has the fetch's log.
  if (!cell.started_at && (await request(`cells/${cell.id}/log`, { method: "HEAD" }).then(isEmpty, () => false)))
    return empty("No log", "This cell was never built.");
  return h("log-viewer", {
    cell: cell.id,
    growing: isActive(cell),
    marked: cell.failures.map((failure) => failure.line).join(" "),
    line: query.get("line"),
  });
}

/** @param {Cell} cell */
function artifacts(cell) {
  const address = (/** @type {string} */ path) => path.split("/").map(encodeURIComponent).join("/");
  return table(cell.artifacts, {
    File: ({ path, expired }) =>
      expired
        ? [path, " ", h("span.chip", "no longer kept")]
        : h("a", { href: `${API}cells/${cell.id}/artifacts/${address(path)}`, download: true }, path),
    "SHA-256": ({ sha256 }) => h("code", sha256),
    "#Size": ({ size }) => bytes(size),
  });
}

/** @param {Cell} cell */
async function differences(cell) {
  /** @type {Record<"neighbour" | "earlier", Contrast | null>} */
  const { neighbour, earlier } = await get(`cells/${cell.id}/nearest`);
  if (!neighbour && !earlier)
    return empty("No passing cell is near", "None of this build passed, nor has this one before.");
  /** @type {(title: string, other: Contrast | null) => Child} */
  const contrast = (title, other) =>
    other &&
    section(
      title,
      h("p", h("a", { href: pageUrl(`cells/${other.cell}`) }, axesLabel(other.axes)), " in ", buildLink(other.build)),
      differenceTable(other.differences),
    );
  return [
    contrast("The last time that it passed", earlier),
    contrast("The nearest cell of this build that passed", neighbour),
  ];
}

/** @param {Cell} cell */
function actions({ id, state }) {
  return [
    state === "failed" &&
      Object.entries(BISECTS).map(([axis, label]) => button(label, () => startBisect({ cell: id, axis }))),
    !isActive({ state }) && state !== "unsupported" && button("Re-run", () => startBuild(`cells/${id}/rerun`)),
  ];
}

/** @type {Record<string, {title: (cell: Cell) => string | false, draw: (cell: Cell, query: URLSearchParams) => Child | Promise<Child>}>} */
const TABS = {
  "": { title: () => "Log", draw: log },
  tests: {
    title: ({ tests }) => tests.length > 0 && `Tests (${number(tests.length)})`,
    draw: (cell, query) => testTable(cell.tests, query),
  },
  benchmarks: {
    title: ({ benchmarks }) => !!benchmarks && `Benchmarks (${number(total(benchmarks.counts))})`,
    draw: (cell, query) => cellBenchmarks(cell.id, query),
  },
  kernels: {
    title: ({ kernel_counts: { built, incomplete } }) => (built > 0 || incomplete) && `Kernels (${number(built)})`,
    draw: kernelTable,
  },
  artifacts: { title: (cell) => cell.artifacts.length > 0 && `Artifacts (${cell.artifacts.length})`, draw: artifacts },
  difference: { title: (cell) => cell.state === "failed" && "Difference from passing", draw: differences },
  manifest: { title: (cell) => cell.steps.some(({ name }) => name === "build") && "Manifest", draw: manifestSummary },
};

/**
 * @param {Cell} cell
 * @param {URLSearchParams} query
 */
async function details(cell, query) {
  const offered = Object.keys(TABS).filter((tab) => TABS[tab].title(cell));
  const chosen = offered.find((tab) => tab === query.get("tab")) ?? "";
  const links = Object.fromEntries(offered.map((tab) => [TABS[tab].title(cell), currentUrlWith({ tab })]));
  return [tabs(links, currentUrlWith({ tab: chosen })), h("div.stack", await TABS[chosen].draw(cell, query))];
}

/** @param {Cell} cell */
function cacheUse({ cache: { hits, misses, uncacheable }, reused_from: origin }) {
  if (origin)
    return h(
      "span",
      "not built again: ",
      h("a", { href: pageUrl(`cells/${origin.cell}`) }, `from build ${origin.build}`),
    );
  const compiles = hits + misses + uncacheable;
  return compiles > 0 && `${hits} of ${compiles} compiles from the cache`;
}

/** @param {Cell} cell */
function reusedGpuTest(cell) {
  const origin = cell.steps.find((step) => step.reused_from)?.reused_from;
  const link = origin && h("a", { href: pageUrl(`cells/${origin.cell}`) }, `passed in build ${origin.build}`);
  return link && h("span", "gpu_test not run again: ", link);
}

/** @param {View} view */
export default async function cellPage(view) {
  /** @type {Cell} */
  const cell = await get(`cells/${view.id}`);
  /** @type {Build} */
  const build = (view.memory.build ??= await get(`builds/${cell.build}`));
  view.title = `${styleFor(cell.state).symbol} ${axesLabel(cell.axes)}`;
  view.busy = isActive(cell);
  view.follows = (change) => change.kind === "cell" && change.subject === cell.id;
  return [
    heading({
      breadcrumbs: [buildBreadcrumbs(build), h("span", `Cell ${cell.id}`)],
      title: [badge(cell.state), axesLabel(cell.axes)],
      facts: [
        commitOf(build.commit),
        cell.evidence && EVIDENCE[cell.evidence],
        kernelsThatRan(cell),
        cell.allow_failure && "may fail",
        took(cell),
        cell.peak_memory > 0 && `${bytes(cell.peak_memory)} at its peak`,
        cacheUse(cell),
        reusedGpuTest(cell),
        cell.cards.map(({ model, driver }) => `${model}, driver ${driver}`).join("; "),
      ],
      actions: may("trigger", build.project) && actions(cell),
    }),
    h("div.stack", failures(cell), stepWarnings(cell)),
    steps(cell),
    await details(cell, view.query),
  ];
}
