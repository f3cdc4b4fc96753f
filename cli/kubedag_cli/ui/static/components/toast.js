// Says what an action did.
import { html, useEffect, useState } from "../vendor/preact.js";
import { Notice } from "./notices.js";

let show;

export const toast = (message, kind = "info") => show({ message, kind });

export function Toasts() {
  const [shown, setShown] = useState();
  show = setShown;
  useEffect(() => {
    const timer = shown && shown.kind !== "error" && setTimeout(setShown, 6000);
    return () => clearTimeout(timer);
  }, [shown]);
  return html`<div class="toasts" aria-live="polite">
    ${shown && html`<${Notice} kind=${shown.kind}>
      <span>${shown.message}</span>
      <button class="quiet" aria-label="Dismiss" onClick=${() => setShown()}>✕</button>
    <//>`}
  </div>`;
}
