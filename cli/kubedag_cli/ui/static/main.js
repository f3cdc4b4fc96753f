import { html, render, useLayoutEffect, useState } from "./vendor/preact.js";
import { refreshAll, useApi, whenRefused } from "./lib/api.js";
import { takeKey } from "./lib/key.js";
import { useRoute } from "./lib/router.js";
import { Session } from "./lib/session.js";
import { Loading, Problem } from "./components/notices.js";
import { page } from "./routes.js";
import { Locked } from "./views/locked.js";
import { Shell } from "./views/shell.js";

function App() {
  const { parts, query } = useRoute();
  const [refusal, setRefusal] = useState();
  useLayoutEffect(() => whenRefused(setRefusal), []);
  const { data: session, error } = useApi(["session"], {}, { version: refusal });
  const [namespace = session?.namespace, ...rest] = parts;
  useApi(session && rest[0] === "runs" && rest[1] ? [namespace, "runs", rest[1], "opening"] : null);
  let content = html`<${Loading} />`;
  if (session) content = page(namespace, rest, query);
  else if (error) content = html`<${error.status === 401 ? Locked : Problem} error=${error} />`;
  return html`<${Session.Provider} value=${session}><${Shell} namespace=${namespace} parts=${rest}>${content}<//><//>`;
}

takeKey();
addEventListener("hashchange", () => takeKey() && refreshAll());
// Another tab has been let in, as when the server was started again.
addEventListener("storage", refreshAll);
render(html`<${App} />`, document.body);
