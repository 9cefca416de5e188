// The form that adds a project.

import { send } from "../api.js";
import { h } from "../dom.js";
import { pageUrl } from "../urls.js";
import { field } from "./form-fields.js";
import { form } from "./forms.js";
import { projectBody, projectFields } from "./projects.js";

/** @param {Record<string, string>} values */
async function add(values) {
  // A form leaves out the checkboxes that are not ticked.
  const ticked = { public: "public" in values, auto_bisect: "auto_bisect" in values };
  const project = await send("POST", "projects", projectBody({ ...values, ...ticked }));
  location.hash = pageUrl(`projects/${project.name}`);
}

export function addProjectForm() {
  return h(
    "div.card",
    form(
      { label: "Add project", send: add },
      field("Name", "name", { required: true }),
      field("Repository: a URL, or a path on the daemon's machine", "url", { required: true, class: "long" }),
      projectFields({ auto_bisect: true }),
    ),
  );
}
