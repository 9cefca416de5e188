// Scrolls through content that is taller than the maximum height of an element in a browser.

/** Browsers stop at 17 million pixels or more. */
const MAX_HEIGHT = 8_000_000;
/** This much at either end is never scaled, so that the first and last lines are reached without a jump. */
const MARGIN = 200_000;

/**
 * Converts a position in a range of `from` pixels to the matching position in a range of `to` pixels.
 * @param {number} position
 * @param {number} from
 * @param {number} to
 */
function rescale(position, from, to) {
  if (from === to || position <= MARGIN) return position;
  if (position >= from - MARGIN) return to - (from - position);
  return MARGIN + ((position - MARGIN) * (to - 2 * MARGIN)) / (from - 2 * MARGIN);
}

export class Scroller {
  /** How far down the content the view starts, in pixels. */
  top = 0;
  #height = 0;
  #scrolled = 0;

  /**
   * @param {HTMLElement} window which scrolls
   * @param {HTMLElement} sheet within it, which is given a height
   * @param {(byReader: boolean) => void} onMove
   */
  constructor(window, sheet, onMove) {
    this.window = window;
    this.sheet = sheet;
    window.addEventListener("scroll", () => this.#follow() && onMove(true));
    window.addEventListener("scrollend", () => {
      if (this.#height <= MAX_HEIGHT) return;
      this.moveTo(this.top);
      onMove(false);
    });
  }

  get #range() {
    return Math.max(0, this.#height - this.window.clientHeight);
  }

  get #scrollRange() {
    return Math.max(0, Math.min(this.#height, MAX_HEIGHT) - this.window.clientHeight);
  }

  get atEnd() {
    return this.top >= this.#range - 2;
  }

  /** Add this to a position in the content to get its position on the sheet. */
  get shift() {
    return this.#scrolled - this.top;
  }

  /** A wheel or a key scrolls by its own distance. Dragging the bar scrolls through the whole content. */
  #follow() {
    const scrolled = this.window.scrollTop;
    const step = scrolled - this.#scrolled;
    const near = Math.abs(step) < 2 * this.window.clientHeight && scrolled > 0 && scrolled < this.#scrollRange - 1;
    this.top = near ? this.top + step : rescale(scrolled, this.#scrollRange, this.#range);
    this.#scrolled = scrolled;
    return step !== 0;
  }

  /** @param {number} height of the content */
  resize(height) {
    this.#height = height;
    this.sheet.style.height = `${Math.min(height, MAX_HEIGHT)}px`;
  }

  /** @param {number} top */
  moveTo(top) {
    this.top = Math.max(0, Math.min(top, this.#range));
    this.window.scrollTop = rescale(this.top, this.#range, this.#scrollRange);
    this.#scrolled = this.window.scrollTop;
  }
}
