// Makes elements, and brings those on the page up to date. A string only ever becomes a text node.

import { groupBy } from "./format.js";

/**
 * @param {Element} element
 * @param {string} name
 * @param {string} value
 */
function setAttribute(element, name, value) {
  // The Content-Security-Policy refuses a style attribute, but not the style object.
  if (name === "style") /** @type {HTMLElement} */ (element).style.cssText = value;
  else element.setAttribute(name, value);
}

const HANDLERS = ["onclick", "onchange", "oninput", "onsubmit", "onkeydown"];

/** An update reuses an element only for a new element with the same identity.
 * @type {WeakMap<Node, string>} */
const identities = new WeakMap();

/** @param {Node} node */
const identityOf = (node) => identities.get(node) ?? node.nodeName;

/**
 * @template {Element} E
 * @param {E} element
 * @param {string[]} classes
 * @param {any[]} parts
 */
function fill(element, classes, parts) {
  const { key, ...attributes } = parts[0]?.constructor === Object ? parts.shift() : {};
  const target = attributes.href && String(attributes.href).split("?")[0];
  identities.set(element, [element.nodeName, classes[0], attributes.id, key ?? attributes.name ?? target].join(" "));
  for (const [name, value] of Object.entries({ ...attributes, "data-key": key })) {
    if (value === false || value === null || value === undefined) continue;
    if (HANDLERS.includes(name)) Object.assign(element, { [name]: value });
    else setAttribute(element, name, value === true ? "" : String(value));
  }
  if (classes.length) element.classList.add(...classes);
  for (const child of parts.flat(Infinity)) if (child || child === 0) element.append(child);
  return element;
}

/**
 * An element from "tag.class.class", then its attributes if it has any, then its children.
 * The attribute `key` says which item of a list it stands for. A field's key is its name, and a link's its target.
 * @param {string} selector
 * @param {(Child | Record<string, unknown>)[]} parts
 */
export function h(selector, ...parts) {
  const [tag, ...classes] = selector.split(".");
  return fill(document.createElement(tag), classes, parts);
}

/**
 * Like h, for an SVG element.
 * @param {string} selector
 * @param {(Child | Record<string, unknown>)[]} parts
 */
export function svg(selector, ...parts) {
  const [tag, ...classes] = selector.split(".");
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), classes, parts);
}

/**
 * @param {Element} shown
 * @param {Element} wanted
 */
function updateElement(shown, wanted) {
  // The user decides whether a <details> is open.
  for (const name of shown.getAttributeNames())
    if (name !== "open" && !wanted.hasAttribute(name)) shown.removeAttribute(name);
  for (const { name, value } of wanted.attributes)
    if (name !== "open" && shown.getAttribute(name) !== value) setAttribute(shown, name, value);
  for (const name of HANDLERS)
    if (Object(shown)[name] !== Object(wanted)[name]) Object(shown)[name] = Object(wanted)[name];
  if (shown.localName !== "output" && !shown.localName.includes("-")) updateChildren(shown, wanted);
}

/**
 * Puts these children of `parent` in this order, and removes its others.
 * @param {Element} parent
 * @param {ChildNode[]} children
 */
function arrange(parent, children) {
  const kept = new Set(children);
  for (const child of [...parent.childNodes]) if (!kept.has(child)) child.remove();
  let next = parent.firstChild;
  for (const child of children) {
    // Moving the focused element would lose the focus, so the elements before it are moved instead.
    if (child === next || child.contains(document.activeElement)) next = child.nextSibling;
    else parent.insertBefore(child, next);
  }
}

/**
 * Gives `shown` the children of `wanted`, changing only what differs, so that focus, selection and scrolling outlast
 * a live update and stay with their item. Children are matched by tag, first class and key, and those that are alike
 * in all three by their order. An <output> or a custom element keeps its own children, and form-drafts.js sets the values
 * of fields.
 * @param {Element} shown
 * @param {Element} wanted
 */
export function updateChildren(shown, wanted) {
  const unmatched = groupBy([...shown.childNodes].reverse(), identityOf);
  const children = [...wanted.childNodes].map((node) => {
    const old = unmatched.get(identityOf(node))?.pop();
    if (old instanceof Element) updateElement(old, /** @type {Element} */ (node));
    else if (old && old.nodeValue !== node.nodeValue) old.nodeValue = node.nodeValue;
    return old ?? node;
  });
  arrange(shown, children);
}

/** @param {string} selector of an element in index.html */
export function find(selector) {
  return /** @type {HTMLElement} */ (document.querySelector(selector));
}
