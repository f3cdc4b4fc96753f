// A task's page: the list of its instances, or the one instance that the link's index leads to.
import { html } from "../vendor/preact.js";
import { useApi } from "../lib/api.js";
import { runLink, taskLink, useTitle } from "../lib/router.js";
import { TaskActions } from "../components/actions.js";
import { Empty, Loaded } from "../components/notices.js";
import { PageHead } from "../components/page.js";
import { instanceName } from "../components/runs.js";
import { StateBadge, leadingState, total } from "../components/state.js";
import { Instance } from "./instance.js";
import { Instances } from "./instances.js";
import { dagCrumbs, useRun } from "./run.js";

const titleOf = (task, index) => instanceName({ task, index });

function Head({ namespace, run, task, index, query, title = titleOf(task, index), state }) {
  const outers = index.map((_, depth) => index.slice(0, depth));
  const above = outers.map((outer) => [titleOf(task, outer), taskLink(namespace, run.run, task, { index: outer })]);
  const crumbs = [...dagCrumbs(namespace, run), [run.run, runLink(namespace, run.run)], ...above];
  return html`<${PageHead} crumbs=${crumbs} title=${title} badge=${state && html`<${StateBadge} state=${state} />`}>
    ${state && !query.callback && html`<${TaskActions} namespace=${namespace} run=${run} task=${task} index=${index} />`}
  <//>`;
}

function One(props) {
  const { namespace, run, task, index, query, pace } = props;
  const path = [namespace, "runs", run.run, "instance"];
  const which = { task, index: JSON.stringify(index), callback: query.callback };
  const reply = useApi(path, { ...which, try: query.try }, { ...pace, keep: true });
  return html`
    <${Head} ...${props} title=${reply.data?.title} state=${reply.data?.state} />
    <${Loaded} reply=${reply}>${(instance) => html`<${Instance} ...${props} instance=${instance} path=${path} which=${which} />`}<//>`;
}

function Task(props) {
  const { namespace, run, task, index, query, pace } = props;
  const { state, search, offset } = query;
  const reply = useApi([namespace, "runs", run.run, "rows"], { task, index: JSON.stringify(index), state, search, offset }, { ...pace, keep: true });
  const page = reply.data;
  // Until a task has been expanded, one placeholder with a shorter index stands for its instances.
  const only = page && !search && total(page.states) === 1 && page.rows[0]?.index.length <= index.length && page.rows[0].index;
  if (only) return html`<${One} key=${JSON.stringify([only, query.callback])} ...${props} index=${only} />`;
  return html`
    <${Head} ...${props} state=${page && total(page.states) > 0 && leadingState(page.states)} />
    <${Loaded} reply=${reply}>${(page) => html`<${Instances} ...${props} page=${page} />`}<//>`;
}

export function TaskPage({ namespace, name, task, query }) {
  const index = query.index ? query.index.split(",").map(Number) : [];
  useTitle(titleOf(task, index), name);
  return html`<${Loaded} reply=${useRun(namespace, name)}>${(run) => {
    if (!index.every((position) => Number.isSafeInteger(position) && position >= 0)) {
      return html`<${Empty} title="Not found">An index is a number, or several with commas between them.<//>`;
    }
    const props = { namespace, run, task, index, query, pace: { every: run.live ? 1500 : 5000 } };
    if (run.started) return html`<${Task} key=${index.join()} ...${props} />`;
    return html`<${Head} ...${props} /><${Empty} title="The run has not started">${run.message}<//>`;
  }}<//>`;
}
