// Elements are built, never parsed from strings, so users' text can only ever be text.

export const byId = (id) => document.getElementById(id);

/** What the server put in the page: the guardrail, the rule schema and the user's rights. */
export const page = JSON.parse(byId("editor-data").textContent);

/** `element("p.help", {onclick, title}, "text", child)`. False and null are left out. */
export function element(selector, attributes = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const node = document.createElement(tag);
  node.classList.add(...classes);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (value !== false && value != null) node.setAttribute(name, value === true ? "" : value);
  }
  return fill(node, ...children);
}

export function fill(node, ...children) {
  node.replaceChildren();
  for (const child of children.flat(Infinity))
    if (child !== false && child != null) node.append(child);
  return node;
}

export function icon(name) {
  const svg = byId("icon").content.firstElementChild.cloneNode(true);
  const use = svg.firstElementChild;
  use.setAttribute("href", use.getAttribute("href") + name);
  return svg;
}

export function iconButton(name, label, onclick, disabled = false) {
  const attributes = { type: "button", title: label, "aria-label": label, onclick, disabled };
  return element("button.quiet.square", attributes, icon(name));
}

export function badge(action, enforced = true) {
  if (enforced) return element(`span.badge.${action}`, {}, action);
  return element(`span.badge.unenforced.${action}`, {}, `would ${action}`);
}

export function notice(tone, ...children) {
  return element(`div.notice.${tone}`, {}, ...children);
}

export function counted(number, noun, plural = `${noun}s`) {
  return `${number.toLocaleString("en")} ${number === 1 ? noun : plural}`;
}

let lastId = 0;
export const newId = () => `control-${++lastId}`;
