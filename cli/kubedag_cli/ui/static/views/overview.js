// A run at a glance: what failed, how each task stands, and what it was given.
import { html } from "../vendor/preact.js";
import { useApi } from "../lib/api.js";
import { count, sentence, waits } from "../lib/format.js";
import { offsetOf, taskLink } from "../lib/router.js";
import { Search, StateChoice } from "../components/filters.js";
import { Empty, Loaded, Notice } from "../components/notices.js";
import { FailureLink } from "../components/runs.js";
import { StateBadge, StateBar, leadingState, total } from "../components/state.js";
import { Pager, Table } from "../components/table.js";
import { Duration, Time } from "../components/time.js";

const note = (task) => task.error || (task.waiting && sentence(waits(task.waiting)));

export function Overview({ namespace, run, query }) {
  const { search, state } = query;
  const offset = offsetOf(query);
  const pace = { every: run.live ? 1000 : 0, version: run.ended, keep: true };
  const reply = useApi([namespace, "runs", run.run, "task-list"], { search, state, offset }, pace);
  const link = (task) => taskLink(namespace, run.run, task.id);
  const columns = [
    { title: "Task", class: "task-name", cell: (task) => html`<a class="name clipped" href=${link(task)} title=${task.id}>${task.id}</a>` },
    { title: "State", class: "fit task-state", cell: (task) => html`<${StateBadge} state=${leadingState(task.states)} />` },
    {
      title: "Instances",
      class: "fit task-instances",
      cell: (task) => task.expanded && html`<${StateBar} states=${task.states} /> <span class="muted number">${count(total(task.states))}</span>`,
    },
    { title: "Started", class: "fit task-started", cell: (task) => task.started && html`<${Time} at=${task.started} />` },
    {
      title: "Duration",
      class: "fit number",
      cell: (task) => task.started && (task.ended || run.live) && html`<${Duration} from=${task.started} to=${task.ended} />`,
    },
    { title: "Tries", class: "fit number", cell: (task) => task.tries || "" },
    { title: "Note", class: "wide", cell: (task) => html`<span class="muted clipped" title=${note(task)}>${note(task)}</span>` },
  ];
  return html`<${Trouble} namespace=${namespace} run=${run} />
    <div class="toolbar">
      <${Search} label="Search tasks" value=${search} />
      <${StateChoice} states=${reply.data?.states ?? {}} value=${state} />
    </div>
    <${Loaded} reply=${reply}>${({ tasks, total, size }) => html`
      ${tasks.length
        ? html`<${Table} label="Tasks" columns=${columns} rows=${tasks} rowKey=${(task) => task.id} link=${link} />`
        : html`<${Empty} title="No task matches" />`}
      <${Pager} offset=${offset} size=${size} total=${total} />`}
    <//>
    <${Conf} namespace=${namespace} run=${run} />`;
}

function Trouble({ namespace, run: { run: name, failures, message, late, live } }) {
  // A failed run's message repeats its first failure, unless something else ended it.
  const isNews = message && !(failures.length && message.startsWith(failures[0].task));
  return html`${isNews && html`<${Notice} kind=${live ? "info" : "error"}>${sentence(message)}<//>`}
    ${failures.length > 0 && html`<${Notice} kind="error">
      ${failures.map((failure) => html`<${FailureLink} namespace=${namespace} run=${{ name, failure }} />`)}
    <//>`}
    ${late.length > 0 && html`<${Notice} kind="warning">Late: ${late.join("\n")}<//>`}`;
}

function Conf({ namespace, run }) {
  const { data: conf = [] } = useApi([namespace, "runs", run.run, "conf"]);
  const columns = [
    { title: "Conf", class: "task-name", cell: ([name]) => html`<span class="clipped" title=${name}>${name}</span>` },
    { title: "Value", cell: ([, text]) => html`<code class="conf-value">${text}</code>` },
  ];
  return conf.length > 0 && html`<${Table} label="Conf" columns=${columns} rows=${conf} />`;
}
