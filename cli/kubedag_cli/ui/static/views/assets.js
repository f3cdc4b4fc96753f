// Assets, with the tasks that update them and the DAGs that run on them.
import { html } from "../vendor/preact.js";
import { useApi } from "../lib/api.js";
import { count } from "../lib/format.js";
import { dagLink, href, offsetOf, taskLink, useTitle } from "../lib/router.js";
import { useSession } from "../lib/session.js";
import { Search } from "../components/filters.js";
import { Empty, Loaded } from "../components/notices.js";
import { Facts, PageHead } from "../components/page.js";
import { instanceName } from "../components/runs.js";
import { Pager, Table } from "../components/table.js";
import { Ago, Time } from "../components/time.js";

export const Assets = (props) => html`<${props.query.uri ? Asset : List} ...${props} />`;

function Dags({ namespace, dags: { shown, total } }) {
  if (!total) return html`<span class="muted">–</span>`;
  return html`${shown.map(
      ({ dag, id, task }) => html`<a class="clipped" href=${dagLink(namespace, dag, "", { search: task })}>
        ${id}${task && html`<span class="muted"> · ${task}</span>`}
      </a>`,
    )}${total > shown.length && html`<span class="muted">and ${count(total - shown.length)} more</span>`}`;
}

function List({ namespace, query }) {
  useTitle("Assets", namespace);
  const offset = offsetOf(query);
  const reply = useApi([namespace, "board", "assets"], { search: query.search, offset }, { every: 5000, keep: true });
  const link = (asset) => href([namespace, "assets"], { uri: asset.uri });
  const columns = [
    {
      title: "Asset",
      class: "wide",
      cell: (asset) => html`<a class="name clipped" href=${link(asset)} title=${asset.uri}>${asset.uri}</a>
        ${asset.names.length > 0 && html`<small class="muted clipped">${asset.names.join(", ")}</small>`}`,
    },
    { title: "Updated by", class: "asset-dags", cell: (asset) => html`<${Dags} namespace=${namespace} dags=${asset.producers} />` },
    { title: "Starts", class: "asset-dags", cell: (asset) => html`<${Dags} namespace=${namespace} dags=${asset.consumers} />` },
    !useSession().local && {
      title: "Last update",
      class: "fit",
      cell: ({ events: [last] }) => (last ? html`<${Ago} at=${last.at} />` : html`<span class="muted">Never</span>`),
    },
  ].filter(Boolean);
  const none = query.search
    ? html`<${Empty} title="No asset matches" />`
    : html`<${Empty} title="No assets">An asset shows here once it is among a task's outlets or in a DAG's schedule.<//>`;
  return html`<div class="toolbar"><h1 class="lead">Assets</h1><${Search} label="Search assets" value=${query.search} /></div>
    <${Loaded} reply=${reply}>${({ assets, total, size }) => html`
      ${assets.length ? html`<${Table} label="Assets" columns=${columns} rows=${assets} rowKey=${(asset) => asset.uri} link=${link} />` : none}
      <${Pager} offset=${offset} size=${size} total=${total} />`}
    <//>`;
}

function Asset({ namespace, query: { uri } }) {
  useTitle(uri);
  const { local } = useSession();
  const columns = [
    { title: "Updated", class: "fit", cell: (event) => html`<${Time} at=${event.at} />` },
    { title: "By", class: "asset-dags", cell: ({ source }) => html`<${EventSource} namespace=${namespace} source=${source} />` },
    { title: "Extra", cell: (event) => html`<code class="conf-value">${event.extra}</code>` },
  ];
  return html`<${Loaded} reply=${useApi([namespace, "board", "asset"], { uri }, { every: 5000 })}>${(asset) => html`
    <${PageHead} crumbs=${[["Assets", href([namespace, "assets"])]]} title=${uri} />
    <${Facts} facts=${[
      ["Also named", asset.names.join(", ")],
      ["Updated by", html`<${Dags} namespace=${namespace} dags=${asset.producers} />`],
      ["Starts", html`<${Dags} namespace=${namespace} dags=${asset.consumers} />`],
    ]} />
    ${asset.events.length
      ? html`<${Table} label="Updates" columns=${columns} rows=${asset.events} />`
      : html`<${Empty} title="No updates">${local ? "Local runs keep no record of them." : "Nothing has updated it yet."}<//>`}
  `}<//>`;
}

function EventSource({ namespace, source }) {
  if (!source) return html`<span class="muted">An emit action</span>`;
  const link = source.run && taskLink(namespace, source.run, source.task, { index: source.index });
  return html`<${link ? "a" : "span"} class="clipped" href=${link}>${source.id} · ${instanceName(source)}<//>`;
}
