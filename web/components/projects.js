// What a project's pages share, and the form that describes one.

import { get } from "../api.js";
import { h } from "../dom.js";
import { may } from "../session.js";
import { pageUrl } from "../urls.js";
import { checkbox, field, SECRET_ATTRIBUTES, textArea } from "./form-fields.js";
import { heading, tabs } from "./layout.js";

/**
 * @param {View} view of one of the project's pages
 * @param {Child} [actions]
 */
export async function projectHeading(view, actions) {
  /** @type {Project} */
  const { name, url, public: isPublic } = await get(`projects/${view.id}`);
  const base = `projects/${name}`;
  view.title = name;
  return [
    heading({ title: name, facts: [h("code", url), isPublic ? "public" : "private"], actions }),
    tabs({
      Builds: pageUrl(base),
      Support: pageUrl(`${base}/support`),
      Trends: pageUrl(`${base}/trends`),
      Tests: pageUrl(`${base}/tests`),
      Regressions: pageUrl("regressions", { project: name }),
      Forge: may("trigger", name) && pageUrl(`${base}/forge`),
      Settings: may("admin", name) && pageUrl(`${base}/settings`),
    }),
  ];
}

/** What each member of a project's credentials is called. */
const CREDENTIALS = {
  username: "user name",
  password: "password or access token",
  ssh_key: "SSH key",
  ssh_passphrase: "passphrase",
  known_hosts: "lines from known_hosts",
};

/** @param {string[]} stored the members that the project has */
function credentialFields(stored) {
  const watch = { "data-watch": "url credentials_changed_at" };
  const hints = (/** @type {string} */ name) => ({ ...watch, placeholder: stored.includes(name) && "unchanged" });
  return h(
    "details",
    h("summary", stored.length ? "Change its credentials" : "Credentials, for a private repository"),
    h(
      "div.fields",
      field("User name", "username", hints("username")),
      field("Password or access token", "password", { ...SECRET_ATTRIBUTES, ...hints("password") }),
      textArea("Or a private SSH key", "ssh_key", { rows: 3, ...hints("ssh_key") }),
      field("Its passphrase", "ssh_passphrase", { ...SECRET_ATTRIBUTES, ...hints("ssh_passphrase") }),
      textArea("The server's lines from known_hosts", "known_hosts", { rows: 2, ...hints("known_hosts") }),
      Object.entries(CREDENTIALS)
        .filter(([name]) => stored.includes(name))
        .map(([name, words]) => checkbox(`Remove the stored ${words}`, `remove_${name}`, false, watch)),
    ),
  );
}

/** @param {Partial<Project>} project */
export function projectFields({ recipe, recipe_file, public: isPublic, auto_bisect, stored_credentials = [] }) {
  return [
    field("Recipe file", "recipe_file", { value: recipe_file, placeholder: ".heddle.yml" }),
    checkbox("Public: anyone who reaches this daemon can read its builds and logs", "public", isPublic),
    checkbox("Bisect each new regression when the machine is idle", "auto_bisect", auto_bisect),
    h(
      "details",
      { open: !!recipe },
      h("summary", "A recipe in place of its recipe file"),
      textArea("Recipe", "recipe", { rows: 8 }, recipe),
    ),
    credentialFields(stored_credentials),
  ];
}

/**
 * The API's request body, from the values of some of a project's fields. The other fields are left out.
 * @param {Record<string, any>} values
 */
export function projectBody(values) {
  const credentials = Object.keys(CREDENTIALS)
    .filter((name) => values[name] || values[`remove_${name}`])
    .map((name) => [name, values[name] || null]);
  return {
    name: values.name?.trim(),
    url: values.url?.trim(),
    default_branch: values.default_branch?.trim() === "" ? null : values.default_branch?.trim(),
    recipe_file: values.recipe_file?.trim() === "" ? null : values.recipe_file?.trim(),
    public: values.public,
    auto_bisect: values.auto_bisect,
    recipe: values.recipe?.trim() === "" ? null : values.recipe,
    credentials: credentials.length ? Object.fromEntries(credentials) : undefined,
  };
}
