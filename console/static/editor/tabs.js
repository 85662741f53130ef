// The editor's tabs. The open one is kept in the address, and announces itself with `shown`.

import { byId } from "./dom.js";

const tabs = [...document.querySelectorAll("[role=tab]")];

export function showTab(name) {
  const chosen = tabs.find((tab) => tab.dataset.tab === name) ?? tabs[0];
  for (const tab of tabs) {
    tab.disabled = false;
    tab.ariaSelected = tab === chosen;
    tab.tabIndex = tab === chosen ? 0 : -1;
    byId(`${tab.dataset.tab}-tab`).hidden = tab !== chosen;
  }
  const address = new URL(location);
  if (chosen === tabs[0]) address.searchParams.delete("tab");
  else address.searchParams.set("tab", chosen.dataset.tab);
  history.replaceState(null, "", address);
  byId(`${chosen.dataset.tab}-tab`).dispatchEvent(new Event("shown"));
}

tabs.forEach((tab, index) => {
  tab.addEventListener("click", () => showTab(tab.dataset.tab));
  tab.addEventListener("keydown", ({ key }) => {
    const step = { ArrowLeft: -1, ArrowRight: 1 }[key];
    const next = step && tabs.at((index + step) % tabs.length);
    next?.focus();
    next?.click();
  });
});
