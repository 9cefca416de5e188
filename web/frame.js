// What surrounds every page, and what stands in for one that cannot be drawn.

import { signInAddress, to } from "./address.js";
import { Refusal, send } from "./api.js";
import { h } from "./dom.js";
import { forgetAllDrafts } from "./drafts.js";
import { sentence } from "./format.js";
import { button } from "./parts/controls.js";
import { empty } from "./parts/layout.js";
import { unpinAll } from "./parts/pinned.js";
import { token } from "./session.js";

const SECTIONS = [
  { path: "", name: "Projects", holds: /^(projects|builds|cells|$)/ },
  { path: "regressions", name: "Regressions", holds: /^(regressions|bisects)/ },
  { path: "signatures", name: "Signatures", holds: /^signatures/ },
  { path: "explain", name: "Explain a log", holds: /^explain/ },
  { path: "machines", name: "Machines", holds: /^machines/, scopes: ["read", "trigger", "admin"] },
  { path: "settings", name: "Settings", holds: /^settings/, scopes: ["admin"] },
];

/** @type {Record<number, string>} */
const REFUSALS = { 0: "No connection", 401: "Sign in to see this", 403: "Not allowed", 404: "Not found" };

/** The next person at this browser gets nothing that was typed or shown. */
async function signOut() {
  await send("DELETE", "session");
  forgetAllDrafts();
  unpinAll();
}

/** Stands above a page that is kept as it was, because the sign-in ended before its form was saved. */
export function signInEnded() {
  return h(
    "div.banner.warn.spread",
    h("p", "Your sign-in has ended. What you typed is kept in this tab: sign in again, then save it."),
    h("a.button.primary", { href: signInAddress() }, "Sign in again"),
  );
}

/** @param {string} path */
export function header(path) {
  const sections = SECTIONS.filter(({ scopes }) => !scopes || scopes.includes(token?.scope ?? ""));
  return h(
    "header",
    h("a.brand", { href: to("") }, h("img", { src: "web/icon.svg", alt: "", width: 24, height: 24 }), "Heddle"),
    h(
      "nav",
      { "aria-label": "Sections" },
      sections.map((section) =>
        h("a", { href: to(section.path), "aria-current": section.holds.test(path) && "page" }, section.name),
      ),
    ),
    token
      ? h("span.together", h("span.quiet", token.name), button("Sign out", signOut))
      : path !== "sign-in" && h("a.button", { href: signInAddress() }, "Sign in"),
  );
}

/**
 * @param {View} view
 * @param {Error} error
 */
export function problemPage(view, error) {
  if (!(error instanceof Refusal)) console.error(error);
  const { status } = Object(error);
  view.title = REFUSALS[status] ?? "This page cannot be shown";
  const title = h("h1", view.title);
  if (status === 401)
    return empty(
      title,
      "Nothing public is at this address.",
      h("a.button.primary", { href: signInAddress() }, "Sign in"),
    );
  return empty(title, `${sentence(error.message)}.`, h("a.button", { href: to("") }, "All projects"));
}
