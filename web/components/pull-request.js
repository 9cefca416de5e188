// The pull request that a build is of.

import { h } from "../dom.js";

/**
 * @param {string | null} href a page of the forge
 * @param {string} words
 */
const forgeLink = (href, words) => (href ? h("a", { href, rel: "noreferrer" }, words) : words);

/** @param {Build} build */
export function pullRequestCard({ pull_request: pullRequest, state }) {
  if (!pullRequest) return null;
  const { number, title, author, url, diff_url } = pullRequest;
  const words = state === "awaiting-approval" ? "Read the diff before you approve" : "Diff";
  return h(
    "div.card.spread.pull-request",
    h(
      "span",
      forgeLink(url, `Pull request ${number}`),
      title && [": ", h("strong", title)],
      author && h("span.quiet", ` by ${author}`),
    ),
    diff_url && h("a.button", { href: diff_url, rel: "noreferrer" }, words),
  );
}
