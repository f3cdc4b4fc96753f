// What stands in for content that is not there.
import { html } from "../vendor/preact.js";
import { refreshAll } from "../lib/api.js";
import { sentence } from "../lib/format.js";

const TITLES = { 0: "No connection", 400: "That cannot be shown", 401: "Not signed in", 403: "Not allowed", 404: "Not found" };

/** A message of the server, where backticks mark code. */
export const message = (text) => sentence(text).split(/`([^`]+)`/).map((part, at) => (at % 2 ? html`<code>${part}</code>` : part));

export const Empty = ({ title, children }) => html`<div class="empty"><h2>${title}</h2><p>${children}</p></div>`;

export const Loading = () => html`<div class="loading" role="status" aria-label="Loading"><span /></div>`;

/** The kind is `error`, `warning` or `info`. */
export const Notice = ({ kind = "info", children }) =>
  html`<div class="notice ${kind}" role=${kind === "error" ? "alert" : "status"}>${children}</div>`;

export const Problem = ({ error, retry = refreshAll }) =>
  html`<div class="empty" role="alert">
    <h2>${TITLES[error.status] ?? "Something went wrong"}</h2>
    <p>${message(error.message)}</p>
    <button onClick=${retry}>Try again</button>
  </div>`;

/** Shows what useApi gave: `<${Loaded} reply=${reply}>${(data) => ...}<//>`. */
export function Loaded({ reply: { data, error }, children }) {
  if (data === undefined) return error ? html`<${Problem} error=${error} />` : html`<${Loading} />`;
  return html`${error && html`<${Notice} kind="warning">This may be out of date: ${error.message}<//>`}${children(data)}`;
}
