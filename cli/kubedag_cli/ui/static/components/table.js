import { html } from "../vendor/preact.js";
import { count } from "../lib/format.js";
import { go, withQuery } from "../lib/router.js";

/**
 * A column is `{title, cell: (row) => content, class}`; the classes `number`, `fit` and `wide` align and size it.
 * With `link`, a click anywhere on a row follows it, and j and k step through the rows' first links.
 */
export function Table({ label, columns, rows, rowKey, link }) {
  const open = (row) => (event) => {
    if (!event.target.closest("a, button, input, dialog") && getSelection().isCollapsed) go(link(row));
  };
  return html`<div class="card scrolls">
    <table class="table" aria-label=${label}>
      <thead><tr>${columns.map((column) => html`<th scope="col" class=${column.class}>${column.title}</th>`)}</tr></thead>
      <tbody>
        ${rows.map(
          (row, at) => html`<tr key=${rowKey?.(row) ?? at} data-row=${link && ""} onClick=${link && open(row)}>
            ${columns.map((column) => html`<td class=${column.class}>${column.cell(row)}</td>`)}
          </tr>`,
        )}
      </tbody>
    </table>
  </div>`;
}

/** Keeps the offset in the link's query, under `name`. */
export function Pager({ offset, size, total, name = "offset" }) {
  if (total <= size && !offset) return null;
  const step = (title, to, possible) =>
    possible
      ? html`<a class="button" href=${withQuery({ [name]: to || null })}>${title}</a>`
      : html`<button disabled>${title}</button>`;
  return html`<nav class="pager" aria-label="Pages">
    <span class="muted">${count(Math.min(offset + 1, total))}–${count(Math.min(offset + size, total))} of ${count(total)}</span>
    ${step("Previous", Math.max(0, offset - size), offset > 0)}${step("Next", offset + size, offset + size < total)}
  </nav>`;
}
