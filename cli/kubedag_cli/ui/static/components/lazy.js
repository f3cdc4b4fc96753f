import { html, useEffect, useState } from "../vendor/preact.js";
import { Loading, Problem } from "./notices.js";

/** A component that is fetched when it is first shown: `lazy(() => import("./graph.js"), "Graph")`. */
export function lazy(load, name) {
  let View;
  return (props) => {
    const [{ error }, settle] = useState({});
    useEffect(() => {
      if (!View) load().then((module) => settle({ view: (View = module[name]) }), (error) => settle({ error }));
    }, []);
    if (View) return html`<${View} ...${props} />`;
    // A browser remembers that a module failed to load, until the page is loaded again.
    return error ? html`<${Problem} error=${error} retry=${() => location.reload()} />` : html`<${Loading} />`;
  };
}
