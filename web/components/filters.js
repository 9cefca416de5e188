// Fields that filter what a page lists. Their values are kept in the page's URL.

import { ApiError, get, getAll } from "../api.js";
import { h } from "../dom.js";
import { beginSave } from "../form-drafts.js";
import { naturalOrder } from "../format.js";
import { currentRoute, currentUrlWith } from "../urls.js";
import { choice, field } from "./form-fields.js";
import { empty } from "./layout.js";
import { message } from "./messages.js";

/**
 * A filter with a text field.
 * @param {string} label
 * @param {string} name
 * @param {Record<string, unknown>} [attributes]
 */
export function queryField(label, name, attributes) {
  return field(label, name, { value: currentRoute().query.get(name) ?? "", ...attributes });
}

/**
 * A filter with a drop-down list.
 * @param {string} label
 * @param {string} name
 * @param {string[]} options
 * @param {string} otherwise what it means to choose none of them
 */
export function queryChoice(label, name, options, otherwise = "any") {
  return choice(label, name, [["", otherwise], ...options], currentRoute().query.get(name) ?? "");
}

/**
 * Fields that are kept in the view's query.
 * @param {string} key tells the form from the other forms of its page
 * @param {Child[]} fields
 */
export function filterForm(key, fields) {
  /** @param {Event} event */
  function apply(event) {
    event.preventDefault();
    const element = /** @type {HTMLFormElement} */ (event.currentTarget);
    if (!element.reportValidity()) return;
    const values = new FormData(element);
    beginSave(element)();
    location.hash = currentUrlWith({ .../** @type {Query} */ (Object.fromEntries(values)), cursor: null });
  }
  return h("form.filters", { key, onchange: apply, onsubmit: apply }, fields);
}

/**
 * The filters of a whole page.
 * @param {Child[]} fields
 */
export const filters = (...fields) => filterForm("filters", fields);

/**
 * Handles the failure of a request that a page's filters went into. If the daemon refused them, this says why in the
 * place of the results, so that the filters stay on the page and can be mended.
 * @param {Error} error
 */
export function explainRefusal(error) {
  if (!(error instanceof ApiError) || ![400, 404, 413].includes(error.status)) throw error;
  return empty("That cannot be looked for", message(error.message));
}

/** The API's schemas, which list the categories. @type {Record<string, {enum: string[]}> | undefined} */
let schemas;

export async function projectFilter() {
  return queryChoice("Project", "project", (await getAll("projects")).map(({ name }) => name).sort(naturalOrder));
}

/** @param {string[]} names of the schemas that list the choices */
export async function categoryFilter(names = ["Category"]) {
  schemas ??= (await get("openapi.json")).components.schemas;
  return queryChoice("Category", "category", names.flatMap((name) => schemas?.[name].enum ?? []).sort());
}

export function axesFilter() {
  const pattern = String.raw`\s*([^\s,=<>]+\s*[=<>]+\s*[^\s,=<>][^\s,]*([\s,]+|$))*`;
  return queryField("Axes", "axes", {
    placeholder: "cuda=12.9",
    pattern,
    title: "AXIS=VALUE, such as cuda=12.9 sm>=90",
  });
}

/**
 * A view's query as the API takes it, with one parameter for each axis in the Axes filter.
 * @param {URLSearchParams} query
 */
export function withAxes(query) {
  const { axes = "", ...others } = Object.fromEntries(query);
  /** @type {Record<string, string>} */
  const given = {};
  for (const [, axis, bound, value] of axes.matchAll(/([^\s,=<>]+)\s*(?:=?\s*([<>]=?)|=)\s*([^\s,]+)/g)) {
    const name = `axis.${axis}`;
    const otherBound = bound && /^[<>]/.test(given[name] ?? "") ? `${given[name]},` : "";
    given[name] = `${otherBound}${bound ?? ""}${value}`;
  }
  return { ...others, ...given };
}
