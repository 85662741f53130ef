// What htmx's requests share: the CSRF token, a notice when one fails, and care in polling.

/** From the cookie and not the page: logging in again, in any tab, replaces it. */
export const csrfToken = () => document.cookie.match(/(?:^|; )csrftoken=([^;]*)/)?.[1] ?? "";

const failure = document.getElementById("failure");
let failedElement = null;

function reason(xhr) {
  const type = xhr.getResponseHeader("Content-Type") ?? "";
  if (type.includes("json")) return JSON.parse(xhr.responseText).detail;
  if (type.includes("plain")) return xhr.responseText;
  const page = new DOMParser().parseFromString(xhr.responseText, "text/html");
  return page.querySelector("main p")?.textContent;
}

function showFailure(element, text) {
  failedElement = element;
  failure.firstElementChild.textContent = text;
  failure.hidden = false;
}

document.addEventListener("htmx:configRequest", ({ detail }) => {
  detail.headers["X-CSRFToken"] = csrfToken();
});

document.addEventListener("htmx:sendError", ({ target }) => {
  showFailure(target, "The server cannot be reached.");
});

document.addEventListener("htmx:responseError", ({ target, detail: { xhr } }) => {
  showFailure(target, `The request failed (${xhr.status}). ${reason(xhr) ?? ""}`);
});

// Only the request that failed clears its notice, so that a poll does not hide another's.
document.addEventListener("htmx:beforeOnLoad", ({ target, detail: { xhr } }) => {
  if (target === failedElement && xhr.status < 400) failure.hidden = true;
});

// A click is lost if its element is replaced between press and release. The next poll catches up.
document.addEventListener("htmx:beforeSwap", ({ detail }) => {
  const isPoll = detail.requestConfig.elt.matches("[hx-trigger^=every]");
  if (isPoll && detail.target.matches(":active")) detail.shouldSwap = false;
});

failure.lastElementChild.addEventListener("click", () => (failure.hidden = true));
