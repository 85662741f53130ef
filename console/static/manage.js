// A page that shows a secret once is the answer to a POST. Reloading it must not make another.
const shownOnce = document.querySelector("[data-reload-as]");
if (shownOnce) history.replaceState(null, "", shownOnce.dataset.reloadAs);

// Plays a script's preview at its own pace.
let playing = 0;
document.addEventListener("htmx:afterSwap", async ({ target }) => {
  const preview = target.querySelector(".preview[data-delay]");
  if (!preview) return;
  const turn = ++playing;
  let delay = preview.dataset.firstDelay;
  for (const chunk of preview.children) {
    await new Promise((resolve) => setTimeout(resolve, delay));
    if (turn !== playing) return;
    chunk.hidden = false;
    delay = preview.dataset.delay;
  }
});

// The feed stands still while it is paused, out of sight, or being read from the keyboard.
function holdFeed(event) {
  if (event.target.id !== "results") return;
  const paused = !document.getElementById("live").checked;
  if (paused || document.hidden || event.target.querySelector(":focus-visible")) {
    event.preventDefault();
  }
}
document.addEventListener("htmx:beforeRequest", holdFeed);
document.addEventListener("htmx:beforeSwap", holdFeed);

// Filters that are not set stay out of the URL.
document.querySelector(".filter-bar")?.addEventListener("formdata", ({ formData }) => {
  for (const [name, value] of [...formData]) if (!value) formData.delete(name);
});

// Asks before a key that is screened now is saved with no working guardrail.
document.querySelector("[data-screening]")?.addEventListener("change", ({ target }) => {
  const screened = target.dataset.screening.split(" ").includes(target.value);
  target.form.dataset.confirm = screened ? "" : "No guardrail will screen this key’s calls.";
});
