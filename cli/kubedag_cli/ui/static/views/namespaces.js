// Chooses a namespace. Most users may not list them, so one can also be typed, and is then remembered.
import { html, useState } from "../vendor/preact.js";
import { useApi } from "../lib/api.js";
import { go, href } from "../lib/router.js";
import { FormDialog } from "../components/form.js";

const NAME = "kubedag.namespaces";
const remembered = () => localStorage.getItem(NAME)?.split(" ") ?? [];

export function Namespaces({ current, onClose }) {
  const [typed, setTyped] = useState("");
  const { data: listed = [] } = useApi(["namespaces"]);
  const known = [...new Set([...listed, ...remembered(), current])].sort().filter((name) => name.includes(typed));
  function choose(name) {
    onClose();
    go(href([name]));
  }
  function submit() {
    if (!listed.includes(typed)) localStorage.setItem(NAME, [...new Set([typed, ...remembered()])].slice(0, 10).join(" "));
    choose(typed);
  }
  return html`<${FormDialog} title="Namespace" verb="Open" submit=${submit} onClose=${onClose}>
    <input aria-label="Namespace" placeholder="Filter, or type a name" required pattern="[a-z0-9\\-]{1,63}" autocomplete="off"
      value=${typed} onInput=${(event) => setTyped(event.target.value)} />
    <div class="namespaces">${known.map(
      (name) => html`<button type="button" class="quiet" key=${name} aria-current=${name === current} onClick=${() => choose(name)}>${name}</button>`,
    )}</div>
  <//>`;
}
