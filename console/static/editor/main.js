import { byId, page } from "./dom.js";
import { draft } from "./draft.js";
import "./history.js";
import "./json_view.js";
import "./saving.js";
import "./settings.js";
import { showTab } from "./tabs.js";
import "./upload.js";

// The Eval tab reads the unsaved rules from here.
function publishRules() {
  byId("draft-rules").value = JSON.stringify(draft.fields.rules);
  byId("draft-rules").dispatchEvent(new Event("change", { bubbles: true }));
}
draft.addEventListener("edited", publishRules);
publishRules();

// This module runs before htmx has started, which would miss the first tab's being shown.
htmx.process(document.body);
// An import is answered with this page, which must not be posted again by a reload.
history.replaceState(null, "", page.url + location.search);
showTab(new URLSearchParams(location.search).get("tab"));
