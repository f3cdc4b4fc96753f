// A DAG's runs by its tasks, with the newest run at the right.
import { html } from "../vendor/preact.js";
import { useApi } from "../lib/api.js";
import { count, duration, plural, utc } from "../lib/format.js";
import { offsetOf, runLink, setQuery, taskLink, withQuery } from "../lib/router.js";
import { Choice, Search } from "../components/filters.js";
import { Empty, Loaded } from "../components/notices.js";
import { runTitle } from "../components/runs.js";
import { STATES, StateIcon } from "../components/state.js";
import { Pager, Step } from "../components/table.js";

export function Grid({ namespace, dag, query }) {
  const [older, offset, closed] = [offsetOf(query, "older"), offsetOf(query), query.closed?.split(",") ?? []];
  const asked = { dag: dag.name, older, offset, search: query.search, failed: query.show === "failed", closed: JSON.stringify(closed) };
  const reply = useApi([namespace, "board", "grid"], asked, { every: 1500, keep: true });
  return html`<${Loaded} reply=${reply}>${({ runs, rows, total, size }) => {
    if (!total.runs) return html`<${Empty} title="No runs yet">Its runs will show here, with the state of each task.<//>`;
    return html`<div class="toolbar">
        <${Search} label="Search tasks" value=${query.search} />
        <${Choice} name="show" value=${query.show} options=${[["", "All tasks"], ["failed", "With failures"]]} />
        <nav class="pager end" aria-label="Runs">
          <span class="muted">${runs.length < total.runs && `${count(runs.length)} of `}${plural(total.runs, "run")}</span>
          ${(older > 0 || total.runs > size.runs) && html`
            <${Step} link=${older + size.runs < total.runs && withQuery({ older: older + size.runs })}>Older<//>
            <${Step} link=${older > 0 && withQuery({ older: Math.max(0, older - size.runs) || null })}>Newer<//>`}
        </nav>
      </div>
      <div class="card scrolls">
        <table class="grid" aria-label="Runs by tasks" onKeyDown=${moveFocus}>
          <${Head} namespace=${namespace} runs=${runs.toReversed()} />
          <tbody>${rows.map((row) => html`<${Row} key=${row.id} namespace=${namespace} row=${row} runs=${runs} closed=${closed} />`)}</tbody>
        </table>
        ${!rows.length && html`<${Empty} title="No task matches" />`}
      </div>
      <${Pager} offset=${offset} size=${size.rows} total=${total.rows} />`;
  }}<//>`;
}

function Head({ namespace, runs }) {
  const now = Date.now() / 1000;
  const took = (run) => (run.started && (run.ended || run.state === "running") ? (run.ended ?? now) - run.started : 0);
  const longest = Math.max(0.001, ...runs.map(took));
  // Counted from the newest, which always has one. Each needs the room of five columns.
  const dated = (at) => (runs.length - 1 - at) % 5 === 0;
  return html`<thead>
    <tr>
      <td class="grid-scale muted">${duration(longest)}</td>
      ${runs.map(
        (run, at) => html`<th key=${run.name} scope="col" class="state-${run.state}">
          ${dated(at) && html`<time class="muted">${utc(run.logical_date).slice(5, 16)}</time>`}
          <a href=${runLink(namespace, run.name)} title=${runTitle(run)} aria-label=${runTitle(run)} tabindex=${at === runs.length - 1 ? 0 : -1}>
            <span class="grid-bar" style=${{ height: `${2 + (46 * took(run)) / longest}px` }} /><${StateIcon} state=${run.state} />
          </a>
        </th>`,
      )}
      <td class="grid-rest" />
    </tr>
  </thead>`;
}

function Row({ namespace, row, runs, closed }) {
  const isClosed = closed.includes(row.id);
  const toggle = () => setQuery({ closed: isClosed ? closed.filter((id) => id !== row.id) : [...closed, row.id] });
  const name = row.depth ? row.id.slice(row.id.lastIndexOf(".") + 1) : row.id;
  const cell = (run, at) => {
    const states = Object.keys(STATES).filter((state) => row.cells[at]?.includes(state));
    if (!states.length) return html`<td key=${run.name} />`;
    const title = `${row.id}: ${states.map((state) => STATES[state].label).join(", ")}\n${run.name}`;
    const link = row.kind === "group" ? runLink(namespace, run.name, "", { search: `${row.id}.` }) : taskLink(namespace, run.name, row.id);
    return html`<td key=${run.name}>
      <a href=${link} title=${title} aria-label=${title} tabindex="-1"><${StateIcon} state=${states[0]} /></a>
    </td>`;
  };
  return html`<tr data-row>
    <th scope="row" class=${row.kind} title=${row.kind === "removed" ? `${row.id} is no longer in the DAG` : row.id}
      style=${{ paddingLeft: `${14 + 16 * row.depth}px` }}>
      ${row.kind === "group" ? html`<button aria-expanded=${!isClosed} onClick=${toggle}>${name}</button>` : name}
    </th>
    ${runs.map(cell).reverse()}
    <td />
  </tr>`;
}

/** The arrow keys go to the nearest cell with a link, since thousands of tab stops would be of no use. */
function moveFocus(event) {
  const [down, right] = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] }[event.key] ?? [];
  if (down === undefined || event.altKey || event.metaKey) return;
  event.preventDefault();
  const from = event.target.closest("td, th");
  for (let far = 1; ; far++) {
    const cell = event.currentTarget.rows[from.parentElement.rowIndex + far * down]?.cells[from.cellIndex + far * right];
    const control = cell?.querySelector("a, button");
    if (!cell || control) return control?.focus();
  }
}
