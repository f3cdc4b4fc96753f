// The front page: a namespace's DAGs, and what is wrong with them.
import { html } from "../vendor/preact.js";
import { useApi } from "../lib/api.js";
import { dagLink, href, offsetOf, setQuery, useTitle, withQuery } from "../lib/router.js";
import { useSession } from "../lib/session.js";
import { PauseSwitch, TriggerButton, useObjections } from "../components/actions.js";
import { Choice, Search } from "../components/filters.js";
import { Empty, Loaded } from "../components/notices.js";
import { FailureLink, RunStrip } from "../components/runs.js";
import { Pager, Table } from "../components/table.js";
import { Ago } from "../components/time.js";

const NONE = html`<span class="muted">–</span>`;

export function Dags({ namespace, query }) {
  useTitle("DAGs", namespace);
  const { local } = useSession();
  const objections = useObjections(namespace);
  const { search, tag, show } = query;
  const offset = offsetOf(query);
  const reply = useApi([namespace, "board", "dags"], { search, tag, show, offset }, { every: 2000, keep: true });
  const { counts = {}, tags = [] } = reply.data ?? {};
  const kinds = [["", "All", counts.all], ["failed", "Failed", counts.failed], ["running", "Running", counts.running]];
  const shared = { namespace, objections };
  const columns = [
    !local && {
      title: html`<span class="unseen">Active</span>`,
      class: "fit snug",
      cell: (dag) => dag.deployed && html`<${PauseSwitch} ...${shared} dag=${dag} />`,
    },
    { title: "DAG", class: "dag-name", cell: (dag) => html`<${Name} namespace=${namespace} dag=${dag} />` },
    { title: "Schedule", class: "dag-schedule", cell: (dag) => (dag.schedule ? html`<code class="clipped" title=${dag.schedule}>${dag.schedule}</code>` : NONE) },
    !local && { title: "Next run", class: "fit dag-time", cell: (dag) => html`<${NextRun} dag=${dag} />` },
    { title: "Recent runs", class: "fit number", cell: (dag) => (dag.runs.length ? html`<${RunStrip} namespace=${namespace} runs=${dag.runs} />` : NONE) },
    { title: "Last run", class: "fit dag-time", cell: ({ runs: [last] }) => (last ? html`<${Ago} at=${last.started ?? last.created} />` : NONE) },
    { title: "Needs attention", class: "wide", cell: (dag) => html`<${Attention} namespace=${namespace} dag=${dag} />` },
    { title: html`<span class="unseen">Actions</span>`, class: "fit snug", cell: (dag) => html`<${TriggerButton} ...${shared} dag=${dag} class="quiet" />` },
  ].filter(Boolean);

  const list = ({ dags, size }) => {
    if (dags.length) {
      return html`<${Table} label="DAGs" columns=${columns} rows=${dags} rowKey=${(dag) => dag.name} link=${(dag) => dagLink(namespace, dag.name)} />
        <${Pager} offset=${offset} size=${size} total=${counts[show || "all"]} />`;
    }
    if (search || tag || show || offset) return html`<${Empty} title="No DAG matches"><a href=${href([namespace])}>Show all DAGs</a><//>`;
    return local
      ? html`<${Empty} title="No local runs yet"><code>kubedag run FILE</code> makes one, and it shows here as it goes.<//>`
      : html`<${Empty} title="No DAGs in ${namespace}"><code>kubedag deploy PATH -n ${namespace}</code> deploys a file or a project.<//>`;
  };
  return html`<div class="toolbar">
      <h1 class="lead">DAGs</h1>
      <${Search} label="Search DAGs" value=${search} />
      <${Choice} name="show" value=${show} options=${local ? kinds : [...kinds, ["paused", "Paused", counts.paused]]} />
      ${(tags.length > 0 || tag) && html`<select class="tags" aria-label="Tag" value=${tag ?? ""}
        onChange=${(event) => setQuery({ tag: event.target.value, offset: null })}>
        <option value="">All tags</option>
        ${[...new Set([...tags, tag])].filter(Boolean).map((each) => html`<option value=${each}>${each}</option>`)}
      </select>`}
    </div>
    <${Loaded} reply=${reply}>${list}<//>`;
}

const Name = ({ namespace, dag }) =>
  html`<div class="clipped">
      <a class="name" href=${dagLink(namespace, dag.name)} title=${dag.id}>${dag.id}</a>
      ${dag.tags.map((tag) => html`<a class="tag" tabindex="-1" href=${withQuery({ tag, offset: null })}>${tag}</a>`)}
    </div>
    ${dag.description && html`<small class="muted clipped" title=${dag.description}>${dag.description}</small>`}`;

export function NextRun({ dag }) {
  if (!dag.deployed) return html`<span class="muted">Not deployed</span>`;
  if (dag.paused) return html`<span class="paused">Paused</span>`;
  return dag.next_run ? html`<${Ago} at=${dag.next_run} />` : NONE;
}

const Attention = ({ namespace, dag }) =>
  html`${dag.problem && html`<span class="paused clipped" title=${dag.problem}>${dag.problem}</span>`}
    ${dag.failed && html`<${FailureLink} namespace=${namespace} run=${dag.failed} />`}`;
