import { InputError } from "../core/errors.js";
import type { Run } from "../core/run.js";
import { least, sum } from "../core/vector.js";
import { optionName, quoted } from "../core/words.js";
import type { View } from "../native/addon.js";
import { columnCount, isSparse } from "../native/storage.js";
import type { CompleteBlock } from "./missing.js";
import { featureMoments, valuesTooLarge } from "./passes.js";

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

export interface NormalizedBlock extends CompleteBlock {
  readonly statistics: FeatureStatistics;
}

/** Changes only the view: each chunk is normalised as a pass loads it. */
export async function normalized(
  block: CompleteBlock,
  normalize: Normalization,
  run: Run,
): Promise<NormalizedBlock> {
  await run.checkpoint();
  const { view, means, squares, lowest } = block;
  const common = { normalize, samples: columnCount(view), offset: 0, means, squares };
  if (normalize !== "colprofile")
    return { ...block, statistics: common, view: { ...view, ...normalizingMap(common) } };
  const sampleSums = block.sampleSums ?? (await featureMoments(view, run.quiet())).sampleSums;
  const offset = Math.floor(least(lowest));
  const total = sum(sampleSums) - offset * means.length * common.samples;
  const statistics = { ...common, offset, total };
  return { ...block, statistics, view: { ...view, ...normalizingMap(statistics, sampleSums) } };
}

/** The same values, selected and filled, but no more. */
export function unnormalized({ center, scale, weight, shift, ...view }: View): View {
  return view;
}

/** The part of a view that normalises. Column profiles also need each sample's own sum. */
export function normalizingMap(
  { normalize, samples, offset, total = 0, means, squares }: FeatureStatistics,
  sampleSums?: Float64Array,
): Pick<View, "center" | "scale" | "weight" | "shift"> {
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
export function assertVaries(
  { source, statistics, squares, view }: NormalizedBlock,
  trace: number,
): void {
  if (!Number.isFinite(trace)) throw valuesTooLarge(source.place);
  // Column profiles are differences of numbers whose squares add up to 1/samples or more.
  // A sparse block takes the difference after squaring.
  const precision = isSparse(view.storage) ? 1e-13 : 1e-26;
  const rounding = statistics.normalize === "colprofile" ? precision / statistics.samples : 0;
  if (trace > rounding && squares.some((x) => x > 0)) return;
  throw new InputError(
    "NO_VARIANCE",
    `Once normalised, ${quoted(source.name)} does not vary over the samples.`,
    `Check its values, or leave it out (from a 10x folder, with ${optionName("featureTypes")}). Column profiles need features that are not all proportional.`,
    source.place,
  );
}
