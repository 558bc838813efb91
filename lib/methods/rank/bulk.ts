/*
 * The bulk rule, on the Gram matrix of centred features: fit the noise of each sample and the law of
 * the eigenvalues' bulk, and count what stands above it. The idea is from Ke, Ma and Lin (arXiv:2006.00436).
 */

import type { Run } from "../../core/run.js";
import { mean, range } from "../../core/vector.js";
import { eigen, numericalRank } from "../../linalg/eigen.js";
import { gramEigen } from "../../linalg/gram-eigen.js";
import { Matrix } from "../../linalg/matrix.js";
import { quantile } from "../../stats/descriptive.js";
import { fitNoiseLaw, type NoiseLaw } from "../../stats/marchenko-pastur.js";
import type { Spectrum } from "./spectrum.js";
import { leftOfSamples, weightsOf, whitenedGram } from "./whitening.js";

const MOST_ROUNDS = 8;
const MOST_NOISE_STEPS = 30;
/** So many leading vectors cost little more than none. */
const USUAL_VECTORS = 48;
/** An error in a sample's noise moves no eigenvalue out of the bulk below √ratio. This is the share of that allowed. */
const SETTLED = 0.5;
/** Each sample's noise is drawn towards the usual, as if by this many more features. */
const PRIOR_FEATURES = 4;
/** Of the usual noise, times √(samples/features). */
const LEAST_NOISE = 0.5;
/** So few dimensions are too few to be noise. */
const FEW_DIMENSIONS = 5;
/** A sample with less of a dimension left keeps the noise that it had. */
const PRIOR_DIMENSION = 1e-3;

export interface BulkProblem {
  readonly gram: Matrix;
  readonly features: number;
  /** Columns over the samples in which the data cannot vary: the mean, and any batch that was regressed out. */
  readonly lost: Matrix;
}

export interface BulkFit extends BulkProblem {
  /** Of the whitened Gram matrix, in which the noise has variance 1. */
  readonly spectrum: Spectrum & { readonly noise: NoiseLaw };
  /** Samples × dimension: its eigenvectors above the edge. */
  readonly vectors: Matrix;
  /** For each sample, its noise variance, summed over the features. */
  readonly sampleNoise: Float64Array;
}

/** `start` must not understate any sample's noise, or that sample would pass for a component. */
export async function fitBulk(
  problem: BulkProblem,
  run: Run,
  start?: Float64Array,
): Promise<BulkFit> {
  const fit = await settle(problem, run, start);
  const lost = await lostDirections(fit, run);
  return lost ? settle({ ...problem, lost }, run) : fit;
}

/** Counts, and fits the samples' noise to what the counted components leave, in turn. */
async function settle(problem: BulkProblem, run: Run, start?: Float64Array): Promise<BulkFit> {
  const { gram, features, lost } = problem;
  const half = gram.rows >> 1;
  const even = new Float64Array(gram.rows).fill(mean(gram.diagonal()) || 1);
  let sampleNoise = start ?? (await noiseBeyond(lost, problem, even, run));
  for (let round = 1, wanted = Math.min(USUAL_VECTORS, half); ; round++) {
    const whitened = await whitenedGram(gram, sampleNoise, lost, run);
    let leading = await gramEigen(whitened, features, run, wanted);
    const spectrum = await spectrumOf(leading.values, problem, run);
    const { dimension, noise } = spectrum;
    if (dimension > wanted) {
      wanted = Math.min(dimension + (dimension >> 2), half);
      leading = await gramEigen(whitened, features, run, wanted);
    }
    const vectors = leading.vectors.pickColumns(range(dimension));
    const fit = { ...problem, spectrum, vectors, sampleNoise };
    if (round === MOST_ROUNDS || noise.size === 0) return fit;

    const signal = vectors.copy().scaleRows(sampleNoise.map(Math.sqrt));
    const next = await noiseBeyond(Matrix.fromBlocks([[lost, signal]]), problem, sampleNoise, run);
    if (largestLogRatio(next, sampleNoise) < SETTLED * Math.sqrt(noise.ratio)) return fit;
    sampleNoise = next;
  }
}

/** The largest k, up to half, whose k-th eigenvalue stands above the law of those after it. */
async function spectrumOf(
  all: Float64Array,
  { gram, features, lost }: BulkProblem,
  run: Run,
): Promise<BulkFit["spectrum"]> {
  const dimensions = gram.rows - lost.columns;
  const eigenvalues = Array.from(all, (value) => Math.max(value, 0));
  const [size, largerSide] = [Math.min(dimensions, features), Math.max(dimensions, features)];
  const rank = Math.min(size, numericalRank(all));
  const hasNoNoise =
    2 * rank <= size && (rank <= FEW_DIMENSIONS || rank < (await distinctSamples(gram, run)) - 1);
  if (hasNoNoise) {
    const noise: NoiseLaw = { size: 0, variance: 0, ratio: size / largerSide };
    return { dimension: rank, upperEdge: eigenvalues[rank], eigenvalues, noise };
  }
  for (let k = rank >> 1; ; k--) {
    const { edge, ...noise } = fitNoiseLaw(all.subarray(k, rank), largerSide - k);
    if (k > 0 && all[k - 1] <= edge) continue;
    // While the noise is overstated, the samples in which it is least so stand out, but only up to here.
    const oneSample = (largerSide / features) * (1 + Math.sqrt(noise.ratio)) ** 2;
    const upperEdge = Math.max(edge, oneSample);
    const dimension = eigenvalues.slice(0, k).filter((value) => value > upperEdge).length;
    return { dimension, upperEdge, eigenvalues, noise };
  }
}

/** Copies of a sample, or empty ones, lower the rank as much as a lack of noise does. */
async function distinctSamples(gram: Matrix, run: Run): Promise<number> {
  const squares = gram.diagonal();
  const isCopy = (i: number): boolean =>
    gram
      .row(i)
      .some((product, j) => j < i && squares[i] + squares[j] - 2 * product <= 1e-12 * squares[i]);
  let distinct = 0;
  await run.inPieces(gram.rows, 10 * gram.rows, (first, end) => {
    for (let i = first; i < end; i++) distinct += +!isCopy(i);
  });
  return distinct;
}

/** What the directions leave of each sample's variance, over what they leave of its dimension. */
async function noiseBeyond(
  directions: Matrix,
  { gram, features }: BulkProblem,
  start: Float64Array,
  run: Run,
): Promise<Float64Array> {
  let noise = start;
  for (let step = 0, change = Infinity; step < MOST_NOISE_STEPS; step++) {
    if (change < 0.05 * Math.min(0.1, Math.sqrt(gram.rows / features))) break;
    const { variance, dimension } = await leftOfSamples(gram, noise, directions, run);
    const own = noise.map(
      (before, j) =>
        (before * (Math.max(variance[j], 0) + PRIOR_DIMENSION)) / (dimension[j] + PRIOR_DIMENSION),
    );
    const usual = usualOf(own);
    // With few features a sample can be empty, or fitted exactly, and must not then count without bound.
    const least = usual * Math.min(1, LEAST_NOISE * Math.sqrt(gram.rows / features));
    const next = own.map((value) =>
      Math.max(least, (features * value + PRIOR_FEATURES * usual) / (features + PRIOR_FEATURES)),
    );
    [noise, change] = [next, largestLogRatio(next, noise)];
  }
  return noise;
}

/** Regressing out a batch, or a duplicate sample, leaves eigenvalues far below the bulk. Undefined if there are none. */
async function lostDirections(fit: BulkFit, run: Run): Promise<Matrix | undefined> {
  const { gram, features, lost, sampleNoise, spectrum } = fit;
  const { variance, ratio } = spectrum.noise;
  const least = 0.5 * variance * (1 - Math.sqrt(ratio)) ** 4;
  const count = spectrum.eigenvalues.filter((value) => value < least).length;
  if (features < gram.rows || count <= lost.columns || 2 * count > gram.rows) return undefined;

  // The lost directions are among them. Given a variance, they leave the others as the last.
  const w = weightsOf(sampleNoise);
  const whitened = await whitenedGram(gram, sampleNoise, lost, run);
  const known = lost.copy().scaleRows(w).transposed();
  const lifted = whitened.copy().addGram(known, known.rows / known.sumOfSquares() || 0);
  const { vectors } = await eigen(lifted.scaled(-1), run, count - lost.columns);
  return Matrix.fromBlocks([[lost, vectors.scaleRows(w)]]);
}

/** The mean, with the noisiest tenth cut down. A median would be 0 where most samples are empty. */
export function usualOf(noise: Float64Array): number {
  const high = quantile(noise, 0.9);
  return Math.max(mean(noise.map((own) => Math.min(own, high))), 1e-10 * mean(noise));
}

function largestLogRatio(a: Float64Array, b: Float64Array): number {
  return a.reduce((largest, x, j) => Math.max(largest, Math.abs(Math.log(x / b[j]))), 0);
}
