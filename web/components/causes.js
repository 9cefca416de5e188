// A cause or a failure: what broke, the line that says so, and what to do.

import { h } from "../dom.js";
import { pageUrl } from "../urls.js";
import { copyable } from "./buttons.js";
import { message } from "./messages.js";

/**
 * Words to follow the category: "where cuda >= 12.9".
 * @param {{where: Cause["where"], summary: string}} cause
 */
export function describeWhere({ where, summary }) {
  if (summary.startsWith("no axis")) return `in scattered cells: ${summary}`;
  return where && !Object.keys(where).length ? `in ${summary}` : `where ${summary}`;
}

/**
 * @param {{signature?: string, category: string, text: string, hint?: string | null, test?: string | null}} failure
 * @param {{title?: Child, tags?: Child, href?: string, footer?: Child, chosen?: boolean, fixed?: boolean}} parts
 */
export function failureCard(failure, { title, tags, href, footer, chosen, fixed }) {
  return h(
    `article.card.cause.${fixed ? "good" : "bad"}`,
    { key: failure.signature, class: chosen && "chosen" },
    h("div.spread", h("h3", h("b", failure.category), " ", title), h("div.actions", tags)),
    failure.test && h("p.quiet", "Test ", h("code", failure.test)),
    h(href ? "a.error-line" : "div.error-line", { href, title: href && "Open the log at this line" }, failure.text),
    failure.hint && !fixed && h("p.hint", message(failure.hint)),
    footer && h("div.spread", footer),
  );
}

/** @param {{signature: string}} failure */
export const signatureLink = ({ signature }) => h("a", { href: pageUrl(`signatures/${signature}`) }, "History");

/**
 * The command names this daemon, since the reader's terminal may be on another machine.
 * @param {number} cell
 */
export function reproduceCommand(cell) {
  const address = new URL(".", location.href).href.replace(/\/$/, "").replaceAll("'", "%27");
  return copyable(`HEDDLE_URL=${/^[\w:/.%-]+$/.test(address) ? address : `'${address}'`} heddle reproduce ${cell}`);
}
