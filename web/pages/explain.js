// Finds the cause in a pasted log or bug report, and says where it has been seen.

import { getAll, send } from "../api.js";
import { failureCard, signatureLink } from "../components/causes.js";
import { choice, textArea } from "../components/form-fields.js";
import { form } from "../components/forms.js";
import { empty, furtherErrors, heading, section } from "../components/layout.js";
import { describeNote, seenIn } from "../components/sightings.js";
import { h } from "../dom.js";
import { naturalOrder, number } from "../format.js";
import { requireScope, token } from "../session.js";
import { withQuery } from "../urls.js";

/** @typedef {Failure & {history: Signature | null}} Explained */

/** @param {Explained} failure */
function card(failure) {
  const { history } = failure;
  const notes = history?.notes.map((note) => h("p", h("b", `${note.project}: `), describeNote(note)));
  return failureCard(failure, {
    title: `at line ${number(failure.line)}`,
    footer: history
      ? [h("div", h("p", seenIn(history)), notes), signatureLink(failure)]
      : h("span.quiet", "No build here has shown it."),
  });
}

/** @param {{failures: Explained[], project: string | null}} answer */
function explanation({ failures: [first, ...later], project }) {
  if (!first) return empty("No failure found", "Paste the whole output, with the first error in it.");
  const rules = project && h("p.quiet", `Read with the triage rules of ${project}.`);
  return section("The cause", rules, card(first), furtherErrors(later.map(card)));
}

/** @param {View} view */
export default async function explain(view) {
  view.title = "Explain a log";
  requireScope("read", token?.project);
  const { memory } = view;
  const projects = (await getAll("projects")).map(({ name }) => name).sort(naturalOrder);
  const ask = async (/** @type {Record<string, string>} */ { log, project }) => {
    memory.answer = await send("POST", withQuery("explain", { project }), log);
  };
  return [
    heading({
      title: view.title,
      facts: ["Get the cause of a user's failure, and where we have seen it. The text is not kept."],
    }),
    h(
      "div.card",
      form(
        { label: "Explain", send: ask, keep: true },
        textArea("A build log or a bug report", "log", { rows: 10, required: true, wrap: "off" }),
        choice("Project, for its triage rules", "project", [["", "the one that has had this failure"], ...projects]),
      ),
    ),
    memory.answer && explanation(memory.answer),
  ];
}
