// What a browser sees until the server has let it in.
import { html } from "../vendor/preact.js";
import { sentence } from "../lib/format.js";
import { Empty } from "../components/notices.js";

export const Locked = ({ error }) => html`<${Empty} title="Not signed in">${sentence(error.message)}<//>`;
