// Controls whose state is in the link.
import { html, useEffect, useRef, useState } from "../vendor/preact.js";
import { count } from "../lib/format.js";
import { useKeys } from "../lib/keys.js";
import { setQuery } from "../lib/router.js";
import { focusRow } from "../lib/rows.js";

/** Sets `search` once typing pauses, and goes back to the first page. */
export function Search({ label, value = "" }) {
  const input = useRef();
  const [typed, setTyped] = useState(null);
  useKeys({ "/": [label, () => input.current.select()] });
  useEffect(() => {
    if (typed === null) return;
    if (typed === value) return setTyped(null);
    const timer = setTimeout(() => setQuery({ search: typed, offset: null }), 120);
    return () => clearTimeout(timer);
  }, [typed, value]);
  function leave(event) {
    if (event.key === "Escape" && !event.target.value) event.target.blur();
    if (event.key !== "ArrowDown" && event.key !== "Enter") return;
    event.preventDefault();
    focusRow(1);
  }
  return html`<input ref=${input} class="search" type="search" placeholder=${label} aria-label=${label}
    value=${typed ?? value} onInput=${(event) => setTyped(event.target.value)} onKeyDown=${leave} />`;
}

/** One of several `[value, title, count]`, for the query's `name`. The value "" means all. */
export const Choice = ({ name, value = "", options }) =>
  html`<div class="choice" role="group" aria-label="Filter">
    ${options.map(
      ([each, title, number]) => html`<button key=${each} aria-pressed=${each === value}
        onClick=${() => setQuery({ [name]: each, offset: null })}>
        ${title}${number != null && html` <span class="muted number">${count(number)}</span>`}
      </button>`,
    )}
  </div>`;
