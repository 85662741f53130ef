// Combines two people's edits of one version, so that neither is lost.

import { canonical } from "./draft.js";

/** A setting that both changed takes my value; theirs stays in the history. */
export function merge(base, mine, theirs) {
  const merged = { ...theirs };
  for (const name of Object.keys(mine)) {
    if (canonical(mine[name]) !== canonical(base[name])) merged[name] = mine[name];
  }
  if (merged.rules === mine.rules) merged.rules = mergeRules(base.rules, mine.rules, theirs.rules);
  return merged;
}

/** A rule that both changed is kept in both forms, side by side. */
function mergeRules(base, mine, theirs) {
  const within = (rules) => {
    const known = new Set(rules.map(canonical));
    return (rule) => known.has(canonical(rule));
  };
  const [inBase, inMine, inTheirs] = [base, mine, theirs].map(within);
  const merged = mine.filter((rule) => !inBase(rule) || inTheirs(rule));
  theirs.forEach((rule, index) => {
    if (!inBase(rule) && !inMine(rule)) merged.splice(index, 0, rule);
  });
  return merged;
}
