// The graph, the source and the docs are shown for a run, or for a DAG.
import { href } from "./router.js";

export function subjectOf({ namespace, run, dag }) {
  const path = run ? [namespace, "runs", run.run] : [namespace, "dags", dag.name];
  return { path, link: (tab, query) => href([...path, tab], query) };
}
