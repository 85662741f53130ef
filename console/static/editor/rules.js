// The ordered list of rule cards.

import { badge, byId, counted, element, fill, icon, iconButton, page } from "./dom.js";
import { draft } from "./draft.js";
import { entityNames, entityTitle } from "./entities.js";
import { newRule, ruleForm, TYPES } from "./rule_form.js";

const STAGES = { input: "Input", output: "Output", both: "Both ways" };
const ITEMS_IN_A_GIST = 6;

// A card outlives reordering, so that what was typed or opened in it stays as it is.
const cards = new WeakMap();

export const ruleTitle = (rule) => rule.label || TYPES.get(rule.type).title;

export function cardOf(rule) {
  if (!cards.has(rule)) cards.set(rule, new Card(rule));
  return cards.get(rule);
}

class Card {
  #head = element("div.rule-head");
  #form = null;
  stream = element("span");

  constructor(rule) {
    this.rule = rule;
    this.body = element("div.rule-body", { hidden: true });
    const note = element(
      "p.rule-stream",
      {},
      icon("pulse"),
      element("b", {}, "On a stream"),
      this.stream,
    );
    this.node = element("li.card.flush.rule", {}, this.#head, this.body, note);
  }

  open(wanted = true) {
    this.#form ??= this.body.appendChild(ruleForm(this.rule, () => this.#edited()));
    this.body.hidden = !wanted;
    this.#head.querySelector(".rule-toggle")?.setAttribute("aria-expanded", wanted);
  }

  #edited() {
    this.drawHead();
    draft.edited();
  }

  drawHead() {
    const { rule } = this;
    const index = draft.fields.rules.indexOf(rule);
    const enforced = rule.mode !== "monitor" && draft.fields.mode !== "monitor";
    const toggle = element(
      "button.quiet.rule-toggle",
      {
        type: "button",
        "aria-expanded": String(!this.body.hidden),
        onclick: () => this.open(this.body.hidden),
      },
      icon("chevron"),
      element(
        "span.grow",
        {},
        element("b.truncate", {}, `${index + 1}. `, element("bdi", {}, ruleTitle(rule))),
        element("span.help.truncate", {}, element("bdi", {}, gist(rule))),
      ),
    );
    const actions = [...new Set([rule.action, ...Object.values(rule.entity_actions ?? {})])];
    const badges =
      rule.enabled === false
        ? element("span.badge", {}, "off")
        : actions.map((action) => badge(action, enforced));
    const facts = element(
      "span.row.chips",
      {},
      element("span.help.nowrap", {}, STAGES[rule.stage]),
      badges,
    );
    fill(this.#head, toggle, facts, page.may_edit && this.#tools(index));
    this.node.classList.toggle("off", rule.enabled === false);
  }

  #tools(index) {
    const { rule } = this;
    const { rules } = draft.fields;
    const move = (step) => () =>
      rearrange(() => rules.splice(index + step, 0, ...rules.splice(index, 1)), this);
    const switchOver = () =>
      rearrange(
        () => (rule.enabled === false ? delete rule.enabled : (rule.enabled = false)),
        this,
      );
    return element(
      "span.rule-tools",
      {},
      element("input", {
        type: "checkbox",
        role: "switch",
        "aria-label": "Rule is on",
        checked: rule.enabled !== false,
        onchange: switchOver,
      }),
      iconButton("up", "Move up", move(-1), index === 0),
      iconButton("down", "Move down", move(1), index === rules.length - 1),
      iconButton("copy", "Duplicate", () => insert(structuredClone(rule), index + 1)),
      iconButton("trash", "Remove", () => remove(index)),
    );
  }

  /** Keeps the keyboard's place when the head is drawn again. */
  focus(label) {
    const same = label && this.#head.querySelector(`[aria-label="${label}"]:enabled`);
    (same || this.#head.querySelector(".rule-toggle")).focus();
  }
}

function gist(rule) {
  const items =
    rule.type === "pii" ? entityNames(rule).map(entityTitle) : (rule.keywords ?? rule.labels);
  const hidden = items?.length - ITEMS_IN_A_GIST;
  if (items?.length)
    return (
      items.slice(0, ITEMS_IN_A_GIST).join(", ") +
      (hidden > 0 ? ` and ${hidden.toLocaleString("en")} more` : "")
    );
  if (rule.max_chars) return `At most ${counted(rule.max_chars, "character")}`;
  return (
    rule.pattern ?? rule.judge_rubric ?? rule.grounding_model ?? TYPES.get(rule.type).description
  );
}

function rearrange(change, card) {
  const label = document.activeElement.getAttribute("aria-label");
  change();
  draw();
  (card ?? byId("add-rule").firstElementChild).focus(card ? label : undefined);
  draft.edited();
}

function insert(rule, index) {
  cardOf(rule).open();
  rearrange(() => draft.fields.rules.splice(index, 0, rule), cardOf(rule));
}

function remove(index) {
  const rule = draft.fields.rules[index];
  rearrange(() => draft.fields.rules.splice(index, 1));
  const undo = element(
    "button.small",
    { type: "button", onclick: () => insert(rule, index) },
    "Undo",
  );
  fill(byId("removed"), element("span.muted", {}, `Removed rule ${index + 1}.`), undo);
}

export function draw() {
  const { rules } = draft.fields;
  for (const rule of rules) cardOf(rule).drawHead();
  fill(
    byId("rules"),
    rules.map((rule) => cardOf(rule).node),
  );
  fill(byId("removed"));
  byId("no-rules").hidden = rules.length > 0;
  byId("rule-count").textContent = rules.length;
}

function drawAfresh() {
  if (draft.fields.rules.length === 1) cardOf(draft.fields.rules[0]).open();
  draw();
}

for (const button of document.querySelectorAll("[data-add-rule]")) {
  button.addEventListener("click", () =>
    insert(newRule(button.dataset.addRule), draft.fields.rules.length),
  );
}
draft.addEventListener("replaced", drawAfresh);
drawAfresh();
