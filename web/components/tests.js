// The tests of a cell.

import { h } from "../dom.js";
import { duration, number } from "../format.js";
import { currentUrlWith } from "../urls.js";
import { table } from "./layout.js";
import { badge, mark } from "./state-style.js";

const TESTS_SHOWN = 200;
const ORDER = ["failed", "flaky", "passed", "skipped"];

/** @param {{flaky: boolean, state: string}} test */
export const displayStateOf = (test) => (test.flaky ? "flaky" : test.state);

/** @param {{tries: TestResult["tries"]}} test */
export const triesOf = ({ tries }) =>
  h(
    "span.together",
    tries.map((attempt) => mark(attempt.state)),
  );

/** @param {{observed: number | null, limit: number | null}} result */
function describeTolerance({ observed, limit }) {
  return (
    observed !== null &&
    limit !== null &&
    `off by ${Number(observed.toPrecision(3))}, with a limit of ${Number(limit.toPrecision(3))}`
  );
}

/** @param {TestResult} test */
function describe({ name, tries }) {
  const worst = tries.findLast((attempt) => attempt.state !== "passed");
  return h("div.wide", h("code", name), worst && h("div.quiet.message", describeTolerance(worst) || worst.message));
}

/**
 * Failed and flaky tests come first.
 * @param {TestResult[]} tests
 * @param {URLSearchParams} query
 */
export function testTable(tests, query) {
  const sorted = tests.toSorted((a, b) => ORDER.indexOf(displayStateOf(a)) - ORDER.indexOf(displayStateOf(b)));
  const shown = query.has("all") ? sorted : sorted.slice(0, TESTS_SHOWN);
  return [
    table(shown, {
      State: (test) => badge(displayStateOf(test)),
      Test: describe,
      Step: (test) => test.step,
      Tries: triesOf,
      "#Took": (test) => duration(test.duration_ms),
    }),
    shown.length < tests.length &&
      h("a", { href: currentUrlWith({ all: 1 }) }, `Show all ${number(tests.length)} tests`),
  ];
}
