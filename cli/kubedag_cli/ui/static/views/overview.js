// A run at a glance: what failed, and how each task stands.
import { html } from "../vendor/preact.js";
import { taskLink } from "../lib/router.js";
import { StateBadge, StateBar, leadingState } from "../components/state.js";
import { Table } from "../components/table.js";

export function Overview({ namespace, run }) {
  const link = (task) => taskLink(namespace, run.run, task.id);
  const columns = [
    { title: "Task", cell: (task) => html`<a href=${link(task)}>${task.id}</a>` },
    { title: "State", cell: (task) => html`<${StateBadge} state=${leadingState(task.states)} />` },
    { title: "Instances", cell: (task) => html`<${StateBar} states=${task.states} />` },
  ];
  return html`<${Table} label="Tasks" columns=${columns} rows=${run.tasks} link=${link} />`;
}
