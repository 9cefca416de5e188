// A cell's benchmark results: a table with each one's samples as a plot.

import { get } from "../api.js";
import { h, svg } from "../dom.js";
import { count, duration, number } from "../format.js";
import { currentUrlWith, pageUrl } from "../urls.js";
import { commitOf } from "./builds.js";
import { factLine, table } from "./layout.js";
import { message } from "./messages.js";
import { badge } from "./state-style.js";

const RESULTS_SHOWN = 50;

/** The state that each verdict looks like. @type {Record<string, string>} */
const STYLES = {
  slower: "regressed",
  failed: "failed",
  gone: "dropped",
  faster: "fixed",
  unclear: "inconclusive",
  new: "queued",
  same: "accepted",
  measured: "queued",
};

/**
 * The address of the page that shows one benchmark over commits.
 * @param {number} cell
 * @param {string} name
 */
export const benchmarkUrl = (cell, name) => pageUrl(`cells/${cell}/benchmark`, { name });

/** "1.26 ms" @param {number} seconds */
export function time(seconds) {
  const units = ["s", "ms", "µs", "ns"];
  const step = Math.max(0, Math.min(units.length - 1, -Math.floor(Math.log10(seconds / 0.9995) / 3)));
  const value = seconds * 1000 ** step;
  return `${value < 100 ? value.toPrecision(3) : Math.round(value)} ${units[step]}`;
}

/** "+5.1%" @param {number} fraction */
function percent(fraction) {
  const size = Math.abs(100 * fraction).toFixed(1);
  return `${Number(size) === 0 ? "" : fraction < 0 ? "−" : "+"}${size}%`;
}

/**
 * A dot for each process. The plot is at least as wide as the threshold to either side of the base, so that noise looks
 * small.
 * @param {BenchmarkResult} result
 * @param {number} threshold
 */
function samplePlot(result, threshold) {
  const sides = Object.entries({ base: result.base_samples, head: result.head_samples })
    .map(([side, samples = []]) => ({ side, samples: samples.filter((sample) => sample !== null) }))
    .filter(({ samples }) => samples.length);
  const centre = result.base ?? result.head;
  if (!sides.length || centre === null) return null;
  const limits = [centre * (1 - threshold), centre * (1 + threshold)];
  const all = [...limits, ...sides.flatMap(({ samples }) => samples)];
  const [least, most] = [Math.min(...all), Math.max(...all)];
  const x = (/** @type {number} */ value) => (100 * (value - least)) / (most - least || 1);
  const rows = sides.map(({ side, samples }) => {
    const y = side === "base" ? 9 : 27;
    return [
      svg("text", { x: -10, y, dy: 4, "text-anchor": "end" }, side),
      samples.map((sample) =>
        svg(`circle.${side}`, { cx: `${x(sample)}%`, cy: y, r: 4 }, svg("title", `${side}: ${time(sample)}`)),
      ),
    ];
  });
  return h(
    "div.samples",
    svg(
      "svg",
      { role: "img", "aria-label": `The time of each process, from ${time(least)} to ${time(most)}` },
      svg(
        "rect",
        { x: `${x(limits[0])}%`, width: `${x(limits[1]) - x(limits[0])}%`, height: 36, rx: 4 },
        svg("title", "Within the threshold"),
      ),
      rows,
    ),
  );
}

/** @param {BenchmarkResult} result */
function verdictCell({ verdict, change, low, high, message: failure }) {
  return h(
    "div",
    badge(STYLES[verdict], change === null ? verdict : `${verdict} ${percent(change)}`),
    h("div.quiet", failure ?? (low !== null && high !== null && `${percent(low)} to ${percent(high)}`)),
  );
}

/**
 * @param {BenchmarkResult[]} results
 * @param {number} cell
 * @param {number} threshold
 */
function benchmarkTable(results, cell, threshold) {
  return table(results, {
    Benchmark: ({ name }) => h("div.benchmark-name", h("a", { href: benchmarkUrl(cell, name) }, h("code", name))),
    Verdict: verdictCell,
    "#Base": ({ base }) => base !== null && time(base),
    "#Head": ({ head }) => head !== null && time(head),
    Samples: (result) => samplePlot(result, threshold),
  });
}

/** The clocks of the rounds that counted, as "1,965 to 1,980 MHz". @param {BenchmarkRun} run */
function clocks({ rounds }) {
  const all = rounds.flatMap((round) => (round.discarded ? [] : [round.base_clocks.sm, round.head_clocks.sm]));
  const known = all.filter((clock) => clock !== null);
  const ends = new Set([Math.min(...known), Math.max(...known)]);
  return known.length > 0 && `${[...ends].map(number).join(" to ")} MHz`;
}

/**
 * How the run was made, and why it has no verdict.
 * @param {BenchmarkRun} run
 */
export function runFacts(run, withCounts = true) {
  const discarded = run.rounds.filter((round) => round.discarded).length;
  return [
    run.reason && h(run.state === "same_inputs" ? "p" : "p.banner.warn", message(run.reason)),
    factLine([
      withCounts && run.state === "compared" && h("b", run.text),
      run.base_commit && ["against ", commitOf(run.base_commit)],
      run.card && `${run.card.model}, driver ${run.card.driver}`,
      clocks(run),
      run.state === "compared" && `threshold ${number(100 * run.threshold)}%`,
      run.state === "compared" && `${count(run.pairs, "pair")} of processes`,
      discarded > 0 && `${count(discarded, "round")} discarded`,
      run.card_ms > 0 && `${duration(run.card_ms)} on the card`,
    ]),
  ];
}

/**
 * @param {number} cell
 * @param {URLSearchParams} query which may ask for all of this cell's results
 * @param {(result: BenchmarkResult) => boolean} wanted
 */
export async function cellBenchmarks(cell, query, wanted = () => true) {
  /** @type {BenchmarkRun} */
  const run = await get(`cells/${cell}/benchmarks`);
  const results = run.results.filter(wanted);
  const shown = query.get("all") === String(cell) ? results : results.slice(0, RESULTS_SHOWN);
  const expired = run.results.length > 0 && !run.results[0].head_samples?.length;
  return [
    runFacts(run, results.length === run.results.length),
    shown.length > 0 && benchmarkTable(shown, cell, run.threshold),
    shown.length < results.length &&
      h("p", h("a", { href: currentUrlWith({ all: cell }) }, `Show all ${number(results.length)}`)),
    expired && h("p.quiet", "The samples, and all but the most important results, were removed with the cell's log."),
  ];
}
