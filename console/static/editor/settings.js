// Binds the settings panel, which the server draws, to the draft.

import { confirmed } from "../dialogs.js";
import { byId } from "./dom.js";
import { draft } from "./draft.js";
import { draw } from "./rules.js";

const inputs = byId("settings").querySelectorAll("[name]");

function show() {
  for (const input of inputs) {
    const value = draft.fields[input.name];
    if (input.type === "checkbox") input.checked = value;
    else if (input.type === "radio") input.checked = input.value === value;
    else input.value = value;
  }
}

byId("settings").addEventListener("input", async ({ target: input }) => {
  if (input.checked && input.dataset.warning)
    input.checked = await confirmed(input.dataset.warning, "Turn on");
  draft.fields[input.name] = input.type === "checkbox" ? input.checked : input.value;
  if (input.name === "mode") draw();
  draft.edited();
});
draft.addEventListener("replaced", show);
show();
