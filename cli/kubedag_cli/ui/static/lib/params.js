// From a DAG's params to the fields of a form, and from those to a conf.
// Values travel as JSON text throughout, since parsing them here would round large integers and make 1 of 1.0.

const NUMBER = /^-?(0|[1-9]\d*)(\.\d+)?([eE][-+]?\d+)?$/;

/** `text` is the JSON of the value to start with, or null. The field's `value` is what its control holds. */
export function fieldOf({ name, description, schema, choices }, text) {
  const types = [schema.type ?? []].flat();
  const nullable = types.includes("null");
  const named = types.filter((type) => type !== "null");
  const kinds = choices.length ? [schema.items ? "several" : "choice"] : named.length ? named : [kindOf(text)];
  const field = { name, description, schema, choices, nullable, required: text === null };
  const kind = kinds.length === 1 ? kinds[0] : "json";
  const typed = { ...field, kind, value: valueFor(kind, text, choices, nullable) };
  // A control must give back exactly what it was given, or the value is edited as JSON.
  const fits = typed.value !== undefined && (text === null || same(textOf(typed), text));
  return fits ? typed : { ...field, kind: "json", value: text ?? "" };
}

function kindOf(text) {
  const value = parsed(text);
  return ["string", "number", "boolean"].includes(typeof value) ? typeof value : "json";
}

function parsed(text) {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

const same = (one, other) => one === other || (one !== null && JSON.stringify(parsed(one)) === JSON.stringify(parsed(other)));

function valueFor(kind, text, choices, nullable) {
  const value = parsed(text);
  switch (kind) {
    case "choice":
      return choices.find((choice) => same(choice, text)) ?? "";
    case "several":
      return Array.isArray(value) ? value.flatMap((item) => choices.find((each) => same(each, JSON.stringify(item))) ?? []) : [];
    case "boolean":
      return nullable ? undefined : value === true;
    case "string":
      return typeof value !== "string" ? "" : value.includes("\r") ? undefined : value;
    case "integer":
    case "number":
      return typeof value === "number" ? text : "";
  }
}

/** The field's JSON, or null if it is left out. */
function textOf({ kind, value, nullable }) {
  if (kind === "boolean") return String(value);
  if (kind === "several") return `[${value.join(", ")}]`;
  if (kind === "string") return value === "" && nullable ? "null" : JSON.stringify(value);
  return value.trim() || (nullable ? "null" : null);
}

export const needsValue = ({ kind, nullable, required }) => (kind === "string" ? required && !nullable : !nullable);

/** What is wrong with a field's form, or "". The server checks the value against its schema. */
export function flaw(field) {
  const text = textOf(field);
  if (text === null || text === "null") return "";
  if (["integer", "number"].includes(field.kind) && !NUMBER.test(text)) return "Enter a number.";
  return parsed(text) === undefined ? 'Enter JSON, such as "text", 3, [1, 2] or {"a": 1}.' : "";
}

/** Every param is in it, as with Airflow's form, since tasks may read `dag_run.conf`. */
export function confOf(fields) {
  const given = fields.filter((field) => textOf(field) !== null);
  return `{${given.map((field) => `${JSON.stringify(field.name)}: ${textOf(field)}`).join(", ")}}`;
}
