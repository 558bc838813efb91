/* What some vendors' row IDs need before they can name features. */

import type { Warning } from "../../core/errors.js";
import { counted, examples, quoted } from "../../core/words.js";
import { IdList } from "../id-list.js";
import { isMissing } from "./dialect.js";

/** HTSeq's last rows count the reads that belong to no gene. */
export const HTSEQ_TALLY: RegExp =
  /^__(no_feature|ambiguous|too_low_aQual|not_aligned|alignment_not_unique)$/;

export function talliesAtEnd(ids: IdList): number {
  if (!HTSEQ_TALLY.test(ids.last())) return 0;
  return ids.length - 1 - ids.toArray().findLastIndex((id) => !HTSEQ_TALLY.test(id));
}

/** A gene without a symbol goes by its number, and each of those that share one as SYMBOL|NUMBER. */
export function qualified(symbols: IdList, numbers: IdList): { ids: IdList; renamed: string[] } {
  const names = symbols.toArray();
  // pandas writes a column of whole numbers so, if it has a gap.
  const qualifiers = numbers.toArray().map((number) => number.replace(/\.0$/, ""));
  const counts = new Map<string, number>();
  for (const name of names) counts.set(name, (counts.get(name) ?? 0) + 1);
  const ids = names.map((name, i) => {
    if (isMissing(qualifiers[i])) return name;
    if (isMissing(name)) return qualifiers[i];
    return counts.get(name) === 1 ? name : `${name}|${qualifiers[i]}`;
  });
  return { ids: IdList.of(ids), renamed: ids.filter((id, i) => id !== names[i]) };
}

export function qualifiedWarning(
  renamed: readonly string[],
  column: string,
  file: string,
): Warning {
  const message = `${file}: ${counted(renamed.length, "row")} with a repeated symbol or none got an ID from ${quoted(column)}: ${examples(renamed, 5)}.`;
  return { code: "IDS_QUALIFIED", message };
}
