// The rules as JSON, for those who would sooner type them.

import { Refused, send } from "./api.js";
import { byId } from "./dom.js";
import { draft } from "./draft.js";
import { ruleFaults } from "./review.js";

const dialog = byId("json-view");
const input = byId("json-text");

document.addEventListener("click", ({ target }) => {
  if (!target.closest("#edit-json")) return;
  input.value = JSON.stringify(draft.fields.rules, null, 2);
  byId("json-error").textContent = "";
  dialog.showModal();
});

byId("apply-json")?.addEventListener("click", async () => {
  try {
    const rules = JSON.parse(input.value);
    const { errors } = await send("POST", "/preview", { draft: { rules } });
    const faults = ruleFaults(errors);
    if (faults.length) throw new Refused(faults.join("\n"));
    draft.replace({ ...draft.fields, rules });
    dialog.close();
  } catch (error) {
    if (!(error instanceof Refused || error instanceof SyntaxError)) throw error;
    byId("json-error").textContent = error.message;
  }
});
