// Pan and zoom of an SVG's content, by one transform and with no rendering.

const MARGIN = 32;
const DRAG = 4;
const FAR = 0.3;

const holds = (outer, inner) =>
  outer.left <= inner.left && outer.right >= inner.right && outer.top <= inner.top && outer.bottom >= inner.bottom;

/** `onLegible` gets an area of the content that holds all that can be read, and another whenever the view leaves it. */
export function viewport(svg, content, signal, onLegible) {
  let [x, y, scale] = [0, 0, 1];
  let frame = svg.getBoundingClientRect();
  let legible;
  const pointers = new Map();
  let travelled = 0;
  const on = (name, listener, options) => svg.addEventListener(name, listener, { signal, ...options });

  function place(left, top, size = scale) {
    [x, y, scale] = [left, top, size];
    content.setAttribute("transform", `translate(${x} ${y}) scale(${scale})`);
    svg.classList.toggle("far", scale < FAR);
    if (scale >= FAR && !(legible && holds(legible, inView(0)))) onLegible((legible = inView(200)));
  }

  const inView = (more) => ({
    left: (-more - x) / scale,
    right: (frame.width + more - x) / scale,
    top: (-more - y) / scale,
    bottom: (frame.height + more - y) / scale,
  });

  // What was in the middle stays there.
  const resizes = new ResizeObserver(() => {
    const old = frame;
    frame = svg.getBoundingClientRect();
    if (frame.width !== old.width || frame.height !== old.height) place(x + (frame.width - old.width) / 2, y + (frame.height - old.height) / 2);
  });
  resizes.observe(svg);
  signal.addEventListener("abort", () => resizes.disconnect());

  function zoom(factor, at) {
    frame = svg.getBoundingClientRect();
    const [left, top] = at ? [at.clientX - frame.left, at.clientY - frame.top] : [frame.width / 2, frame.height / 2];
    const size = Math.min(2.5, Math.max(Math.min(scale, 0.02), scale * factor));
    place(left - ((left - x) * size) / scale, top - ((top - y) * size) / scale, size);
  }

  /** If all of it would be smaller than `least`, the part around `box` is shown. */
  function fit({ width, height }, least = 0, box = undefined) {
    frame = svg.getBoundingClientRect();
    const size = Math.max(least, Math.min(1.1, (frame.width - 2 * MARGIN) / width, (frame.height - 2 * MARGIN) / height));
    const offset = (room, whole, centre) =>
      whole * size <= room - MARGIN
        ? (room - whole * size) / 2
        : Math.min(MARGIN, Math.max(room - MARGIN - whole * size, room / 2 - centre * size));
    const [across, down] = box ? [box.x + box.width / 2, box.y + box.height / 2] : [0, 0];
    place(offset(frame.width, width, across), offset(frame.height, height, down), size);
  }

  function reveal(box) {
    frame = svg.getBoundingClientRect();
    const within = (at, room, from, span) => Math.max(MARGIN - from * scale, Math.min(at, room - MARGIN - (from + span) * scale));
    place(within(x, frame.width, box.x, box.width), within(y, frame.height, box.y, box.height));
  }

  on("wheel", (event) => {
    event.preventDefault();
    const unit = event.deltaMode ? 20 : 1;
    if (event.ctrlKey || event.metaKey) zoom(Math.exp(-Math.max(-30, Math.min(30, event.deltaY * unit)) / 100), event);
    else place(x - event.deltaX * unit, y - event.deltaY * unit);
  }, { passive: false });
  on("pointerdown", (event) => {
    if (event.button) return;
    pointers.set(event.pointerId, event);
    travelled = 0;
  });
  on("pointermove", (event) => {
    const last = pointers.get(event.pointerId);
    if (!last || !event.buttons) return void pointers.delete(event.pointerId);
    pointers.set(event.pointerId, event);
    const [across, down] = [event.clientX - last.clientX, event.clientY - last.clientY];
    // Captured only once it is a drag, or a click would not reach its link.
    if ((travelled += Math.hypot(across, down)) > DRAG) svg.setPointerCapture(event.pointerId);
    const other = [...pointers.values()].find((each) => each !== event);
    const apart = (each) => Math.hypot(each.clientX - other.clientX, each.clientY - other.clientY) || 1;
    if (other) zoom(apart(event) / apart(last), other);
    else place(x + across, y + down);
  });
  for (const name of ["pointerup", "pointercancel"]) on(name, (event) => pointers.delete(event.pointerId));
  on("click", (event) => event.detail && travelled > DRAG && event.preventDefault(), { capture: true });
  on("dragstart", (event) => event.preventDefault());
  return { zoom, fit, reveal };
}
