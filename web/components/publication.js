// A build's publish step: how it ended, and its log.

import { h } from "../dom.js";
import { axesLabel, took } from "../format.js";
import "../log/viewer.js";
import { failureCard } from "./causes.js";
import { section } from "./layout.js";
import { message } from "./messages.js";
import { badge, isActive } from "./state-style.js";

/** @param {Publication} publish */
export function publication(publish) {
  const { id, state, reason, axes, failures } = publish;
  const facts = id ? [took(publish), `with the tools of ${axesLabel(axes)}`].filter(Boolean).join(", ") : null;
  return section(
    "Publish",
    h(
      "div.stack",
      h("p", badge(state), " ", h("span.quiet", facts)),
      ["skipped", "cancelled"].includes(state) && reason && h("p", message(reason)),
      failures.slice(0, 1).map((failure) => failureCard(failure, {})),
      id &&
        h("log-viewer", { cell: id, growing: isActive(publish), marked: failures.map(({ line }) => line).join(" ") }),
    ),
  );
}
