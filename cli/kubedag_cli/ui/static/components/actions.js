// The buttons that change something. One that the user may not use says why, and Kubernetes has the last word.
import { html, useState } from "../vendor/preact.js";
import { post, refreshAll, useApi } from "../lib/api.js";
import { sentence } from "../lib/format.js";
import { useKeys } from "../lib/keys.js";
import { useSession } from "../lib/session.js";
import { Check, FormDialog } from "./form.js";
import { instanceName } from "./runs.js";
import { toast } from "./toast.js";
import { Trigger } from "./trigger.js";

/** For each of `trigger`, `change` and `pause`, why the user may not. Empty while that is unknown. */
export const useObjections = (namespace, dag) =>
  useApi(useSession().local ? null : [namespace, "rights"], { dag }).data ?? {};

const NOT_DEPLOYED = "This DAG is not deployed. Deploy it, or start it from its file with kubedag run --cluster.";

/** It is never `disabled`, so that keyboards and touch screens can also get at the reason. */
function Action({ title, hotkey, objection, dialog, ...rest }) {
  const [open, setOpen] = useState(false);
  const press = () => (objection ? toast(objection, "warning") : setOpen(true));
  useKeys(hotkey ? { [hotkey]: [title, press] } : {});
  return html`<button aria-disabled=${Boolean(objection)} title=${objection} onClick=${press} ...${rest}>${title}</button>
    ${open && dialog(() => setOpen(false))}`;
}

export function TriggerButton({ namespace, dag, objections, ...rest }) {
  const title = useSession().local ? "Run" : "Trigger";
  const dialog = (close) => html`<${Trigger} namespace=${namespace} dag=${dag.name} title="${title} ${dag.id}" onClose=${close} />`;
  const absent = !useSession().local && !dag.deployed && NOT_DEPLOYED;
  return html`<${Action} title=${title} objection=${objections.trigger ?? (absent || null)} dialog=${dialog} ...${rest} />`;
}

export function PauseSwitch({ namespace, dag, objections }) {
  const [wanted, setWanted] = useState(null);
  const paused = wanted ?? dag.paused;
  async function toggle() {
    if (objections.pause) return toast(objections.pause, "warning");
    if (wanted !== null) return;
    setWanted(!paused);
    await post([namespace, "dags", dag.name, "pause"], { paused: !paused }).then(
      (reply) => {
        toast(reply.message);
        // The switch would otherwise flick back until the next reply.
        dag.paused = !paused;
      },
      (error) => toast(error.message, "error"),
    );
    setWanted(null);
    refreshAll();
  }
  return html`<button class="switch" role="switch" aria-checked=${!paused} aria-label="Schedule of ${dag.id}"
    aria-disabled=${Boolean(objections.pause)} title=${objections.pause ?? (paused ? "Resume" : "Pause")} onClick=${toggle} />`;
}

/** Asks before it creates a DAGAction of this kind. */
function Change({ namespace, run, kind, fields, onClose, children, ...rest }) {
  const [latest, setLatest] = useState(false);
  const canUpgrade = ["retry", "clear"].includes(kind) && !run.live && run.started && !run.undeployed;
  async function submit() {
    const reply = await post([namespace, "runs", run.run, kind], { ...fields, ...(canUpgrade && { latest }) });
    onClose();
    toast(sentence(reply.message));
    refreshAll();
  }
  return html`<${FormDialog} submit=${submit} onClose=${onClose} focusVerb ...${rest}>
    <p>${children}</p>
    ${canUpgrade && html`<${Check} checked=${latest} onChange=${setLatest}>Use the DAG as it is deployed now<//>`}
  <//>`;
}

function changer(namespace, run, objection) {
  return ({ title, hotkey, heading, verb = title, text, ...change }) => {
    const dialog = (close) =>
      html`<${Change} namespace=${namespace} run=${run} title=${heading} verb=${verb} onClose=${close} ...${change}>${text}<//>`;
    return html`<${Action} key=${title} title=${title} hotkey=${hotkey} objection=${objection} dialog=${dialog} />`;
  };
}

export function RunActions({ namespace, run }) {
  const { local } = useSession();
  const objections = useObjections(namespace);
  const button = changer(namespace, run, objections.change);
  const again = (close) =>
    html`<${Trigger} namespace=${namespace} dag=${run.dag_name} run=${run} title="A new run of ${run.dag}" onClose=${close} />`;
  const absent = run.undeployed ? NOT_DEPLOYED : null;
  const fresh = html`<${Action} key="new" title="New run" hotkey="t" objection=${objections.trigger ?? absent} dialog=${again} />`;
  if (local) return fresh;
  return [
    (run.state === "failed" || run.failures.length > 0) && button({
      kind: "retry",
      title: "Retry",
      hotkey: "r",
      heading: `Retry ${run.run}?`,
      text: "What failed or was stopped runs again, with what follows it. Other results are kept.",
    }),
    run.started && button({
      kind: "clear",
      title: "Clear all",
      heading: `Clear all of ${run.run}?`,
      text: "Every task runs again, and its values are replaced. Earlier logs are kept.",
      danger: true,
    }),
    run.live && button({
      kind: "cancel",
      title: "Cancel",
      verb: "Cancel the run",
      heading: `Cancel ${run.run}?`,
      text: "Running instances fail, and the rest are skipped. Teardowns still run, until a second cancel.",
      danger: true,
    }),
    fresh,
  ];
}

/** For a task, a group or, with `index`, one instance. `run` is what useRun gives. */
export function TaskActions({ namespace, run, task, index = [] }) {
  const { local } = useSession();
  const button = changer(namespace, run, useObjections(namespace).change);
  const name = instanceName({ task, index });
  if (local) {
    const alone = (close) => html`<${Trigger} namespace=${namespace} dag=${run.dag_name} run=${run} task=${task}
      title="Run ${task} alone, on this run's values" onClose=${close} />`;
    return html`<${Action} title="Run again" hotkey="r" dialog=${alone} />`;
  }
  const mark = (state, text) =>
    button({ kind: "mark", fields: { task, index, state }, title: `Mark ${state}`, heading: `Mark ${name} as ${state}?`, text, danger: state === "failed" });
  return [
    button({
      kind: "clear",
      fields: { task, index },
      title: "Clear",
      hotkey: "r",
      heading: `Clear ${name}?`,
      text: "It runs again, with everything downstream. Other results are kept.",
    }),
    mark("success", "It gets this state without running, and stores no value. What it had blocked goes on."),
    mark("failed", "It gets this state without running. If it is running, it is stopped."),
  ];
}
