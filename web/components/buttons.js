// Draws buttons, and runs the actions that buttons and forms start. The page is drawn again after each action.

import { enqueue } from "../action-queue.js";
import { find, h } from "../dom.js";
import { message } from "./messages.js";

const NOTICE_MILLISECONDS = 6000;

let redraw = () => {};
let noticeTimer = 0;

/** @param {() => void} draw */
export function onRedraw(draw) {
  redraw = draw;
}

/** @param {string} text */
export function notify(text) {
  find("#notice").replaceChildren(...message(text));
  clearTimeout(noticeTimer);
  noticeTimer = setTimeout(() => find("#notice").replaceChildren(), NOTICE_MILLISECONDS);
}

/** @type {WeakSet<Element>} */
const working = new WeakSet();

/**
 * @param {Element} control which ignores further clicks until the work ends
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
  // Redraw after an error too, because its cause may be a change that the page does not show yet.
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
  /** @param {MouseEvent} event */
  function onclick(event) {
    // By the second click of a double click, another button may have taken the place of the first.
    if (event.detail > 1 || (question && !confirm(question))) return;
    runAction(/** @type {Element} */ (event.currentTarget), work, notify);
  }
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
