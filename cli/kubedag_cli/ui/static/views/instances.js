// The instances of a mapped task, a page at a time.
import { html } from "../vendor/preact.js";
import { offsetOf, taskLink } from "../lib/router.js";
import { Search, StateChoice } from "../components/filters.js";
import { Empty } from "../components/notices.js";
import { StateBadge, total } from "../components/state.js";
import { Pager, Table } from "../components/table.js";
import { Duration, Time } from "../components/time.js";

const PAGE = 100;

export function Instances({ namespace, run, task, page, query }) {
  const link = (row) => taskLink(namespace, run.run, task, { index: row.index });
  const place = (row) => [...row.index, ...Array(page.depth - row.index.length).fill("*")].join(", ");
  const has = (field) => page.rows.some((row) => row[field]);
  const columns = [
    { title: "Index", class: "fit", cell: (row) => html`<a class="name mono" href=${link(row)}>${place(row)}</a>` },
    has("label") && { title: "Label", class: "label", cell: (row) => html`<span class="clipped" title=${row.label}>${row.label}</span>` },
    { title: "State", class: "fit", cell: (row) => html`<${StateBadge} state=${row.state} />` },
    { title: "Tries", class: "fit number", cell: (row) => row.tries || "" },
    { title: "Started", class: "fit task-started", cell: (row) => row.started && html`<${Time} at=${row.started} />` },
    { title: "Duration", class: "fit number", cell: (row) => row.started && html`<${Duration} from=${row.started} to=${row.ended} />` },
    { title: has("error") ? "Error" : "", class: "wide", cell: (row) => html`<span class="muted clipped" title=${row.error}>${row.error}</span>` },
  ].filter(Boolean);
  return html`
    <div class="toolbar">
      <${Search} label="Label or index" value=${query.search} />
      <${StateChoice} states=${page.states} value=${query.state} all=${total(page.states)} />
      <div class="end"><${Pager} offset=${offsetOf(query)} size=${PAGE} total=${page.total} /></div>
    </div>
    ${page.rows.length
      ? html`<${Table} label="Instances" columns=${columns} rows=${page.rows} rowKey=${place} link=${link} />`
      : html`<${Empty} title="No instance matches" />`}`;
}
