// Routes live in the fragment, so the UI works under any path, and the server never sees them.
import { useEffect, useLayoutEffect, useState } from "../vendor/preact.js";

/** `?a=1`, without what is null, undefined or empty. */
export function search(query = {}) {
  const given = Object.entries(query).filter(([, value]) => value != null && String(value) !== "");
  return given.length ? `?${new URLSearchParams(given)}`.replaceAll("%2C", ",") : "";
}

export const joined = (parts) => parts.filter((part) => part !== "").map(encodeURIComponent).join("/");
export const href = (parts, query) => `#/${joined(parts)}${search(query)}`;
export const dagLink = (namespace, dag, tab = "", query) => href([namespace, "dags", dag, tab], query);
export const runLink = (namespace, run, tab = "", query) => href([namespace, "runs", run, tab], query);
/** The query's `index` may be an array. */
export const taskLink = (namespace, run, task, query) => href([namespace, "runs", run, "tasks", task], query);

function decoded(part) {
  try {
    return decodeURIComponent(part);
  } catch {
    return part;
  }
}

function currentRoute() {
  const [, path, query] = location.hash.match(/^#?([^?]*)\??(.*)$/s);
  return { parts: path.split("/").filter(Boolean).map(decoded), query: Object.fromEntries(new URLSearchParams(query)) };
}

export function go(link, { replace = false } = {}) {
  history[replace ? "replaceState" : "pushState"](null, "", link);
  dispatchEvent(new HashChangeEvent("hashchange"));
}

/** The link to this page with some of its query changed. Null removes a key. */
export function withQuery(changes) {
  const { parts, query } = currentRoute();
  return href(parts, { ...query, ...changes });
}

/** Keeps view state in the link, with no new entry in the history. */
export const setQuery = (changes) => go(withQuery(changes), { replace: true });

export const offsetOf = (query, name = "offset") => Math.max(0, parseInt(query[name]) || 0);

export function useRoute() {
  const [, setHash] = useState(location.hash);
  useLayoutEffect(() => {
    const changed = () => setHash(location.hash);
    addEventListener("hashchange", changed);
    return () => removeEventListener("hashchange", changed);
  }, []);
  return currentRoute();
}

export function useTitle(...parts) {
  const title = [...parts, "kubedag"].filter(Boolean).join(" · ");
  useEffect(() => void (document.title = title), [title]);
}
