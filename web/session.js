// Tracks who is signed in, to decide which buttons to show. The daemon itself decides what the user may do.

import { ApiError, get } from "./api.js";

const SCOPES = ["read", "trigger", "admin"];

/** @type {Token | null} */
export let token = null;

export async function loadSession() {
  token = (await get("session")).token;
}

/**
 * @param {Token["scope"]} scope
 * @param {string | null} project null for the whole daemon
 */
export function may(scope, project = null) {
  return !!token && SCOPES.indexOf(token.scope) >= SCOPES.indexOf(scope) && (token.project ?? project) === project;
}

/**
 * For a page that is of no use without the scope. It is then drawn as an error.
 * @param {Token["scope"]} scope
 * @param {string | null} project null for the whole daemon
 */
export function requireScope(scope, project = null) {
  if (may(scope, project)) return;
  throw new ApiError(token ? 403 : 401, `this page needs a token with the scope “${scope}”; sign in with one`);
}
