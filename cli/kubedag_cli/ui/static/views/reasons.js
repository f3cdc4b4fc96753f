// Why an instance is as it is: what went wrong, or what holds it back.
import { html } from "../vendor/preact.js";
import { ownFrame } from "../lib/failure.js";
import { count, sentence, waits } from "../lib/format.js";
import { taskLink } from "../lib/router.js";
import { Notice } from "../components/notices.js";
import { StateBadge, describeStates, leadingState, total } from "../components/state.js";
import { Table } from "../components/table.js";
import { Ago } from "../components/time.js";

const RULES = {
  all_success: "all of them have succeeded",
  all_failed: "all of them have failed",
  all_done: "all of them have ended",
  all_done_min_one_success: "all of them have ended, none is skipped and one has succeeded",
  all_done_setup_success: "all of them have ended, and a setup has succeeded",
  all_skipped: "all of them are skipped",
  one_success: "one of them has succeeded",
  one_failed: "one of them has failed",
  one_done: "one of them has succeeded or failed",
  none_failed: "all of them have succeeded or are skipped",
  none_failed_min_one_success: "none of them has failed, and one has succeeded",
  none_skipped: "all of them have ended, and none is skipped",
};
const BY_RULE = "It was skipped, because of its upstream tasks.";

export function Failure({ chosen, sourceLink }) {
  const frame = ownFrame(chosen);
  return html`<section class="notice error failure" aria-label="Failure">
    <strong class="mono">${chosen.error || "It failed without an error."}</strong>
    ${frame && html`<p class="mono"><a href=${sourceLink}>${frame.file}:${frame.line}</a><span class="clipped">${frame.code}</span></p>`}
  </section>`;
}

function standing({ state, waiting, due, marked, stopped, error, placeholder, upstream, chosen, tries }, run) {
  if (marked) return "Its state was set by hand.";
  if (stopped) return `It was stopped because ${stopped}.`;
  if (state === "up_for_retry") return html`Its next try is due <${Ago} at=${due} />.`;
  if (waiting) return `It ${waits(waiting)}.`;
  if (due) return html`It looks again <${Ago} at=${due} />.`;
  if (state === "pending") return run.live ? "It waits for its upstream tasks." : "The run ended before it could start.";
  if (state === "queued") return "It waits for a free worker.";
  if (state === "upstream_failed") return "It did not run, because of its upstream tasks.";
  if (state === "failed") return (!chosen || (chosen.number === tries && error !== chosen.error)) && sentence(error);
  if (state !== "skipped") return null;
  if (error) return `It skipped itself: ${error}`;
  const branch = upstream.find((each) => each.rules_out);
  if (branch) return `It was skipped, because ${branch.task} did not choose it.`;
  const allWell = upstream.every((each) => each.states.success === total(each.states));
  return placeholder && allWell ? "It was skipped, because there was nothing to map over." : upstream.length > 0 && BY_RULE;
}

export function Reasons({ namespace, run, instance }) {
  const { upstream, upstream_count, rule } = instance;
  const text = standing(instance, run);
  const byRule = instance.state === "skipped" ? text === BY_RULE : upstream.length > 0;
  const link = (each) => taskLink(namespace, run.run, each.task, { index: each.index, state: total(each.states) > 1 && each.states.failed ? "failed" : null });
  const columns = [
    { title: "Upstream task", class: "fit", cell: (each) => html`<a class="name" href=${link(each)}>${each.task}</a>` },
    { title: "State", class: "fit", cell: (each) => html`<${StateBadge} state=${leadingState(each.states)} />` },
    { title: "", class: "muted", cell: (each) => (each.rules_out ? "Did not choose this task" : total(each.states) > 1 && describeStates(each.states)) },
  ];
  return html`
    ${text && html`<${Notice}>${text}${byRule && RULES[rule] && html` By its trigger rule, <code>${rule}</code>, it runs once ${RULES[rule]}.`}<//>`}
    ${upstream.length > 0 && html`<${Table} label="Upstream tasks" columns=${columns} rows=${upstream} link=${link} />`}
    ${upstream_count > upstream.length && html`<p class="muted">and ${count(upstream_count - upstream.length)} more</p>`}`;
}
