// The graph of a DAG, or of a run with its states.
import { html, useCallback, useLayoutEffect, useRef, useState } from "../vendor/preact.js";
import { useApi } from "../lib/api.js";
import { count, plural } from "../lib/format.js";
import { useKeys } from "../lib/keys.js";
import { useLayout } from "../lib/layout.js";
import { setQuery, taskLink, withQuery } from "../lib/router.js";
import { subjectOf } from "../lib/subject.js";
import { viewport } from "../lib/viewport.js";
import { Drawing } from "../components/drawing.js";
import { Search } from "../components/filters.js";
import { Empty, Loaded, Loading, Notice, Problem } from "../components/notices.js";

const LEGIBLE = 0.72;

export function Graph(props) {
  const { namespace, query } = props;
  const { run, ...subject } = subjectOf(props);
  const toggled = new URLSearchParams(query.toggled).getAll("g");
  const framing = { groups: query.groups, find: query.find, toggled: JSON.stringify(toggled) };
  const reply = useApi([...subject.path, "graph"], framing, { every: run?.live ? 1000 : 0, version: run?.ended, keep: true });
  const link = useCallback((box) => {
    if (box.kind === "task") return run ? taskLink(namespace, run.run, box.id) : subject.link("docs", { task: box.id });
    const others = toggled.includes(box.id) ? toggled.filter((id) => id !== box.id) : [...toggled, box.id];
    return withQuery({ toggled: `${new URLSearchParams(others.map((id) => ["g", id]))}`, find: null });
  }, [query.toggled, query.groups]);
  return html`<${Loaded} reply=${reply}>${(picture) =>
    picture.tasks ? html`<${Board} latest=${picture} link=${link} query=${query} stale=${reply.stale} />` : html`<${Empty} title="No tasks" />`}<//>`;
}

function mostTelling({ boxes, found }) {
  const tests = [(box) => box.id === found, (box) => box.states.failed, (box) => box.states.running, (box) => box.kind !== "open"];
  return tests.map((test) => boxes.findIndex(test)).find((at) => at >= 0);
}

function Board({ latest, link, query, stale }) {
  const { picture, layout, error } = useLayout(latest);
  const [svg, content, view, clicked] = [useRef(), useRef(), useRef(), useRef()];
  const [legible, setLegible] = useState();
  const start = picture && mostTelling(picture);
  const focus = (at) => svg.current.querySelector(`[data-box="${at}"]`)?.focus({ preventScroll: true });
  useLayoutEffect(() => {
    const listening = new AbortController();
    view.current = viewport(svg.current, content.current, listening.signal, setLegible);
    return () => listening.abort();
  }, []);
  useLayoutEffect(() => {
    if (!layout) return;
    const group = picture.found ? -1 : picture.boxes.findIndex((box) => box.id === clicked.current);
    view.current.fit(layout, LEGIBLE, layout.boxes[group < 0 ? start : group]);
    if (document.activeElement === document.body) focus(group);
    else if (picture.found && svg.current.contains(document.activeElement)) focus(start);
  }, [layout, picture?.found]);
  const fit = () => layout && view.current.fit(layout);
  const zoom = (factor) => () => view.current.zoom(factor);
  const setGroups = (groups) => () => setQuery({ groups, toggled: null, find: null });
  useKeys({ "+": ["Zoom in", zoom(1.3)], "-": ["Zoom out", zoom(1 / 1.3)], f: ["Fit the graph", fit] });
  const note = (event) => (clicked.current = picture?.boxes[event.target.closest("[data-box]")?.dataset.box]?.id);
  return html`<div class="toolbar">
      <${Search} label="Find a task" name="find" value=${query.find} onEnter=${() => focus(start)} />
      <span class="muted" role="status">${query.find && !latest.found && !stale ? "No task matches" : plural(latest.tasks, "task")}</span>
      <span class="end" />
      ${latest.has_groups && html`<button onClick=${setGroups("open")}>Open groups</button><button onClick=${setGroups("closed")}>Close groups</button>`}
      <button aria-label="Zoom out" onClick=${zoom(1 / 1.3)}>−</button>
      <button aria-label="Zoom in" onClick=${zoom(1.3)}>+</button>
      <button onClick=${fit}>Fit</button>
    </div>
    ${latest.left_out > 0 && html`<${Notice}>
      This graph is too large to draw whole, so ${count(latest.left_out)} tasks are left out. Find a task to see what is around it.
    <//>`}
    <div class="card graph">
      <svg ref=${svg} role="group" aria-label="Graph" onClick=${note}><g ref=${content}>
        ${layout && html`<${Drawing} picture=${picture} layout=${layout} link=${link} start=${start} reveal=${view.current.reveal} legible=${legible} />`}
      </g></svg>
      ${error ? html`<${Problem} error=${error} />` : !layout && html`<${Loading} />`}
    </div>`;
}
