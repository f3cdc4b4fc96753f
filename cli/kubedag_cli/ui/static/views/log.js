// A try's log. It opens at the failure or else at the end, follows while that is in view, and loads more on scrolling.
import { Component, html, useEffect, useLayoutEffect, useMemo, useRef, useState } from "../vendor/preact.js";
import { download } from "../lib/api.js";
import { failingLines } from "../lib/failure.js";
import { count } from "../lib/format.js";
import { useKeys } from "../lib/keys.js";
import { LogWindow } from "../lib/log_window.js";
import { Loading, Notice } from "../components/notices.js";

const FOLD = 500;
const NEAR = 300;
const STAMP = /^\[?\d{4}-\d\d-\d\d[T ][\d:.,]+(?:Z|[+-][\d:]+)?\]?/;
const LEVEL = /^.{0,60}?\b(WARNING|ERROR|CRITICAL)\b/;

function drawn(runs, from, to) {
  let at = 0;
  return runs.map(([text, style], position) => {
    const part = text.slice(Math.max(0, from - at), Math.max(0, to - at));
    at += text.length;
    if (style) return part && html`<span style=${style}>${part}</span>`;
    const stamp = !position && !from && part.match(STAMP)?.[0];
    return stamp ? html`<span class="muted">${stamp}</span>${part.slice(stamp.length)}` : part;
  });
}

class Line extends Component {
  shouldComponentUpdate = (props, state) => state !== this.state || ["line", "kind", "link"].some((name) => props[name] !== this.props[name]);

  render({ line: { key, runs, text, partial }, kind, link }, { open }) {
    const hidden = open ? 0 : text.length - 2 * FOLD;
    const fold = () => html`<button class="fold" onClick=${() => this.setState({ open: true })}>${count(hidden)} more characters</button>`;
    const content =
      hidden > 2 * FOLD
        ? [drawn(runs, 0, FOLD), fold(), drawn(runs, FOLD + hidden, Infinity)]
        : drawn(runs, 0, Infinity);
    return html`<div class="line ${kind ?? text.match(LEVEL)?.[1].toLowerCase() ?? ""}" data-key=${key}>
      ${partial && "…"}${link ? html`<a href=${link}>${content}</a>` : content}
    </div>`;
  }
}

/** `failure` is the try, if it failed. `over` says that it will make no more attempts. */
export function Log({ path, which, failure, sourceLink, over }) {
  const box = useRef();
  const [, redraw] = useState();
  const [wraps, setWraps] = useState(true);
  const view = useMemo(() => {
    const stop = new AbortController();
    return { stop, log: new LogWindow([...path, "log"], which, stop.signal), queue: Promise.resolve(), pending: 0, following: true };
  }, []);
  const { log } = view;
  Object.assign(view, { failure, over });

  /** One change at a time. `aim` is where to scroll afterwards; without one, what is in view stays there. */
  function change(work, aim) {
    view.pending++;
    view.queue = view.queue.then(async () => {
      try {
        await work();
        Object.assign(view, { aim: aim ?? view.aim, error: null, opened: true });
      } catch (error) {
        view.error = error;
      }
      view.pending--;
      if (!view.stop.signal.aborted) redraw({});
    });
    return view.queue;
  }

  async function open() {
    const { over } = view;
    await log.toEnd();
    view.settled = over && log.complete;
    // Callbacks may have written much after the error, and a slow task writes little at a time.
    const lacking = () => log.lines.length < 100 || (view.failure?.traceback && failingLines(log.lines, view.failure).error < 0);
    for (let more = 3; more && !log.atStart && lacking(); more--) await log.earlier();
    view.aim = "failure";
  }

  async function follow() {
    if (!view.opened) return open();
    if (!log.atEnd || view.settled) return;
    // Going on would in the end drop the lines that are being read.
    if (!view.following && log.isHalfFull) return void (log.atEnd = false);
    const { over } = view;
    await log.later();
    if (view.following && !log.atEnd) await log.toEnd();
    view.settled = over && log.complete;
  }

  const toStart = () => change(() => log.toStart(), "start");
  const toEnd = () => change(() => log.atEnd || log.toEnd(), "end");
  const earlier = () => change(() => log.atStart || log.earlier());
  const later = () => change(() => log.atEnd || log.later());
  useKeys({ "[": ["Start of the log", toStart], "]": ["End of the log", toEnd] });

  useEffect(() => {
    change(open);
    const timer = setInterval(() => document.hidden || view.pending || view.settled || change(follow), 1000);
    return () => (clearInterval(timer), view.stop.abort());
  }, []);

  // Noted before the lines change, since browsers keep no place of their own at the very top.
  const rows = [...(box.current?.querySelectorAll(".line") ?? [])];
  const first = rows.find((row) => row.offsetTop + row.offsetHeight > box.current.scrollTop);
  const anchor = first && [first, first.offsetTop - box.current.scrollTop];
  useLayoutEffect(() => {
    const { current: element } = box;
    if (!view.opened) return;
    const failing = view.aim === "failure" && element.querySelector(".line.raised");
    if (failing) element.scrollTop = failing.offsetTop - element.clientHeight * 0.7;
    else if (view.aim === "start") element.scrollTop = 0;
    else if (view.aim || (view.following && view.wasAtEnd)) element.scrollTop = element.scrollHeight;
    else if (anchor?.[0].isConnected) element.scrollTop = anchor[0].offsetTop - anchor[1];
    Object.assign(view, { aim: null, wasAtEnd: log.atEnd, following: log.atEnd && below(element) < 8 });
  });

  function scrolled({ currentTarget: element }) {
    view.following = log.atEnd && below(element) < 8;
    if (view.pending || view.error || element.scrollHeight < element.clientHeight + 3 * NEAR) return;
    if (element.scrollTop < NEAR && !log.atStart) earlier();
    else if (below(element) < NEAR && !log.atEnd) later();
  }

  const marks = failure ? failingLines(log.lines, failure) : { error: -1, frame: -1 };
  const isIndented = ({ text }) => text.startsWith("    ");
  const isCode = (at) =>
    marks.frame >= 0 && at > marks.frame && at <= marks.frame + 2 && log.lines.slice(marks.frame + 1, at + 1).every(isIndented);
  const kind = (at) => (at === marks.error ? "raised" : at === marks.frame || isCode(at) ? "frame" : undefined);
  const save = () => download([...path, "log", "file"], which).catch((error) => redraw({ error: (view.error = error) }));
  const isEmpty = view.opened && log.atStart && log.atEnd && !log.lines.length;
  const live = view.opened && !over;
  return html`
    ${view.error && html`<${Notice} kind="warning">The log cannot be read: ${view.error.message}<//>`}
    <section class="card log">
      <div class="toolbar">
        ${live && html`<span class="live" role="status">Live</span>`}
        <button class="quiet end" onClick=${toStart}>Start</button>
        <button class="quiet" onClick=${toEnd}>End</button>
        <button class="quiet" onClick=${() => setWraps(!wraps)}>${wraps ? "Unwrap lines" : "Wrap lines"}</button>
        <button class="quiet" onClick=${save}>Download</button>
      </div>
      <div class="lines mono ${wraps ? "wraps" : ""}" ref=${box} onScroll=${scrolled} tabindex="0" role="log" aria-live="off" aria-label="Log">
        ${!view.opened && !view.error && html`<${Loading} />`}
        ${view.opened && !log.atStart && html`<button class="quiet more" onClick=${earlier}>Earlier lines</button>`}
        ${log.lines.map((line, at) => html`<${Line} key=${line.key} line=${line} kind=${kind(at)} link=${at === marks.frame ? sourceLink : null} />`)}
        ${view.opened && !log.atEnd && html`<button class="quiet more" onClick=${later}>Later lines</button>`}
        ${isEmpty && html`<p class="muted nothing">${over ? "This try wrote nothing." : "Nothing has been written yet."}</p>`}
      </div>
    </section>`;
}

const below = (element) => element.scrollHeight - element.scrollTop - element.clientHeight;
