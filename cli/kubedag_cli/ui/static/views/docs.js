// The docs of a DAG, its groups and its tasks.
import { html } from "../vendor/preact.js";
import { useApi } from "../lib/api.js";
import { count } from "../lib/format.js";
import { offsetOf } from "../lib/router.js";
import { subjectOf } from "../lib/subject.js";
import { Empty, Loaded } from "../components/notices.js";

const TAGS = new Set("p em strong s code pre blockquote ul ol li hr br table thead tbody tr th td".split(" "));

function element(node) {
  if (typeof node === "string") return node;
  const [tag, attribute, nodes] = node;
  const children = nodes.map(element);
  if (tag === "a" && /^(https?:\/\/|mailto:)/i.test(attribute)) return html`<a href=${attribute} target="_blank" rel="noreferrer">${children}</a>`;
  // Below the page's own headings.
  if (/^h\d$/.test(tag)) return html`<${`h${Math.min(6, Number(tag[1]) + 2)}`}>${children}<//>`;
  return TAGS.has(tag) ? html`<${tag} start=${tag === "ol" ? (attribute ?? 1) : undefined}>${children}<//>` : children;
}

export function Docs(props) {
  const { path, link } = subjectOf(props);
  const { task } = props.query;
  const offset = offsetOf(props.query);
  return html`<${Loaded} reply=${useApi([...path, "docs"], { task, offset })}>${({ docs, total }) => html`<div class="docs">
    ${(task || offset > 0) && html`<a href=${link("docs")}>All docs</a>`}
    ${!total && html`<${Empty} title=${task ? `${task} has no docs` : "No docs"}>They come from docstrings and doc_md, or from doc in YAML.<//>`}
    ${docs.map(({ ids, count: owners, tree }) => html`<article class="card">
      ${owners > 0 && html`<h2 class="mono">${ids.join(", ")}${owners > ids.length && ` and ${count(owners - ids.length)} more`}</h2>`}
      <div class="prose">${tree.map(element)}</div>
    </article>`)}
    ${offset + docs.length < total && html`<a href=${link("docs", { offset: offset + docs.length })}>More docs</a>`}
  </div>`}<//>`;
}
