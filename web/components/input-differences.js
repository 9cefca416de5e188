// The inputs in which two cells differ.

import { h } from "../dom.js";
import { table } from "./layout.js";

const DIFFERENCES_SHOWN = 60;

/** @param {unknown} value */
function differing(value) {
  if (value === null) return h("span.quiet", "absent");
  // A whole toolchain is shown as its version; the hashes of its files are in the manifest.
  const text = typeof value === "string" ? value : (Object(value).version ?? JSON.stringify(value));
  return h("code.message", text);
}

/**
 * @param {Difference[]} differences from a cell that passed to one that failed
 * @param {string[]} titles of those two cells
 */
export function differenceTable(differences, [good, bad] = ["Passing", "Failing"]) {
  if (!differences.length) return h("p.card.quiet", "Both were built from the very same inputs.");
  return [
    table(differences.slice(0, DIFFERENCES_SHOWN), {
      Input: ({ input }) => h("code.message", input),
      [good]: ({ from }) => differing(from),
      [bad]: ({ to: value }) => differing(value),
    }),
    differences.length > DIFFERENCES_SHOWN && h("p.quiet", `And ${differences.length - DIFFERENCES_SHOWN} more.`),
  ];
}
