import type { Warning } from "../core/errors.js";
import { type RunOptions, runOptions } from "../core/run.js";
import { mean, range } from "../core/vector.js";
import type { Block, DepthReference } from "../dataset/dataset.js";
import { IdList } from "../formats/id-list.js";
import type { SheetColumn } from "../formats/sheet/read.js";
import type { Convergence } from "../linalg/iteration.js";
import type { Matrix } from "../linalg/matrix.js";
import type { Adjustment } from "../prepare/adjust.js";
import type { FeatureStatistics } from "../prepare/normalize.js";
import type { InputReport } from "../prepare/select.js";
import { standardDeviation } from "../stats/descriptive.js";
import type { Clustering } from "./clustering.js";

/** A block adds Zᵀ·loadings·toScores to the scores of new samples Z, normalised by these statistics. */
export interface Predictor extends FeatureStatistics {
  /** Components × components. */
  readonly toScores: readonly (readonly number[])[];
  /** Each feature's noise variance, for a method that models it. The loadings above are then divided by it. */
  readonly noise?: Float64Array;
  /** If the features' IDs are positions, how many features the block had. */
  readonly positions?: number;
  /** The batch effects that are taken from new samples first. */
  readonly adjustment?: Adjustment;
  /** What their counts are set against, under a transform that allows for depth. */
  readonly depthReference?: DepthReference;
}

/** What one block contributes to the components. */
export interface BlockFit {
  readonly featureIds: readonly string[];
  /** Features × components; rows follow `featureIds`. */
  readonly loadings: Matrix;
  /** Samples × components: the block's own scores, for a method that has them. */
  readonly scores?: Matrix;
  /** Absent only for CCA on matched features, where the samples are the variables. */
  readonly predictor?: Predictor;
  /** For each component, its share of this block's variance. */
  readonly varianceExplained: readonly number[];
}

/** How well the components return when the features or the samples are split in two. */
export interface Stability {
  readonly resample: "features" | "samples";
  /** For each component, from 0 to 1: the mean of its agreements. */
  readonly scores: readonly number[];
  /** Components × splits: the correlation between its counterparts in the two halves. */
  readonly agreements: readonly (readonly number[])[];
}

/** What every method returns. `options` and `details` are plain JSON. */
export interface Decomposition<Details = unknown> {
  readonly method: string;
  readonly componentNames: readonly string[];
  readonly sampleIds: readonly string[];
  /** Samples × components; rows follow `sampleIds`. */
  readonly scores: Matrix;
  /** The columns of the sample sheet, if there was one. Those that name people or arrays are empty. */
  readonly phenotypes: readonly SheetColumn[];
  /** For a method that clusters the samples. */
  readonly clustering?: Clustering;
  /** Once `stability` has measured it. */
  readonly stability?: Stability;
  /** By name. */
  readonly blocks: Readonly<Record<string, BlockFit>>;
  /** For each component, its share of the variance of all blocks together. */
  readonly varianceExplained: readonly number[];
  /** With every default filled in. Passing them again repeats the fit. */
  readonly options: Readonly<Record<string, unknown>>;
  readonly inputs: readonly InputReport[];
  readonly convergence: Convergence;
  readonly warnings: readonly Warning[];
  readonly details: Details;
}

const idLists = new WeakMap<BlockFit, IdList>();

/** Its `featureIds` become separate strings only when they are first read. */
export function blockFit(ids: IdList, rest: Omit<BlockFit, "featureIds">): BlockFit {
  const fit = {
    get featureIds(): readonly string[] {
      return ids.toArray();
    },
    ...rest,
  };
  idLists.set(fit, ids);
  return fit;
}

export function featureIdsOf(fit: BlockFit): IdList {
  return idLists.get(fit) ?? IdList.of(fit.featureIds);
}

/** The options that shape a result: all but threads, memory, signal and progress. */
export function recordedOptions(options: RunOptions): Record<string, unknown> {
  return Object.fromEntries(
    Object.entries(options).filter(([name]) => !(name in runOptions.entries)),
  );
}

/** A record with an entry for each block, under its name. */
export function byName<Value>(
  blocks: readonly { readonly source: Block }[],
  entryFor: (index: number) => Value,
): Record<string, Value> {
  return Object.fromEntries(blocks.map(({ source }, t) => [source.name, entryFor(t)]));
}

/** Without centring, one component is each feature's level, and scores all samples nearly alike. */
export function isMeanProfile(scores: Float64Array): boolean {
  return Math.abs(mean(scores)) > 8 * standardDeviation(scores);
}

export function componentNames(prefix: string, count: number): string[] {
  return range(count).map((k) => `${prefix}${k + 1}`);
}

/**
 * The one rule for signs: for each column, ±1 so that its entry of largest magnitude is positive.
 * It does not depend on the order of samples or features.
 */
export function signsOf(matrix: Matrix): number[] {
  return range(matrix.columns).map((k) => {
    let extreme = 0;
    for (let i = 0; i < matrix.rows; i++) {
      if (Math.abs(matrix.get(i, k)) > Math.abs(extreme)) extreme = matrix.get(i, k);
    }
    return extreme < 0 ? -1 : 1;
  });
}

export function withSigns(matrix: Matrix, signs = signsOf(matrix)): Matrix {
  return matrix.copy().scaleColumns(signs);
}
