// A DAG's page: its head, and a tab for each view of it.
import { html } from "../vendor/preact.js";
import { useApi } from "../lib/api.js";
import { count, sentence } from "../lib/format.js";
import { dagLink, href, runLink, useTitle } from "../lib/router.js";
import { useSession } from "../lib/session.js";
import { PauseSwitch, TriggerButton, useObjections } from "../components/actions.js";
import { lazy } from "../components/lazy.js";
import { Empty, Loaded, Notice } from "../components/notices.js";
import { Facts, PageHead, Tabs } from "../components/page.js";
import { FailureLink } from "../components/runs.js";
import { NextRun } from "./dags.js";

// Each view gets `{namespace, dag, query, standIn}`. `dag.name` is the name in links.
const TABS = [
  { id: "", title: "Runs", view: lazy(() => import("./grid.js"), "Grid") },
  { id: "graph", title: "Graph", view: lazy(() => import("./graph.js"), "Graph") },
  { id: "source", title: "Source", view: lazy(() => import("./source.js"), "Source") },
  { id: "docs", title: "Docs", view: lazy(() => import("./docs.js"), "Docs") },
];

export function DagPage({ namespace, name, tab, query }) {
  useTitle(name);
  const { local } = useSession();
  const objections = useObjections(namespace, name);
  const View = TABS.find((each) => each.id === tab)?.view;
  View?.load();
  function content(dag) {
    if (!View) return html`<${Empty} title="Not found">A DAG has no such view.<//>`;
    const props = { namespace, dag, query };
    if (!tab || local || dag.deployed) return html`<${View} ...${props} />`;
    const { name: run, ended } = dag.runs.find((each) => each.started) ?? {};
    if (!run) return html`<${Empty} title="Not deployed">None of its recent runs has started.<//>`;
    return html`<${Notice}>The DAG is not deployed, so this is from its latest run, <a href=${runLink(namespace, run, tab)}>${run}</a>.<//>
      <${View} key=${run} ...${props} standIn=${{ run, ended, live: !ended }} />`;
  }
  return html`<${Loaded} reply=${useApi([namespace, "board", "dag"], { dag: name }, { every: 3000 })}>${(dag) => html`
    <${PageHead} crumbs=${[["DAGs", href([namespace])]]} title=${dag.id}
      badge=${html`<span class="toolbar">${dag.tags.map((tag) => html`<a class="tag" href=${href([namespace], { tag })}>${tag}</a>`)}</span>`}>
      ${dag.deployed && html`<span class="muted">${dag.paused ? "Paused" : "Active"}</span>
        <${PauseSwitch} namespace=${namespace} dag=${dag} objections=${objections} />`}
      <${TriggerButton} namespace=${namespace} dag=${dag} objections=${objections} hotkey="t" class="primary" />
    <//>
    <${Facts} facts=${[
      ["Schedule", dag.schedule ? html`<code>${dag.schedule}</code>` : "None"],
      ["Next run", !local && html`<${NextRun} dag=${dag} />`],
      ["Tasks", dag.tasks > 0 && count(dag.tasks)],
      ["Description", dag.description],
    ]} />
    ${dag.problem && html`<${Notice} kind="warning">${sentence(dag.problem)}<//>`}
    <${Tabs} current=${tab} tabs=${TABS.map((each) => ({ ...each, href: dagLink(namespace, name, each.id) }))} />
    ${dag.failed && !tab && html`<${Notice} kind="error"><${FailureLink} namespace=${namespace} run=${dag.failed} /><//>`}
    ${content(dag)}
  `}<//>`;
}
