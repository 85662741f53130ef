// Stream replay: the worker's record of each chunk, played back or stepped through.

import { byId, counted, element, fill, notice } from "./dom.js";
import { ask, failure, outsideCalls, readsAnswers } from "./question.js";

const LONGEST_STEP_MS = 220;
const LONGEST_PLAY_MS = 8000;

const slider = byId("step");
let steps = [];
let timer;
let resets = 0;

export function resetReplay() {
  resets += 1;
  clearInterval(timer);
  byId("player").hidden = true;
  const { paid } = outsideCalls("output");
  fill(
    byId("replay-outcome"),
    paid > 0 && notice("warning", `Each replay makes ${counted(paid, "paid call")}.`),
  );
}

function showStep() {
  const played = steps.slice(0, slider.valueAsNumber + 1);
  const { held_length: held, chunk } = played.at(-1);
  const sent = [...played.map((step) => step.chunk).join("")];
  const cut = sent.length - held;
  fill(
    byId("sent"),
    sent.slice(0, cut).join(""),
    held > 0 && element("mark.held", {}, sent.slice(cut).join("")),
  );
  byId("received").textContent = played.map((step) => step.released).join("");
  const place = chunk ? `Chunk ${played.length}` : "End";
  byId("step-facts").textContent = `${place} · ${counted(held, "character")} held`;
}

function play({ replay }) {
  steps = replay.steps;
  slider.max = steps.length - 1;
  slider.value = 0;
  byId("player").hidden = false;
  showStep();
  timer = setInterval(
    () => {
      slider.stepUp();
      showStep();
      if (slider.value === slider.max) clearInterval(timer);
    },
    Math.min(LONGEST_STEP_MS, LONGEST_PLAY_MS / steps.length),
  );
  return [
    !readsAnswers() &&
      notice("info", "No rule reads output, so every chunk is released as it arrives."),
    replay.held_whole && notice("info", "This answer is held whole until it has been screened."),
    replay.blocked &&
      notice("block", "A rule blocks this answer. The stream ends there, with a notice."),
    !replay.agrees && notice("error", "The stream differs from the whole-text result."),
  ];
}

function report({ agreement: { sizes, checked, differing, held_whole: heldWhole } }) {
  if (heldWhole)
    return notice(
      "info",
      "This answer is held whole until it has been screened, so chunks cannot matter.",
    );
  if (differing.length)
    return notice(
      "error",
      `These chunk sizes differ from the whole-text result: ${differing.join(", ")}.`,
    );
  if (checked < sizes)
    return notice(
      "warning",
      `Time ran out after sizes 1 to ${checked} of ${sizes}, which all agree. Try a shorter sample.`,
    );
  return notice(
    "success",
    element("strong", {}, `All ${counted(sizes, "chunk size")} agree`),
    " with the whole-text result.",
  );
}

async function request(button, options, show) {
  resetReplay();
  const text = byId("sample").value;
  if (!text) return fill(byId("replay-outcome"), notice("info", "Type a sample first."));
  const asked = resets;
  button.ariaBusy = true;
  try {
    const answer = await ask({ text, stage: "output", ...options }, true);
    if (asked === resets) fill(byId("replay-outcome"), show(answer));
  } catch (error) {
    if (asked === resets) fill(byId("replay-outcome"), failure(error));
  } finally {
    button.ariaBusy = null;
  }
}

function onPress(id, options, show) {
  const button = byId(id);
  button.addEventListener("click", () => button.ariaBusy || request(button, options(), show));
}

onPress(
  "play",
  () => ({ stream: true, chunk_size: byId("chunk-size").valueAsNumber || null }),
  play,
);
onPress("every-size", () => ({ every_size: true }), report);
slider.addEventListener("input", () => {
  clearInterval(timer);
  showStep();
});
