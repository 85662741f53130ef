// Draws a verdict: the outcome, the original with its matches, and the text that is passed on.

import { badge, counted, element, notice } from "./dom.js";

const STRONGEST_FIRST = ["block", "mask", "spotlight", "annotate", "flag"];
const MATCHES_LISTED = 50;

/** The text cut at every edge of a match. Offsets are code points, not JavaScript's UTF-16 units. */
function highlighted(characters, violations, nameOf) {
  const starting = Map.groupBy(violations, ({ start }) => start);
  const edges = [
    ...new Set([0, characters.length, ...violations.flatMap(({ start, end }) => [start, end])]),
  ].sort((a, b) => a - b);
  let open = [];
  return edges.slice(0, -1).map((start, index) => {
    open = [...open, ...(starting.get(start) ?? [])].filter(({ end }) => end > start);
    const piece = characters.slice(start, edges[index + 1]).join("");
    if (!open.length) return piece;
    const action = STRONGEST_FIRST.find((name) =>
      open.some((violation) => violation.action === name),
    );
    const title = open.map((violation) => `${nameOf(violation)}: ${violation.action}`).join("\n");
    return element(`mark.${action}`, { title }, piece);
  });
}

function sentence({ blocked, mutated, violations }, stage) {
  if (blocked)
    return stage === "input"
      ? "The call is refused, and the provider is never called."
      : "The answer is stopped.";
  if (mutated)
    return `The text is changed before the ${stage === "input" ? "provider" : "client"} sees it.`;
  return violations.length
    ? "Recorded. The text passes unchanged."
    : "No rule matches. The text passes unchanged.";
}

function matchList(characters, violations, nameOf) {
  const rows = violations.slice(0, MATCHES_LISTED).map((violation) => {
    const value = characters
      .slice(violation.start, Math.min(violation.end, violation.start + 80))
      .join("");
    return element(
      "li",
      {},
      badge(violation.action, violation.enforced),
      element("bdi.mono.truncate", {}, value),
      element("bdi.help", {}, nameOf(violation)),
    );
  });
  const hidden = violations.length - rows.length;
  return element(
    "ul.found",
    {},
    rows,
    hidden > 0 && element("li.help", {}, `and ${counted(hidden, "more match", "more matches")}`),
  );
}

const section = (title, ...children) =>
  element("div.field", {}, element("h3.label", {}, title), children);

export function verdictView(verdict, text, stage, nameOf) {
  const characters = [...text];
  const { violations } = verdict;
  const receiver = stage === "input" ? "provider" : "client";
  return [
    element("div.row.outcome", { role: "status" }, badge(verdict.action), sentence(verdict, stage)),
    verdict.errors.map(({ rule, detail, refused }) =>
      notice(
        refused ? "error" : "warning",
        `Rule ${rule + 1} failed (${detail}), and the call is ${refused ? "refused" : "let through"}.`,
      ),
    ),
    section(
      "Original",
      element(
        "p.sample",
        { id: "original", dir: "auto" },
        highlighted(characters, violations, nameOf),
      ),
    ),
    verdict.mutated &&
      !verdict.blocked &&
      section(
        `What the ${receiver} sees`,
        element("p.sample", { id: "rendered", dir: "auto" }, verdict.sanitized),
      ),
    verdict.notes.length > 0 &&
      section(
        "The model is also told",
        verdict.notes.map((note) => element("p.sample", { dir: "auto" }, note)),
      ),
    violations.length > 0 &&
      section(
        counted(violations.length, "match", "matches"),
        matchList(characters, violations, nameOf),
      ),
  ];
}
