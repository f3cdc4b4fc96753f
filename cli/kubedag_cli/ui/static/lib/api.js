// Requests to the server. A path is a list of segments below api/, such as [namespace, "runs", run].
import { useLayoutEffect, useRef, useState } from "../vendor/preact.js";
import { storedKey } from "./key.js";
import { joined, search } from "./router.js";

const changes = new EventTarget();

class ApiError extends Error {
  /** The status is 0 if the server did not answer. */
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

/** Gives the Response, for what is not JSON. */
export async function request(path, query, options = {}) {
  const headers = { "X-Kubedag-Key": storedKey(), ...options.headers };
  const response = await fetch(`api/${joined(path)}${search(query)}`, { ...options, headers }).catch((error) => {
    throw error.name === "AbortError" ? error : new ApiError(0, "the UI's server does not answer");
  });
  if (response.ok) return response;
  const reply = await response.json().catch(() => ({ error: `${response.status} ${response.statusText}` }));
  if (response.status === 401 && path[0] !== "session") changes.dispatchEvent(new Event("refused"));
  throw Object.assign(new ApiError(response.status, reply.error), { wantsToken: response.headers.has("WWW-Authenticate") });
}

export const get = async (path, query, options) => (await request(path, query, options)).json();

export async function post(path, body) {
  const options = { method: "POST", body: JSON.stringify(body), headers: { "Content-Type": "application/json" } };
  return (await request(path, {}, options)).json();
}

/** Has the browser save a reply, however large. The handler names the file with Content-Disposition. */
export async function download(path, query) {
  const asked = Object.fromEntries(new URLSearchParams(search(query)));
  const { ticket } = await post(["tickets"], { path: `/api/${path.join("/")}`, query: asked });
  const href = `api/${joined(path)}${search({ ...asked, ticket })}`;
  Object.assign(document.createElement("a"), { href, download: "" }).click();
}

/** Has every view ask again now, as after an action. */
export const refreshAll = () => changes.dispatchEvent(new Event("change"));

export const whenRefused = (listener) => changes.addEventListener("refused", listener);

/**
 * Gives `{data, error}`, both undefined at first. A null path asks nothing.
 *
 * `every` is the pause between requests in ms, or a function from the data to that. With 0 it asks once, and again
 * whenever `every` or `version` changes, so the last state of a run that ends is never missed. A hidden tab asks
 * nothing. The data outlasts an outage, and with `keep` also a change of the query, while `stale` is true.
 */
export function useApi(path, query, { every = 0, version, keep = false } = {}) {
  const place = path && joined(path);
  const url = path && place + search(query);
  const [state, setState] = useState({});
  const pace = useRef();
  pace.current = every;

  // A plain effect would wait for the next frame, at each level of a page.
  useLayoutEffect(() => {
    if (!url) return;
    let timer, asking, last, lastText, missed;
    async function ask() {
      clearTimeout(timer);
      asking?.abort();
      const { signal } = (asking = new AbortController());
      const began = performance.now();
      let pause;
      try {
        const text = await (await request(path, query, { signal })).text();
        if (signal.aborted) return;
        missed = false;
        if (text !== lastText) setState({ url, place, data: (last = JSON.parse((lastText = text))) });
        pause = typeof pace.current === "function" ? pace.current(last) : pace.current;
      } catch (error) {
        if (signal.aborted) return;
        // A browser drops its requests whenever the machine's network changes, as when a container starts.
        if (!error.status && !missed) {
          missed = true;
          return ask();
        }
        const passing = !error.status || error.status >= 500;
        lastText = undefined;
        setState((old) => ({ url, place, error, data: passing && old.url === url ? old.data : undefined }));
        pause = passing ? 3000 : pace.current && 5000;
      }
      // A slow server gets as much rest as it took.
      if (pause) timer = setTimeout(askIfShown, Math.max(pause, performance.now() - began));
    }
    const askIfShown = () => document.hidden || ask();
    const listening = new AbortController();
    document.addEventListener("visibilitychange", askIfShown, listening);
    changes.addEventListener("change", ask, listening);
    ask();
    return () => {
      clearTimeout(timer);
      asking.abort();
      listening.abort();
    };
  }, [url, version, typeof every === "function" || every]);

  if (url && state.url === url) return state;
  return keep && url && state.place === place ? { data: state.data, stale: true } : {};
}
