import { csrfToken } from "../requests.js";
import { page } from "./dom.js";

export class Refused extends Error {
  constructor(message, status = 0) {
    super(message);
    this.status = status;
  }
}

const LOGGED_OUT =
  "You have been logged out. Log in again in another tab, then come back: your draft is still here.";

/** Calls `/api/guardrail` + path. Answers the JSON, or throws Refused with a sentence to show. */
export async function send(method, path, body) {
  const headers = {
    "Content-Type": "application/json",
    "X-CSRFToken": csrfToken(),
    "X-Workspace-Id": page.workspace_id,
  };
  const request = { method, headers, body: JSON.stringify(body) };
  const response = await fetch(`/api/guardrail${path}`, request).catch(() => {
    throw new Refused("The server cannot be reached. Your draft is still here.");
  });
  if (response.status === 401) throw new Refused(LOGGED_OUT, response.status);
  if (response.status === 204) return null;
  const answer = await response.json().catch(() => null);
  if (response.ok && answer) return answer;
  throw new Refused(answer?.detail ?? `The server answered ${response.status}.`, response.status);
}

/** Runs `task` after a pause in calls, one run at a time, and always once after the last call. */
export function paced(task, pause) {
  let timer;
  let running = Promise.resolve();
  let queued = false;
  function enqueue() {
    if (queued) return;
    queued = true;
    running = running.then(() => ((queued = false), task())).catch(reportError);
  }
  return () => {
    clearTimeout(timer);
    timer = setTimeout(enqueue, pause);
  };
}
