// A project's forge: where its webhook goes, what came in, and what could not be sent back.

import { get, send } from "../api.js";
import { commitOf } from "../components/builds.js";
import { button, copyable, notify } from "../components/buttons.js";
import { checkbox, choice, field, SECRET_ATTRIBUTES } from "../components/form-fields.js";
import { editForm } from "../components/forms.js";
import { empty, pager, section, table, when } from "../components/layout.js";
import { FIELD_LABELS, message } from "../components/messages.js";
import { pinned, pinSecret, pinWarnings } from "../components/pinned-messages.js";
import { projectHeading } from "../components/projects.js";
import { badge } from "../components/state-style.js";
import { h } from "../dom.js";
import { count, number, shortRef } from "../format.js";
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

/**
 * @param {string} project
 * @param {string} secret
 */
const showSecret = (project, secret) =>
  pinSecret(`Give the webhook of “${project}” this secret, which is not shown again.`, secret);

/** @param {string} project */
function forgeActions(project) {
  const change = (/** @type {object | null} */ forge) => send("PATCH", `projects/${project}`, { forge });
  async function replaceSecret() {
    const secret = newSecret();
    await change({ secret });
    showSecret(project, secret);
  }
  return h(
    "div.actions",
    button("Make a new secret", replaceSecret, "Make a new secret? Webhooks are refused until the forge has it."),
    button("Disconnect", () => change(null), "Stop webhooks, polling and statuses, and forget the secret and token?"),
  );
}

/**
 * @param {string} project
 * @param {Forge} forge
 */
function webhook(project, forge) {
  const address = forge.hook_url ?? new URL(`.${forge.hook}`, location.href).href;
  return h(
    "div.card.stack",
    h("p", "Give the repository a webhook for pushes and pull requests, with this address:"),
    h("div.spread", copyable(address), may("admin", project) && forgeActions(project)),
  );
}

/**
 * @param {"branches" | "tags"} name
 * @param {Forge | null} forge
 */
function patternField(name, forge) {
  const patterns = forge?.[name];
  const placeholder = patterns?.length === 0 ? "none" : "all; or patterns, such as main v*";
  return field(FIELD_LABELS[`forge.${name}`], name, { value: patterns?.join(" "), placeholder });
}

/** @param {string | undefined} typed */
const readPatterns = (typed) => (typed === undefined ? undefined : typed.match(/\S+/g));

/** @param {Project} project */
function settings(project) {
  const { name, forge } = project;
  /**
   * @param {Record<string, any>} changes
   * @param {Record<string, unknown>} expected
   */
  async function save(
    { type, repo, context, comments, api_url, token, remove_token, secret, poll, ...refs },
    expected,
  ) {
    const made = secret?.trim() || forge?.has_secret ? undefined : newSecret();
    const changes = {
      type: type ?? (forge ? undefined : TYPES[0]),
      repo,
      context: context?.trim() === "" ? null : context,
      comments,
      api_url,
      token: token || (remove_token ? null : undefined),
      secret: secret?.trim() || made,
      branches: readPatterns(refs.branches),
      tags: readPatterns(refs.tags),
      poll: poll === undefined ? undefined : Number(poll),
    };
    // Neither the first type nor a new secret may replace what someone else has just set up.
    if (!forge) expected.forge = null;
    else if (made) expected["forge.has_secret"] = false;
    pinWarnings(await send("PATCH", `projects/${name}`, { forge: changes, expected }));
    if (made) showSecret(name, made);
  }
  const watchToken = { "data-watch": "url forge.api_url forge.token_changed_at" };
  const fields = h(
    "div.fields",
    choice(FIELD_LABELS["forge.type"], "type", TYPES, forge?.type),
    field(FIELD_LABELS["forge.secret"], "secret", {
      ...SECRET_ATTRIBUTES,
      "data-watch": "forge.secret_changed_at",
      placeholder: forge?.has_secret ? "unchanged" : "a new one",
    }),
    field(FIELD_LABELS["forge.repo"], "repo", { value: forge?.repo, placeholder: "OWNER/NAME" }),
    field(FIELD_LABELS["forge.context"], "context", { value: forge?.context, placeholder: "heddle" }),
    field(FIELD_LABELS["forge.token"], "token", {
      ...SECRET_ATTRIBUTES,
      ...watchToken,
      placeholder: forge?.has_token ? "unchanged" : "none",
    }),
    field(FIELD_LABELS["forge.api_url"], "api_url", {
      value: forge?.api_url,
      placeholder: "on the repository's host",
      disabled: !may("admin"),
    }),
    field(FIELD_LABELS["forge.poll"], "poll", {
      type: "number",
      min: 0,
      value: forge?.poll || null,
      placeholder: "no polling",
    }),
    patternField("branches", forge),
    patternField("tags", forge),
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
        reason && h("div.quiet", message(reason)),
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

/**
 * Whether the same receiver has taken a later message, which shows that the cause of this one's error is gone.
 * @param {Message} failed
 * @param {Message[]} outbox
 */
function isOvertaken({ kind, listener, changed_at }, outbox) {
  return outbox.some(
    (other) =>
      other.state === "sent" && other.kind === kind && other.listener === listener && other.changed_at >= changed_at,
  );
}

/**
 * @param {string} path of the project
 * @param {Message[]} outbox newest first
 */
function unsentBanner(path, outbox) {
  const unsent = outbox.filter(({ state, error }) => error && ["waiting", "failed"].includes(state));
  if (!unsent.length) return null;
  async function retry() {
    for (const { id } of unsent) await send("POST", `${path}/outbox/${id}/retry`);
    notify("Trying again");
  }
  const stuck = unsent.find((failed) => !isOvertaken(failed, outbox));
  if (!stuck) {
    const words = `Sending works again. ${count(unsent.length, "earlier message")} did not arrive.`;
    return h("div.spread", h("p.quiet", words), button("Retry", retry));
  }
  const { kind, commit, error } = stuck;
  const others = unsent.length > 1 && ` (and ${number(unsent.length - 1)} more)`;
  return h(
    "div.banner.warn.spread",
    h("p", `A ${kind}`, commit && [" of ", commitOf(commit)], others, " could not be sent. ", message(error ?? "")),
    button("Retry", retry),
  );
}

/** @param {Forge} forge */
function postingProblem({ repo, has_token }) {
  const missing = has_token ? !repo && "a repository" : repo && "an access token";
  return missing && h("p.banner.warn", `No status or comment is posted: the settings lack ${missing} for statuses.`);
}

/** @param {View} view */
export default async function projectForge(view) {
  const path = `projects/${view.id}`;
  /** @type {[Project, List<Delivery>, List<Message>, {error: string | null, looked_at: string}]} */
  const [project, deliveries, outbox, watch] = await Promise.all([
    get(path),
    get(`${path}/deliveries`, { cursor: view.query.get("cursor") }),
    get(`${path}/outbox`),
    get(`${path}/watch`),
  ]);
  view.busy = outbox.items.some(({ state }) => state === "waiting");
  return [
    await projectHeading(view),
    h(
      "div.stack",
      unsentBanner(path, outbox.items),
      watch.error &&
        h("p.banner.warn", "The repository could not be polled ", when(watch.looked_at), ". ", message(watch.error)),
      project.forge && postingProblem(project.forge),
      project.forge && webhook(project.name, project.forge),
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
