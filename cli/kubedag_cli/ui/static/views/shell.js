// What surrounds every page.
import { html } from "../vendor/preact.js";

export const Shell = ({ children }) =>
  html`<header class="top"><a class="brand" href="#/"><img src="static/icon.svg" alt="" />kubedag</a></header>
    <main tabindex="-1">${children}</main>`;
