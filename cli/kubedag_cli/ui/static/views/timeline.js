// Where a run's time went: waiting, Pod start and running. A map opens into bands, and those into instances.
import { html } from "../vendor/preact.js";
import { useApi } from "../lib/api.js";
import { count, duration, utc } from "../lib/format.js";
import { offsetOf, runLink, taskLink } from "../lib/router.js";
import { Empty, Loaded } from "../components/notices.js";
import { instanceName } from "../components/runs.js";
import { StateIcon, describeStates, leadingState, stateOf, total } from "../components/state.js";
import { Pager } from "../components/table.js";

const TASKS_A_PAGE = 200;
const PHASES = { waiting: "Waiting", starting: "Pod start", running: "Running" };
const STEPS = [0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 21600, 43200];

export function Timeline({ namespace, run, query }) {
  const scope = { task: query.task, offset: query.offset, size: query.size };
  const reply = useApi([namespace, "runs", run.run, "timeline"], scope, { every: run.live ? 1000 : 0, version: run.ended });
  const links = {
    scope: (changed) => runLink(namespace, run.run, "timeline", changed),
    instance: (task, index, attempt) => taskLink(namespace, run.run, task, { index, try: attempt || null }),
  };
  return html`<${Loaded} reply=${reply}>${(data) => html`<${Chart} data=${data} scope=${scope} links=${links} />`}<//>`;
}

/** A band looks like one attempt: from the first to wait, to start and to run, until the last has ended. */
function spansOf({ spans, band }) {
  if (spans) return spans;
  if (band.queued === null) return [];
  const state = leadingState(band.states);
  const goesOn = ["running", "queued", "up_for_retry", "up_for_reschedule"].some((each) => band.states[each]);
  const launched = band.started !== null && band.launched > band.started ? null : band.launched;
  return [[band.queued, launched, band.started, goesOn ? null : band.ended, 0, state]];
}

function Bars({ lane, now, place, links }) {
  return spansOf(lane).flatMap(([queued, launched, started, ended, attempt, outcome]) => {
    const state = lane.spans ? stateOf({ outcome }) : outcome;
    const parts = [["waiting", queued, launched ?? started], ["starting", launched, started], ["running", started, ended]];
    return parts.filter(([, from]) => from !== null).map(([phase, from, to]) => {
      const took = `${PHASES[phase].toLowerCase()} ${duration((to ?? now) - from)}`;
      const title = `${attempt ? `Try ${attempt}: ` : ""}${took}${phase === "running" && outcome ? `, ${outcome}` : ""}`;
      const style = { left: place(from), width: `calc(${place(to ?? now)} - ${place(from)})` };
      return html`<a class="bar ${phase} state-${state} ${lane.spans ? "" : "band"}" style=${style} title=${title} tabindex="-1"
        href=${lane.spans ? links.instance(lane.task, lane.index, attempt) : null} />`;
    });
  });
}

function Lane({ lane, scope, links, ...rest }) {
  const { band, task, index } = lane;
  const size = total(band.states);
  const name = scope.task ? `[${index}]${size > 1 ? ` to [${lane.last_index}]` : ""}` : task;
  const link = size === 1 ? links.instance(task, index) : links.scope(scope.task ? { task, offset: lane.first || null, size } : { task });
  const time = (phase) => band[phase][0] > 0 && (size > 1 ? `⌀ ${duration(band[phase][1] / band[phase][0])}` : duration(band[phase][1]));
  const [longest, slowest] = (size > 1 && band.slowest) || [];
  return html`<tr data-row>
    <th scope="row"><span title=${describeStates(band.states)}>
      <${StateIcon} state=${leadingState(band.states)} /><a class="name clipped" href=${link} title=${name}>${name}</a>
      ${size > 1 && !scope.task && html`<span class="tag">× ${count(size)}</span>`}
      ${size > 1 && band.states.failed > 0 && html`<span class="tag">${count(band.states.failed)} failed</span>`}
      ${band.retries > 0 && html`<span class="tag">${count(band.retries)} ${band.retries === 1 ? "retry" : "retries"}</span>`}
    </span></th>
    <td class="track"><div><${Bars} lane=${lane} links=${links} ...${rest} /></div></td>
    ${Object.keys(PHASES).map((phase) => html`<td class="number">${time(phase)}</td>`)}
    <td class="number">
      ${slowest && html`<a href=${links.instance(task, slowest)} title=${instanceName({ task, index: slowest })}>${duration(longest)}</a>`}
    </td>
  </tr>`;
}

function Chart({ data, scope, links }) {
  const { lanes, seconds } = data;
  const spans = lanes.flatMap(spansOf);
  // Within a map the axis covers only what is shown, and the wait that all share is cut short.
  const begun = spans.flatMap(([, launched, started]) => launched ?? started ?? []);
  const closer = scope.task && begun.length > 0;
  const end = closer ? Math.max(...spans.map((span) => span[3] ?? seconds)) : seconds;
  const start = closer ? Math.max(Math.min(...spans.map((span) => span[0])), 1.08 * Math.min(...begun) - 0.08 * end) : 0;
  const length = Math.max(end - start, 0.001);
  const place = (time) => `${(100 * Math.min(1, Math.max(0, (time - start) / length))).toFixed(3)}%`;
  const step = STEPS.find((each) => each >= length / 7) ?? 86400 * Math.ceil(length / 7 / 86400);
  const ticks = Array.from({ length: 8 }, (_, at) => (Math.ceil(start / step) + at) * step).filter((time) => time < end - length / 20);
  const label = (time) => (step < 60 ? `${Number(time.toFixed(3))} s` : duration(time).replace(/ 0 \w+$/, ""));
  const shown = lanes.reduce((sum, lane) => sum + total(lane.band.states), 0);
  return html`<div class="toolbar">
      ${scope.task && html`<a href=${links.scope({})}>All tasks</a><span class="muted">/</span>
        ${scope.size ? html`<a href=${links.scope({ task: scope.task })}>${scope.task}</a>` : html`<b>${scope.task}</b>`}`}
      ${scope.task
        ? shown < data.total && html`<span class="muted">${count(shown)} of ${count(data.total)} instances</span>`
        : html`<${Pager} offset=${offsetOf(scope)} size=${TASKS_A_PAGE} total=${data.total} />`}
      <span class="legend end">
        ${Object.entries(PHASES).map(([phase, title]) => html`<span><i class="bar ${phase} state-success" />${title}</span>`)}
        ${lanes.some((lane) => !lane.spans) && html`<span><i class="bar running band state-success" />Many, first to last</span><span>⌀ mean</span>`}
      </span>
    </div>
    ${lanes.length === 0 ? html`<${Empty} title="Nothing to show" />` : html`<div class="card"><table class="timeline" aria-label="Timeline"
      style=${{ "--step": `${(100 * step) / length}cqw`, "--first": `${(100 * (ticks[0] - start)) / length}cqw` }}>
      <thead><tr>
        <th>${scope.task ? "Index" : "Task"}</th>
        <th class="track" aria-label="Time since the run's start"><div>
          ${ticks.map((time) => html`<span style=${{ left: place(time) }} title="${utc(data.started + time)} UTC">${label(time)}</span>`)}
        </div></th>
        ${[...Object.values(PHASES), "Slowest"].map((title) => html`<th class="number">${title}</th>`)}
      </tr></thead>
      <tbody>${lanes.map(
        (lane) => html`<${Lane} key="${lane.task} ${lane.first}" lane=${lane} scope=${scope} links=${links} now=${seconds} place=${place} />`,
      )}</tbody>
    </table></div>`}`;
}
