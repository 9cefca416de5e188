// Turns what a program wrote for a terminal into runs of text with a colour.

/** @typedef {{colour: string, bold: boolean}} TextStyle */
/** @typedef {TextStyle & {text: string}} Run */

// Control sequences, of which only colours are kept, and operating system commands such as links.
// eslint-disable-next-line no-control-regex
const ESCAPE = /\x1b(?:\[([0-9;:?]*)([@-~])|\][^\x07\x1b\n]*(?:\x07|\x1b\\)?|\(.)/g;

/** @type {TextStyle} */
export const PLAIN = { colour: "", bold: false };

/** @param {string} text */
export const withoutEscapes = (text) => text.replace(ESCAPE, "");

/** @param {number} index in xterm's 256 colours */
function indexedColour(index) {
  if (index < 16) return `var(--ansi-${index % 8})`;
  if (index >= 232) return "var(--ansi-0)";
  const levels = [36, 6, 1].map((place) => Math.floor((index - 16) / place) % 6);
  return `rgb(${levels.map((level) => level && 55 + 40 * level)})`;
}

/**
 * @param {TextStyle} style
 * @param {string} parameters
 * @returns {TextStyle}
 */
function applyCodes({ colour, bold }, parameters) {
  const codes = parameters.split(/[;:]/).map(Number);
  while (codes.length) {
    const code = Number(codes.shift());
    if (code === 0 || code === 39) colour = "";
    if (code === 0 || code === 1 || code === 22) bold = code === 1;
    if ((code >= 30 && code <= 37) || (code >= 90 && code <= 97)) colour = indexedColour(code % 10);
    if (code !== 38 && code !== 48) continue;
    const values = codes.splice(0, codes.shift() === 5 ? 1 : 3);
    if (code === 38) colour = values.length === 1 ? indexedColour(values[0]) : `rgb(${values})`;
  }
  return { colour, bold };
}

/**
 * @param {string} line
 * @param {TextStyle} style as the line before left it
 * @returns {{runs: Run[], style: TextStyle}}
 */
export function readLine(line, style) {
  /** @type {Run[]} */
  let runs = [];
  // A progress meter draws over itself, and only its last state would be seen.
  for (const drawing of line.split("\r")) {
    const drawn = [];
    let start = 0;
    for (const match of drawing.matchAll(ESCAPE)) {
      drawn.push({ ...style, text: drawing.slice(start, match.index) });
      if (match[2] === "m") style = applyCodes(style, match[1]);
      start = match.index + match[0].length;
    }
    drawn.push({ ...style, text: drawing.slice(start) });
    if (drawn.some((run) => run.text)) runs = drawn.filter((run) => run.text);
  }
  return { runs, style };
}
