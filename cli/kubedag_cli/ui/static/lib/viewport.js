// Pan and zoom of an SVG's content, by one transform and with no rendering.

const MARGIN = 32;
const DRAG = 4;

export function viewport(svg, content, signal) {
  let [x, y, scale] = [0, 0, 1];
  const pointers = new Map();
  let travelled = 0;
  const on = (name, listener, options) => svg.addEventListener(name, listener, { signal, ...options });

  function place(left, top, size = scale) {
    [x, y, scale] = [left, top, size];
    content.setAttribute("transform", `translate(${x} ${y}) scale(${scale})`);
    svg.classList.toggle("far", scale < 0.3);
  }

  function zoom(factor, at) {
    const frame = svg.getBoundingClientRect();
    const [left, top] = at ? [at.clientX - frame.left, at.clientY - frame.top] : [frame.width / 2, frame.height / 2];
    const size = Math.min(2.5, Math.max(Math.min(scale, 0.02), scale * factor));
    place(left - ((left - x) * size) / scale, top - ((top - y) * size) / scale, size);
  }

  /** If all of it would be smaller than `least`, the part around `box` is shown. */
  function fit({ width, height }, least = 0, box = undefined) {
    const frame = svg.getBoundingClientRect();
    const size = Math.max(least, Math.min(1.1, (frame.width - 2 * MARGIN) / width, (frame.height - 2 * MARGIN) / height));
    const offset = (room, whole, centre) =>
      whole * size <= room - MARGIN
        ? (room - whole * size) / 2
        : Math.min(MARGIN, Math.max(room - MARGIN - whole * size, room / 2 - centre * size));
    const [across, down] = box ? [box.x + box.width / 2, box.y + box.height / 2] : [0, 0];
    place(offset(frame.width, width, across), offset(frame.height, height, down), size);
  }

  function reveal(box) {
    const frame = svg.getBoundingClientRect();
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
