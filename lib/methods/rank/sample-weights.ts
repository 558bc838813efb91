/*
 * A sample that is much noisier than the rest is a direction of much variance, and would take a
 * component from a true source. Such a fit is made on X·W, where W divides each sample by the root of its noise.
 */

import type { PerBlock } from "../../core/options.js";
import { described, onByDefault } from "../../core/options.js";
import type { Run } from "../../core/run.js";
import { decreasingOrder } from "../../core/vector.js";
import { counted, examples } from "../../core/words.js";
import type { Matrix } from "../../linalg/matrix.js";
import { Gram } from "../../prepare/gram.js";
import type { Normalization, PreparedBlock } from "../../prepare/normalize.js";
import { withStatistics } from "../../prepare/normalize.js";
import { spanOf } from "../../stats/basis.js";
import { quantile } from "../../stats/descriptive.js";
import type { BulkFit } from "./bulk.js";
import { fewSetTheScales, varianceOverSamples } from "./feature-noise.js";
import type { RankRule } from "./spectrum.js";
import { lostIn, meanDirection, weightsOf, whitenedGram } from "./whitening.js";

export const weighSamples = described(
  onByDefault(),
  "let all samples count alike, even where a noisy one would take a component",
);

/** The bulk rule gives each sample's noise, in standardised features. */
export function canWeigh(settings: {
  readonly weighSamples: boolean;
  readonly normalize: PerBlock<Normalization>;
  readonly rankRule: RankRule;
}): boolean {
  return (
    settings.weighSamples && settings.normalize === "standardize" && settings.rankRule === "bulk"
  );
}

/** A sample's excess noise matters from this share of the weakest source's. */
const HARMLESS = 0.25;
/** Of n equally noisy samples, the noisiest seems so by under this many standard errors. */
const CHANCE = 4.5;
/** A sample is named if it counts for less. */
const LOW_WEIGHT = 0.5;

/** For each sample, its noise over the median's, and at least 1. */
function excessNoise(sampleNoise: Float64Array): Float64Array {
  const typical = quantile(sampleNoise, 0.5);
  return sampleNoise.map((own) => Math.max(own / typical, 1));
}

export class SampleWeights {
  private constructor(
    private readonly noise: Float64Array,
    private readonly lost: Matrix,
  ) {}

  /** Undefined where no sample's noise could rival the weakest source among so many components. */
  static of(
    fit: BulkFit | undefined,
    blocks: readonly PreparedBlock[],
    components = Infinity,
  ): SampleWeights | undefined {
    const sources = Math.min(components, fit?.spectrum.dimension ?? 0);
    if (!fit || sources === 0 || fit.spectrum.noise.size === 0) return undefined;
    const { eigenvalues, noise: law } = fit.spectrum;
    const noise = excessNoise(fit.sampleNoise);
    const independent = Math.min(fit.features, law.size / law.ratio);
    const excess = noise.reduce((a, b) => Math.max(a, b)) - 1 - CHANCE * Math.sqrt(2 / independent);
    return excess > HARMLESS * (eigenvalues[sources - 1] - law.variance)
      ? new SampleWeights(noise, removedFromAll(blocks))
      : undefined;
  }

  /** For each sample, how much it counts: 1 for most. */
  toArray(): number[] {
    return Array.from(this.noise, (own) => 1 / own);
  }

  /** Where a few samples set each feature's variance, the blocks standardised with these weights. */
  async restandardized(
    blocks: readonly PreparedBlock[],
    run: Run,
  ): Promise<PreparedBlock[] | undefined> {
    const { noise } = this;
    if (!fewSetTheScales(noise)) return undefined;
    return run.mapSerial(blocks, async (block, part) => {
      const { x, statistics } = block;
      const unscaled = x.mapped({ center: statistics.means });
      const squares = await varianceOverSamples(unscaled, noise, this.lost, part);
      return withStatistics(block, { ...statistics, squares });
    });
  }

  /** Of X·W, with the features' means and batch effects taken out by weighted least squares. */
  async gram({ matrix, features }: Gram, run: Run): Promise<Gram> {
    // Weights come from a count on all samples, and so the matrix is held.
    return Gram.held(await whitenedGram(matrix as Matrix, this.noise, this.lost, run), features);
  }

  /** What to multiply X by, for X·W times these combinations of that Gram matrix's eigenvectors. */
  coefficients(vectors: Matrix): Matrix {
    return vectors.copy().scaleRows(weightsOf(this.noise));
  }

  /** The same vectors, as scores in X. */
  scores(vectors: Matrix): Matrix {
    return vectors
      .transposed()
      .scaleColumns(this.noise.map(Math.sqrt))
      .without(spanOf(this.lost))
      .transposed();
  }
}

/** A noisy sample spoils its batch's estimate, which weights can mend only if no block is to keep that direction. */
function removedFromAll(blocks: readonly PreparedBlock[]): Matrix {
  const all = lostIn(blocks);
  const isLostInEach = blocks.every(
    (block) => !block.report.protected && lostIn([block]).columns === all.columns,
  );
  return isLostInEach ? all : meanDirection(all.rows);
}

export function weightRemarks(
  sampleIds: readonly string[],
  weights: readonly number[] | undefined,
): string[] {
  if (!weights) return [];
  const low = decreasingOrder(weights)
    .reverse()
    .filter((j) => weights[j] < LOW_WEIGHT);
  const names = examples(low.map((j) => sampleIds[j]));
  const named = ` The noise is over twice the usual in ${counted(low.length, "sample")}: ${names}.`;
  return [
    `Noisier samples count for less in the fit, so that none takes a component.${low.length > 0 ? named : ""}`,
  ];
}
