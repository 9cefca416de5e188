// Changing or deleting a project.

import { get, send } from "../api.js";
import { button } from "../components/buttons.js";
import { field } from "../components/form-fields.js";
import { editForm } from "../components/forms.js";
import { pinned, pinWarnings } from "../components/pinned-messages.js";
import { projectBody, projectFields, projectHeading } from "../components/projects.js";
import { h } from "../dom.js";
import { may, requireScope } from "../session.js";
import { pageUrl } from "../urls.js";

/** @param {View} view */
export default async function projectSettings(view) {
  const path = `projects/${view.id}`;
  /** @type {Project} */
  const project = await get(path);
  requireScope("admin", project.name);
  /**
   * @param {Record<string, unknown>} changes
   * @param {object} expected
   */
  async function save(changes, expected) {
    pinWarnings(await send("PATCH", path, { ...projectBody(changes), expected }));
  }
  async function remove() {
    await send("DELETE", path);
    location.replace(pageUrl(""));
  }
  const address = field("Repository", "url", {
    value: project.url,
    required: true,
    disabled: !may("admin"),
    class: "long",
  });
  const branch = field(
    "Default branch",
    "default_branch",
    project.default_branch_is_set
      ? { value: project.default_branch, placeholder: "the repository's own" }
      : {
          "data-member": "default_branch_is_set",
          placeholder: `the repository's own${project.default_branch ? `: ${project.default_branch}` : ""}`,
        },
  );
  return [
    await projectHeading(view),
    h(
      "div.card.stack",
      editForm({ key: "project", saved: project, save }, address, branch, projectFields(project)),
      pinned(),
    ),
    h(
      "div.card.spread",
      h("p", "Deleting a project deletes its builds, logs, artifacts and tokens."),
      button("Delete project", remove, `Delete ${project.name} and all its builds?`),
    ),
  ];
}
