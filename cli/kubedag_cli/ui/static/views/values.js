// A try's XComs and rendered fields.
import { html, useState } from "../vendor/preact.js";
import { download, useApi } from "../lib/api.js";
import { bytes, count, plural } from "../lib/format.js";
import { withQuery } from "../lib/router.js";
import { Empty, Loaded, Notice } from "../components/notices.js";
import { SideList } from "../components/page.js";

const NUMERIC = /^(u?int|float|double|decimal)/i;

function Frame({ columns, rows, shape }) {
  const align = (at) => (NUMERIC.test(columns[at]?.[1]) ? "number" : columns[at]?.[1] === "index" ? "muted" : null);
  const width = columns.filter(([, type]) => type !== "index").length;
  return html`<div class="scrolls" tabindex="0">
      <table class="table frame-table" aria-label="Preview">
        <thead><tr>${columns.map(([name, type], at) => html`<th scope="col" class=${align(at)}><b>${name}</b>${type}</th>`)}</tr></thead>
        <tbody>${rows.map((row) => html`<tr>${row.map((cell, at) => html`<td class=${align(at)}>${cell}</td>`)}</tr>`)}</tbody>
      </table>
    </div>
    <footer class="muted">
      ${rows.length < shape[0] && `${count(rows.length)} of `}${plural(shape[0], "row")}, ${width < shape[1] && `${width} of `}${plural(shape[1], "column")}
    </footer>`;
}

function Value({ path, query, name }) {
  const [error, setError] = useState();
  const save = () => download([...path, "value", "file"], query).then(setError, setError);
  return html`<section class="card value" aria-label=${name}><${Loaded} reply=${useApi([...path, "value"], query)}>${(value) => html`
    <header class="toolbar">
      <h2 class="mono">${name}</h2>
      <span class="muted">${value.summary} · ${bytes(value.size)}</span>
      <button class="end" onClick=${save} title="The whole value, with nothing masked">Download .${value.file}</button>
    </header>
    ${error && html`<${Notice} kind="error">${error.message}<//>`}
    ${value.backend && html`<p class="muted">What ${value.backend} stored in place of the value.</p>`}
    ${value.rows && value.columns && value.shape ? html`<${Frame} ...${value} />` : html`<pre>${value.text ?? "It has no preview."}</pre>`}
    ${value.file === "xcom" && html`<footer class="muted">In Python, <code>kubedag.xcom.files.load(path)</code> opens the download.</footer>`}
  `}<//></section>`;
}

export function Values({ path, which, chosen: { keys, key_count, outcome }, query }) {
  if (!keys.length) return html`<${Empty} title="No XComs">${outcome ? "This try returned and pushed nothing." : "They show when the try has ended."}<//>`;
  const position = Math.max(0, keys.indexOf(query.key));
  const items = keys.map((key) => [key, withQuery({ key })]);
  const rest = key_count > keys.length && html`and ${count(key_count - keys.length)} more, for <code>kubedag xcom --key</code>`;
  return html`<div class=${keys.length > 1 ? "with-list" : null}>
    ${keys.length > 1 && html`<${SideList} label="Keys" items=${items} current=${keys[position]}>${rest}<//>`}
    <${Value} key=${`${position} ${outcome}`} path=${path} query=${{ ...which, position }} name=${keys[position]} />
  </div>`;
}

export function Fields({ path, which, chosen, over }) {
  const every = over ? 0 : (fields) => (Object.keys(fields).length ? 0 : 2000);
  const none = chosen.outcome
    ? "The task has no templated values, or failed before they were rendered. Once a run holds 8 MiB of them, quick successes keep none."
    : "If the task has any, they show within seconds of its start.";
  return html`<${Loaded} reply=${useApi([...path, "rendered"], which, { every })}>${(fields) =>
    Object.keys(fields).length
      ? Object.entries(fields).map(
          ([name, text]) => html`<section class="card value" aria-label=${name}><header><h2 class="mono">${name}</h2></header><pre>${text}</pre></section>`,
        )
      : html`<${Empty} title="No rendered fields">${none}<//>`}<//>`;
}
