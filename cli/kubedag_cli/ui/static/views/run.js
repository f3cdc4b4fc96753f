// A run's page: its head, and a tab for each view of it.
import { html } from "../vendor/preact.js";
import { useApi } from "../lib/api.js";
import { dagLink, href, runLink, useTitle } from "../lib/router.js";
import { useSession } from "../lib/session.js";
import { RunActions } from "../components/actions.js";
import { lazy } from "../components/lazy.js";
import { Empty, Loaded } from "../components/notices.js";
import { Facts, PageHead, Tabs } from "../components/page.js";
import { StateBadge } from "../components/state.js";
import { Duration, Time } from "../components/time.js";

// Each view gets `{namespace, run, query}`, and only for a run that has started. `run` is what useRun gives.
const TABS = [
  { id: "", title: "Overview", view: lazy(() => import("./overview.js"), "Overview") },
  { id: "graph", title: "Graph", view: lazy(() => import("./graph.js"), "Graph") },
  { id: "timeline", title: "Timeline", view: lazy(() => import("./timeline.js"), "Timeline") },
  { id: "source", title: "Source", view: lazy(() => import("./source.js"), "Source") },
  { id: "docs", title: "Docs", view: lazy(() => import("./docs.js"), "Docs") },
];

const STARTERS = { cli: "A user", schedule: "Its schedule", asset: "An asset", backfill: "A backfill", task: "A task" };

/** `run.run` is its name, and `run.live` says that it has not ended. One that has can still be retried from elsewhere. */
export function useRun(namespace, name) {
  const { local } = useSession();
  const { data: run, error } = useApi([namespace, "runs", name], {}, { every: ({ live }) => (live ? 1000 : 5000) });
  // On a cluster a run knows only its DAG's resource name. That of a trial run may not be deployed.
  const { data: dag } = useApi(run && !local && [namespace, "board", "dag"], { dag: run?.dag_name });
  return { error, data: dag ? { ...run, dag: dag.id, undeployed: !dag.deployed } : run };
}

export const dagCrumbs = (namespace, run) => [["DAGs", href([namespace])], [run.dag, dagLink(namespace, run.dag_name)]];

export function RunPage({ namespace, name, tab, query }) {
  useTitle(name);
  const View = TABS.find((each) => each.id === tab)?.view;
  View?.load();
  const content = (run) => {
    if (!View) return html`<${Empty} title="Not found">A run has no such view.<//>`;
    if (!run.started) return html`<${Empty} title=${run.live ? "Not started yet" : "It never started"}>${run.message}<//>`;
    return html`<${View} namespace=${namespace} run=${run} query=${query} />`;
  };
  return html`<${Loaded} reply=${useRun(namespace, name)}>${(run) => html`
    <${PageHead} crumbs=${dagCrumbs(namespace, run)} title=${run.run} badge=${html`<${StateBadge} state=${run.state} />`}>
      <${RunActions} namespace=${namespace} run=${run} />
    <//>
    <${Facts} facts=${[
      ["Logical date", run.logical_date && html`<${Time} at=${run.logical_date} />`],
      ["Started", run.started && html`<${Time} at=${run.started} />`],
      ["Duration", run.started && (run.live || run.ended) && html`<${Duration} from=${run.started} to=${run.ended} />`],
      ["Instances done", run.progress],
      ["Started by", STARTERS[run.created_by] ?? run.created_by],
      ["Run id", run.run_id !== run.run && run.run_id],
    ]} />
    <${Tabs} current=${tab} tabs=${TABS.map((each) => ({ ...each, href: runLink(namespace, name, each.id) }))} />
    ${content(run)}
  `}<//>`;
}
