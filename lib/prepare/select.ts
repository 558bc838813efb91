import { InputError, type Warning } from "../core/errors.js";
import type { Run } from "../core/run.js";
import { within } from "../core/vector.js";
import { counted, examples, quoted } from "../core/words.js";
import { type Block, contentsOf, type Dataset } from "../dataset/dataset.js";
import { joinById } from "../dataset/join.js";
import type { Transform } from "../dataset/options.js";
import type { IdList } from "../formats/id-list.js";
import type { Choices, Orientation } from "../formats/labeled-matrix.js";
import type { SheetColumn } from "../formats/sheet/read.js";
import type { Matrix } from "../linalg/matrix.js";
import type { PassCache } from "./cache.js";
import { cacheFor } from "./cache.js";
import { DataMatrix } from "./data-matrix.js";
import type { Term } from "./terms.js";

/** What one block held, and what became of it. */
export interface InputReport {
  readonly name: string;
  /** Null for a matrix in memory. */
  readonly file: string | null;
  readonly format: string;
  readonly orientation: Orientation;
  /** The file's columns that are neither IDs nor data. */
  readonly ignoredColumns: readonly string[];
  readonly choices: Choices;
  readonly transform: Transform;
  /** As read. */
  readonly features: number;
  readonly samples: number;
  /** Left out or merged by an option, such as a list or `mostVariable`. */
  readonly deselectedFeatures: number;
  readonly deselectedSamples: number;
  /** Left out because another block lacks them. */
  readonly unmatchedSamples: readonly string[];
  readonly unmatchedFeatures: number;
  /** Left out for their missing values, in this block or one that shares its features. */
  readonly droppedFeatures: number;
  readonly imputedValues: number;
  /** The sheet's columns that were regressed out, and those that were protected, each with how it was taken. */
  readonly adjustedFor?: readonly string[];
  readonly protected?: readonly string[];
}

/** What an adjustment took from a block. */
export interface Removed {
  readonly terms: readonly Term[];
  /** Orthonormal columns over the samples, which span the intercept and the terms. */
  readonly directions: Matrix;
}

/** The part of a block that an analysis uses. */
export interface SelectedBlock {
  readonly source: Block;
  readonly featureIds: IdList;
  readonly x: DataMatrix;
  readonly report: InputReport;
  readonly removed?: Removed;
}

export interface Selection<Member extends SelectedBlock = SelectedBlock> {
  readonly blocks: readonly Member[];
  readonly sampleIds: readonly string[];
  readonly phenotypes: readonly SheetColumn[];
  /** Whether row i of every block is the same feature. */
  readonly sharesFeatures: boolean;
  readonly warnings: readonly Warning[];
}

/** The common samples of every block, and either all of its features or the common ones. */
export async function select(
  dataset: Dataset,
  sharesFeatures: boolean,
  run: Run,
  isForFit = true,
): Promise<Selection> {
  const { blocks, samples, phenotypes, warnings } = contentsOf(dataset);
  const sides = blocks.map(({ name, features: { ids } }) => ({ name, ids }));
  const features = sharesFeatures ? await joinById(sides, "feature", run) : undefined;
  const sampleIds = [...samples.ids.toArray()];

  const cache = cacheFor(dataset);
  const selected = blocks.map((source, t) => {
    const featureIds = features?.ids ?? source.features.ids;
    if (isForFit) assertEnoughData(featureIds.length, sampleIds.length, source, sharesFeatures);
    return selectBlock(source, featureIds, features?.indices[t], samples.indices[t], cache);
  });
  return {
    blocks: selected,
    sampleIds,
    phenotypes,
    sharesFeatures,
    warnings: [
      ...warnings,
      ...(features?.warnings ?? []),
      ...selected.flatMap(({ report }) => lossesOf(report)),
    ],
  };
}

/** Without an index, all rows or columns are taken. */
export function selectBlock(
  source: Block,
  featureIds: IdList,
  rowIndex: Int32Array | undefined,
  columnIndex: Int32Array | undefined,
  cache?: PassCache,
): SelectedBlock {
  const { name, place, format, storage, features, samples, shape } = source;
  const used = columnIndex && new Set(columnIndex);
  return {
    source,
    featureIds,
    x: new DataMatrix(
      {
        storage,
        rowIndex: within(source.rowIndex, rowIndex),
        columnIndex: within(source.columnIndex, columnIndex),
      },
      cache,
    ),
    report: {
      name,
      file: place.file ?? null,
      format,
      orientation: source.orientation ?? "features-in-rows",
      ignoredColumns: source.ignoredColumns ?? [],
      choices: Object.fromEntries(
        Object.entries(source.choices ?? {}).filter(([, value]) => value !== undefined),
      ),
      transform: source.transform ?? "none",
      features: shape[0],
      samples: shape[1],
      deselectedFeatures: shape[0] - features.ids.length,
      deselectedSamples: shape[1] - samples.ids.length,
      unmatchedSamples: used ? samples.ids.toArray().filter((_, j) => !used.has(j)) : [],
      unmatchedFeatures: features.ids.length - featureIds.length,
      droppedFeatures: 0,
      imputedValues: 0,
    },
  };
}

/** Where the features are the observations, one is too few. */
export function assertEnoughData(
  features: number,
  samples: number,
  { place }: Block,
  sharesFeatures: boolean,
): void {
  if (features >= (sharesFeatures ? 2 : 1) && samples >= 2) return;
  throw new InputError(
    "EMPTY_INPUT",
    `That leaves ${counted(features, "feature")} and ${counted(samples, "sample")} to analyse, which is too few.`,
    "Check that the blocks' IDs match, and that their values are not missing.",
    place,
  );
}

export function lossesOf({ name, unmatchedSamples, unmatchedFeatures }: InputReport): Warning[] {
  const losses: Warning[] = [];
  const leftOut = (count: number, noun: string): string =>
    `Left out ${counted(count, noun)} of ${quoted(name)} that another block lacks`;
  if (unmatchedSamples.length > 0) {
    const message = `${leftOut(unmatchedSamples.length, "sample")}: ${examples(unmatchedSamples)}`;
    losses.push({ code: "UNMATCHED_SAMPLES", message });
  }
  if (unmatchedFeatures > 0) {
    losses.push({
      code: "UNMATCHED_FEATURES",
      message: `${leftOut(unmatchedFeatures, "feature")}.`,
    });
  }
  return losses;
}
