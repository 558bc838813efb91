/* Where each sample has several columns, takes the one with its values. */

import { InputError } from "../../core/errors.js";
import { examples, optionName, quoted } from "../../core/words.js";
import type { ReadOptions } from "../read-options.js";
import {
  ANY_MEASURE,
  DETECTION_P,
  MAIN_MEASURES,
  type Measured,
  splitMeasure,
} from "./column-names.js";
import type { Columns } from "./columns.js";

export interface DataColumns {
  /** Rising. */
  readonly data: readonly number[];
  /** For each of those, its ID. */
  readonly ids: readonly string[];
  /** For each of those, the column of its detection p-values, if they are to be used. */
  readonly detection?: readonly number[];
  /** What the columns measure, if they say. */
  readonly measure?: string;
}

type Column = Measured & { readonly index: number };

/** `unused` names the other measures' columns by their measure. */
export function chooseMeasure(
  columns: Columns,
  candidates: readonly number[],
  options: ReadOptions,
): DataColumns & { unused: Map<number, string> } {
  const { names, measures, layout } = columns;
  const named = candidates.map((j) => names[j]);
  if (
    !measures &&
    !options.measure &&
    options.detectionP === undefined &&
    !ANY_MEASURE.test(named.join("\n"))
  ) {
    return { data: candidates, ids: sampleNames(named, layout?.sampleName), unused: new Map() };
  }
  const all = candidates.map((index) => ({
    index,
    ...(measures
      ? { sample: names[index], measure: measures[index] ?? "" }
      : splitMeasure(names[index], options.measure)),
  }));
  const measure = measureToTake(all, options.measure, columns);
  const plain = new Set(all.filter((own) => own.measure === "").map(({ sample }) => sample));
  // Among samples with plain names, "high_intensity" is one more.
  const isOwnSample = (own: Column): boolean =>
    measure === "" && own.measure !== DETECTION_P && own.sample !== "" && !plain.has(own.sample);
  const isTaken = (own: Column): boolean =>
    own.measure.toLowerCase() === measure.toLowerCase() || isOwnSample(own);

  const taken = all.filter(isTaken);
  const ids = taken.map(({ index, sample }) => (measure === "" ? names[index] : sample));
  return {
    data: taken.map(({ index }) => index),
    ids: sampleNames(ids, layout?.sampleName),
    ...(options.detectionP !== undefined && { detection: detectionColumns(taken, all, columns) }),
    ...(measure && { measure }),
    unused: new Map(all.filter((own) => own.measure !== "").map((own) => [own.index, own.measure])),
  };
}

/** Empty for the columns that have only a sample's name. */
function measureToTake(
  all: readonly Column[],
  wanted: string | undefined,
  { locate }: Columns,
): string {
  const found = [...new Set(all.map(({ measure }) => measure))].filter(
    (own) => own !== DETECTION_P,
  );
  const chosen = wanted
    ? found.find((own) => own.toLowerCase() === wanted.toLowerCase())
    : (MAIN_MEASURES.map((main) => found.find((own) => main.test(own))).find(Boolean) ??
      (found.length > 1 ? found.find((own) => own === "") : (found[0] ?? "")));
  if (chosen !== undefined) return chosen;
  const choices = found.filter(Boolean);
  throw new InputError(
    wanted ? "INVALID_OPTION" : "AMBIGUOUS_FORMAT",
    wanted
      ? `No column measures ${quoted(wanted)}.`
      : "Each sample has several columns, and none is plainly its value.",
    choices.length > 0
      ? `Set ${optionName("measure")} to one of ${examples(choices, 8)}.`
      : `Set ${optionName("measure")} to the start or end of the columns' names.`,
    locate(all[0]?.index ?? 0),
  );
}

/** A sample's p-values are under its name, or else come next without one. */
function detectionColumns(
  taken: readonly Column[],
  all: readonly Column[],
  { locate, names }: Columns,
): number[] {
  const ofP = all.filter(({ measure }) => measure === DETECTION_P);
  const byName = new Map(ofP.map(({ sample, index }) => [sample, index]));
  const unnamed = ofP.filter(({ sample }) => sample === "").map(({ index }) => index);
  return taken.map(({ sample, index }, s) => {
    const found =
      byName.get(sample) ?? unnamed.find((j) => j > index && j < (taken[s + 1]?.index ?? Infinity));
    if (found !== undefined) return found;
    throw new InputError(
      "INVALID_OPTION",
      `${quoted(names[index])} has no column of detection p-values.`,
      `Leave out ${optionName("detectionP")}, or give it only for the blocks that have them.`,
      locate(index),
    );
  });
}

/** Shortened names are used only if they stay distinct, which a/hits.bam and b/hits.bam do not. */
function sampleNames(
  names: readonly string[],
  shorten?: (name: string) => string,
): readonly string[] {
  const short = shorten && names.map(shorten);
  return short && new Set(short).size === new Set(names).size ? short : names;
}
