// The style of each state. A state has a symbol and a word, so that colour is never the only difference.

import { h } from "../dom.js";
import { number } from "../format.js";

/** In the order of a legend. A cell that passed is shown by its evidence, if it has any.
 * @type {Record<string, [tone: string, symbol: string]>} */
const STATE_STYLES = {
  failed: ["bad", "✕"],
  error: ["warn", "!"],

  ran: ["proven", "●"],
  "ran-jit": ["proven", "◐"],
  compiled: ["good", "✓"],
  "link-checked": ["good", "○"],
  partial: ["warn", "◔"],
  passed: ["good", "✓"],
  running: ["busy", "▸"],
  queued: ["idle", "·"],
  cancelled: ["idle", "⊘"],
  unsupported: ["void", "–"],
  "awaiting-approval": ["warn", "?"],
  // Steps, tests and regressions.
  skipped: ["void", "–"],
  stopped: ["idle", "⊘"],
  flaky: ["warn", "≈"],
  open: ["bad", "✕"],
  fixed: ["good", "✓"],
  dropped: ["idle", "⊘"],
  accepted: ["idle", "✓"],
  muted: ["idle", "✕"],
  new: ["bad", "✦"],
  // Figures.
  regressed: ["bad", "!"],
  worst: ["warn", "!"],
  // Bisects.
  found: ["good", "✓"],
  "fails-throughout": ["bad", "✕"],
  inconclusive: ["warn", "?"],
  // Cards.
  free: ["good", "✓"],
  leased: ["busy", "▸"],
  busy: ["warn", "▸"],
  "not-allowed": ["void", "–"],
  faulty: ["bad", "!"],
  quarantined: ["bad", "⊘"],
  // The support table.
  "no-device-code": ["idle", "○"],
  unknown: ["warn", "?"],
};

/** @param {string} state */
export function styleFor(state) {
  const [tone, symbol] = STATE_STYLES[state] ?? STATE_STYLES.queued;
  return { tone, symbol };
}

/** @type {(a: string, b: string) => number} */
export const byUrgency = (a, b) => Object.keys(STATE_STYLES).indexOf(a) - Object.keys(STATE_STYLES).indexOf(b);

/**
 * The symbol alone, where the word would not fit.
 * @param {string} state
 */
export function mark(state) {
  const { tone, symbol } = styleFor(state);
  return h(`span.mark.${tone}`, { role: "img", "aria-label": state, title: state }, symbol);
}

/**
 * @param {string} state
 * @param {Child} words
 */
export function badge(state, words = state) {
  const { tone, symbol } = styleFor(state);
  return h(`span.badge.${tone}`, h("span", { "aria-hidden": "true" }, symbol), words);
}

/** @param {{state: string}} work */
export const isActive = ({ state }) => state === "queued" || state === "running";

/** @param {Counts} counts */
export const total = (counts) => Object.values(counts).reduce((sum, amount) => sum + amount, 0);

/** @param {Counts} counts */
const statesIn = (counts) => Object.keys(STATE_STYLES).filter((state) => counts[state]);

/**
 * "12 failed, 27 passed"
 * @param {Counts} counts
 */
export function describeCounts(counts) {
  return statesIn(counts)
    .map((state) => `${number(counts[state])} ${state}`)
    .join(", ");
}

/**
 * A build's cells as one bar, which fills as they finish.
 * @param {Counts} counts
 */
export function bar(counts) {
  const states = statesIn(counts).sort((a, b) => Number(isActive({ state: a })) - Number(isActive({ state: b })));
  return h(
    "span.bar",
    { role: "img", "aria-label": describeCounts(counts), title: describeCounts(counts) },
    states.map((state) => h(`span.${styleFor(state).tone}`, { style: `flex-grow: ${counts[state]}` })),
  );
}
