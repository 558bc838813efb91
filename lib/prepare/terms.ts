/* The design of an adjustment: the columns that stand for a batch or a number, in training and for new samples. */

import { InputError } from "../core/errors.js";
import { mean, range, sum } from "../core/vector.js";
import { counted, examples, optionName, placeOfName, quoted } from "../core/words.js";
import type { Variable } from "../dataset/sheet/variables.js";
import { Matrix } from "../linalg/matrix.js";
import { standardDeviation } from "../stats/descriptive.js";

/** A batch has a sum contrast for each level but the last, so that its effects add up to 0. A number is standardised. */
export type Term =
  | { readonly name: string; readonly levels: readonly string[] }
  | { readonly name: string; readonly center: number; readonly scale: number };

export function termOf({ name, levels, values }: Variable): Term {
  return levels
    ? { name, levels }
    : { name, center: mean(values), scale: standardDeviation(values) || 1 };
}

export function widthOf(terms: readonly Term[]): number {
  return sum(terms.map((term) => ("levels" in term ? term.levels.length - 1 : 1)));
}

/** Samples × `widthOf(terms)`, from a variable for each term. */
export function designMatrix(
  terms: readonly Term[],
  variables: readonly Variable[],
  samples: number,
): Matrix {
  const columns = terms.flatMap((term, k) => {
    const { levels = [], values } = variables[k];
    if (!("levels" in term)) return [values.map((x) => (x - term.center) / term.scale)];
    const places = levels.map((level) => placeAmong(term, level));
    const last = term.levels.length - 1;
    return range(last).map((l) =>
      values.map((own) => +(places[own] === l) - +(places[own] === last)),
    );
  });
  return Matrix.build(samples, columns.length, (j, c) => columns[c][j]);
}

function placeAmong({ name, levels }: Term & { levels: readonly string[] }, level: string): number {
  const place = placeOfName(level, levels);
  if (place >= 0) return place;
  throw new InputError(
    "UNSEEN_LEVEL",
    `${quoted(name)} has the level ${quoted(level)}, whose effect the fit never saw. It was adjusted for ${examples(levels, 12)}.`,
    `Leave those samples out with ${optionName("dropSamples")}, or fit old and new samples together.`,
  );
}

export function assertKnown({ name, values }: Variable, sampleIds: readonly string[]): void {
  const unknown = sampleIds.filter((_, j) => Number.isNaN(values[j]));
  if (unknown.length === 0) return;
  throw new InputError(
    "MISSING_VALUES",
    `The sample sheet has no ${quoted(name)} for ${counted(unknown.length, "sample")} (${examples(unknown, 8)}), which therefore cannot be adjusted.`,
    `Fill it in, or leave them out with ${optionName("dropSamples")}. If a number was taken for a missing value's code, set ${optionName("missingCodes")} to "none".`,
  );
}
