// Finds the page for the URL, draws it, and draws it again when something changes.

import { enqueue, holdQueueUntil } from "./action-queue.js";
import { ApiError, clearCache } from "./api.js";
import { notify, onRedraw } from "./components/buttons.js";
import { pinned } from "./components/pinned-messages.js";
import { find, h, updateChildren } from "./dom.js";
import { listen, stopListening } from "./events.js";
import { forgetDrafts, hasDrafts, recordDrafts, restoreDrafts } from "./form-drafts.js";
import { errorPage, header, signInEnded } from "./page-frame.js";
import { recordPosition, restorePosition } from "./scroll-positions.js";
import { loadSession, token } from "./session.js";
import { currentRoute } from "./urls.js";

/** The module in pages/ for each path.
 * @type {Record<string, string>} */
const PAGES = {
  "": "home",
  "projects/*": "project",
  "projects/*/forge": "project-forge",
  "projects/*/settings": "project-settings",
  "projects/*/support": "support",
  "projects/*/trends": "trends",
  "projects/*/tests": "tests",
  "projects/*/runs": "test-runs",
  "builds/*": "build",
  "builds/*/compare": "compare",
  "builds/*/kernel": "kernel",
  "cells/*": "cell",
  "cells/*/benchmark": "benchmark",
  regressions: "regressions",
  "regressions/*": "regression",
  "bisects/*": "bisect",
  signatures: "signatures",
  "signatures/*": "signature",
  explain: "explain",
  machines: "machines",
  settings: "settings",
  "sign-in": "sign-in",
};

// Pages also refresh on a timer, because clocks and "3 min ago" change without an event.
const BUSY_MILLISECONDS = 3000;
const IDLE_MILLISECONDS = 30_000;
const MIN_REFRESH_MILLISECONDS = 200;

const main = find("main");
/** What is on the screen.
 * @type {{path: string, view: View, signedIn: boolean} | null} */
let shown = null;
let drawings = 0;
let timer = 0;
let refreshDue = Infinity;
/** A page that is slow to fetch or draw is refreshed less often. */
let refreshInterval = MIN_REFRESH_MILLISECONDS;

/**
 * @param {string} path
 * @param {View} view
 * @returns {Promise<Child>}
 */
async function contentOf(path, view) {
  const name = PAGES[path.replace(/\/[^/]+/, "/*")];
  await loadSession();
  if (typeof name !== "string") throw new ApiError(404, "there is no page at this address");
  return (await import(`./pages/${name}.js`)).default(view);
}

/**
 * @param {string} path
 * @param {View} view
 * @param {Child} content
 */
function show(path, view, content) {
  const arriving = path !== shown?.path;
  const signedOutSince = !!shown?.signedIn && !token;
  recordDrafts();
  // If the page were drawn again for a signed-out user, it would lose its form.
  const keepPage = signedOutSince && !arriving && hasDrafts(path);
  updateChildren(find("header"), header(path));
  updateChildren(find("#sign-in-ended"), h("div", keepPage && signInEnded()));
  if (keepPage) return updateChildren(find(".pinned"), pinned());

  if (shown && arriving && !signedOutSince && path !== "sign-in") forgetDrafts(shown.path);
  document.title = view.title ? `${view.title} · Heddle` : "Heddle";
  const wanted = h("main", content);
  if (!wanted.querySelector(".pinned")) wanted.prepend(pinned());
  recordPosition();
  if (arriving) main.replaceChildren();
  updateChildren(main, wanted);
  restoreDrafts(path);
  dispatchEvent(new Event("pagedrawn"));
  if (arriving && shown) main.focus({ preventScroll: true });
  restorePosition(arriving);
  shown = { path, view, signedIn: !!token };
}

async function draw() {
  const drawing = ++drawings;
  const began = performance.now();
  const { path, query } = currentRoute();
  const before = path === shown?.path ? shown.view : null;
  if (!before) clearCache();
  // Record drafts first, because the sign-in page looks for a page with drafts to go back to.
  recordDrafts();
  const memory = before?.memory ?? {};
  /** @type {View} */
  const view = { id: path.split("/")[1], query, title: "", busy: false, follows: affectsMostPages, memory };
  const ask = () => contentOf(path, view).catch((error) => error);
  let content = await ask();
  // A page needs several requests, and the project or the session may have gone between two of them.
  if (content instanceof ApiError && [401, 404].includes(content.status) && drawing === drawings) {
    clearCache();
    content = await ask();
  }
  if (drawing !== drawings) return;

  // While the daemon restarts, keep the old content instead of showing an empty page.
  const unreachable = content instanceof ApiError && (content.status === 0 || content.status > 501);
  if (unreachable && before) notify(`${content.message}; trying again`);
  else show(path, view, content instanceof Error ? errorPage(view, content) : content);
  if (!unreachable && !document.hidden) listen(token?.name ?? "", onChange);
  refreshInterval = Math.max(MIN_REFRESH_MILLISECONDS, 4 * (performance.now() - began));
  refreshWithin(view.busy || unreachable ? BUSY_MILLISECONDS : IDLE_MILLISECONDS);
}

/** @param {Change} change */
const affectsMostPages = (change) => change.kind !== "cell";

/** @param {Change | null} change */
function onChange(change) {
  if (!change || !shown || shown.view.follows(change)) refreshWithin(0);
}

/** @param {number} milliseconds */
function refreshWithin(milliseconds) {
  const delay = Math.max(milliseconds, refreshInterval);
  if (performance.now() + delay >= refreshDue) return;
  refreshDue = performance.now() + delay;
  clearTimeout(timer);
  timer = setTimeout(refresh, delay);
}

function refresh() {
  enqueue(() => {
    refreshDue = Infinity;
    if (document.hidden) return stopListening();
    clearCache();
    return draw();
  });
}

const drawAtOnce = () => holdQueueUntil(draw());

onRedraw(drawAtOnce);
addEventListener("hashchange", drawAtOnce);
document.addEventListener("visibilitychange", refresh);
drawAtOnce();
