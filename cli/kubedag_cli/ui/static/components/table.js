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

/** A link that looks like a button, which is disabled without one. */
export const Step = ({ link, children }) =>
  link ? html`<a class="button" href=${link}>${children}</a>` : html`<button disabled>${children}</button>`;

/** Keeps the offset in the link's query, under `name`. */
export function Pager({ offset, size, total, name = "offset" }) {
  if (total <= size && !offset) return null;
  const at = (to) => withQuery({ [name]: Math.max(0, to) || null });
  return html`<nav class="pager" aria-label="Pages">
    <span class="muted">${count(Math.min(offset + 1, total))}–${count(Math.min(offset + size, total))} of ${count(total)}</span>
    <${Step} link=${offset > 0 && at(offset - size)}>Previous<//>
    <${Step} link=${offset + size < total && at(offset + size)}>Next<//>
  </nav>`;
}
