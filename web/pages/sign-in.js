// Signing in, with the code of a one-time link or with a token.

import { send } from "../api.js";
import { copyable } from "../components/buttons.js";
import { field } from "../components/form-fields.js";
import { form } from "../components/forms.js";
import { message } from "../components/messages.js";
import { h } from "../dom.js";
import { pageWithDrafts } from "../form-drafts.js";
import { token } from "../session.js";
import { pageUrl } from "../urls.js";

/** @param {View} view */
export default async function signIn(view) {
  view.title = "Sign in";
  // Replacing the address keeps a spent code out of the history.
  const enter = (/** @type {object} */ credentials) =>
    send("POST", "session", credentials).then(() =>
      location.replace(`#/${view.query.get("then") ?? pageWithDrafts() ?? ""}`),
    );
  const code = view.query.get("code");
  const problem = code && (await (view.memory[code] ??= enter({ code }).catch((error) => error.message)));
  if (code && !problem) return null;
  return h(
    "div.card.stack.narrow",
    h("h1", "Sign in"),
    problem && h("p.banner.warn", { role: "alert" }, message(problem)),
    token && h("p", `This browser has the token “${token.name}” already. `, h("a", { href: pageUrl("") }, "Go on")),
    h("p", "For a link that signs this browser in, run this where the daemon runs:"),
    h("div", copyable("heddle login")),
    form({ label: "Sign in", send: enter }, field("Or paste a token", "token", { type: "password", required: true })),
  );
}
