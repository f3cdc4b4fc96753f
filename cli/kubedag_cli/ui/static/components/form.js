import { html, useRef, useState } from "../vendor/preact.js";
import { Dialog } from "./dialog.js";
import { Notice, message } from "./notices.js";

/** A dialog that does one thing. If `submit` throws, it stays open and says why. */
export function FormDialog({ title, verb, danger, submit, onClose, focusVerb, result, children }) {
  const [{ busy, error }, setState] = useState({});
  // State would change too late for the second half of a double click.
  const sending = useRef(false);
  async function send(event) {
    event.preventDefault();
    if (sending.current) return;
    sending.current = true;
    setState({ busy: true });
    try {
      await submit();
      setState({});
    } catch (error) {
      setState({ error });
    }
    sending.current = false;
  }
  return html`<${Dialog} title=${title} onClose=${onClose}>
    <form onSubmit=${send}>
      ${children}
      <footer>
        ${error ? html`<${Notice} kind="error">${message(error.message)}<//>` : result}
        <button type="button" onClick=${onClose}>Close</button>
        <button class=${danger ? "danger" : "primary"} aria-disabled=${busy} autofocus=${focusVerb}>${verb}</button>
      </footer>
    </form>
  <//>`;
}

export const Check = ({ checked, onChange, type = "checkbox", children, ...rest }) =>
  html`<label class="check">
    <input type=${type} checked=${checked} onChange=${(event) => onChange(event.target.checked)} ...${rest} />${children}
  </label>`;
