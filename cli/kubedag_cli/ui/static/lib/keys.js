// Keyboard shortcuts. A view holds its own while it is shown, and the help lists those that are held.
import { useLayoutEffect, useRef } from "../vendor/preact.js";

const held = new Set();

/** Takes `{key: [description, action]}`, with keys as in KeyboardEvent.key. */
export function useKeys(keys) {
  const latest = useRef();
  latest.current = keys;
  useLayoutEffect(() => {
    held.add(latest);
    return () => held.delete(latest);
  }, []);
}

export const shortcuts = () => Object.assign({}, ...[...held].map((each) => each.current));

addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.defaultPrevented) return;
  const typing = "input:not([type=checkbox], [type=radio]), textarea, select";
  if (event.target.matches?.(typing) || document.querySelector("dialog[open]")) return;
  const [, action] = shortcuts()[event.key] ?? [];
  if (!action) return;
  event.preventDefault();
  action();
});
