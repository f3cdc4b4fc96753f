// One instance: its tries, and the log, XComs and rendered fields of one of them.
import { html } from "../vendor/preact.js";
import { ownFrame } from "../lib/failure.js";
import { runLink, taskLink, withQuery } from "../lib/router.js";
import { Empty } from "../components/notices.js";
import { Facts, Tabs } from "../components/page.js";
import { STATES, StateIcon, stateOf } from "../components/state.js";
import { Duration, Time } from "../components/time.js";
import { Log } from "./log.js";
import { Failure, Reasons } from "./reasons.js";
import { Fields, Values } from "./values.js";

const ENDED = ["success", "failed", "skipped", "upstream_failed", "up_for_retry"];

const Tries = ({ history, chosen }) =>
  html`<nav class="tries" aria-label="Tries">
    ${history.map(
      (each) => html`<a key=${each.number} class=${each.cleared ? "cleared" : null} aria-current=${each.number === chosen.number ? "true" : null}
        href=${withQuery({ try: each === history.at(-1) ? null : each.number })}
        title="Try ${each.number}: ${STATES[stateOf(each)].label}${each.cleared ? ", before it was cleared" : ""}">
        <${StateIcon} state=${stateOf(each)} size="14" />${each.number}
      </a>`,
    )}
  </nav>`;

export function Instance({ namespace, run, task, instance, path, which: asked, query }) {
  const { chosen, history } = instance;
  const reasons = html`<${Reasons} namespace=${namespace} run=${run} instance=${instance} />`;
  if (!chosen) {
    const hadNoWork = instance.state === "success" && !instance.marked;
    return html`${reasons}${hadNoWork && html`<${Empty} title="Nothing to run">It succeeded without a try.<//>`}`;
  }

  const which = { ...asked, try: chosen.number };
  const over = chosen.cleared || chosen.number < instance.tries || ENDED.includes(instance.state);
  const failure = stateOf(chosen) === "failed" ? chosen : null;
  const frame = failure && ownFrame(failure);
  const sourceLink = frame && runLink(namespace, run.run, "source", { file: frame.file, line: frame.line });
  const tabs = [
    { id: "log", title: "Log", view: Log },
    { id: "xcom", title: chosen.key_count ? `XComs (${chosen.key_count})` : "XComs", view: Values },
    { id: "rendered", title: "Rendered fields", view: Fields },
  ];
  const { id, view: View } = tabs.find((tab) => tab.id === query.tab) ?? tabs[0];
  const callbacks = instance.callbacks.map(
    ([callback, event, state]) => html`<a href=${taskLink(namespace, run.run, task, { index: instance.index, callback })}>
      <${StateIcon} state=${state} /> ${event}
    </a>${" "}`,
  );
  return html`
    <${Facts} facts=${[
      [chosen.cleared ? "Try, since cleared" : "Try", html`<${Tries} history=${history} chosen=${chosen} />`],
      ["Started", html`<${Time} at=${chosen.started} />`],
      ["Duration", (chosen.ended || run.live) && html`<${Duration} from=${chosen.started} to=${chosen.ended} />`],
      [namespace === "local" ? "Worker" : "Pod", chosen.worker],
      ["Attempts of this try", chosen.attempts.length > 1 && chosen.attempts.length],
      ["Label", instance.label],
      ["Callbacks", !asked.callback && callbacks.length > 0 && callbacks],
    ]} />
    ${reasons}
    ${failure && html`<${Failure} chosen=${failure} sourceLink=${sourceLink} />`}
    <${Tabs} current=${id} tabs=${tabs.map((tab) => ({ ...tab, href: withQuery({ tab: tab.id, key: null }) }))} />
    <${View} key=${JSON.stringify(which)} ...${{ path, which, chosen, query, failure, sourceLink, over }} />`;
}
