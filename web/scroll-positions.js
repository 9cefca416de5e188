// Brings the reader back to where they were, after Back or Forward. The browser cannot, since a page is drawn only
// after its data has come.

history.scrollRestoration = "manual";

/** By the id that each entry of the history has as its state.
 * @type {Map<number, {offsets: number[][], link: string | null | undefined}>} */
const positions = new Map();
let shownEntry = 0;

const scrollers = () => [document.documentElement, ...document.querySelectorAll("main .scrolls")];

/** Call this before the page is changed. */
export function recordPosition() {
  positions.set(shownEntry, {
    offsets: scrollers().map((element) => [element.scrollLeft, element.scrollTop]),
    link: document.activeElement?.getAttribute("href"),
  });
}

/**
 * Call this after the page is changed.
 * @param {boolean} arriving whether it is another page than before
 */
export function restorePosition(arriving) {
  if (!history.state) history.replaceState(Math.random(), "");
  shownEntry = history.state;
  if (!arriving) return;
  const { offsets, link } = positions.get(shownEntry) ?? { offsets: [[0, 0]] };
  scrollers().forEach((element, index) => offsets[index] && element.scrollTo(offsets[index][0], offsets[index][1]));
  const links = [...document.querySelectorAll("main a")].filter((other) => link && other.getAttribute("href") === link);
  /** @type {HTMLElement | undefined} */ (links.at(-1))?.focus({ preventScroll: true });
}
