// Provides a cell's log as numbered lines. The log is read once to learn where its lines are, and only the blocks in
// view are kept in memory.

import { request } from "../api.js";
import { PLAIN, readLine, withoutEscapes } from "./ansi.js";

/** A block ends at the first newline after this many bytes, so only its last line can be long. */
const BLOCK_BYTES = 64 * 1024;
const BLOCKS_HELD = 16;
const BLOCKS_SEARCHED_AT_ONCE = 32;
export const MAX_MATCHES = 10_000;
const NEWLINE = 10;

/** @typedef {import("./ansi.js").Run[]} Line */

export class LogSource {
  size = 0;
  #newlines = 0;
  #endsInNewline = true;
  /** Where each block starts, with lines counted from 0. */
  #blocks = [{ offset: 0, line: 0 }];
  /** @type {Map<number, {end: number, lines: Promise<Line[]>}>} */
  #held = new Map();

  /**
   * @param {string} path
   * @param {AbortSignal} signal
   */
  constructor(path, signal) {
    this.path = path;
    this.signal = signal;
  }

  get lineCount() {
    return this.#newlines + (this.#endsInNewline ? 0 : 1);
  }

  /** @param {Uint8Array} piece */
  #index(piece) {
    let start = this.#blocks[this.#blocks.length - 1].offset;
    for (let at = piece.indexOf(NEWLINE); at >= 0; at = piece.indexOf(NEWLINE, at + 1)) {
      this.#newlines++;
      if (this.size + at - start < BLOCK_BYTES) continue;
      start = this.size + at + 1;
      this.#blocks.push({ offset: start, line: this.#newlines });
    }
    this.size += piece.length;
    if (piece.length) this.#endsInNewline = piece.at(-1) === NEWLINE;
  }

  /**
   * Reads what was added to the log since the last call.
   * @param {() => void} onProgress
   */
  async catchUp(onProgress) {
    // Asking again for the last byte keeps the range valid when there is nothing new.
    let known = Math.min(1, this.size);
    const headers = known ? { Range: `bytes=${this.size - 1}-` } : undefined;
    const response = await request(this.path, { headers, signal: this.signal });
    if (response.status !== 206) known = this.size;
    const reader = /** @type {ReadableStream<Uint8Array>} */ (response.body).getReader();
    for (let piece; (piece = (await reader.read()).value);) {
      this.#index(piece.subarray(known));
      known = Math.max(0, known - piece.length);
      onProgress();
    }
  }

  /** @param {number} block */
  #startOf(block) {
    return this.#blocks[block]?.offset ?? this.size;
  }

  /**
   * @param {number} start
   * @param {number} end
   */
  async #read(start, end) {
    if (start === end) return "";
    const headers = { Range: `bytes=${start}-${end - 1}` };
    return (await request(this.path, { headers, signal: this.signal })).text();
  }

  /** @param {number} block */
  #linesOf(block) {
    const start = this.#startOf(block);
    const end = Math.min(this.#startOf(block + 1), start + 2 * BLOCK_BYTES);
    let held = this.#held.get(block);
    if (held?.end !== end) {
      held = { end, lines: this.#read(start, end).then(splitLines) };
      held.lines.catch(() => this.#held.delete(block));
    }
    this.#held.delete(block);
    this.#held.set(block, held);
    if (this.#held.size > BLOCKS_HELD) this.#held.delete([...this.#held.keys()][0]);
    return held.lines;
  }

  /**
   * @param {number} first
   * @param {number} end
   */
  async lines(first, end) {
    const lines = [];
    for (let line = first; line < end;) {
      const block = this.#blocks.findLastIndex((candidate) => candidate.line <= line);
      const start = this.#blocks[block].line;
      const stop = Math.min(end, this.#blocks[block + 1]?.line ?? end);
      lines.push(...(await this.#linesOf(block)).slice(line - start, stop - start));
      line = stop;
    }
    return lines;
  }

  /**
   * Yields the lines that hold the text in any case, some at a time and up to MOST_MATCHES in all.
   * @param {string} wanted
   */
  async *search(wanted) {
    const needle = wanted.toLowerCase();
    let room = MAX_MATCHES;
    for (let block = 0; block < this.#blocks.length && room > 0; block += BLOCKS_SEARCHED_AT_ONCE) {
      const text = await this.#read(this.#startOf(block), this.#startOf(block + BLOCKS_SEARCHED_AT_ONCE));
      const plain = withoutEscapes(text).toLowerCase();
      const first = this.#blocks[block].line;
      const lines = plain.includes(needle) ? plain.split("\n") : [];
      const found = lines.flatMap((line, index) => (line.includes(needle) ? first + index : [])).slice(0, room);
      room -= found.length;
      yield found;
    }
  }
}

/** @param {string} text */
function splitLines(text) {
  let style = PLAIN;
  return text.split("\n").map((line) => {
    const read = readLine(line, style);
    style = read.style;
    return read.runs;
  });
}
