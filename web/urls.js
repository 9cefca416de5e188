// Addresses of views. They lie after the "#", so the dashboard works under whatever path a proxy gives it.

/**
 * @param {string} path already escaped
 * @param {Query} query whose empty values are left out
 */
export function withQuery(path, query) {
  const given = Object.entries(query).filter(([, value]) => value !== null && value !== undefined && value !== "");
  const text = new URLSearchParams(given.map(([name, value]) => [name, String(value)])).toString();
  return text ? `${path}?${text}` : path;
}

/**
 * @param {string} path
 * @param {Query} query
 */
export function pageUrl(path, query = {}) {
  return withQuery(`#/${path}`, query);
}

export function currentRoute() {
  const [path, ...query] = location.hash.replace(/^#\/?/, "").split("?");
  return { path, query: new URLSearchParams(query.join("?")) };
}

/**
 * This view, with part of its query changed.
 * @param {Query} changes
 */
export function currentUrlWith(changes) {
  const { path, query } = currentRoute();
  return pageUrl(path, { ...Object.fromEntries(query), ...changes });
}

/** Signing in there leads back to this view. */
export function signInUrl() {
  return pageUrl("sign-in", { then: location.hash.slice(2) });
}
