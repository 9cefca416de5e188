// Draws the daemon's messages, which are written for a terminal and for programs that use the API.

import { h } from "../dom.js";
import { sentence } from "../format.js";

/** The label of the form's field for each member of the API, spelt as messages spell it. */
export const FIELD_LABELS = {
  "forge.type": "Type",
  "forge.secret": "Webhook secret",
  "forge.repo": "Repository for statuses",
  "forge.context": "Name of its statuses",
  "forge.token": "Access token for statuses",
  "forge.api_url": "API address",
  "forge.poll": "Seconds between polls",
  "forge.branches": "Branches to build",
  "forge.tags": "Tags to build",
  default_branch: "Default branch",
  recipe_file: "Recipe file",
  muted_until: "Mute until",
};

const MEMBER = new RegExp(
  `(?<![\\w/.-])("?)(${Object.keys(FIELD_LABELS).join("|").replaceAll(".", "\\.")})\\b\\1`,
  "g",
);

/** @param {string} text */
const withLabels = (text) => text.replace(MEMBER, (_, quote, member) => `“${Object(FIELD_LABELS)[member]}”`);

/**
 * A message as a sentence, with its `code` in a code font, and with the API's members named as the forms name them.
 * @param {string} text
 * @returns {(string | HTMLElement)[]}
 */
export function message(text) {
  // Linkers quote a name as `name', so a span never holds such an ending.
  return sentence(text)
    .split(/`((?:[^`'\n]|'[^`'\n]*')+)`/)
    .map((part, index) => (index % 2 ? h("code", part) : withLabels(part)));
}
