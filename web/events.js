// Hears from the daemon when something changes.

import { API } from "./api.js";

const KINDS = ["build", "cell", "regression", "bisect"];

/** @type {EventSource | null} */
let stream = null;
let streamToken = "";

/** A browser opens only six connections to a host, so a tab that nobody looks at gives its own back. */
export function stopListening() {
  stream?.close();
  stream = null;
}

/**
 * @param {string} token the name of the one whose sight the stream has
 * @param {(change: Change | null) => void} onChange given null when changes may have been missed
 */
export function listen(token, onChange) {
  if (token === streamToken && stream && stream.readyState !== EventSource.CLOSED) return;
  stopListening();
  streamToken = token;
  stream = new EventSource(`${API}events`);
  for (const kind of KINDS) stream.addEventListener(kind, (event) => onChange(JSON.parse(event.data)));
  for (const gap of ["open", "reset"]) stream.addEventListener(gap, () => onChange(null));
  // A stream that was refused stays closed until the page's next refresh, so as not to be asked for in a loop.
  stream.addEventListener("error", () => stream?.readyState === EventSource.CONNECTING && onChange(null));
}
