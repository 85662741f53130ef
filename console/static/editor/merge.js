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

/** A rule that both changed is kept in both forms. */
function mergeRules(base, mine, theirs) {
  const within = (rules) => {
    const known = new Set(rules.map(canonical));
    return (rule) => known.has(canonical(rule));
  };
  const [inBase, inMine, inTheirs] = [base, mine, theirs].map(within);
  const fresh = new Set(theirs.filter((rule) => !inBase(rule) && !inMine(rule)));
  const merged = mine.flatMap((rule) => {
    if (!inBase(rule) || inTheirs(rule)) return [rule];
    // They edited or removed a rule that I left alone.
    const edited = theirs[base.map(canonical).indexOf(canonical(rule))];
    return fresh.delete(edited) ? [edited] : [];
  });
  for (const rule of fresh) merged.splice(theirs.indexOf(rule), 0, rule);
  return merged;
}
