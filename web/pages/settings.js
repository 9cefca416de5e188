// Adding a project, and managing tokens.

import { getAll, send } from "../api.js";
import { addProjectForm } from "../components/add-project.js";
import { button } from "../components/buttons.js";
import { choice, field } from "../components/form-fields.js";
import { form } from "../components/forms.js";
import { heading, section, table, when } from "../components/layout.js";
import { pinned, pinSecret } from "../components/pinned-messages.js";
import { h } from "../dom.js";
import { may } from "../session.js";

/** The daemon keeps this token for its own machine's commands, and refuses to revoke it. */
const ADMIN_TOKEN = "admin";

/** @param {Token[]} tokens */
function tokenTable(tokens) {
  const revoke = (/** @type {Token} */ { name }) =>
    button("Revoke", () => send("DELETE", `tokens/${name}`), `Revoke “${name}”? Whatever uses it stops working.`);
  return table(tokens, {
    Name: (token) => h("b", token.name),
    Scope: (token) => token.scope,
    Project: (token) => token.project ?? h("span.quiet", "all"),
    Made: (token) => when(token.created_at),
    "": (token) => token.name !== ADMIN_TOKEN && revoke(token),
  });
}

/** @param {Record<string, string>} values */
function describeToken({ scope, project }) {
  const where = project ? `the project “${project}” only` : "every project, private and future ones too";
  const rights = {
    read: "read builds, logs and artifacts, and change nothing",
    trigger: "read builds, logs and artifacts; start, approve and cancel builds; and write notes",
    admin: project
      ? "read and start builds; change settings, secrets and tokens; and delete the project"
      : "do everything: read and start builds; add, change and delete projects; and manage secrets and tokens",
  }[scope];
  return `This token will work on ${where}. It may ${rights}.`;
}

/** @param {Record<string, string>} values */
async function makeToken(values) {
  const made = await send("POST", "tokens", { ...values, project: values.project || null });
  pinSecret(`Copy “${made.name}” now: it is not shown again. ${describeToken(made)}`, made.token);
}

/** @param {Project[]} projects */
function tokenForm(projects) {
  const names = projects.map(({ name }) => name).filter((name) => may("admin", name));
  return h(
    "div.card.stack",
    form(
      { label: "Make token", send: makeToken, describe: describeToken },
      field("Name", "name", { required: true }),
      choice("Scope", "scope", ["read", "trigger", "admin"]),
      choice("Project", "project", may("admin") ? [["", "All projects"], ...names] : names),
    ),
    pinned(),
  );
}

/** @param {View} view */
export default async function settings(view) {
  const [tokens, projects] = await Promise.all([getAll("tokens"), getAll("projects")]);
  view.title = "Settings";
  return [
    heading({ title: "Settings" }),
    may("admin") && section("Add a project", addProjectForm()),
    section("Tokens", tokenForm(projects), tokenTable(tokens)),
  ];
}
