// Controls whose state is in the link.
import { html, useEffect, useRef, useState } from "../vendor/preact.js";
import { count } from "../lib/format.js";
import { useKeys } from "../lib/keys.js";
import { setQuery } from "../lib/router.js";
import { focusRow } from "../lib/rows.js";
import { STATES } from "./state.js";

/** Sets the query's `name` once typing pauses, and goes back to the first page. */
export function Search({ label, name = "search", value = "", onEnter = () => focusRow(1) }) {
  const input = useRef();
  const [typed, setTyped] = useState(null);
  useKeys({ "/": [label, () => input.current.select()] });
  useEffect(() => {
    if (typed === null) return;
    if (typed === value) return setTyped(null);
    const timer = setTimeout(() => setQuery({ [name]: typed, offset: null }), 120);
    return () => clearTimeout(timer);
  }, [typed, value]);
  function leave(event) {
    if (event.key === "Escape" && !event.target.value) event.target.blur();
    if (event.key !== "ArrowDown" && event.key !== "Enter") return;
    event.preventDefault();
    onEnter();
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

/** Offers the states that occur in counts such as `{success: 3, failed: 1}`, and the chosen one. */
export function StateChoice({ states, value, all }) {
  const offered = Object.keys(STATES).filter((state) => states[state] || state === value);
  const options = [["", "All", all], ...offered.map((state) => [state, STATES[state].label, states[state] ?? 0])];
  return html`<${Choice} name="state" value=${value} options=${options} />`;
}
