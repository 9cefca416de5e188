// Formats numbers, times and names as text.

/** @param {number} value */
export const number = (value) => value.toLocaleString("en");

/**
 * @param {number} amount
 * @param {string} noun
 */
export const count = (amount, noun) => `${number(amount)} ${noun}${amount === 1 ? "" : "s"}`;

/** @param {number} milliseconds */
export function duration(milliseconds) {
  const seconds = Math.round(milliseconds / 1000);
  if (milliseconds < 1) return "< 1 ms";
  if (milliseconds < 999.5) return `${Math.round(milliseconds)} ms`;
  if (milliseconds < 9950) return `${(milliseconds / 1000).toFixed(1)} s`;
  if (seconds < 60) return `${seconds} s`;
  if (seconds < 3600) return `${Math.floor(seconds / 60)} min${seconds % 60 ? ` ${seconds % 60} s` : ""}`;
  return `${Math.floor(seconds / 3600)} h ${Math.floor(seconds / 60) % 60} min`;
}

/**
 * How many milliseconds it took, or has taken so far.
 * @param {Timed} work
 */
export function elapsed({ started_at, finished_at }) {
  return started_at ? Math.max(0, (finished_at ? Date.parse(finished_at) : Date.now()) - Date.parse(started_at)) : 0;
}

/** @param {Timed} work */
export const took = (work) => work.started_at && duration(elapsed(work));

/** @param {string} time */
export function ago(time) {
  const minutes = Math.floor((Date.now() - Date.parse(time)) / 60_000);
  if (minutes < 1) return "just now";
  if (minutes < 60) return `${minutes} min ago`;
  if (minutes < 24 * 60) return `${Math.floor(minutes / 60)} h ago`;
  return `${count(Math.floor(minutes / (24 * 60)), "day")} ago`;
}

/**
 * The day in the reader's time zone, as 2027-01-31.
 * @param {string} time
 */
export function localDate(time) {
  const date = new Date(time);
  return new Date(date.getTime() - date.getTimezoneOffset() * 60_000).toISOString().slice(0, 10);
}

/** @param {number} amount */
export function bytes(amount) {
  const power = Math.min(4, Math.floor(Math.log2(Math.max(1, amount)) / 10));
  const value = amount / 1024 ** power;
  return `${value.toFixed(power && value < 10 ? 1 : 0)} ${["B", "KiB", "MiB", "GiB", "TiB"][power]}`;
}

/** @param {string | null} commit */
export const shortCommit = (commit) => commit?.slice(0, 7) ?? "";

/** @param {string | null} ref */
export const shortRef = (ref) =>
  ref?.replace(/^refs\/(heads|tags)\//, "").replace(/^refs\/(.+)\/head$/, "$1") ?? "default branch";

/**
 * Capitalizes one of the daemon's messages, which start in lower case because they usually follow a colon.
 * @param {string} text
 */
export const sentence = (text) => text.replace(/^[a-z](?=[a-z]* )/, (letter) => letter.toUpperCase());

/** @param {Axes} axes */
export function axesLabel(axes) {
  return Object.entries(axes)
    .map(([axis, value]) => (axis === "compiler" || axis === "cpu" ? value : `${axis} ${value}`))
    .join(" · ");
}

/** Orders 9 before 12.9 before 12.10. */
export const naturalOrder = new Intl.Collator("en", { numeric: true }).compare;

/**
 * @template T
 * @param {T[]} items
 * @param {(item: T) => string} keyOf
 */
export function groupBy(items, keyOf) {
  /** @type {Map<string, T[]>} */
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.get(key)?.push(item)) groups.set(key, [item]);
  }
  return groups;
}
