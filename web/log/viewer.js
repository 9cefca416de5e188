// <log-viewer cell="7" line="120" marked="120 135" growing>: draws the lines in view of a cell's log.
// With the attribute `fetch`, it draws the log of the running fetch that uses the cell's toolchain.

import { API } from "../api.js";
import { h, updateChildren } from "../dom.js";
import { bytes, count, number, sentence } from "../format.js";
import { currentUrlWith } from "../urls.js";
import { Scroller } from "./scroller.js";
import { LogSource, MAX_MATCHES } from "./source.js";

const LINE_HEIGHT = 20;
const SPARE_LINES = 40;
const MAX_LINE_LENGTH = 5000;
const POLL_MILLISECONDS = 700;

/**
 * @param {import("./source.js").Line} runs
 * @param {string} wanted
 */
function drawText(runs, wanted) {
  const whole = runs.map((run) => run.text).join("");
  const text = whole.slice(0, MAX_LINE_LENGTH);
  const found = wanted ? text.toLowerCase().indexOf(wanted.toLowerCase()) : -1;
  let end = 0;
  const spans = runs.map((run) => {
    const start = end;
    end += run.text.length;
    const style = `${run.colour && `color: ${run.colour};`}${run.bold ? "font-weight: 700" : ""}`;
    const [from, to] = [found, found + wanted.length].map((position) => Math.max(start, Math.min(end, position)));
    const parts =
      found < 0 || from === to
        ? text.slice(start, end)
        : [text.slice(start, from), h("mark", text.slice(from, to)), text.slice(to, end)];
    return style && start < text.length ? h("span", { style }, parts) : parts;
  });
  return [spans, text !== whole && h("i", " … the rest of this line is in the download")];
}

class LogViewer extends HTMLElement {
  static observedAttributes = ["line", "marked"];

  #stop = new AbortController();
  #rows = h("div.rows");
  #sheet = h("div.sheet", this.#rows);
  #window = h("div.window", { tabindex: 0, role: "region", "aria-label": "Log" }, this.#sheet);
  #status = h("span.status");
  #found = h("span.found", { role: "status" });
  #scroller = new Scroller(this.#window, this.#sheet, (byReader) => {
    if (byReader) this.#targetLine = this.#scroller.atEnd && this.hasAttribute("growing") ? Infinity : null;
    this.#drawSoon();
  });
  #source = new LogSource("", this.#stop.signal, () => {
    this.#drawTools();
    this.#drawSoon();
  });
  /** The line to keep in view, from 1, until the reader scrolls. Infinity follows the end.
   * @type {number | null} */
  #targetLine = Infinity;
  /** `searched` is how many bytes of the log it has covered. `done` is whether it has been through the log once.
   * @type {{text: string, lines: number[], index: number, searched: number, done: boolean}} */
  #search = { text: "", lines: [], index: 0, searched: 0, done: true };
  /** Whether to scroll the page to the log, for a link to one of its lines. */
  #reveal = false;
  /** Whether to scroll sideways to the chosen match. */
  #revealMatch = false;
  /** Why the log cannot be read, if it cannot. */
  #problem = "";
  #readThrough = false;
  #drawing = false;
  #stale = false;

  connectedCallback() {
    const cell = this.getAttribute("cell");
    this.#source.path = `cells/${cell}/${this.hasAttribute("fetch") ? "fetch-log" : "log"}`;
    const input = h("input", { type: "search", placeholder: "Search the log", "aria-label": "Search the log" });
    /** @type {(step: number) => (event: Event) => void} */
    const seek = (step) => (event) => {
      event.preventDefault();
      this.#seek(/** @type {HTMLInputElement} */ (input).value, step).catch((error) => this.#showError(error));
    };
    const tools = h(
      "form.tools",
      { role: "search", onsubmit: seek(1) },
      input,
      h("button", { "aria-label": "Next match" }, "↓"),
      h("button", { type: "button", "aria-label": "Previous match", onclick: seek(-1) }, "↑"),
      this.#found,
      this.#status,
      h("button", { type: "button", onclick: () => this.#show(1) }, "Top"),
      h("button", { type: "button", onclick: () => this.#show(Infinity) }, "End"),
      h("a.button", { href: API + this.#source.path, download: `cell-${cell}.log` }, "Download"),
    );
    this.replaceChildren(tools, this.#window);
    new ResizeObserver(() => this.#drawSoon()).observe(this.#window);
    document.addEventListener("click", (event) => this.#followSameLink(event), { signal: this.#stop.signal });
    this.#follow();
  }

  /**
   * A link to the line that the address already names changes no attribute.
   * @param {Event} event
   */
  #followSameLink({ target }) {
    const link = /** @type {Element} */ (target).closest("a");
    if (link?.href === location.href && link.matches(".error-line, .step")) this.attributeChangedCallback("line");
  }

  disconnectedCallback() {
    this.#stop.abort();
  }

  /** @param {string} name */
  attributeChangedCallback(name) {
    const line = Number(this.getAttribute("line"));
    // A line whose number was just clicked is in view, and should stay under the pointer.
    const clicked = this.#rows.querySelector("a:focus")?.textContent === String(line);
    if (name === "line" && line > 0) [this.#targetLine, this.#reveal] = [clicked ? null : line, !clicked];
    else if (this.#targetLine === Infinity) this.#targetLine = parseInt(this.getAttribute("marked") ?? "") || Infinity;
    this.#drawSoon();
  }

  /** @param {Error} error */
  #showError(error) {
    this.#problem = sentence(error.message);
    this.#drawTools();
  }

  async #follow() {
    while (!this.#stop.signal.aborted) {
      const last = !this.hasAttribute("growing");
      try {
        await this.#source.catchUp();
        if (this.#search.done) await this.#searchOn();
        this.#problem = "";
        this.#readThrough = true;
        this.#drawSoon();
        if (last) return;
      } catch (error) {
        this.#showError(/** @type {Error} */ (error));
        if (Object(error).status >= 400 && Object(error).status < 500) return;
      }
      await new Promise((resolve) => setTimeout(resolve, POLL_MILLISECONDS));
    }
  }

  /** @param {number} line */
  #show(line) {
    this.#targetLine = line;
    this.#drawSoon();
  }

  /**
   * Starts a search, or steps through the matches of the last one.
   * @param {string} text
   * @param {number} step
   */
  async #seek(text, step) {
    const search = this.#search;
    if (text === search.text && search.lines.length) {
      search.index = (search.index + step + search.lines.length) % search.lines.length;
      this.#revealMatch = true;
      return this.#show(search.lines[search.index] + 1);
    }
    this.#search = { text, lines: [], index: 0, searched: 0, done: false };
    await this.#searchOn();
  }

  /** Adds the matches in the part of the log that has not been searched. Only a new search moves to its first. */
  async #searchOn() {
    const search = this.#search;
    while (search.text && search.searched < this.#source.size && search.lines.length < MAX_MATCHES) {
      const size = this.#source.size;
      for await (const found of this.#source.search(search.text, search.searched)) {
        if (search !== this.#search) return;
        const lines = found.filter((line) => line > (search.lines.at(-1) ?? -1));
        if (lines.length && !search.lines.length && !search.done)
          [this.#targetLine, this.#revealMatch] = [lines[0] + 1, true];
        search.lines.push(...lines.slice(0, MAX_MATCHES - search.lines.length));
        this.#drawSoon();
      }
      search.searched = size;
    }
    search.done = true;
    this.#drawSoon();
  }

  /** One drawing at a time, so that a fast scroll asks only for the blocks where it stops. */
  async #drawSoon() {
    this.#stale = true;
    if (this.#drawing) return;
    this.#drawing = true;
    while (this.#stale) {
      await new Promise(requestAnimationFrame);
      this.#stale = false;
      if (this.isConnected) await this.#draw().catch((error) => this.#showError(error));
    }
    this.#drawing = false;
  }

  #drawTools() {
    const { text, lines, index, done } = this.#search;
    const all = `${number(lines.length)}${done && lines.length < MAX_MATCHES ? "" : "+"}`;
    const found = lines.length ? `${number(index + 1)} of ${all}` : done ? "No match" : "Searching…";
    updateChildren(this.#found, h("span", text && found));
    const live = this.hasAttribute("growing") ? (this.#targetLine === Infinity ? " · following" : " · growing") : "";
    const size = `${count(this.#source.lineCount, "line")} · ${bytes(this.#source.size)}`;
    const problem = this.#source.offline ? "No connection; trying again" : this.#problem;
    this.#status.textContent = problem || `${size}${this.#readThrough ? live : " · reading"}`;
  }

  /** @param {Element} row */
  #scrollToMatch(row) {
    // A match beyond the part of the line that is shown has no mark, and the line's end says where the rest is.
    const match = (row.querySelector("mark") ?? row.querySelector("i"))?.getBoundingClientRect();
    if (!match) return;
    const width = this.#window.clientWidth;
    const left = match.left - this.#rows.getBoundingClientRect().left;
    this.#window.scrollLeft = left + match.width <= width ? 0 : left - width / 3;
    this.#revealMatch = false;
  }

  async #draw() {
    const { lineCount } = this.#source;
    const scroller = this.#scroller;
    this.#drawTools();
    if (!this.#readThrough && (this.#targetLine ?? 0) + SPARE_LINES > lineCount) return;
    scroller.resize(lineCount * LINE_HEIGHT);
    if (this.#targetLine !== null)
      scroller.moveTo((this.#targetLine - 1) * LINE_HEIGHT - this.#window.clientHeight / 3);
    const first = Math.max(0, Math.floor(scroller.top / LINE_HEIGHT) - SPARE_LINES);
    const end = Math.min(lineCount, first + Math.ceil(this.#window.clientHeight / LINE_HEIGHT) + 2 * SPARE_LINES);
    const lines = await this.#source.lines(first, end);

    const marked = this.getAttribute("marked")?.split(" ") ?? [];
    const chosen = [this.getAttribute("line"), String(this.#search.lines[this.#search.index] + 1)];
    const rows = lines.map((runs, index) => {
      const line = String(first + index + 1);
      return h(
        "div",
        { class: `line${marked.includes(line) ? " marked" : ""}${chosen.includes(line) ? " chosen" : ""}` },
        h("a", { href: currentUrlWith({ line }), tabindex: -1 }, line),
        h("span", drawText(runs, this.#search.text)),
      );
    });
    this.#rows.style.cssText = `top: ${first * LINE_HEIGHT + scroller.shift}px; --digits: ${String(lineCount).length}`;
    updateChildren(this.#rows, h("div", rows));
    const matchRow = this.#rows.children[this.#search.lines[this.#search.index] - first];
    if (this.#revealMatch && matchRow) this.#scrollToMatch(matchRow);
    if (this.#reveal) this.#window.scrollLeft = 0;
    if (this.#reveal) this.scrollIntoView({ block: "nearest" });
    this.#reveal = false;
  }
}

customElements.define("log-viewer", LogViewer);
