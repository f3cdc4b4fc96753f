import { html, useLayoutEffect, useState } from "../vendor/preact.js";
import { Loading, Problem } from "./notices.js";

/** A component that is fetched when it is first shown, or before by its `load()`: `lazy(() => import("./graph.js"), "Graph")`. */
export function lazy(fetchModule, name) {
  let View, error, loading;
  const load = () => (loading ??= fetchModule().then((module) => (View = module[name]), (reason) => (error = reason)));
  function Lazy(props) {
    const [, redraw] = useState();
    useLayoutEffect(() => void (View || load().then(() => redraw({}))), []);
    if (View) return html`<${View} ...${props} />`;
    // A browser remembers that a module failed to load, until the page is loaded again.
    return error ? html`<${Problem} error=${error} retry=${() => location.reload()} />` : html`<${Loading} />`;
  }
  return Object.assign(Lazy, { load });
}
