// The parts that each page is made of.
import { html } from "../vendor/preact.js";
import { useKeys } from "../lib/keys.js";
import { go } from "../lib/router.js";

/** `crumbs` are `[title, link]` pairs. `badge` follows the title, and the children stand at the right. */
export const PageHead = ({ crumbs = [], title, badge, children }) =>
  html`<header class="page-head">
    <nav class="crumbs" aria-label="Breadcrumb">
      ${crumbs.map(([text, link]) => html`<a class="clipped" href=${link} title=${text}>${text}</a>`)}
    </nav>
    <h1>${title}</h1>
    ${badge}
    <div class="toolbar end">${children}</div>
  </header>`;

/** `facts` are `[name, content]` pairs. Those without content are left out. */
export const Facts = ({ facts }) =>
  html`<dl class="facts">
    ${facts.filter(([, value]) => value || value === 0).map(([name, value]) => html`<div key=${name}><dt>${name}</dt><dd>${value}</dd></div>`)}
  </dl>`;

/** A tab is `{id, title, href}`. The keys 1 to 9 choose one. */
export function Tabs({ tabs, current }) {
  useKeys(Object.fromEntries(tabs.map((tab, at) => [at + 1, [tab.title, () => go(tab.href)]])));
  return html`<nav class="tabs" aria-label="Views">
    ${tabs.map((tab) => html`<a href=${tab.href} aria-current=${tab.id === current ? "page" : null}>${tab.title}</a>`)}
  </nav>`;
}

/** Stands beside the content, in an element of the class `with-list`. `items` are `[name, link]` pairs. */
export const SideList = ({ label, items, current, children }) =>
  html`<nav class="side-list" aria-label=${label}>
    ${items.map(
      ([name, link]) => html`<a class="mono clipped" href=${link} title=${name} aria-current=${name === current ? "page" : null}>${name}</a>`,
    )}
    ${children && html`<p>${children}</p>`}
  </nav>`;
