// Messages that stay, on whatever page, until the user dismisses them: a secret that is shown once, or a warning.

import { h } from "../dom.js";
import { button, copyable } from "./buttons.js";
import { message } from "./messages.js";

/** @type {Set<{id: number, text: string, secret?: string}>} */
const messages = new Set();
let lastId = 0;

/**
 * @param {string} text
 * @param {string} secret
 */
export function pinSecret(text, secret) {
  messages.add({ id: ++lastId, text, secret });
}

/** @param {{warnings?: string[]}} reply */
export function pinWarnings({ warnings = [] }) {
  for (const warning of warnings) messages.add({ id: ++lastId, text: `${warning}.` });
}

export function unpinAll() {
  messages.clear();
}

/** A page may put this beside its form. Otherwise it comes before the page. */
export function pinned() {
  return h(
    "div.pinned.stack",
    { role: "status" },
    [...messages].map((pin) =>
      h(
        `div.banner.spread.${pin.secret ? "good" : "warn"}`,
        { key: pin.id },
        h("p", message(pin.text)),
        h(
          "div.actions",
          pin.secret && copyable(pin.secret),
          button("Dismiss", () => messages.delete(pin)),
        ),
      ),
    ),
  );
}
