// Runs as the board gives them.
import { html } from "../vendor/preact.js";
import { duration, sentence, utc } from "../lib/format.js";
import { runLink, taskLink } from "../lib/router.js";
import { STATES, StateIcon } from "./state.js";

export function runTitle(run) {
  const took = run.started && run.ended ? ` in ${duration(run.ended - run.started)}` : "";
  return `${run.name}\n${STATES[run.state].label}${took}\n${utc(run.logical_date)} UTC`;
}

export const instanceName = ({ task, index }) => task + index.map((position) => `[${position}]`).join("");

const failureLink = (namespace, run, failure) =>
  failure?.task ? taskLink(namespace, run, failure.task, { index: failure.index, tab: "log" }) : runLink(namespace, run);

/** The newest is at the right. */
export const RunStrip = ({ namespace, runs }) =>
  html`<span class="run-strip">${runs.toReversed().map(
    (run, at) => html`<a key=${run.name} href=${runLink(namespace, run.name)} title=${runTitle(run)}
      tabindex=${at === runs.length - 1 ? 0 : -1}><${StateIcon} state=${run.state} aria-label=${runTitle(run)} /></a>`,
  )}</span>`;

export function FailureLink({ namespace, run: { name, failure } }) {
  const message = failure?.task ? failure.message : sentence(failure?.message || "the run could not go on");
  return html`<a class="failure-link clipped" href=${failureLink(namespace, name, failure)} title=${message}>
    <strong>${failure?.task ? instanceName(failure) : name}</strong> ${message}
  </a>`;
}
