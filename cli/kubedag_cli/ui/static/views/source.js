// A DAG's files. `?file=F&line=N` links to a line, and F may be a path from a traceback.
import { html, useLayoutEffect, useMemo, useRef, useState } from "../vendor/preact.js";
import { useApi } from "../lib/api.js";
import { count, plural } from "../lib/format.js";
import { subjectOf } from "../lib/subject.js";
import { Loaded, Notice } from "../components/notices.js";
import { SideList } from "../components/page.js";

export function Source(props) {
  const { path, link } = subjectOf(props);
  const { file } = props.query;
  const line = Math.max(1, Number.parseInt(props.query.line) || 1);
  // Another line of the page that is shown needs no request.
  const [page, setPage] = useState({});
  const asked = page.file === file && line >= page.first && line < page.end ? page.line : line;
  const reply = useApi([...path, "source"], { file, line: asked });
  const files = useApi([...path, "files"]);
  const { data } = reply;
  useLayoutEffect(() => data && setPage({ file, line: asked, first: data.first, end: data.first + data.lines.length }), [data]);
  const { names = [], total } = files.data ?? {};
  const rest = total > names.length ? `and ${count(total - names.length)} more` : !reply.error && files.error?.message;
  const listing = (data) => html`<${Listing} data=${data} line=${props.query.line && line} link=${(line) => link("source", { file, line })} />`;
  return html`<div class="source with-list">
    <${SideList} label="Files" items=${names.map((name) => [name, link("source", { file: name })])} current=${data?.file}>${rest}<//>
    <section><${Loaded} reply=${reply}>${listing}<//></section>
  </div>`;
}

function Listing({ data: { file, note, first, total, lines }, line, link }) {
  const list = useRef();
  const rows = useMemo(() => lines.map((pieces, at) => html`<div data-line=${first + at}>
    <a href=${link(first + at)} tabindex="-1" aria-label="Line ${first + at}" data-number=${first + at} />
    <code>${pieces.map(([kind, text]) => (kind ? html`<span class=${kind}>${text}</span>` : text))}</code>
  </div>`), [lines]);
  useLayoutEffect(() => {
    const row = list.current?.querySelector(`[data-line="${line}"]`);
    if (!row) return;
    row.setAttribute("aria-current", "location");
    const { top, bottom } = row.getBoundingClientRect();
    if (top < 0 || bottom > innerHeight) row.scrollIntoView({ block: "center" });
    return () => row.removeAttribute("aria-current");
  }, [lines, line]);
  const end = first + lines.length;
  return html`${note && html`<${Notice}>${note}<//>`}
    <div class="card">
      <header class="toolbar">
        <b class="mono">${file}</b>
        <span class="muted end">${lines.length < total ? `Lines ${count(first)} to ${count(end - 1)} of ${count(total)}` : plural(total, "line")}</span>
        ${first > 1 && html`<a href=${link(first - 1)}>Earlier</a>`}
        ${end <= total && html`<a href=${link(end)}>Later</a>`}
      </header>
      <div class="listing" ref=${list} role="region" aria-label="Source" tabindex="0">${rows}</div>
    </div>`;
}
