// The parts of a `pii` rule that a schema cannot draw: the picker, and the actions by entity.

import { field, select, withError, words } from "./controls.js";
import { badge, element, fill, icon, iconButton, page } from "./dom.js";

const GROUP_TITLES = {
  national_id: "National IDs",
  secret: "Secrets",
  model: "Found by a local model",
};
const titles = new Map(page.meta.entities.map(({ name, title }) => [name, title]));

export const entityTitle = (name) => titles.get(name) ?? name;

export const entityNames = (rule) =>
  [...(rule.entities ?? []), ...(rule.custom_entities ?? []).map(({ name }) => name)].filter(
    Boolean,
  );

export const needsModel = (rule) =>
  page.meta.entities.some(({ name, group }) => group === "model" && rule.entities?.includes(name));

const ownAction = (rule, name) => new Map(Object.entries(rule.entity_actions ?? {})).get(name);

export function entityFields(rule, schema, changed) {
  const actions = element("div.entity-actions");
  const { node: choice, show } = picker(rule, entitiesChanged);
  function actionsChanged() {
    dropStrayActions(rule);
    show();
    changed();
  }
  function entitiesChanged() {
    actionsChanged();
    fill(actions, actionRows(rule, schema, actionsChanged));
  }
  fill(actions, actionRows(rule, schema, actionsChanged));
  show();
  const summary = element("summary", {}, "Another action for some entities");
  return element(
    "div.stack.tight",
    {},
    withError("entities", choice),
    withError("entity_actions", element("details.field", {}, summary, actions)),
    withError("custom_entities", customEntities(rule, schema.$defs.CustomEntity, entitiesChanged)),
  );
}

function picker(rule, changed) {
  const chosen = element("div.row.chips");
  const inputs = new Map();
  function show() {
    const names = rule.entities ?? [];
    for (const [name, input] of inputs) input.checked = names.includes(name);
    fill(
      chosen,
      names.map((name) => chip(name, ownAction(rule, name), () => remove(name))),
    );
  }
  function remove(name) {
    choose([name], false);
    opener.firstElementChild.focus();
  }
  function choose(names, wanted) {
    const others = (rule.entities ?? []).filter((name) => !names.includes(name));
    rule.entities = wanted ? [...others, ...names] : others;
    changed();
  }
  const groups = [...Map.groupBy(page.meta.entities, ({ group }) => group)].map(
    ([group, entities]) =>
      entityGroup(GROUP_TITLES[group] ?? words(group), entities, inputs, choose),
  );
  const search = element("input", {
    type: "search",
    placeholder: `Search ${inputs.size} entities`,
    "aria-label": "Search entities",
    oninput: () => narrow(groups, search.value.trim().toLowerCase()),
  });
  const catalogue = element(
    "div.catalogue",
    {},
    search,
    element("div.catalogue-groups", {}, groups),
  );
  const opener = element("details", {}, element("summary", {}, "Choose entities"), catalogue);
  return {
    node: element("fieldset.field", {}, element("legend", {}, "Entities"), chosen, opener),
    show,
  };
}

function chip(name, action, remove) {
  const attributes = {
    type: "button",
    "aria-label": `Remove ${entityTitle(name)}`,
    onclick: remove,
  };
  return element(
    "button.chip",
    attributes,
    entityTitle(name),
    action && badge(action),
    icon("close"),
  );
}

function entityGroup(title, entities, inputs, choose) {
  const labels = entities.map(({ name, title, matches }) => {
    const input = element("input", {
      type: "checkbox",
      value: name,
      onchange: () => choose([name], input.checked),
    });
    inputs.set(name, input);
    return element(
      "label.check",
      { title: matches, "data-words": `${name} ${title}`.toLowerCase() },
      input,
      title,
    );
  });
  function toggleAll() {
    const shown = labels.filter((label) => !label.hidden).map((label) => label.control);
    choose(
      shown.map((input) => input.value),
      shown.some((input) => !input.checked),
    );
  }
  const all = element(
    "button.quiet.small",
    { type: "button", "aria-label": `All or none: ${title}`, onclick: toggleAll },
    "All or none",
  );
  return element(
    "section",
    {},
    element("div.row.between", {}, element("h3", {}, title), all),
    element("div.columns", {}, labels),
  );
}

function narrow(groups, query) {
  for (const group of groups) {
    const labels = [...group.querySelectorAll("label")];
    for (const label of labels) label.hidden = !label.dataset.words.includes(query);
    group.hidden = labels.every((label) => label.hidden);
  }
}

function customEntities(rule, schema, changed) {
  const list = element("div.stack.tight");
  function row(entity) {
    const edited = keepingItsAction(rule, entity, changed);
    const fields = Object.entries(schema.properties).map(([name, declared]) =>
      field(entity, name, { ...declared, description: null }, edited),
    );
    const remove = () => update(rule.custom_entities.filter((other) => other !== entity));
    return element(
      "div.custom-entity",
      {},
      fields,
      iconButton("trash", "Remove this entity", remove),
    );
  }
  function update(entities) {
    rule.custom_entities = entities;
    fill(list, entities.map(row));
    (list.lastElementChild?.querySelector("input") ?? add).focus();
    changed();
  }
  const onclick = () => update([...(rule.custom_entities ?? []), {}]);
  const add = element(
    "button.small",
    { type: "button", onclick },
    icon("plus"),
    "Add a custom entity",
  );
  fill(list, (rule.custom_entities ?? []).map(row));
  return element("div.field", {}, list, element("div", {}, add));
}

/** Actions are kept by name, so renaming an entity must not quietly turn its block into a mask. */
function keepingItsAction(rule, entity, changed) {
  const isItsOwn = (name) =>
    name &&
    entityNames(rule).filter((other) => other === name).length === (name === entity.name ? 1 : 0);
  let former = entity.name;
  let action;
  return () => {
    if (isItsOwn(former)) action = ownAction(rule, former);
    if (isItsOwn(entity.name))
      rule.entity_actions = { ...rule.entity_actions, [entity.name]: action };
    former = entity.name;
    changed();
  };
}

function actionRows(rule, schema, changed) {
  const actions = schema.properties.entity_actions.additionalProperties.enum;
  const options = [
    [undefined, "The rule's action"],
    ...actions.map((action) => [action, words(action)]),
  ];
  return entityNames(rule).map((name) => {
    function set(action) {
      rule.entity_actions = { ...rule.entity_actions, [name]: action };
      changed();
    }
    const input = select(options, ownAction(rule, name), set, {
      "aria-label": `Action for ${entityTitle(name)}`,
    });
    return element("label", {}, element("span.truncate", {}, entityTitle(name)), input);
  });
}

function dropStrayActions(rule) {
  const names = entityNames(rule);
  const kept = Object.entries(rule.entity_actions ?? {}).filter(
    ([name, action]) => action && names.includes(name),
  );
  if (kept.length) rule.entity_actions = Object.fromEntries(kept);
  else delete rule.entity_actions;
}
