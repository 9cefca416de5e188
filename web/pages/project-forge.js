// A project's forge: where its webhook goes, what came in, and what could not be sent back.

import { get, send } from "../api.js";
import { commitOf } from "../components/builds.js";
import { button, copyable, notify } from "../components/buttons.js";
import { checkbox, choice, field, SECRET_ATTRIBUTES } from "../components/form-fields.js";
import { editForm } from "../components/forms.js";
import { empty, pager, section, table, when } from "../components/layout.js";
import { pinned, pinSecret, pinWarnings } from "../components/pinned-messages.js";
import { projectHeading } from "../components/projects.js";
import { badge } from "../components/state-style.js";
import { h } from "../dom.js";
import { sentence, shortRef } from "../format.js";
import { may } from "../session.js";
import { pageUrl } from "../urls.js";

const TYPES = ["github", "gitlab", "gitea", "forgejo", "generic"];
/** The state whose style is used for each result. */
const STATE_OF_RESULT = {
  started: "passed",
  ignored: "skipped",
  duplicate: "skipped",
  failed: "error",
  refused: "failed",
};

const newSecret = () =>
  Array.from(crypto.getRandomValues(new Uint8Array(24)), (byte) => byte.toString(16).padStart(2, "0")).join("");

/** @param {Forge} forge */
function webhook(forge) {
  const address = forge.hook_url ?? new URL(`.${forge.hook}`, location.href).href;
  return h(
    "div.card.stack",
    h("p", "Give the repository a webhook for pushes and pull requests, with this address:"),
    h("div", copyable(address)),
  );
}

/** @param {Project} project */
function settings(project) {
  const { name, forge } = project;
  /**
   * @param {Record<string, any>} changes
   * @param {Record<string, unknown>} expected
   */
  async function save({ type, repo, context, comments, api_url, token, remove_token, secret, poll }, expected) {
    const made = secret?.trim() || forge?.has_secret ? undefined : newSecret();
    const changes = {
      type: type ?? (forge ? undefined : TYPES[0]),
      repo,
      context: context?.trim() === "" ? null : context,
      comments,
      api_url,
      token: token || (remove_token ? null : undefined),
      secret: secret?.trim() || made,
      poll: poll === undefined ? undefined : Number(poll),
    };
    // Neither the first type nor a new secret may replace what someone else has just set up.
    if (!forge) expected.forge = null;
    else if (made) expected["forge.has_secret"] = false;
    pinWarnings(await send("PATCH", `projects/${name}`, { forge: changes, expected }));
    if (made) pinSecret(`Give the webhook of “${name}” this secret, which is not shown again.`, made);
  }
  const watchToken = { "data-watch": "url forge.api_url forge.token_changed_at" };
  const fields = h(
    "div.fields",
    choice("Type", "type", TYPES, forge?.type),
    field("Webhook secret", "secret", {
      ...SECRET_ATTRIBUTES,
      "data-watch": "forge.secret_changed_at",
      placeholder: forge?.has_secret ? "unchanged" : "a new one",
    }),
    field("Repository for statuses", "repo", { value: forge?.repo, placeholder: "OWNER/NAME" }),
    field("Name of its statuses", "context", { value: forge?.context, placeholder: "heddle" }),
    field("Access token for statuses", "token", {
      ...SECRET_ATTRIBUTES,
      ...watchToken,
      placeholder: forge?.has_token ? "unchanged" : "none",
    }),
    field("API address", "api_url", {
      value: forge?.api_url,
      placeholder: "on the repository's host",
      disabled: !may("admin"),
    }),
    field("Seconds between polls", "poll", {
      type: "number",
      min: 0,
      value: forge?.poll || null,
      placeholder: "no polling",
    }),
    checkbox("Comment on pull requests that have something to report", "comments", forge?.comments ?? true),
    forge?.has_token && checkbox("Remove the stored access token", "remove_token", false, watchToken),
  );
  return h(
    "details.card",
    { open: !forge },
    h("summary", "Settings"),
    editForm({ key: "forge", saved: project, prefix: "forge.", save }, fields),
  );
}

/**
 * @param {string} path of the project
 * @param {Delivery[]} deliveries
 */
function deliveryTable(path, deliveries) {
  /** @param {Delivery} delivery */
  async function replay({ id }) {
    /** @type {Delivery} */
    const again = await send("POST", `${path}/deliveries/${id}/replay`);
    notify(again.result === "started" ? `Started build #${again.build}` : `Nothing was started: ${again.reason}`);
  }
  return table(deliveries, {
    Result: ({ result }) => badge(STATE_OF_RESULT[result], result),
    Outcome: ({ build, title, reason }) =>
      h(
        "div.wide",
        build ? h("a", { href: pageUrl(`builds/${build}`) }, `#${build} `, title) : title,
        reason && h("div.quiet", sentence(reason)),
      ),
    Event: ({ event, via }) => [
      event?.replace("_", " "),
      via !== "hook" && via !== event && h("div.quiet", `by ${via}`),
    ],
    Commit: ({ ref, commit }) => h("span.together", ref && h("span", shortRef(ref)), commitOf(commit)),
    "#Received": (delivery) => when(delivery.received_at),
    "": (delivery) => delivery.commit && button("Replay", () => replay(delivery)),
  });
}

/** @param {View} view */
export default async function projectForge(view) {
  const path = `projects/${view.id}`;
  /** @type {[Project, List<Delivery>, List<Message>, {error: string | null}]} */
  const [project, deliveries, outbox, watch] = await Promise.all([
    get(path),
    get(`${path}/deliveries`, { cursor: view.query.get("cursor") }),
    get(`${path}/outbox`),
    get(`${path}/watch`),
  ]);
  const stuck = outbox.items.find((message) => message.error);
  return [
    await projectHeading(view),
    h(
      "div.stack",
      stuck && h("p.banner.warn", `A ${stuck.kind} could not be sent: ${stuck.error}`),
      watch.error && h("p.banner.warn", `The repository could not be polled: ${watch.error}`),
      project.forge && webhook(project.forge),
      pinned(),
    ),
    may("admin", project.name) && settings(project),
    section(
      "Deliveries",
      deliveries.items.length
        ? deliveryTable(path, deliveries.items)
        : empty("Nothing has come in", "Each webhook will be listed here, with what it started or why it did not."),
      pager(view, deliveries),
    ),
  ];
}
