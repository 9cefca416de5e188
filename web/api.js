// Calls the daemon's API. A response is cached until something may have changed it.

import { withQuery } from "./urls.js";

export const API = "api/v1/";

export class ApiError extends Error {
  /**
   * @param {number} status 0 if there was no answer
   * @param {string} message
   */
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

/** @returns {never} */
function noAnswer() {
  throw new ApiError(0, "the daemon does not answer");
}

/**
 * @param {string} path
 * @param {RequestInit} options
 */
export async function request(path, options = {}) {
  const response = await fetch(API + path, options).catch(noAnswer);
  if (response.ok) return response;
  // The daemon's own advice, to send a header, is for programs.
  if (response.status === 401 && path !== "session")
    throw new ApiError(401, "this browser is not signed in; sign in, and try again");
  const problem = await response.json().catch(() => ({}));
  throw new ApiError(response.status, problem.detail ?? `the server answered with status ${response.status}`);
}

/** @type {Map<string, Promise<any>>} */
const cache = new Map();

export function clearCache() {
  cache.clear();
}

/**
 * @param {string} path
 * @param {Query} query
 * @returns {Promise<any>}
 */
export function get(path, query = {}) {
  const address = withQuery(path, query);
  const answer = cache.get(address) ?? request(address).then((response) => response.json().catch(noAnswer));
  cache.set(address, answer);
  return answer;
}

/**
 * The items of every page of a list.
 * @param {string} path
 * @param {Query} query
 * @returns {Promise<any[]>}
 */
export async function getAll(path, query = {}) {
  const items = [];
  let cursor = null;
  do {
    const page = await get(path, { ...query, limit: 500, cursor });
    items.push(...page.items);
    cursor = page.next;
  } while (cursor);
  return items;
}

/**
 * @param {string} method
 * @param {string} path
 * @param {object | string} [body]
 * @returns {Promise<any>}
 */
export async function send(method, path, body) {
  const isText = typeof body === "string";
  const response = await request(path, {
    method,
    // No other site can send this header, so the daemon accepts the cookie for a write only with this header.
    headers: { "X-Heddle-Dashboard": "1", "Content-Type": isText ? "text/plain" : "application/json" },
    body: isText ? body : JSON.stringify(body),
  }).finally(clearCache);
  return response.status === 204 ? null : response.json().catch(noAnswer);
}
