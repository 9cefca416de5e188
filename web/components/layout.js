// Layout elements that pages share: headings, sections, tables, pagers and tabs.

import { h } from "../dom.js";
import { ago, count } from "../format.js";
import { currentRoute, currentUrlWith, pageUrl } from "../urls.js";

/**
 * @param {{breadcrumbs?: Child[], title: Child, facts?: Child[], actions?: Child}} parts
 */
export function heading({ breadcrumbs = [], title, facts = [], actions }) {
  return h(
    "div.heading",
    h(
      "div",
      breadcrumbs.length > 0 && h("nav.trail", { "aria-label": "Where this is" }, breadcrumbs),
      h("h1", title),
      factLine(facts),
    ),
    h("div.actions", actions),
  );
}

/** @param {Child[]} facts of which the empty ones are left out */
export function factLine(facts) {
  return h(
    "p.facts",
    facts.filter(Boolean).map((fact) => h("span", fact)),
  );
}

/**
 * @param {string} title
 * @param {Child[]} content
 */
export function section(title, ...content) {
  return h("section", { key: title, "aria-label": title }, h("h2", title), content);
}

/**
 * Says that there is nothing here, and what would change that.
 * @param {Child} title
 * @param {Child} advice
 * @param {Child} [more]
 */
export function empty(title, advice, more) {
  return h("div.empty", h("strong", title), h("p", advice), more);
}

/** @param {any} item of one of the API's lists */
const keyOf = (item) => item.id ?? item.uuid ?? item.signature ?? item.path ?? item.name;

/**
 * A column whose title starts with "#" holds numbers. A column whose title is "" has no heading.
 * @template T
 * @param {T[]} items
 * @param {Record<string, (item: T) => Child>} columns
 */
export function table(items, columns) {
  const entries = Object.entries(columns).map(([title, show]) => ({
    title: title.replace("#", ""),
    kind: { class: (title.startsWith("#") || !title) && "figure" },
    show,
  }));
  const head = entries.map(({ title, kind }) => h(title ? "th" : "td", kind, title));
  const row = (/** @type {T} */ item) =>
    entries.map(({ title, kind, show }) => h("td", { ...kind, "data-title": title || null }, show(item)));
  return h(
    "div.card.scrolls",
    h(
      "table.list",
      h("thead", h("tr", head)),
      h(
        "tbody",
        items.map((item) => h("tr", { key: keyOf(item) }, row(item))),
      ),
    ),
  );
}

/**
 * @param {View} view
 * @param {List<unknown>} list
 */
export function pager(view, list) {
  return h(
    "p.actions",
    view.query.has("cursor") && h("a.button", { href: currentUrlWith({ cursor: null }) }, "Newest"),
    list.next && h("a.button", { href: currentUrlWith({ cursor: list.next }) }, "Older"),
  );
}

/** @param {string | null} time */
export function when(time) {
  return time && h("time", { datetime: time, title: new Date(time).toLocaleString() }, ago(time));
}

/**
 * @param {Record<string, string | false>} links by their titles
 * @param {string} current
 */
export function tabs(links, current = pageUrl(currentRoute().path)) {
  return h(
    "nav.tabs",
    Object.entries(links).map(
      ([title, href]) => href && h("a", { href, "aria-current": href === current && "page" }, title),
    ),
  );
}

/** @param {Child[]} cards of the errors after the first, which often only follow from it */
export function furtherErrors(cards) {
  return cards.length > 0 && h("details", h("summary", count(cards.length, "further error")), h("div.stack", cards));
}
