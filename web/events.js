// Listens to the daemon's server-sent events, which say when something changes.

import { API } from "./api.js";

const KINDS = ["build", "cell", "regression", "performance", "bisect"];

/** @type {EventSource | null} */
let stream = null;
let streamToken = "";

/** A browser opens only six connections to a host, so a hidden tab closes its event stream. */
export function stopListening() {
  stream?.close();
  stream = null;
}

/**
 * @param {string} token the name of the signed-in token, which decides what the stream shows
 * @param {(change: Change | null) => void} onChange given null when changes may have been missed
 */
export function listen(token, onChange) {
  if (token === streamToken && stream && stream.readyState !== EventSource.CLOSED) return;
  stopListening();
  streamToken = token;
  stream = new EventSource(`${API}events`);
  for (const kind of KINDS) stream.addEventListener(kind, (event) => onChange(JSON.parse(event.data)));
  for (const gap of ["open", "reset"]) stream.addEventListener(gap, () => onChange(null));
  // A refused stream stays closed until the page's next refresh, so that it is not requested in a loop.
  stream.addEventListener("error", () => stream?.readyState === EventSource.CONNECTING && onChange(null));
}
