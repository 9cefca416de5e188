// Refreshing a page and doing what a button asks take turns. Otherwise a page that deletes its own subject, or ends
// its own session, could ask for it in between and show the refusal.

/** A request may never be answered, as when a laptop changes networks, and must not hold up every button. */
const MAX_WAIT_MILLISECONDS = 10_000;

/** @type {Promise<unknown>} */
let pending = Promise.resolve();

/**
 * Makes later turns wait for something that has begun out of turn.
 * @param {Promise<unknown>} work
 */
export function holdQueueUntil(work) {
  const all = Promise.allSettled([pending, work]);
  pending = new Promise((resolve) => {
    setTimeout(resolve, MAX_WAIT_MILLISECONDS);
    all.then(() => resolve(undefined));
  });
}

/** @param {() => unknown} work */
export function enqueue(work) {
  const done = pending.then(work);
  holdQueueUntil(done);
  return done;
}
