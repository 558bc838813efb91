/* Where each sample has several columns, takes the one with its values. */

import type { Place } from "../../core/errors.js";
import { InputError } from "../../core/errors.js";
import { examples, optionName, quoted } from "../../core/words.js";
import type { ReadOptions } from "../read-options.js";
import type { Preview } from "./cell-kinds.js";
import {
  ANY_MEASURE,
  DETECTION_P,
  MAIN_MEASURES,
  type Measured,
  measureSplitter,
} from "./column-names.js";
import type { Declared, Layout } from "./layouts.js";

export interface Columns extends Preview {
  readonly names: readonly string[];
  /** If a second header says what each measures. */
  readonly measures?: readonly string[];
  readonly layout?: Layout;
  readonly declared?: Declared;
  /** Of a column's name. */
  readonly locate: (column: number) => Place;
}

export interface DataColumns {
  /** Rising. */
  readonly data: readonly number[];
  /** For each of those, its ID. */
  readonly ids: readonly string[];
  /** For each of those, the column of its detection p-values, if they are to be used. */
  readonly detection?: readonly number[];
  /** What the columns measure, if they say. */
  readonly measure?: string;
  /** Whether the table has detection p-values, used or not. */
  readonly hasDetection?: boolean;
}

type Column = Measured & { readonly index: number };

/** The `forced` columns are data in any case. `unused` names the other measures' columns by their measure. */
export function chooseMeasure(
  columns: Columns,
  candidates: readonly number[],
  forced: ReadonlySet<number>,
  options: ReadOptions,
): DataColumns & { unused: Map<number, string> } {
  const { names, measures, layout } = columns;
  const isPlain =
    !measures &&
    !options.measure &&
    options.detectionP === undefined &&
    forced.size === 0 &&
    !ANY_MEASURE.test(names.join("\n"));
  if (isPlain) {
    return {
      data: candidates,
      ids: sampleNames(
        candidates.map((j) => names[j]),
        layout?.sampleName,
      ),
      unused: new Map(),
    };
  }
  const all = measures
    ? candidates.map((index) => ({ index, sample: names[index], measure: measures[index] ?? "" }))
    : byName(names, candidates, options.measure);
  const measure = measureToTake(all, options.measure, columns);
  const taken = [
    ...all.filter(
      (own) =>
        own.measure.toLowerCase() === measure.toLowerCase() &&
        (own.sample !== "" || measure === ""),
    ),
    ...Array.from(forced, (index) => ({ index, sample: names[index], measure })),
  ].sort((a, b) => a.index - b.index);
  return {
    data: taken.map(({ index }) => index),
    ids: sampleNames(
      taken.map(({ sample }) => sample),
      layout?.sampleName,
    ),
    ...(options.detectionP !== undefined && { detection: detectionColumns(taken, all, columns) }),
    ...(measure && { measure }),
    hasDetection: all.some((own) => own.measure === DETECTION_P),
    unused: new Map(
      all
        .filter((own) => own.measure !== "" && own.measure !== measure)
        .map((own) => [own.index, own.measure]),
    ),
  };
}

/** A name such as "high_intensity" has no measure in it, unless the other columns bear that out. */
function byName(
  names: readonly string[],
  candidates: readonly number[],
  wanted?: string,
): Column[] {
  const split = measureSplitter(wanted);
  const all = candidates.map((index) => ({ index, ...split(names[index]) }));
  const tally = new Map<string, number>();
  // A measure without a sample is one if it recurs.
  const keyOf = ({ sample, measure }: Column): string => sample || `\n${measure}`;
  for (const own of all) tally.set(keyOf(own), (tally.get(keyOf(own)) ?? 0) + 1);
  const isOfAll = all.length > 1 && all.every(({ measure }) => measure === all[0].measure);
  const isCertain = (measure: string): boolean =>
    measure === DETECTION_P ||
    measure.toLowerCase() === wanted?.toLowerCase() ||
    MAIN_MEASURES.some((main) => main.test(measure));
  return all.map((own) =>
    isOfAll || isCertain(own.measure) || tally.get(keyOf(own)) !== 1
      ? own
      : { ...own, sample: names[own.index], measure: "" },
  );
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
  const plain = new Set(all.filter(({ measure }) => measure === "").map(({ sample }) => sample));
  const allBelongToPlain =
    plain.size > 0 &&
    all.every(
      ({ sample, measure }) => sample === "" || measure === DETECTION_P || plain.has(sample),
    );
  const unasked =
    MAIN_MEASURES.map((main) => found.find((own) => main.test(own))).find(Boolean) ??
    (allBelongToPlain ? "" : undefined);
  const chosen = wanted
    ? found.find((own) => own.toLowerCase() === wanted.toLowerCase())
    : (unasked ?? (found.length <= 1 ? (found[0] ?? "") : undefined));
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
  const bySample = new Map(ofP.map(({ sample, index }) => [sample, index]));
  const unnamed = ofP.filter(({ sample }) => sample === "").map(({ index }) => index);
  return taken.map(({ sample, index }, s) => {
    const found =
      bySample.get(sample) ??
      unnamed.find((j) => j > index && j < (taken[s + 1]?.index ?? Infinity));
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
