import { InputError } from "../core/errors.js";
import type { Run } from "../core/run.js";
import { least, sum } from "../core/vector.js";
import { optionName, quoted } from "../core/words.js";
import { PassCache } from "./cache.js";
import type { AffineMap, DataMatrix } from "./data-matrix.js";
import type { CompleteBlock } from "./fill.js";
import { valuesTooLarge } from "./scatter.js";
import type { SelectedBlock } from "./select.js";

export const NORMALIZATIONS = ["none", "center", "standardize", "colprofile"] as const;

export type Normalization = (typeof NORMALIZATIONS)[number];

/** All that normalising takes from the training samples. */
export interface FeatureStatistics {
  readonly normalize: Normalization;
  readonly samples: number;
  /** Subtracted from every value first: the floor of a negative minimum under colprofile, else 0. */
  readonly offset: number;
  /** N: the sum of all values, less their offsets. Only for colprofile. */
  readonly total?: number;
  readonly means: Float64Array;
  /** Each feature's sum of squared deviations. A stored result may have them for standardize alone. */
  readonly squares?: Float64Array;
}

export interface PreparedBlock extends SelectedBlock {
  /** Its `means` are empty, and it has no `squares`, where the block was used as it stood. */
  readonly statistics: FeatureStatistics;
}

export async function normalized(
  { means, squares, lowest, sampleSums, ...block }: CompleteBlock,
  normalize: Normalization,
  run: Run,
): Promise<PreparedBlock> {
  await run.checkpoint();
  const { x } = block;
  const statistics = { normalize, samples: x.columns, offset: 0, means, squares };
  if (normalize !== "colprofile") return withStatistics(block, statistics);
  const sums = sampleSums ?? (await x.moments(run.quiet())).sampleSums;
  const offset = Math.floor(least(lowest));
  const total = sum(sums) - offset * x.rows * x.columns;
  return withStatistics(block, { ...statistics, offset, total }, sums);
}

/** The block normalised by these, in place of any earlier ones. */
export function withStatistics(
  block: SelectedBlock,
  statistics: FeatureStatistics,
  sampleSums?: Float64Array,
): PreparedBlock {
  return { ...block, statistics, x: block.x.mapped(normalizingMap(statistics, sampleSums)) };
}

export function renormalized(block: PreparedBlock, normalize: Normalization): PreparedBlock {
  return normalize === block.statistics.normalize
    ? block
    : withStatistics(block, { ...block.statistics, normalize });
}

/** Of these samples alone, and normalised on them. */
export async function onSamples(
  block: PreparedBlock,
  samples: Int32Array,
  run: Run,
): Promise<PreparedBlock> {
  const x = block.x.mapped({}).pickColumns(samples).cachedIn(new PassCache());
  const removed = block.removed && {
    ...block.removed,
    directions: block.removed.directions.pickRows(samples),
  };
  return normalized(
    { ...block, x, removed, ...(await x.moments(run)) },
    block.statistics.normalize,
    run,
  );
}

/** The same values, standardised by a pass of their own. */
export async function standardizedAnew(x: DataMatrix, run: Run): Promise<DataMatrix> {
  const { means, squares } = await x.mapped({}).moments(run);
  return x.mapped(
    normalizingMap({ normalize: "standardize", samples: x.columns, offset: 0, means, squares }),
  );
}

/** Column profiles also need each sample's own sum. */
export function normalizingMap(
  { normalize, samples, offset, total = 0, means, squares }: FeatureStatistics,
  sampleSums?: Float64Array,
): AffineMap {
  switch (normalize) {
    case "none":
      return {};
    case "center":
      return { center: means };
    case "standardize": {
      // A constant feature becomes all zeros.
      const [scale, root] = [new Float64Array(squares ?? []), Math.sqrt(samples - 1)];
      for (let i = 0; i < scale.length; i++)
        scale[i] = scale[i] > 0 ? root / Math.sqrt(scale[i]) : 0;
      return { center: means, scale };
    }
    case "colprofile": {
      // (x/c − r/N)·√(c/N), with feature sums c, sample sums r and total N; 0 where c is.

      const [scale, weight] = [new Float64Array(means.length), new Float64Array(means.length)];
      for (let i = 0; i < means.length; i++) {
        const own = samples * (means[i] - offset);
        if (own <= 0) continue;
        weight[i] = Math.sqrt(own / total);
        scale[i] = weight[i] / own;
      }
      const shift = sampleSums?.map((r) => (total > 0 ? (r - means.length * offset) / total : 0));
      return { center: new Float64Array(means.length).fill(offset), scale, weight, shift };
    }
  }
}

/** `trace` is the sum of the squares of the normalised values. */
export function assertVaries({ source, statistics, x }: PreparedBlock, trace: number): void {
  if (!Number.isFinite(trace)) throw valuesTooLarge(source.place);
  // Column profiles are differences of numbers whose squares add up to 1/samples or more.
  // A sparse block takes the difference after squaring.
  const precision = x.isSparse ? 1e-13 : 1e-26;
  const rounding = statistics.normalize === "colprofile" ? precision / statistics.samples : 0;
  if (trace > rounding && statistics.squares?.some((squares) => squares > 0)) return;
  throw new InputError(
    "NO_VARIANCE",
    `Once normalised, ${quoted(source.name)} does not vary over the samples.`,
    `Check its values, or leave it out (from a 10x folder, with ${optionName("featureTypes")}). Column profiles need features that are not all proportional.`,
    source.place,
  );
}
