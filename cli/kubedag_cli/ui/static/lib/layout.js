// Where the boxes and arrows of a picture go. States are no part of the question, so they cause no new layout.
import { useLayoutEffect, useMemo, useState } from "../vendor/preact.js";

export const LINE = 14;
const MAX_NAME = 40;
const MAX_VALUES = 2;
// With more boxes than this the layout is rougher, and values show only on the edges of the box under the pointer.
const LARGE = 150;
const ruler = new OffscreenCanvas(1, 1).getContext("2d");
const style = getComputedStyle(document.documentElement);
const [TEXT, MONO] = [style.fontFamily, style.getPropertyValue("--mono")];
const newWorker = () => new Worker(new URL("layout-worker.js", import.meta.url), { type: "module" });
// It loads while the picture is fetched.
let idle = newWorker();

function widthOf(text, font) {
  ruler.font = font;
  return Math.ceil(ruler.measureText(text).width);
}

export function nameOf({ id, group }) {
  const name = group && id.startsWith(`${group}.`) ? id.slice(group.length + 1) : id;
  return name.length > MAX_NAME ? `${name.slice(0, MAX_NAME / 2)}…${name.slice(1 - MAX_NAME / 2)}` : name;
}

/** `rows=key` as `key → rows`. */
export const flow = (value) => value.replace(/^([^=]*)=(.*)$/s, (_, name, key) => (name === key ? key : `${key} → ${name}`));

/** The lines on an arrow, each a text and its class, and the room that they take. */
export function captionOf({ label, values }, withValues) {
  const shown = values.length > MAX_VALUES + 1 ? [...values.slice(0, MAX_VALUES), "…"] : values;
  const lines = [...(label ? [[label, "label"]] : []), ...(withValues ? shown.map((value) => [flow(value), "value"]) : [])];
  const widths = lines.map(([line, kind]) => 10 + widthOf(line, kind === "label" ? `600 11px ${TEXT}` : `11px ${MONO}`));
  return { lines, width: Math.max(0, ...widths), height: lines.length && lines.length * LINE + 4 };
}

function question({ boxes, arrows }) {
  const place = new Map(boxes.map((box, at) => [box.id, at]));
  const nodes = boxes.map((box) => {
    const parent = place.get(box.group) ?? -1;
    if (box.kind === "open") return { id: box.id, parent };
    const tall = box.mapped || box.note || box.hidden;
    // Counts change while it is shown, so a mapped task has room for long ones.
    const detail = [box.mapped && box.kind === "task" && "100 of 10,000 failed", box.note, box.hidden && `${box.hidden} more`];
    const width = 52 + Math.max(widthOf(detail.filter(Boolean).join(" · "), `11px ${TEXT}`), widthOf(nameOf(box), `500 13px ${TEXT}`));
    return { id: box.id, parent, width, height: tall ? 48 : 34 };
  });
  const large = boxes.length > LARGE;
  const edges = arrows.map((arrow) => {
    const { lines, width, height } = captionOf(arrow, !large);
    return { tail: arrow.tail, head: arrow.head, lines, width, height };
  });
  return JSON.stringify({ nodes, edges, large });
}

/** Gives `{picture, layout, error}`. While a new shape is laid out, the old picture stays. */
export function useLayout(picture) {
  const asked = useMemo(() => question(picture), [picture]);
  const [state, setState] = useState({});
  useLayoutEffect(() => {
    const worker = idle ?? newWorker();
    let done = false;
    idle = null;
    worker.onmessage = ({ data }) => {
      [done, idle] = [true, worker];
      setState({ asked, picture, layout: data });
    };
    worker.onerror = (event) => setState({ error: new Error(`the graph cannot be laid out: ${event.message}`) });
    worker.postMessage(asked);
    return () => done || worker.terminate();
  }, [asked]);
  return state.asked === asked ? { picture, layout: state.layout } : state;
}
