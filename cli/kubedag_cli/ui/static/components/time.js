import { html, useEffect, useState } from "../vendor/preact.js";
import { duration, localTime, relative, seconds, utc } from "../lib/format.js";

/** The time in Unix seconds, renewed every so many ms, or never with 0. */
function useNow(every) {
  const [, tick] = useState();
  useEffect(() => {
    const timer = every && setInterval(() => document.hidden || tick({}), every);
    return () => clearInterval(timer);
  }, [every]);
  return Date.now() / 1000;
}

export const Time = ({ at }) => html`<time title=${localTime(at)}>${utc(at)} <span class="muted">UTC</span></time>`;

export const Ago = ({ at }) => html`<time title="${utc(at)} UTC">${relative(at, useNow(5000))}</time>`;

/** It counts on while there is no end. */
export function Duration({ from, to }) {
  const now = useNow(to ? 0 : 1000);
  // A resource's times are whole seconds.
  if (typeof from === "string" && from === to) return html`<time>under 1 s</time>`;
  return html`<time>${duration(to ? seconds(to) - seconds(from) : Math.max(1, Math.floor(now - seconds(from))))}</time>`;
}
