// Which page a link leads to.
import { html } from "./vendor/preact.js";
import { lazy } from "./components/lazy.js";
import { Empty } from "./components/notices.js";

// A page gets `namespace`, `query` and the named parts of its pattern, which follows the namespace.
// A last part named `tab` may be missing.
const ROUTES = [
  ["", lazy(() => import("./views/dags.js"), "Dags")],
  ["assets", lazy(() => import("./views/assets.js"), "Assets")],
  ["dags/:name/:tab", lazy(() => import("./views/dag.js"), "DagPage")],
  ["runs/:name/tasks/:task", lazy(() => import("./views/task.js"), "TaskPage")],
  ["runs/:name/:tab", lazy(() => import("./views/run.js"), "RunPage")],
];

function match(pattern, parts) {
  const wanted = pattern.split("/").filter(Boolean);
  const given = wanted.at(-1) === ":tab" && parts.length === wanted.length - 1 ? [...parts, ""] : parts;
  if (given.length !== wanted.length || wanted.some((part, at) => part[0] !== ":" && part !== given[at])) return null;
  return Object.fromEntries(wanted.flatMap((part, at) => (part[0] === ":" ? [[part.slice(1), given[at]]] : [])));
}

export function page(namespace, parts, query) {
  for (const [pattern, Page] of ROUTES) {
    const named = match(pattern, parts);
    if (!named) continue;
    const key = JSON.stringify([namespace, pattern, { ...named, tab: null }]);
    return html`<${Page} key=${key} namespace=${namespace} query=${query} ...${named} />`;
  }
  return html`<${Empty} title="Not found">No page has this address. <a href="#/">See the DAGs</a><//>`;
}
