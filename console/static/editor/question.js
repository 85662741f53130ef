// What the Test tab asks a worker: the draft's rules, and the sample as the controls describe it.

import { Refused, send } from "./api.js";
import { byId, notice } from "./dom.js";
import { draft } from "./draft.js";
import { review, ruleFaults } from "./review.js";
import { TYPES } from "./rule_form.js";

export const stage = () => byId("trial-stage").querySelector(":checked").value;

const reads = (rule, stage) => rule.enabled !== false && [stage, "both"].includes(rule.stage);
export const readsAnswers = () => draft.fields.rules.some((rule) => reads(rule, "output"));
const callsOut = (rule) => TYPES.get(rule.type).calls_out;

/** The rules that would call a model or a webhook at a stage, and how many of those calls are paid. */
export function outsideCalls(stage) {
  const rules = draft.fields.rules.filter((rule) => reads(rule, stage) && callsOut(rule));
  return { all: rules.length, paid: rules.filter((rule) => TYPES.get(rule.type).paid).length };
}

/** Rules that call out are switched off unless `outside` is set, so typing never costs money. */
export async function ask(options, outside) {
  const [fault] = ruleFaults((await review()).errors);
  if (fault) throw new Refused(`The draft cannot run yet. See the Rules tab: ${fault}`);
  const role = byId("trial-role").value;
  return send("POST", "/test", {
    rules: draft.fields.rules.map((rule) =>
      callsOut(rule) && !outside ? { ...rule, enabled: false } : rule,
    ),
    monitor: draft.fields.mode === "monitor",
    sources: byId("sources").value,
    ...(role === "tool_call" ? { role: "assistant", tool_call: true } : { role }),
    ...options,
  });
}

export function failure(error) {
  if (!(error instanceof Refused)) throw error;
  return notice("error", error.message);
}
