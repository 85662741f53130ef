// Says how much of a corpus has been sent, which for a large file is most of the wait.

import { byId } from "./dom.js";

byId("eval-tab").addEventListener("htmx:xhr:progress", ({ target, detail: { loaded, total } }) => {
  if (!target.closest(".upload")) return;
  byId("eval-reading").textContent =
    loaded < total ? `Sending the file, ${Math.floor((100 * loaded) / total)}%` : "Reading the file…";
});
