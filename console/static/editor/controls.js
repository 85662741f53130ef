// One control for each shape of JSON Schema that the rules use.
// A control is given the value to show and a `set` to call; `undefined` means the default.

import { counted, element, newId, page } from "./dom.js";

const LONG_TEXT = 1000;
const CODE_FIELDS = ["pattern", "mask_with", "judge_model", "grounding_model", "model"];
const NO_CHOICE = { tool_calls: "Same action as elsewhere", checksum: "None" };

export function words(name) {
  return name === "yes_no"
    ? "Yes or no"
    : name[0].toUpperCase() + name.slice(1).replaceAll("_", " ").toLowerCase();
}

/** The labelled control for `holder[name]`, with a place for its error. */
export function field(holder, name, declared, changed) {
  const schema = { ...declared.anyOf?.[0], ...declared };
  function set(value) {
    if (value === undefined || value === schema.default) delete holder[name];
    else holder[name] = value;
    changed();
  }
  const value = holder[name] ?? schema.default;
  const title = words(schema.title ?? name);
  const control = controlFor(name, schema)({ name, schema, title, value, set });
  return withError(name, control);
}

export function withError(name, control) {
  control.dataset.field = name;
  control.append(element("p.field-error", { id: newId(), role: "alert" }));
  return control;
}

function controlFor(name, schema) {
  if (name === "connection_id") return connection;
  if (schema.type === "boolean") return checkbox;
  if (schema.type === "array") return schema.items.enum ? checkboxes : lines;
  if (schema.enum || schema.const) return schema.anyOf ? dropdown : segments;
  return schema.type === "string" ? text : number;
}

const help = (schema) => schema.description && element("span.help", {}, schema.description);

function labelled({ title, schema }, input, ...extras) {
  input.id = newId();
  return element(
    "div.field",
    {},
    element("label", { for: input.id }, title),
    input,
    help(schema),
    extras,
  );
}

function group({ title, schema }, ...children) {
  return element("fieldset.field", {}, element("legend", {}, title), children, help(schema));
}

function checkbox({ title, schema, value, set }) {
  const input = element("input", {
    type: "checkbox",
    checked: value,
    onchange: () => set(input.checked),
  });
  return element(
    "div.field",
    {},
    element("label.check", {}, input, element("span", {}, title, help(schema))),
  );
}

function checkboxes(spec) {
  const onchange = () =>
    spec.set(inputs.filter((input) => input.checked).map((input) => input.value));
  const inputs = spec.schema.items.enum.map((value) =>
    element("input", { type: "checkbox", value, checked: spec.value.includes(value), onchange }),
  );
  const labels = inputs.map((input) => element("label.check", {}, input, words(input.value)));
  return group(spec, element("div.row.choices", {}, labels));
}

function segments(spec) {
  const name = newId();
  const choices = (spec.schema.enum ?? [spec.schema.const]).map((value) => {
    const input = element("input", {
      type: "radio",
      name,
      checked: value === spec.value,
      onchange: () => spec.set(value),
    });
    return element("label", { class: spec.name === "action" && value }, input, words(value));
  });
  return group(spec, element("div.segments", {}, choices));
}

export function select(options, chosen, set, attributes = {}) {
  const input = element(
    "select",
    { ...attributes, onchange: () => set(options[input.selectedIndex][0]) },
    options.map(([value, label]) =>
      element("option", { selected: value === (chosen ?? undefined) }, label),
    ),
  );
  return input;
}

function dropdown(spec) {
  const choices = (spec.schema.enum ?? [spec.schema.const]).map((value) => [value, words(value)]);
  const options = [[undefined, NO_CHOICE[spec.name] ?? "Not set"], ...choices];
  return labelled(spec, select(options, spec.value, spec.set));
}

function connection(spec) {
  const options = [
    [undefined, "Choose a webhook"],
    ...page.meta.connections.map(({ id, name }) => [id, name]),
  ];
  const link = page.connections_url
    ? element("a.small", { href: page.connections_url, target: "_blank" }, "Manage webhooks")
    : element("span.help", {}, "An admin can add another.");
  return labelled(spec, select(options, spec.value, spec.set), link);
}

function text(spec) {
  const isCode = CODE_FIELDS.includes(spec.name);
  const tag = spec.schema.maxLength > LONG_TEXT ? "textarea" : "input";
  const input = element(isCode ? `${tag}.mono` : tag, {
    dir: isCode ? "ltr" : "auto",
    rows: tag === "textarea" && (isCode ? 1 : 3),
    spellcheck: String(!isCode),
    // An empty mask deletes the match, so there it is a value and not the default.
    oninput: () => spec.set(input.value || (spec.schema.default ? "" : undefined)),
  });
  input.value = spec.value ?? "";
  return labelled(spec, input);
}

function number(spec) {
  const input = element("input", {
    type: "number",
    min: spec.schema.minimum,
    max: spec.schema.maximum,
    step: spec.schema.type === "integer" ? 1 : "any",
    value: spec.value,
    placeholder: spec.schema.default,
    oninput: () => spec.set(input.value === "" ? undefined : input.valueAsNumber),
  });
  return labelled(spec, input);
}

/** A list as one item a line. A column or a block of cells from a spreadsheet can be pasted in. */
function lines(spec) {
  // Items that came by API may hold spaces at their ends or line breaks, and must survive an edit.
  const shown = (item) => item.replace(/[\t\r\n]/g, "␣");
  const original = new Map((spec.value ?? []).map((item) => [shown(item), item]));
  const count = element("span.help");
  const showCount = (items) =>
    (count.textContent = `One on each line, or paste a column. ${counted(items.length, "item")}.`);
  function oninput() {
    const cells = input.value.split(/[\t\n]/).map((cell) => original.get(cell) ?? cell.trim());
    const items = [...new Set(cells.filter(Boolean))];
    showCount(items);
    spec.set(items.length ? items : undefined);
  }
  const rows = spec.name === "keywords" ? 6 : 3;
  const input = element("textarea.mono", {
    rows,
    dir: "auto",
    wrap: "off",
    spellcheck: "false",
    oninput,
  });
  input.value = [...original.keys()].join("\n");
  showCount(spec.value ?? []);
  return labelled(spec, input, count);
}
