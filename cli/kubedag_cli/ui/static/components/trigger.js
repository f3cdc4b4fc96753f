// The form that starts a run. For local runs it makes the command that does.
import { html, useState } from "../vendor/preact.js";
import { post, useApi } from "../lib/api.js";
import { utc } from "../lib/format.js";
import { confOf, fieldOf } from "../lib/params.js";
import { go, runLink } from "../lib/router.js";
import { useSession } from "../lib/session.js";
import { Dialog } from "./dialog.js";
import { Check, FormDialog } from "./form.js";
import { Problem } from "./notices.js";
import { Param } from "./param.js";
import { toast } from "./toast.js";

/** With `run`, it starts from that run's conf. With `task` too, it is for that task of a local run. */
export function Trigger(props) {
  const { namespace, dag, run, title, onClose } = props;
  const params = useApi([namespace, "dags", dag, "params"]);
  const conf = useApi(run ? [namespace, "runs", run.run, "conf"] : null);
  if (params.data && (conf.data || !run)) return html`<${Form} ...${props} params=${params.data} conf=${conf.data ?? []} />`;
  const error = params.error ?? conf.error;
  return error && html`<${Dialog} title=${title} onClose=${onClose}><${Problem} error=${error} /><//>`;
}

function fieldsOf(params, conf) {
  const given = new Map(conf);
  const undeclared = conf.filter(([name]) => !params.some((param) => param.name === name));
  return [
    ...params.map((param) => fieldOf(param, given.get(param.name) ?? param.default)),
    ...undeclared.map(([name, text]) => fieldOf({ name, schema: {}, choices: [] }, text)),
  ];
}

function Form({ namespace, dag, run, task, title, onClose, params, conf }) {
  const { local } = useSession();
  const [form, setForm] = useState(() => ({
    fields: fieldsOf(params, conf),
    json: null,
    date: task ? utc(run.logical_date).replace(" ", "T") : "",
    id: "",
  }));
  const [command, setCommand] = useState();
  function change(changes) {
    setForm((old) => ({ ...old, ...changes }));
    setCommand();
  }
  const bound = (key) => ({ value: form[key], onInput: (event) => change({ [key]: event.target.value }) });
  const setField = (at) => (value) => change({ fields: form.fields.with(at, { ...form.fields[at], value }) });

  async function submit() {
    const asked = { conf: form.json ?? confOf(form.fields), logical_date: form.date || null, run_id: form.id || null };
    const reply = await post([namespace, "dags", dag, "trigger"], { ...asked, task, from_run: task && run.run });
    if (reply.command) {
      setCommand(reply.command);
      return navigator.clipboard.writeText(reply.command).then(() => toast("The command is copied"), () => {});
    }
    onClose();
    go(runLink(namespace, reply.run));
  }

  return html`<${FormDialog} title=${title} verb=${local ? "Copy the command" : "Trigger"} submit=${submit}
    onClose=${onClose} focusVerb=${!form.fields.length} result=${command && html`<pre class="command">${command}</pre>`}>
    ${form.json === null
      ? form.fields.map((field, at) => html`<${Param} key=${field.name} field=${field} onChange=${setField(at)} />`)
      : html`<label class="field">Conf<textarea class="mono" rows="6" required spellcheck=${false} ...${bound("json")} /></label>`}
    <${Check} checked=${form.json !== null} onChange=${(on) => change({ json: on ? confOf(form.fields) : null })}>
      <span class="muted">Write the conf as JSON</span>
    <//>
    <div class="fields">
      <label class="field"><span>Logical date <small class="muted">UTC, by default now</small></span>
        <input type="datetime-local" step="1" max="9999-12-31T23:59:59" ...${bound("date")} />
      </label>
      ${!local && html`<label class="field"><span>Run id <small class="muted">optional</small></span>
        <input maxlength="250" autocomplete="off" ...${bound("id")} />
      </label>`}
    </div>
    ${local && html`<p class="muted">A local run needs your files and environment, so it starts from a terminal in the project's folder.</p>`}
  <//>`;
}
