// The Test tab: a verdict on the sample, under the unsaved draft, as either is typed.

import { paced, send } from "./api.js";
import { byId, counted, element, fill, notice, page } from "./dom.js";
import { draft } from "./draft.js";
import { ask, failure, outsideCalls, stage } from "./question.js";
import { resetReplay } from "./replay.js";
import { ruleTitle } from "./rules.js";
import { showTab } from "./tabs.js";
import { verdictView } from "./verdict.js";

const sample = byId("sample");
const panel = byId("verdict");
// Counts edits, so that a slow answer never stands beside a newer sample or draft.
let edits = 0;

function nameOf({ rule: index, entity }) {
  const rule = draft.fields.rules[index];
  return `Rule ${index + 1} · ${ruleTitle(rule)}${rule.type === "pii" ? ` · ${entity}` : ""}`;
}

async function run(outside = false) {
  if (byId("test-tab").hidden) return;
  const asked = edits;
  const text = sample.value;
  let view;
  try {
    const verdict = text && (await ask({ text, stage: stage() }, outside));
    if (asked !== edits) return;
    view = text
      ? [!outside && skipped(), verdictView(verdict, text, stage(), nameOf)]
      : element("p.empty.muted", {}, "The verdict appears here.");
  } catch (error) {
    if (asked !== edits) return;
    view = failure(error);
  }
  fill(panel, view).ariaBusy = null;
}

function skipped() {
  const { all, paid } = outsideCalls(stage());
  if (!all) return null;
  function onclick({ target }) {
    target.disabled = panel.ariaBusy = true;
    run(true);
  }
  const cost = paid ? ` (${counted(paid, "paid call")})` : "";
  const attributes = { id: "run-all", type: "button", onclick };
  const button = element("button.small", attributes, `Run all rules${cost}`);
  return notice(
    "warning",
    element(
      "div.row.between",
      {},
      `This verdict leaves out ${counted(all, "rule that calls", "rules that call")} a model or a webhook.`,
      button,
    ),
  );
}

const runSoon = paced(run, 120);

function changed() {
  edits += 1;
  panel.ariaBusy = true;
  // Its price is the earlier draft's, and the verdict now on its way could replace the paid one.
  byId("run-all")?.setAttribute("disabled", "");
  byId("sources-field").hidden = !draft.fields.rules.some(({ type }) => type === "grounding");
  resetReplay();
  runSoon();
}

function use({ stage, text, role = "user" }) {
  byId("trial-role").value = role;
  byId("trial-stage").querySelector(`[value=${stage}]`).checked = true;
  sample.value = text;
  changed();
}

function offer(title, samples) {
  const buttons = samples.map((one) =>
    element(
      "button.quiet",
      { type: "button", onclick: () => use(one) },
      element("bdi.truncate", {}, one.text.slice(0, 200)),
    ),
  );
  return samples.length > 0 && element("div.offered", {}, element("h3.help", {}, title), buttons);
}

async function useFromCorpus(id) {
  try {
    use(await send("GET", `/eval/samples/${encodeURIComponent(id)}`));
  } catch (error) {
    fill(byId("samples"), failure(error));
  }
}

function prefill() {
  fill(
    byId("samples"),
    offer("The preset catches", page.catches),
    offer("and lets pass", page.passes),
  );
  const wanted = new URLSearchParams(location.search).get("sample");
  if (wanted) useFromCorpus(wanted);
  else if (page.catches.length) use(page.catches[0]);
}

// Following the Eval tab's link would load the page again, and drop the draft being tuned.
document.addEventListener("click", async (event) => {
  const id = event.target.closest("[data-open-sample]")?.dataset.openSample;
  if (!id) return;
  event.preventDefault();
  await useFromCorpus(id);
  showTab("test");
});

for (const id of ["sample", "sources", "trial-stage", "trial-role"])
  byId(id).addEventListener("input", changed);
byId("test-tab").addEventListener("shown", changed);
draft.addEventListener("edited", changed);
prefill();
