// The fields of one rule, drawn from its type's schema.

import { field } from "./controls.js";
import { element, page } from "./dom.js";
import { entityFields, needsModel } from "./entities.js";

export const TYPES = new Map(page.meta.types.map((type) => [type.type, type]));

const DRAWN_ELSEWHERE = [
  "type",
  "stage",
  "action",
  "enabled",
  "entities",
  "custom_entities",
  "entity_actions",
];
const SELDOM_NEEDED = [
  "label",
  "tool_calls",
  "mode",
  "turns",
  "roles",
  "allow",
  "timeout_ms",
  "fail_open",
];

const takes = (action) => (rule) => rule.action === action || rule.tool_calls === action;
const canFail = (rule) => rule.type !== "pii" || needsModel(rule);
const MATTERS_WHEN = {
  timeout_ms: canFail,
  fail_open: canFail,
  note: takes("annotate"),
  spotlight_whole: takes("spotlight"),
  mask_with: (rule) => takes("mask")(rule) || rule.turns === "latest",
  roles: (rule) => rule.stage !== "output",
  turns: (rule) => rule.stage !== "output",
  judge_threshold: (rule) => rule.judge_format === "score",
  judge_categories: (rule) => rule.judge_format === "category",
};

export function ruleForm(rule, changed) {
  const { schema } = TYPES.get(rule.type);
  function edited() {
    hideWhatDoesNotMatter(form, rule);
    changed();
  }
  const draw = (name) => field(rule, name, schema.properties[name], edited);
  const own = Object.keys(schema.properties).filter(
    (name) => ![...DRAWN_ELSEWHERE, ...SELDOM_NEEDED].includes(name),
  );
  const seldom = SELDOM_NEEDED.filter((name) => name in schema.properties);
  const form = element(
    "fieldset.stack.rule-form",
    { disabled: !page.may_edit },
    element("div.rule-basics", {}, draw("stage"), draw("action")),
    rule.type === "pii" && entityFields(rule, schema, edited),
    own.map(draw),
    element(
      "details.more",
      {},
      element("summary", {}, "More options"),
      element("div.grid", {}, seldom.map(draw)),
    ),
  );
  hideWhatDoesNotMatter(form, rule);
  return form;
}

function hideWhatDoesNotMatter(form, rule) {
  for (const [name, matters] of Object.entries(MATTERS_WHEN)) {
    const control = form.querySelector(`[data-field=${name}]:not(.custom-entity *)`);
    if (control) control.hidden = !matters(rule);
  }
}

export function newRule(type) {
  const { stage, action } = TYPES.get(type).schema.properties;
  const masks = action.enum.includes("mask") && ["pii", "keyword", "regex"].includes(type);
  return {
    type,
    stage: masks ? "both" : stage.enum[0],
    action: masks ? "mask" : "block",
    ...(type === "pii" && { entities: ["email", "phone", "ssn", "credit_card", "ip"] }),
  };
}
