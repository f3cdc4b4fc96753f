// The shortcuts of the page that is shown.
import { html } from "../vendor/preact.js";
import { shortcuts } from "../lib/keys.js";
import { useSession } from "../lib/session.js";
import { Dialog } from "../components/dialog.js";

export const Help = ({ onClose }) =>
  html`<${Dialog} title="Keyboard shortcuts" onClose=${onClose}>
    <dl class="shortcuts">
      ${Object.entries(shortcuts()).map(([key, [description]]) => html`<div><dt><kbd>${key}</kbd></dt><dd>${description}</dd></div>`)}
    </dl>
    <footer><span class="muted aside">kubedag ${useSession()?.version}</span><button onClick=${onClose}>Close</button></footer>
  <//>`;
