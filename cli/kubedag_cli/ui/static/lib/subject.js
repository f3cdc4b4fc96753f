// The graph, the source and the docs are shown for a run, or for a DAG.
import { href } from "./router.js";

/** Its `run` is the one that is read, if any. For a DAG that is not deployed, that is `standIn`. */
export function subjectOf({ namespace, run, dag, standIn }) {
  const page = run ? [namespace, "runs", run.run] : [namespace, "dags", dag.name];
  const path = standIn ? [namespace, "runs", standIn.run] : page;
  return { path, run: run ?? standIn, link: (tab, query) => href([...page, tab], query) };
}
