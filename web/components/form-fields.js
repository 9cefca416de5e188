// The labelled inputs of a form.

import { h } from "../dom.js";

/**
 * @param {string} label
 * @param {string} name
 * @param {Record<string, unknown>} attributes
 */
export function field(label, name, attributes = {}) {
  return h(
    "label",
    { key: name },
    label,
    h("input", { name, autocomplete: "off", spellcheck: "false", ...attributes }),
  );
}

/**
 * @param {string} label
 * @param {string} name
 * @param {(string | [value: string, words: string])[]} options
 * @param {string | null} [chosen]
 */
export function choice(label, name, options, chosen) {
  const pairs = options.map((option) => (typeof option === "string" ? [option, option] : option));
  // Otherwise the browser would show the first option as the chosen one.
  if (chosen && !pairs.some(([value]) => value === chosen)) pairs.push([chosen, chosen]);
  return h(
    "label",
    { key: name },
    label,
    h(
      "select",
      { name },
      pairs.map(([value, words]) => h("option", { key: value, value, selected: value === chosen }, words)),
    ),
  );
}

/**
 * @param {string} label
 * @param {string} name
 * @param {Record<string, unknown>} attributes
 * @param {string | null} [text]
 */
export function textArea(label, name, attributes, text) {
  return h("label", { key: name }, label, h("textarea", { name, spellcheck: "false", ...attributes }, text));
}

/**
 * @param {string} label
 * @param {string} name
 * @param {boolean} [checked]
 * @param {Record<string, unknown>} [attributes]
 */
export function checkbox(label, name, checked, attributes) {
  return h("label.check", { key: name }, h("input", { type: "checkbox", name, checked, ...attributes }), label);
}

/** The attributes of a field that takes a secret. */
export const SECRET_ATTRIBUTES = { type: "password", autocomplete: "new-password" };
