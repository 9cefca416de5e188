// Buttons, and the work that they and forms start. The page is drawn again once the work has ended.

import { enqueue } from "../action-queue.js";
import { find, h } from "../dom.js";
import { sentence } from "../format.js";

const NOTICE_MILLISECONDS = 6000;

let redraw = () => {};
let noticeTimer = 0;

/** @param {() => void} draw */
export function onRedraw(draw) {
  redraw = draw;
}

/** @param {string} text */
export function notify(text) {
  find("#notice").textContent = sentence(text);
  clearTimeout(noticeTimer);
  noticeTimer = setTimeout(() => find("#notice").replaceChildren(), NOTICE_MILLISECONDS);
}

/** @type {WeakSet<Element>} */
const working = new WeakSet();

/**
 * @param {Element} control which does nothing more until the work ends
 * @param {() => unknown} work
 * @param {(message: string) => void} showError
 */
export async function runAction(control, work, showError) {
  if (working.has(control)) return;
  working.add(control);
  control.setAttribute("aria-busy", "true");
  try {
    await enqueue(work);
  } catch (error) {
    showError(/** @type {Error} */ (error).message);
  }
  // A refusal may come of a change that the page has not heard of.
  redraw();
  working.delete(control);
  control.removeAttribute("aria-busy");
}

/**
 * @param {string} label
 * @param {() => unknown} work
 * @param {string} [question] to ask first, if the work cannot be undone
 */
export function button(label, work, question) {
  const onclick = (/** @type {Event} */ event) =>
    (!question || confirm(question)) && runAction(/** @type {Element} */ (event.currentTarget), work, notify);
  return h(question ? "button.danger" : "button", { key: label, type: "button", onclick }, label);
}

/**
 * Text to paste into a terminal.
 * @param {string} text
 */
export function copyable(text) {
  /** @param {Event} event */
  function onclick(event) {
    getSelection()?.selectAllChildren(/** @type {Element} */ (Object(event.currentTarget).previousSibling));
    // navigator.clipboard is missing over plain HTTP, which is how most daemons on a local network are reached.
    notify(document.execCommand("copy") ? "Copied" : "Selected: copy it with the keyboard");
  }
  return h(
    "span.copyable",
    h("code", text),
    h("button", { type: "button", onclick, "aria-label": `Copy ${text}` }, "Copy"),
  );
}
