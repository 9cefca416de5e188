// Runs page refreshes and button actions one at a time. Otherwise, while a button deletes the page's subject or ends
// the session, a refresh could request that subject and show an error.

/** A request may never be answered, as when a laptop changes networks, and must not hold up every button. */
const MAX_WAIT_MILLISECONDS = 10_000;

/** @type {Promise<unknown>} */
let pending = Promise.resolve();

/**
 * Makes later actions wait for work that was started outside the queue.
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
