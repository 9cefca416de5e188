// Forms that ask for something new, and forms that change what the daemon has stored.

import { h, updateChildren } from "../dom.js";
import { beginSave, defaultOf, discardDraft, draftsOf, fieldsOf, recordDrafts } from "../form-drafts.js";
import { notify, runAction } from "./buttons.js";
import { message } from "./messages.js";

/** @typedef {import("../form-drafts.js").Field} Field */
/** @typedef {Record<string, string>} Values */

/** @param {HTMLFormElement} element */
const valuesOf = (element) => /** @type {Values} */ (Object.fromEntries(new FormData(element)));

/** @param {HTMLFormElement} element */
const problemOf = (element) => /** @type {Element} */ (element.lastElementChild);

/** @param {Event} event */
const formOf = (event) => /** @type {HTMLFormElement} */ (event.currentTarget);

/**
 * @param {object} parts
 * @param {string} parts.key
 * @param {string} parts.label
 * @param {(element: HTMLFormElement) => () => unknown} parts.read takes what is to be sent, and returns the work
 * @param {(element: HTMLFormElement) => Child} parts.remarks what to say above the button about the present values
 * @param {boolean} [parts.keep]
 * @param {Child[]} fields
 */
function formElement({ key, label, read, remarks, keep }, fields) {
  /** @param {SubmitEvent} event */
  function onsubmit(event) {
    event.preventDefault();
    const element = formOf(event);
    recordDrafts();
    const work = read(element);
    const saved = beginSave(element);
    problemOf(element).replaceChildren();
    runAction(
      element,
      async () => {
        await work();
        if (!keep) saved();
      },
      (problem) => problemOf(element).replaceChildren(...message(problem)),
    );
  }
  /** @param {Event} event */
  function oninput(event) {
    recordDrafts([formOf(event)]);
    const output = /** @type {Element} */ (formOf(event).querySelector(".remarks"));
    updateChildren(output, h("output", remarks(formOf(event))));
  }
  return h(
    "form",
    { key, onsubmit, oninput, onchange: oninput },
    fields,
    h("output.remarks"),
    h("button.primary", label),
    h("output", { role: "alert" }),
  );
}

/**
 * A form that sends all its fields, and is then emptied.
 * @param {object} parts
 * @param {string} parts.label of its button, which also tells it from the other forms of its page
 * @param {(values: Values) => unknown} parts.send
 * @param {(values: Values) => string} [parts.describe] says in words what it would do
 * @param {boolean} [parts.keep] whether its fields stay filled in
 * @param {Child[]} fields
 */
export function form({ label, send, describe, keep }, ...fields) {
  const read = (/** @type {HTMLFormElement} */ element) => send.bind(null, valuesOf(element));
  return formElement({ key: label, label, read, remarks: (element) => describe?.(valuesOf(element)), keep }, fields);
}

/**
 * Says that someone else has changed the field that the user is editing, and asks which value to keep.
 * @param {HTMLFormElement} element
 * @param {Field} field
 */
function conflict(element, field) {
  /** @param {() => void} choose */
  const resolveWith = (choose) => () => {
    choose();
    problemOf(element).replaceChildren();
    element.dispatchEvent(new Event("input"));
    field.focus();
  };
  const keepMine = () => Object.assign(draftsOf(element).get(field.name) ?? {}, { base: field.dataset.saved });
  const name = `“${[...(field.closest("label")?.childNodes ?? [])].find((node) => node instanceof Text)?.nodeValue}”`;
  const theirs = defaultOf(field);
  return h(
    "div.banner.warn.stack",
    { key: field.name },
    field.dataset.watch
      ? h("p", `Someone else has meanwhile changed what is stored for ${name}, or the address that it goes to.`)
      : [
          h("p", `Someone else has changed ${name} meanwhile. It is now${theirs === "" ? " empty." : ":"}`),
          theirs !== "" && h("pre", String(theirs)),
        ],
    h(
      "div.actions",
      h("button", { type: "button", onclick: resolveWith(keepMine) }, "Keep mine"),
      h("button", { type: "button", onclick: resolveWith(() => discardDraft(field)) }, "Use theirs"),
    ),
  );
}

/** @param {HTMLFormElement} element */
function conflicts(element) {
  const drafts = draftsOf(element);
  return fieldsOf(element)
    .filter(({ name, dataset }) => drafts.has(name) && drafts.get(name)?.base !== dataset.saved)
    .map((field) => conflict(element, field));
}

/**
 * A form that sends only the fields that the user changed. It also sends the API's `expected`: what those fields held
 * when the user began, so that the daemon refuses to overwrite a change that this page has not seen. A field stands
 * for the member of `saved` that has the field's name, or that its data-member names. If the daemon does not show a
 * field's value, as with a password, the field lists in data-watch the members that change with it.
 * @param {object} parts
 * @param {string} parts.key tells it from the other forms of its page
 * @param {object | undefined} parts.saved as the API shows it
 * @param {string} [parts.prefix] of its fields' members, such as "forge."
 * @param {(changes: Record<string, any>, expected: Record<string, unknown>) => unknown} parts.save
 * @param {Child[]} fields
 */
export function editForm({ key, saved, prefix = "", save }, ...fields) {
  /** @param {HTMLFormElement} element */
  function read(element) {
    const drafts = [...draftsOf(element)];
    const changes = Object.fromEntries(drafts.map(([name, { value }]) => [name, value]));
    const expected = Object.assign({}, ...drafts.map(([, { base }]) => JSON.parse(base ?? "{}")));
    const hasConflicts = conflicts(element).length > 0;
    return async () => {
      if (hasConflicts) throw new Error("nothing was saved: first choose between your change and the other one");
      await save(changes, expected);
      notify("Saved");
    };
  }
  const member = (/** @type {string} */ path) => path.split(".").reduce((part, name) => part?.[name], Object(saved));
  const element = formElement({ key, label: "Save", read, remarks: conflicts }, fields);
  for (const { name, dataset } of fieldsOf(element)) {
    const paths = dataset.watch?.split(" ") ?? [dataset.member ?? prefix + name];
    dataset.saved = JSON.stringify(Object.fromEntries(paths.map((path) => [path, member(path) ?? null])));
  }
  return element;
}
