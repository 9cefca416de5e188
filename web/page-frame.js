// Draws the header of every page, and the error page for a page that cannot be drawn.

import { ApiError, send } from "./api.js";
import { button } from "./components/buttons.js";
import { empty } from "./components/layout.js";
import { message } from "./components/messages.js";
import { unpinAll } from "./components/pinned-messages.js";
import { h } from "./dom.js";
import { forgetAllDrafts } from "./form-drafts.js";
import { token } from "./session.js";
import { pageUrl, signInUrl } from "./urls.js";

const SECTIONS = [
  { path: "", name: "Projects", holds: /^(projects|builds|cells|$)/ },
  { path: "regressions", name: "Regressions", holds: /^(regressions|bisects)/ },
  { path: "signatures", name: "Signatures", holds: /^signatures/ },
  { path: "explain", name: "Explain a log", holds: /^explain/ },
  { path: "machines", name: "Machines", holds: /^machines/, scopes: ["read", "trigger", "admin"] },
  { path: "settings", name: "Settings", holds: /^settings/, scopes: ["admin"] },
];

/** @type {Record<number, string>} */
const ERROR_TITLES = { 0: "No connection", 401: "Sign in to see this", 403: "Not allowed", 404: "Not found" };

/** Also clears drafts and pinned messages, so that the next person at this browser does not see them. */
async function signOut() {
  await send("DELETE", "session");
  forgetAllDrafts();
  unpinAll();
}

/** The banner above a page that is kept unchanged because the sign-in ended before its form was saved. */
export function signInEnded() {
  return h(
    "div.banner.warn.spread",
    h("p", "Your sign-in has ended. What you typed is kept in this tab: sign in again, then save it."),
    h("a.button.primary", { href: signInUrl() }, "Sign in again"),
  );
}

/** @param {string} path */
export function header(path) {
  const sections = SECTIONS.filter(({ scopes }) => !scopes || scopes.includes(token?.scope ?? ""));
  return h(
    "header",
    h("a.brand", { href: pageUrl("") }, h("img", { src: "web/icon.svg", alt: "", width: 24, height: 24 }), "Heddle"),
    h(
      "nav",
      { "aria-label": "Sections" },
      sections.map((section) =>
        h("a", { href: pageUrl(section.path), "aria-current": section.holds.test(path) && "page" }, section.name),
      ),
    ),
    token
      ? h("span.together", h("span.quiet", token.name), button("Sign out", signOut))
      : path !== "sign-in" && h("a.button", { href: signInUrl() }, "Sign in"),
  );
}

/**
 * @param {View} view
 * @param {Error} error
 */
export function errorPage(view, error) {
  if (!(error instanceof ApiError)) console.error(error);
  const { status } = Object(error);
  view.title = ERROR_TITLES[status] ?? "This page cannot be shown";
  const title = h("h1", view.title);
  if (status === 401)
    return empty(title, "Nothing public is at this address.", h("a.button.primary", { href: signInUrl() }, "Sign in"));
  return empty(title, message(`${error.message}.`), h("a.button", { href: pageUrl("") }, "All projects"));
}
