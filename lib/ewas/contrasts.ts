/* What is estimated of a tested column: its slope, or differences between its groups. */

import { InputError } from "../core/errors.js";
import { range } from "../core/vector.js";
import { examples, optionName, placeOfName, quoted } from "../core/words.js";
import { unitOf, type Variable } from "../dataset/sheet/variables.js";
import { type EwasSettings, listOf } from "./options.js";

export interface Contrast {
  /** Such as "case-control", or for a number its own name. */
  readonly name: string;
  /** What its effect is, in words. */
  readonly meaning: string;
  /** Of the column's predictors. */
  readonly weights: Float64Array;
}

export function contrastsOf(tested: Variable, settings: EwasSettings): Contrast[] {
  const { name, levels } = tested;
  if (!levels) {
    const weights = Float64Array.of(1 / unitOf(tested));
    return [{ name, meaning: `the change for each unit of ${name}`, weights }];
  }
  const asked = (listOf(settings.contrasts) ?? []).flatMap((text) => pairsIn(text, levels));
  const named = (listOf(settings.reference) ?? []).map((level) => placeOfName(level, levels));
  const reference = named.find((place) => place >= 0) ?? 0;
  const usual = range(levels.length).flatMap((l) => (l === reference ? [] : [[l, reference]]));
  return (asked.length > 0 ? asked : usual).map(([a, b]) => ({
    name: `${levels[a]}-${levels[b]}`,
    meaning: `${levels[a]} less ${levels[b]}`,
    weights: Float64Array.from(levels.slice(1), (_, c) => +(c + 1 === a) - +(c + 1 === b)),
  }));
}

/** Each must suit one of the tested columns. */
export function assertLevelsKnown(tested: readonly Variable[], settings: EwasSettings): void {
  const all = tested.flatMap(({ levels }) => (levels ? [levels] : []));
  const rules = [
    ["reference", "group", (text: string) => all.some((own) => placeOfName(text, own) >= 0)],
    ["contrasts", "A-B of two groups", (text: string) => all.some((own) => pairsIn(text, own)[0])],
  ] as const;
  for (const [option, noun, isKnown] of rules) {
    const stray = listOf(settings[option])?.find((text) => !isKnown(text));
    if (stray === undefined) continue;
    throw new InputError(
      "INVALID_OPTION",
      `${optionName(option)} names ${quoted(stray)}, which is no ${noun} of a tested column.`,
      all.length > 0
        ? `The groups are ${examples([...new Set(all.flat())], 30)}.`
        : `To take numbers as groups, name their column in ${optionName("categorical")}.`,
    );
  }
}

/** A level may itself hold a hyphen, so each is tried as the minus. */
function pairsIn(text: string, levels: readonly string[]): number[][] {
  return Array.from(text.matchAll(/[-−]/g), ({ index }) =>
    [text.slice(0, index), text.slice(index + 1)].map((side) => placeOfName(side, levels)),
  )
    .filter(([a, b]) => a >= 0 && b >= 0 && a !== b)
    .slice(0, 1);
}
