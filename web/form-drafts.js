// Keeps what the user has changed in forms and not yet saved. It stays in memory only, since it may hold a password.
//
// A page draws each field with the daemon's value as its default. Around each update of the page, recordDrafts notes
// the fields that the user changed, and restoreDrafts puts those back and gives every other field its default.

import { h } from "./dom.js";

/** @typedef {HTMLInputElement | HTMLTextAreaElement | HTMLSelectElement} Field */
/** @typedef {string | boolean} Value */
/**
 * @typedef {object} Draft
 * @property {Value} value
 * @property {string | undefined} base the field's data-saved when the user began to change it
 */

/** By page, then by form, then by field.
 * @type {Map<string, Map<string, Map<string, Draft>>>} */
const pages = new Map();
let page = "";

/** The value with which a field counts as unchanged.
 * @type {WeakMap<Field, Value>} */
const unchanged = new WeakMap();

const forms = () => /** @type {HTMLFormElement[]} */ ([...document.querySelectorAll("form[data-key]")]);

/** @param {Element} form */
export const fieldsOf = (form) => /** @type {Field[]} */ ([...form.querySelectorAll("[name]:enabled")]);

/** @param {Field} field */
const valueOf = (field) => (field.type === "checkbox" ? Object(field).checked : field.value);

/**
 * @param {Field} field
 * @returns {Value}
 */
export function defaultOf(field) {
  if (field instanceof HTMLSelectElement)
    return ([...field.options].find((option) => option.defaultSelected) ?? field.options[0])?.value ?? "";
  return field.type === "checkbox" ? Object(field).defaultChecked : field.defaultValue.replace(/\r\n?/g, "\n");
}

/**
 * @param {Field} field
 * @param {Value} value
 */
function setValue(field, value) {
  if (field instanceof HTMLSelectElement) {
    // Left alone, the browser would choose the first option in place of one that has gone.
    const gone = ![...field.options].some((option) => option.value === value);
    if (gone) field.append(h("option", { key: "(gone)", value }, `${value} (no longer exists)`));
    field.setCustomValidity(gone ? `“${value}” no longer exists. Choose another.` : "");
    field.onchange = () => field.setCustomValidity("");
  }
  if (valueOf(field) !== value) Object(field)[field.type === "checkbox" ? "checked" : "value"] = value;
}

/**
 * The fields that the user has changed, by name.
 * @param {HTMLFormElement} form
 */
export function draftsOf(form) {
  const byForm = pages.get(page) ?? new Map();
  const drafts = byForm.get(form.dataset.key) ?? new Map();
  pages.set(page, byForm.set(form.dataset.key, drafts));
  return /** @type {Map<string, Draft>} */ (drafts);
}

/** @param {HTMLFormElement[]} among */
export function recordDrafts(among = forms()) {
  for (const form of among) {
    const drafts = draftsOf(form);
    const before = new Map(drafts);
    drafts.clear();
    for (const field of fieldsOf(form)) {
      const value = valueOf(field);
      const base = before.get(field.name)?.base ?? field.dataset.saved;
      if (value !== unchanged.get(field)) drafts.set(field.name, { value, base });
    }
  }
}

/** @param {string} path of the page that is now shown */
export function restoreDrafts(path) {
  page = path;
  for (const form of forms()) {
    const drafts = draftsOf(form);
    for (const field of fieldsOf(form)) {
      const saved = defaultOf(field);
      if (drafts.get(field.name)?.value === saved) drafts.delete(field.name);
      const draft = drafts.get(field.name);
      if (draft) draft.base ??= field.dataset.saved;
      if (draft && !unchanged.has(field)) field.closest("details")?.setAttribute("open", "");
      setValue(field, draft?.value ?? saved);
      unchanged.set(field, valueOf(field) === draft?.value ? saved : valueOf(field));
    }
    form.dispatchEvent(new Event("input"));
  }
}

/**
 * Call this when a form is sent, and call the returned function once the daemon has accepted the form. The next update
 * then resets the fields to their defaults, except the fields that the user has changed since.
 * @param {HTMLFormElement} form
 */
export function beginSave(form) {
  const sent = new Map(fieldsOf(form).map((field) => [field, valueOf(field)]));
  const drafts = draftsOf(form);
  return () => {
    drafts.clear();
    for (const [field, value] of sent) {
      unchanged.set(field, value);
      // The change that the next update brings is the user's own, and no conflict.
      delete field.dataset.saved;
    }
  };
}

/** @param {Field} field */
export function discardDraft(field) {
  setValue(field, defaultOf(field));
  recordDrafts();
}

/** @param {string} path */
export const hasDrafts = (path) => [...(pages.get(path)?.values() ?? [])].some((drafts) => drafts.size > 0);

/** The page that still has unsaved changes because the sign-in ended, if any. */
export const pageWithDrafts = () => [...pages.keys()].find((path) => path !== "sign-in" && hasDrafts(path));

/** @param {string} path */
export function forgetDrafts(path) {
  pages.delete(path);
}

export function forgetAllDrafts() {
  for (const form of forms()) fieldsOf(form).forEach(discardDraft);
  pages.clear();
}
