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
const RETRY_MILLISECONDS = 1000;
/** After a cut in the network, a request may neither go on nor fail. */
const MAX_SILENCE_MILLISECONDS = 20_000;

/** @typedef {import("./ansi.js").Run[]} Line */

export class LogSource {
  size = 0;
  /** Whether a request has failed, and is being tried again. */
  offline = false;
  #newlines = 0;
  #endsInNewline = true;
  /** Where each block starts, with lines counted from 0. */
  #blocks = [{ offset: 0, line: 0 }];
  /** @type {Map<number, {end: number, lines: Promise<Line[]>}>} */
  #held = new Map();

  /**
   * @param {string} path
   * @param {AbortSignal} signal
   * @param {() => void} onChange called when more has been read, and when `offline` changes
   */
  constructor(path, signal, onChange) {
    this.path = path;
    this.signal = signal;
    this.onChange = onChange;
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

  /** @param {boolean} offline */
  #setOffline(offline) {
    if (offline === this.offline) return;
    this.offline = offline;
    this.onChange();
  }

  /**
   * Passes on the log's bytes from `start`, in pieces. If the network or the daemon fails, it goes on from where it was.
   * @param {number} start
   * @param {number} end Infinity for all that there is
   * @param {(piece: Uint8Array) => void} take
   */
  async #download(start, end, take) {
    while (start < end) {
      const silence = new AbortController();
      const watch = () => setTimeout(() => silence.abort(), MAX_SILENCE_MILLISECONDS);
      let timer = watch();
      try {
        // Asking again for the byte before keeps the range valid when there is nothing new.
        const from = Math.max(0, start - 1);
        const headers =
          from || end < Infinity ? { Range: `bytes=${from}-${end < Infinity ? end - 1 : ""}` } : undefined;
        const response = await request(this.path, { headers, signal: AbortSignal.any([this.signal, silence.signal]) });
        this.#setOffline(false);
        let position = response.status === 206 ? from : 0;
        const reader = /** @type {ReadableStream<Uint8Array>} */ (response.body).getReader();
        for (let piece; (piece = (await reader.read()).value); position += piece.length) {
          clearTimeout(timer);
          timer = watch();
          const unseen = piece.subarray(start - position, Math.max(0, end - position));
          start += unseen.length;
          take(unseen);
        }
        return;
      } catch (error) {
        const { status } = Object(error);
        if (this.signal.aborted || (status >= 400 && status <= 500)) throw error;
        this.#setOffline(true);
      } finally {
        clearTimeout(timer);
      }
      await new Promise((resolve) => setTimeout(resolve, RETRY_MILLISECONDS));
    }
  }

  /** Reads what was added to the log since the last call. */
  catchUp() {
    return this.#download(this.size, Infinity, (piece) => {
      this.#index(piece);
      this.onChange();
    });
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
    const decoder = new TextDecoder();
    let text = "";
    await this.#download(start, end, (piece) => (text += decoder.decode(piece, { stream: true })));
    return text + decoder.decode();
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
   * Yields the lines that hold the text in any case, some at a time and up to MAX_MATCHES in all.
   * @param {string} wanted
   * @param {number} offset it starts with the block that holds this byte, and so may yield lines before it
   */
  async *search(wanted, offset) {
    const needle = wanted.toLowerCase();
    let room = MAX_MATCHES;
    const start = this.#blocks.findLastIndex((candidate) => candidate.offset <= offset);
    for (let block = start; block < this.#blocks.length && room > 0; block += BLOCKS_SEARCHED_AT_ONCE) {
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
