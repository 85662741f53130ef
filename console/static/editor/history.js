// Choosing a version in the list compares it with the one before.

import { byId } from "./dom.js";

byId("history-tab").addEventListener("click", ({ target }) => {
  const number = target.closest("[data-compare]")?.dataset.compare;
  if (!number) return;
  const form = byId("compare");
  form.elements.from.value = Math.max(number - 1, 1);
  form.elements.to.value = number;
  form.dispatchEvent(new Event("change"));
  form.scrollIntoView({ block: "nearest" });
});
