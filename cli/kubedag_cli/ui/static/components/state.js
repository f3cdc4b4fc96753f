// States of runs and instances. Each has a shape as well as a colour. The class `state-NAME` sets `--state`.
import { html } from "../vendor/preact.js";
import { count } from "../lib/format.js";

/** The most telling first. A glyph is a stroke in a box of 16 by 16. */
export const STATES = {
  failed: { label: "Failed", glyph: "M5.5 5.5l5 5m0-5l-5 5", solid: true },
  up_for_retry: { label: "Up for retry", glyph: "M10.8 8.6A2.9 2.9 0 1 1 9.7 5.7M10.3 4.2v2.1H8.2" },
  running: { label: "Running", glyph: "M6.6 5.5v5L10.6 8z", solid: true },
  up_for_reschedule: { label: "Waiting", glyph: "M6.5 5.5v5m3-5v5" },
  queued: { label: "Queued", glyph: "M8 4.8V8l2.2 1.4" },
  upstream_failed: { label: "Upstream failed", glyph: "M8 4.8v3.7M8 11v.1" },
  pending: { label: "Pending", glyph: "" },
  success: { label: "Success", glyph: "M5 8.2l2.1 2.1L11 6", solid: true },
  skipped: { label: "Skipped", glyph: "M5.5 10.5l5-5" },
};

/** The one state that stands for counts such as `{success: 3, failed: 1}`. */
export const leadingState = (states) => Object.keys(STATES).find((state) => states[state]) ?? "pending";
export const total = (states) => Object.values(states).reduce((sum, number) => sum + number, 0);

// An attempt that ends in `waiting` is a sensor's check, or hands over to a container.
const OUTCOMES = { success: "success", skipped: "skipped", waiting: "up_for_reschedule" };
/** Of a try or an attempt. */
export const stateOf = ({ outcome }) => (outcome ? (OUTCOMES[outcome] ?? "failed") : "running");

export const describeStates = (states) =>
  Object.keys(STATES)
    .filter((state) => states[state])
    .map((state) => `${count(states[state])} ${STATES[state].label.toLowerCase()}`)
    .join(", ");

/** It also works inside an SVG, given `x` and `y`. */
export function StateIcon({ state, size = 16, ...rest }) {
  const { label, glyph, solid } = STATES[state];
  return html`<svg class="state-icon state-${state} ${solid ? "solid" : ""}" width=${size} height=${size}
    viewBox="0 0 16 16" role="img" aria-label=${label} ...${rest}>
    <circle cx="8" cy="8" r="6.75" /><path d=${glyph} />
  </svg>`;
}

export const StateBadge = ({ state }) =>
  html`<span class="badge state-${state}"><${StateIcon} state=${state} aria-hidden="true" />${STATES[state].label}</span>`;

export const StateBar = ({ states }) =>
  html`<span class="state-bar" role="img" aria-label=${describeStates(states)} title=${describeStates(states)}>
    ${Object.keys(STATES).filter((state) => states[state]).map(
      (state) => html`<span class="state-${state}" style=${{ flexGrow: states[state] }} />`,
    )}
  </span>`;
