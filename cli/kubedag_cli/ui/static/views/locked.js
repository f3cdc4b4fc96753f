// What a browser sees until the server has let it in.
import { html, useLayoutEffect, useRef } from "../vendor/preact.js";
import { refreshAll } from "../lib/api.js";
import { keepKey, storedKey } from "../lib/key.js";
import { Empty, Notice, message } from "../components/notices.js";

export function Locked({ error }) {
  if (!error.wantsToken) return html`<${Empty} title="Not signed in">${message(error.message)}<//>`;
  if (!isSecureContext) return html`<${Empty} title="This address is not encrypted">Open the UI with https, so that nobody else can read your token.<//>`;
  return html`<${SignIn} refusal=${storedKey() && error.message} />`;
}

function SignIn({ refusal }) {
  const input = useRef();
  // The page has the focus by now, so `autofocus` would do nothing.
  useLayoutEffect(() => input.current.focus(), []);
  function submit(event) {
    event.preventDefault();
    keepKey(event.target.token.value.trim().replace(/^Bearer /, ""));
    refreshAll();
  }
  return html`<form class="card sign-in" onSubmit=${submit}>
    <h1>Sign in</h1>
    <label for="token">Kubernetes token</label>
    <input ref=${input} id="token" name="token" type="password" autocomplete="off" required
      pattern="\\s*(Bearer )?[!-~]+\\s*" title="One word, with no line break" />
    ${refusal && html`<${Notice} kind="error">${message(refusal)}<//>`}
    <button class="primary">Sign in</button>
    <p class="muted">Use the one from your identity provider, or that of a ServiceAccount: <code>kubectl create token NAME</code>. You see and do only what it allows.</p>
  </form>`;
}
