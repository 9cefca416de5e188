// One signature: where it has been seen, and what its projects have noted about it.

import { get, send } from "../api.js";
import { button } from "../components/buttons.js";
import { failureCard } from "../components/causes.js";
import { field, textArea } from "../components/form-fields.js";
import { editForm } from "../components/forms.js";
import { heading, pager, section } from "../components/layout.js";
import { regressionTable } from "../components/regressions.js";
import { describeNote, seenIn, sightingTable } from "../components/sightings.js";
import { h } from "../dom.js";
import { localDate } from "../format.js";
import { may } from "../session.js";
import { pageUrl } from "../urls.js";

/**
 * @param {Signature} signature
 * @param {string} project
 */
function noteOn({ signature, notes }, project) {
  const saved = notes.find((note) => note.project === project);
  const path = `projects/${project}/signatures/${signature}`;
  const words = saved && h("p", describeNote(saved));
  if (!may("trigger", project)) return words && section(`Note for ${project}`, h("div.card", words));
  /**
   * @param {Record<string, string>} changes
   * @param {object} expected
   */
  function save(changes, expected) {
    const body = Object.fromEntries(
      Object.entries(changes).map(([name, value]) => [name, value.trim() ? value : null]),
    );
    // The chosen day is muted to its end, where the reader is.
    if (body.muted_until) body.muted_until = new Date(`${body.muted_until}T23:59:59`).toJSON() ?? body.muted_until;
    return send("PATCH", path, { ...body, expected });
  }
  const fields = [
    textArea("Note", "note", { rows: 3, class: "prose" }, saved?.note),
    field("Link to an issue", "issue", { value: saved?.issue, type: "url" }),
    field("Mute until", "muted_until", { value: saved?.muted_until && localDate(saved.muted_until), type: "date" }),
  ];
  const unmute = saved?.muted && button("Unmute", () => send("PATCH", path, { muted_until: null }));
  return section(
    `Note for ${project}`,
    h("div.card.stack", words && h("div.spread", words, unmute), editForm({ key: project, saved, save }, fields)),
  );
}

/** @param {View} view */
export default async function signaturePage(view) {
  /** @type {[Signature, List<Sighting & Failure>]} */
  const [signature, sightings] = await Promise.all([
    get(`signatures/${view.id}`),
    get("search", { signature: view.id, cursor: view.query.get("cursor") }),
  ]);
  view.title = signature.category;
  return [
    heading({
      breadcrumbs: [h("a", { href: pageUrl("signatures") }, "Signatures")],
      title: `Signature ${signature.signature}`,
      facts: [seenIn(signature)],
    }),
    failureCard(signature, {}),
    signature.regressions.length > 0 && section("Regressions", regressionTable(signature.regressions)),
    section("Timeline", sightingTable(sightings.items), pager(view, sightings)),
    signature.projects.map((project) => noteOn(signature, project)),
  ];
}
