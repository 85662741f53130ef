// Saving the draft, what happens when someone else saved first, and deleting.

import { choose, confirmed } from "../dialogs.js";
import { Refused, send } from "./api.js";
import { byId, counted, fill, notice, page } from "./dom.js";
import { canonical, draft } from "./draft.js";
import { merge } from "./merge.js";
import { review } from "./review.js";
import { showTab } from "./tabs.js";

const say = (tone, text) => fill(byId("outcome"), text && notice(tone, text));
let leaving = false;

function go(address) {
  leaving = true;
  location.assign(address);
}

function showState() {
  const state = draft.dirty ? "Unsaved changes" : `Saved as version ${draft.version}`;
  byId("state").textContent = draft.id === null ? "Not saved yet" : state;
  byId("state").classList.toggle("unsaved", draft.dirty);
  byId("title").textContent = draft.fields.name || "New guardrail";
  document.title = `${byId("title").textContent} · Holdback`;
}

function unguarded(keys) {
  return `This leaves ${counted(keys.length, "key")} with no guardrail, and calls on ${keys.length === 1 ? "it" : "them"} will not be screened: ${keys.join(", ")}.`;
}

function pointToErrors(errors) {
  showTab("rules");
  say(
    "error",
    `Not saved. ${errors.rules ?? `Correct the ${counted(Object.keys(errors).length, "field")} marked below.`}`,
  );
  const control = byId("rules-tab").querySelector(":has(> .field-error:not(:empty))");
  control?.scrollIntoView({ block: "center" });
  control?.querySelector("input, textarea, select")?.focus();
}

async function save() {
  say();
  const fields = structuredClone(draft.fields);
  const found = await review({ saving: true });
  if (Object.keys(found.errors).length) return pointToErrors(found.errors);
  if (
    found.unguarded_keys.length &&
    !(await confirmed(unguarded(found.unguarded_keys), "Save anyway"))
  )
    return;
  const isNew = draft.id === null;
  if (!isNew && found.version !== draft.version) return resolveConflict();
  draft.rebase(
    isNew
      ? await send("POST", "", fields)
      : await send("PUT", `/${draft.id}`, { ...fields, version: draft.version }),
  );
  // The server may tidy what it stores, such as the spaces around a name.
  if (draft.dirty && canonical(fields) === canonical(draft.fields)) draft.replace(draft.saved);
  document.body.dispatchEvent(new Event("guardrail-saved"));
  showState();
  if (isNew) await showAsSaved();
}

/** Brings in what only a saved guardrail has. Loading its page would drop the Test tab's sample. */
async function showAsSaved() {
  const address = `${page.list_url}/${draft.id}`;
  history.replaceState(null, "", address);
  const selectOOB = "#applies,#more,#evals,#history";
  await htmx.ajax("GET", address, { source: "#save", swap: "none", selectOOB });
  showTab(document.querySelector("[role=tab][aria-selected=true]").dataset.tab);
}

async function resolveConflict() {
  const latest = await send("GET", `/${draft.id}`);
  const address = `${page.list_url}/${draft.id}/diff?from=${draft.version}&to=${latest.version}`;
  const { results: versions } = await send("GET", `/${draft.id}/history`);
  const authors = versions.filter(({ version }) => version > draft.version).map(({ author }) => author);
  byId("their-names").textContent = new Intl.ListFormat("en").format(new Set(authors));
  await htmx.ajax("GET", address, "#their-changes");
  if ((await choose(byId("conflict"))) !== "combine") return;
  const base = draft.saved;
  draft.rebase(latest);
  draft.replace(merge(base, draft.fields, draft.saved));
  showTab("rules");
  document.body.dispatchEvent(new Event("guardrail-saved"));
  say("info", `Your draft now includes version ${latest.version}. Look it over, then save.`);
}

async function remove() {
  const attached = (await send("GET", `/${draft.id}/tokens`)).results.map(({ name }) => name);
  if (attached.length)
    return say("error", `It cannot be deleted while these keys use it: ${attached.join(", ")}.`);
  const gone = { ...draft.saved, enabled: false };
  const keys = (await send("POST", "/preview", { guardrail_id: draft.id, draft: gone }))
    .unguarded_keys;
  const question = `Delete “${draft.saved.name}”? Its versions are kept, and its eval runs are not. ${keys.length ? unguarded(keys) : ""}`;
  if (!(await confirmed(question, "Delete"))) return;
  await send("DELETE", `/${draft.id}`);
  go(page.list_url);
}

async function revert(button) {
  const { revert: version } = button.dataset;
  const loss = draft.dirty ? " Your unsaved changes are dropped." : "";
  if (
    !(await confirmed(`Save the policy of version ${version} as a new version?${loss}`, "Revert"))
  )
    return;
  draft.rebase(await send("POST", `/${draft.id}/revert`, { version: Number(version) }));
  draft.replace(draft.saved);
  document.body.dispatchEvent(new Event("guardrail-saved"));
}

async function attempt(action, button) {
  if (button.ariaBusy) return;
  button.ariaBusy = "true";
  try {
    await action(button);
  } catch (error) {
    if (!(error instanceof Refused)) throw error;
    if (error.status === 409 && action === save) await resolveConflict();
    else say("error", error.message);
  } finally {
    button.ariaBusy = null;
  }
}

const ACTIONS = { "#save": save, "#delete": remove, "[data-revert]": revert };
document.addEventListener("click", ({ target }) => {
  for (const [selector, action] of Object.entries(ACTIONS)) {
    if (target.closest(selector)) attempt(action, target.closest(selector));
  }
});

document.addEventListener("keydown", (event) => {
  if (event.key !== "s" || !(event.ctrlKey || event.metaKey)) return;
  event.preventDefault();
  if (!document.querySelector("dialog[open]")) byId("save")?.click();
});

const untouched = canonical(draft.fields);
addEventListener("beforeunload", (event) => {
  if (draft.dirty && !leaving && (draft.id !== null || canonical(draft.fields) !== untouched))
    event.preventDefault();
});
draft.addEventListener("edited", showState);
draft.addEventListener("edited", () => say());
showState();
