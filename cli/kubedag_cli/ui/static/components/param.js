// One field of the trigger form, as lib/params.js describes it.
import { html, useId, useLayoutEffect, useRef, useState } from "../vendor/preact.js";
import { flaw, needsValue } from "../lib/params.js";
import { Check } from "./form.js";

const HINTS = {
  format: "",
  minimum: "at least ",
  exclusiveMinimum: "above ",
  maximum: "at most ",
  exclusiveMaximum: "below ",
  pattern: "matches ",
};

const isPlain = (value) => ["string", "number"].includes(typeof value);

function hint({ kind, schema, nullable }) {
  const bounds = Object.entries(HINTS).flatMap(([key, words]) => (isPlain(schema[key]) ? words + schema[key] : []));
  const type = { json: "JSON", integer: "integer", number: "number" }[kind];
  return [type, ...bounds, nullable && "optional"].filter(Boolean).join(", ");
}

function choiceTitle(text, schema) {
  const value = text[0] === '"' ? JSON.parse(text) : text;
  return isPlain(schema.values_display?.[value]) ? schema.values_display[value] : value;
}

export function Param({ field, onChange }) {
  const { kind, value, schema, choices } = field;
  const [id, control] = [useId(), useRef()];
  const [isLong] = useState(kind === "json" || schema.format === "multiline" || String(value).includes("\n"));
  useLayoutEffect(() => control.current?.setCustomValidity(flaw(field)));
  const title = isPlain(schema.title) ? schema.title : field.name;
  const about = field.description && html`<p class="muted">${field.description}</p>`;
  if (kind === "boolean") {
    return html`<div class="field"><${Check} checked=${value} onChange=${onChange}>${title}<//>${about}</div>`;
  }
  if (kind === "several") {
    const toggle = (choice) => (on) => onChange(on ? [...value, choice] : value.filter((each) => each !== choice));
    return html`<div class="field" role="group" aria-labelledby=${id}>
      <span id=${id}>${title}</span>
      <div class="checks">${choices.map(
        (choice) => html`<${Check} checked=${value.includes(choice)} onChange=${toggle(choice)}>${choiceTitle(choice, schema)}<//>`,
      )}</div>
      ${about}
    </div>`;
  }
  const shared = { id, ref: control, value, required: needsValue(field), onInput: (event) => onChange(event.target.value) };
  const examples = kind === "string" && Array.isArray(schema.examples) ? schema.examples.filter(isPlain) : [];
  let input = html`<input ...${shared} list="${id}-list" autocomplete="off" spellcheck=${false} />
    <datalist id="${id}-list">${examples.map((example) => html`<option value=${example} />`)}</datalist>`;
  if (kind === "choice") {
    input = html`<select ...${shared}>
      ${(value === "" || field.nullable) && html`<option value="" />`}
      ${choices.map((choice) => html`<option value=${choice}>${choiceTitle(choice, schema)}</option>`)}
    </select>`;
  } else if (isLong) input = html`<textarea ...${shared} class="mono" rows="2" spellcheck=${false} />`;
  return html`<div class="field">
    <span><label for=${id}>${title}</label> <small class="muted">${hint(field)}</small></span>${input}${about}
  </div>`;
}
