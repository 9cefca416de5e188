// A bisect, over commits or along an axis.

import { get, send } from "../api.js";
import { bisectCard } from "../components/bisect.js";
import { projectLink } from "../components/builds.js";
import { button } from "../components/buttons.js";
import { signatureLink } from "../components/causes.js";
import { heading, when } from "../components/layout.js";
import { h } from "../dom.js";
import { axesLabel } from "../format.js";
import { may } from "../session.js";
import { pageUrl } from "../urls.js";

/** @param {View} view */
export default async function bisectPage(view) {
  /** @type {Bisect} */
  const bisect = await get(`bisects/${view.id}`);
  const { project, regression } = bisect;
  const probe = bisect.state === "running" && bisect.probes.find(({ verdict }) => !verdict);
  view.title = bisect.axis ? `Bisect along ${bisect.axis}` : "Bisect over commits";
  return [
    heading({
      breadcrumbs: [
        projectLink(project),
        regression && h("a", { href: pageUrl(`regressions/${regression}`) }, `Regression #${regression}`),
      ],
      title: view.title,
      facts: [axesLabel(bisect.axes), when(bisect.created_at), bisect.kind === "failure" && signatureLink(bisect)],
      actions: probe && may("trigger", project) && button("Cancel", () => send("POST", `builds/${probe.build}/cancel`)),
    }),
    await bisectCard(bisect),
  ];
}
