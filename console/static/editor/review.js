// Has the server read the draft as it is edited, and shows what it finds beside the fields.

import { paced, Refused, send } from "./api.js";
import { byId, element, page } from "./dom.js";
import { draft } from "./draft.js";
import { cardOf } from "./rules.js";

const RULE_ERROR = /^rules\[(\d+)\]\.(.*)$/s;
// A field that was never filled in is not called wrong until the first try at saving.
let strict = false;
let latest = null;
let asked = 0;

/** What the server finds in the draft. It is asked once for each edit, and again on saving. */
export function review({ saving = false } = {}) {
  strict ||= saving;
  if (saving || !latest) latest = examine();
  return latest;
}

async function examine() {
  const rules = [...draft.fields.rules];
  const turn = ++asked;
  try {
    const found = await send("POST", "/preview", { guardrail_id: draft.id, draft: draft.fields });
    if (turn === asked) {
      showStreamNotes(rules, found.on_stream);
      showErrors(rules, found.errors);
    }
    return found;
  } catch (error) {
    latest = null;
    throw error;
  }
}

export function ruleFaults(errors) {
  return Object.keys(errors)
    .filter((path) => path.startsWith("rules"))
    .map((path) => errors[path]);
}

function showStreamNotes(rules, notes) {
  rules.forEach((rule, index) => (cardOf(rule).stream.textContent = notes[index] ?? ""));
}

function showErrors(rules, errors) {
  for (const slot of byId("rules-tab").querySelectorAll(".field-error"))
    mark(slot.parentElement, "");
  for (const stray of byId("rules").querySelectorAll(".stray")) stray.remove();
  for (const [path, message] of Object.entries(errors)) {
    const [, index, name] = path.match(RULE_ERROR) ?? [];
    const rule = rules[index];
    if (!strict && !(rule ? name in rule : draft.fields[path])) continue;
    const control = rule
      ? controlOf(rule, name)
      : byId("settings").querySelector(`[data-field="${CSS.escape(path)}"]`);
    if (control) mark(control, rule ? message.slice(message.indexOf(": ") + 2) : message);
  }
}

/** The control of a rule's field, brought into view. */
function controlOf(rule, name) {
  const card = cardOf(rule);
  card.open();
  const control = card.body.querySelector(
    `[data-field="${CSS.escape(name)}"]:not(.custom-entity *)`,
  );
  if (!control) return card.body.appendChild(element("div.stray", {}, element("p.field-error")));
  control.hidden = false;
  control.closest("details")?.setAttribute("open", "");
  return control;
}

function mark(control, message) {
  const slot = control.querySelector(":scope > .field-error");
  slot.textContent = message && message[0].toUpperCase() + message.slice(1);
  const input = control.querySelector(":scope > :is(input, textarea, select)");
  input?.setAttribute("aria-invalid", Boolean(message));
  input?.setAttribute("aria-describedby", slot.id);
}

// A refusal here would only repeat itself on saving, where it is shown.
const quietly = () => review().catch((error) => error instanceof Refused || Promise.reject(error));

showStreamNotes(draft.fields.rules, page.on_stream);
draft.addEventListener("edited", () => (latest = null));
if (page.may_edit) draft.addEventListener("edited", paced(quietly, 300));
