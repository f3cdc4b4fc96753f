// What surrounds every page.
import { html, useLayoutEffect, useRef, useState } from "../vendor/preact.js";
import { signOut } from "../lib/key.js";
import { useKeys } from "../lib/keys.js";
import { go, href } from "../lib/router.js";
import { focusRow } from "../lib/rows.js";
import { useSession } from "../lib/session.js";
import { toggleTheme } from "../lib/theme.js";
import { Toasts } from "../components/toast.js";
import { Help } from "./help.js";
import { Namespaces } from "./namespaces.js";

export function Shell({ namespace, parts, children }) {
  const session = useSession();
  const [dialog, setDialog] = useState();
  const close = () => setDialog();
  const main = useRef();
  // As on a new document: from the top, and with the focus before the content, unless a tab has it.
  useLayoutEffect(() => {
    scrollTo(0, 0);
    if (!main.current.contains(document.activeElement)) main.current.focus({ preventScroll: true });
  }, [JSON.stringify([namespace, parts])]);
  const canSwitch = session && !session.local;
  useKeys({
    ...(session && {
      d: ["DAGs", () => go(href([namespace]))],
      a: ["Assets", () => go(href([namespace, "assets"]))],
      u: ["Up a level", () => main.current.querySelector(".crumbs a:last-child")?.click()],
      j: ["Next row", () => focusRow(1)],
      k: ["Previous row", () => focusRow(-1)],
    }),
    ...(canSwitch && { n: ["Namespace", () => setDialog("namespaces")] }),
    "?": ["These shortcuts", () => setDialog("help")],
  });
  const section = (title, path, isCurrent) => html`<a href=${href([namespace, path])} aria-current=${isCurrent ? "page" : null}>${title}</a>`;
  return html`<header class="top">
      <a class="brand" href="#/" aria-label="kubedag"><img src="static/icon.svg" alt="" /><span>kubedag</span></a>
      ${session && html`<nav class="tabs" aria-label="Sections">
        ${section("DAGs", "", parts[0] !== "assets")}${section("Assets", "assets", parts[0] === "assets")}
      </nav>`}
      <div class="toolbar end">
        <span class="muted place">${session?.title}</span>
        ${canSwitch && html`<button class="opens" aria-label="Namespace: ${namespace}" onClick=${() => setDialog("namespaces")}>${namespace}</button>`}
        <button class="quiet" aria-label="Light or dark" title="Light or dark" onClick=${toggleTheme}><span class="half" /></button>
        <button class="quiet keys" aria-label="Keyboard shortcuts" title="Keyboard shortcuts" onClick=${() => setDialog("help")}>?</button>
        ${session?.signed_in && html`<button class="quiet" onClick=${signOut}>Sign out</button>`}
      </div>
    </header>
    <main ref=${main} tabindex="-1">${children}</main>
    ${dialog === "help" && html`<${Help} onClose=${close} />`}
    ${dialog === "namespaces" && html`<${Namespaces} current=${namespace} onClose=${close} />`}
    <${Toasts} />`;
}
