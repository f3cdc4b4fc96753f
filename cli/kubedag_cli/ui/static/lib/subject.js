// The graph, the source and the docs are shown for a run, or for a DAG.
import { href } from "./router.js";

/** `run` names the run that is read. For a DAG that is not deployed, that is `standIn`. */
export function subjectOf({ namespace, run, dag, standIn }) {
  const page = run ? [namespace, "runs", run.run] : [namespace, "dags", dag.name];
  const path = standIn ? [namespace, "runs", standIn] : page;
  return { path, run: run?.run ?? standIn, link: (tab, query) => href([...page, tab], query) };
}
