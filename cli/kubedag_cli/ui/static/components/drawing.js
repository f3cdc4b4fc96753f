// A laid-out picture as SVG. Arrow keys go from box to box.
import { html, useMemo, useState } from "../vendor/preact.js";
import { count } from "../lib/format.js";
import { LINE, captionOf, flow, nameOf } from "../lib/layout.js";
import { STATES, StateIcon, describeStates, leadingState, total } from "./state.js";

const OPEN = ["pending", "queued", "running", "up_for_retry", "up_for_reschedule"];

function tally({ mapped, kind, states }) {
  const all = total(states);
  if (!mapped || kind !== "task") return "";
  if (!all || (all === 1 && !states.success && !states.running && !states.failed)) return "mapped";
  const open = OPEN.reduce((sum, state) => sum + (states[state] ?? 0), 0);
  if (states.failed) return all < 100_000 ? `${count(states.failed)} of ${count(all)} failed` : `${count(states.failed)} failed`;
  return open ? `${count(all - open)} of ${count(all)}` : `× ${count(all)}`;
}

function Shares({ states, width, y }) {
  const present = Object.keys(STATES).filter((state) => states[state]);
  const room = width - 16 - 3 * present.length;
  let x = 8;
  return present.map((state) => {
    const share = 3 + (room * states[state]) / total(states);
    return html`<rect class="share state-${state}" x=${(x += share) - share} y=${y} width=${share} height="3" />`;
  });
}

function Face({ box, width, height }) {
  const hasStates = total(box.states) > 0;
  const notes = box.kind === "closed" ? [`▸ ${box.note}`] : [tally(box), box.note];
  const detail = [...notes, box.hidden && `${count(box.hidden)} more`].filter(Boolean).join(" · ");
  const left = hasStates ? 33 : 14;
  return html`
    ${hasStates && html`<${StateIcon} state=${leadingState(box.states)} x="10" y=${detail ? 8 : 9} aria-hidden="true" />`}
    <text class="name" x=${left} y=${detail ? 20.5 : 21.5}>${nameOf(box)}</text>
    ${detail && html`<text class="detail" x=${left} y="36">${detail}</text>`}
    ${detail && Object.keys(box.states).length > 1 && html`<${Shares} states=${box.states} width=${width} y=${height - 6} />`}`;
}

function Box({ box, at, place: { x, y, width, height }, link, first, found, bare }) {
  const hasStates = total(box.states) > 0;
  const label = [box.id, describeStates(box.states)].filter(Boolean).join(": ");
  const common = { href: link, "data-box": at, tabindex: first ? 0 : -1, "aria-label": label };
  if (box.kind === "open") {
    const name = `▾ ${nameOf(box)}${box.mapped ? " · mapped" : ""}`;
    const room = Math.floor(width / 7.5);
    return html`<g class="group" transform="translate(${x} ${y})">
      <rect width=${width} height=${height} rx="10" />
      <a ...${common} aria-expanded="true">
        <title>${box.id}</title>
        <text x="10" y="16">${name.length > room ? `${name.slice(0, room)}…` : name}</text>
      </a>
    </g>`;
  }
  const state = leadingState(box.states);
  const closed = box.kind === "closed";
  const classes = ["box", box.kind, hasStates && `state-${state}`, found && "found"].filter(Boolean).join(" ");
  return html`<a ...${common} class=${classes} transform="translate(${x} ${y})" aria-expanded=${closed ? "false" : null}>
    <title>${label}</title>
    ${box.mapped && html`<rect class="body" x="4" y="-4" width=${width} height=${height} rx="7" />`}
    <rect class="body" width=${width} height=${height} rx="7" />
    ${!bare && html`<${Face} box=${box} width=${width} height=${height} />`}
  </a>`;
}

function pathOf(tail, head, via) {
  const points = [{ x: tail.x + tail.width, y: tail.y + tail.height / 2 }, ...via, { x: head.x - 5, y: head.y + head.height / 2 }];
  const curves = points.slice(1).map(({ x, y }, at) => {
    const middle = (points[at].x + x) / 2;
    return `C${middle} ${points[at].y} ${middle} ${y} ${x} ${y}`;
  });
  return `M${points[0].x} ${points[0].y}${curves.join("")}m-2 -3.5l5 3.5l-5 3.5`;
}

function Arrow({ arrow, route, layout, boxes, near }) {
  const [tail, head] = [layout.boxes[arrow.tail], layout.boxes[arrow.head]];
  const { lines, width, height } = near || layout.large || route.x !== undefined ? captionOf(arrow, near || !layout.large) : {};
  const { x = (tail.x + tail.width + head.x) / 2, y = (tail.y + head.y) / 2 + (tail.height + head.height) / 4 } = route;
  const about = [`${boxes[arrow.tail].id} → ${boxes[arrow.head].id}`, arrow.label, ...arrow.values.map(flow)];
  return html`<g class="arrow ${arrow.values.length ? "carries" : ""}">
    ${!layout.large && html`<title>${about.filter(Boolean).join("\n")}</title>`}
    <path d=${pathOf(tail, head, route.via)} />
    ${width > 0 && html`<rect x=${x - width / 2} y=${y - height / 2} width=${width} height=${height} rx="5" />`}
    ${lines?.map(([text, kind], at) => html`<text class=${kind} x=${x} y=${y - height / 2 + 12.5 + at * LINE}>${text}</text>`)}
  </g>`;
}

function nextBox(key, from, { boxes, arrows }, layout) {
  const here = layout.boxes[from];
  const [axis, sign] = { ArrowLeft: ["x", -1], ArrowRight: ["x", 1], ArrowUp: ["y", -1], ArrowDown: ["y", 1] }[key] ?? [];
  if (!axis) return undefined;
  const [near, far] = sign > 0 ? ["tail", "head"] : ["head", "tail"];
  const joined = axis === "x" ? arrows.filter((arrow) => arrow[near] === from).map((arrow) => arrow[far]) : [];
  const beyond = [...boxes.keys()].filter((at) => sign * (layout.boxes[at][axis] - here[axis]) > 1);
  const distance = (at) => Math.hypot((layout.boxes[at].x - here.x) * (axis === "y" ? 3 : 1), layout.boxes[at].y - here.y);
  return (joined.length ? joined : beyond).sort((a, b) => distance(a) - distance(b))[0];
}

const touches = (area, { x, y, width, height }) => area && x < area.right && x + width > area.left && y < area.bottom && y + height > area.top;

/** `start` is the box that the Tab key reaches. Text is slow to draw, so a large graph has it only in the `legible` area. */
export function Drawing({ picture, layout, link, start, reveal, legible }) {
  const [near, setNear] = useState(null);
  const arrowsWhere = (test, isNear) =>
    picture.arrows.flatMap((arrow, at) =>
      test(arrow) ? html`<${Arrow} near=${isNear} arrow=${arrow} route=${layout.routes[at]} layout=${layout} boxes=${picture.boxes} />` : []);
  const arrows = useMemo(() => {
    // In a large graph one element draws all that have no text, which is much quicker.
    const isBare = (arrow) => layout.large && !arrow.label;
    const bare = picture.arrows.filter(isBare).map(({ tail, head }) => pathOf(layout.boxes[tail], layout.boxes[head], []));
    return html`<g><g class="arrow"><path d=${bare.join("")} /></g>${arrowsWhere((arrow) => !isBare(arrow), false)}</g>`;
  }, [layout]);
  const draw = useMemo(() => {
    // An element that is given again is not rendered again.
    const drawn = new Map();
    return (at, bare) => {
      const [box, key] = [picture.boxes[at], `${at} ${bare}`];
      const props = { box, at, bare, place: layout.boxes[at], first: at === start, found: box.id === picture.found };
      if (!drawn.has(key)) drawn.set(key, html`<${Box} key=${box.id} link=${link(box)} ...${props} />`);
      return drawn.get(key);
    };
  }, [picture, layout, link]);
  const [groups, boxes] = useMemo(() => {
    const { open = [], other = [] } = Object.groupBy(picture.boxes.keys(), (at) => (picture.boxes[at].kind === "open" ? "open" : "other"));
    return [open, other].map((part) => html`<g>${part.map((at) => draw(at, layout.large && !touches(legible, layout.boxes[at])))}</g>`);
  }, [draw, legible]);
  const boxAt = (event) => Number(event.target.closest("[data-box]")?.dataset.box);
  const focused = (event) => {
    setNear(boxAt(event));
    if (event.target.matches(":focus-visible")) reveal({ ...layout.boxes[boxAt(event)], height: 48 });
  };
  const pressed = (event) => {
    const next = event.altKey || event.metaKey ? undefined : nextBox(event.key, boxAt(event), picture, layout);
    if (next === undefined) return;
    event.preventDefault();
    event.currentTarget.querySelector(`[data-box="${next}"]`).focus({ preventScroll: true });
  };
  return html`<g onpointerover=${(event) => setNear(boxAt(event))} onpointerleave=${() => setNear(null)} onfocusin=${focused} onkeydown=${pressed}>
    ${groups}${arrows}
    <g class="near" aria-hidden="true">${arrowsWhere(({ tail, head }) => tail === near || head === near, true)}</g>
    ${boxes}
  </g>`;
}
