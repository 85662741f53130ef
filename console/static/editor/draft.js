// The guardrail being edited. Controls write into `draft.fields` and then call `edited`.

import { page } from "./dom.js";

/** JSON with sorted keys, so that equal values compare equal. */
export function canonical(value) {
  const isObject = (item) => item?.constructor === Object;
  const sorted = (item) =>
    Object.fromEntries(
      Object.keys(item)
        .sort()
        .map((key) => [key, item[key]]),
    );
  return JSON.stringify(value, (_, item) => (isObject(item) ? sorted(item) : item));
}

class Draft extends EventTarget {
  id = page.id;
  version = page.version;
  saved = page.saved;
  fields = structuredClone(page.draft);

  get dirty() {
    return canonical(this.fields) !== canonical(this.saved);
  }

  edited() {
    this.dispatchEvent(new Event("edited"));
  }

  /** Swaps every field at once, so the controls are drawn again. */
  replace(fields) {
    this.fields = structuredClone(fields);
    this.dispatchEvent(new Event("replaced"));
    this.edited();
  }

  /** Takes a guardrail from the API as the version that the draft builds on. */
  rebase(guardrail) {
    this.id = guardrail.id;
    this.version = guardrail.version;
    this.saved = Object.fromEntries(Object.keys(page.draft).map((name) => [name, guardrail[name]]));
  }
}

export const draft = new Draft();
