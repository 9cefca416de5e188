// Builds and reads the URLs of pages. The route comes after the "#", so the dashboard works under any path that a proxy
// gives it.

/**
 * @param {string} path already escaped
 * @param {Query} query its empty values are left out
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
 * The current URL, with part of its query changed.
 * @param {Query} changes
 */
export function currentUrlWith(changes) {
  const { path, query } = currentRoute();
  return pageUrl(path, { ...Object.fromEntries(query), ...changes });
}

/** The URL of the sign-in page, which leads back to the current page afterwards. */
export function signInUrl() {
  return pageUrl("sign-in", { then: location.hash.slice(2) });
}
