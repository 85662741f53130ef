// What every page does: copy buttons, confirmations, menus and local times.

import { confirmed } from "./dialogs.js";
import "./requests.js";

async function copy(button) {
  const code = button.closest(".snippet").querySelector("pre");
  getSelection().selectAllChildren(code);
  // Browsers offer the clipboard only on HTTPS and localhost.
  await navigator.clipboard?.writeText(code.textContent);
  button.textContent = navigator.clipboard ? "Copied" : "Selected";
  setTimeout(() => (button.textContent = "Copy"), 1500);
}

function closeMenus(except) {
  for (const menu of document.querySelectorAll(".menu[open]")) {
    if (menu !== except) menu.open = false;
  }
}

function showLocalTimes() {
  for (const time of document.querySelectorAll("time[datetime]:not([title])")) {
    time.title = new Date(time.dateTime).toLocaleString([], {
      dateStyle: "full",
      timeStyle: "long",
    });
  }
}

document.addEventListener("click", ({ target }) => {
  closeMenus(target.closest(".menu > summary")?.parentElement);
  if (target.matches("[data-copy]")) copy(target);
});

document.addEventListener("keydown", ({ key }) => {
  if (key !== "Escape") return;
  document.activeElement.closest(".menu[open]")?.querySelector("summary").focus();
  closeMenus();
});

document.addEventListener("change", ({ target }) => {
  if (target.closest("[data-submit-on-change]")) target.form.requestSubmit();
});

const agreed = new WeakSet();
document.addEventListener("submit", async (event) => {
  const { target: form, submitter } = event;
  const question = submitter?.dataset.confirm ?? form.dataset.confirm;
  if (!question || agreed.delete(form)) return;
  event.preventDefault();
  if (await confirmed(question, submitter?.textContent.trim() || undefined)) {
    agreed.add(form);
    form.requestSubmit(submitter);
  }
});

document.addEventListener("htmx:confirm", async (event) => {
  const { question, elt, issueRequest } = event.detail;
  if (!question) return;
  event.preventDefault();
  if (await confirmed(question, elt.matches("button") ? elt.textContent.trim() : undefined)) {
    issueRequest(true);
  }
});

document.addEventListener("htmx:afterSettle", showLocalTimes);
showLocalTimes();

// On a phone the navigation is one scrolling line.
const current = document.querySelector(".sidebar [aria-current]");
current?.parentElement.scrollTo({ left: current.offsetLeft - 100 });
