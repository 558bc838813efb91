/* The lasso latent model x = Wz + noise of diagonal covariance Ψ (Shen, Olshen and Ladanyi 2009). */

import type { Run } from "../../core/run.js";
import { gather, inverseRoot, largestGap, mean } from "../../core/vector.js";
import type { Eigen } from "../../linalg/eigen.js";
import { positiveInverse, symmetricInverse } from "../../linalg/inverse.js";
import { type Convergence, StepCounter, type StoppingRule } from "../../linalg/iteration.js";
import { Matrix } from "../../linalg/matrix.js";
import { Momentum } from "../../linalg/momentum.js";
import type { DataMatrix } from "../../prepare/data-matrix.js";
import { type SparseRows, type Task, toFeatures, toSamples } from "../../prepare/shared-passes.js";

export interface CentredBlock {
  readonly x: DataMatrix;
  /** Each feature's sum of squares. */
  readonly squares: Float64Array;
}

/** A block's rows of W that are not zero, with the noise variance ψ of each. */
export interface Weights extends SparseRows {
  readonly noise: Float64Array;
  /** Ψ⁻¹W. */
  readonly precise: Matrix;
}

/** What the samples' factors are, given W and Ψ. */
export interface Posterior {
  /** Factors × samples: their means. */
  readonly z: Matrix;
  /** M⁻¹: their covariance. */
  readonly covariance: Matrix;
}

/**
 * W's columns are rescaled after the regression, so ψ can come out near 0 or below. It keeps these
 * shares of the variance that least squares on Z leaves, and of the whole variance.
 */
const LEAST_NOISE = { ofResidual: 0.5, ofWhole: 1e-6 };
/**
 * While Z finds its scale, a negative ψ is common and soon passes, but it steers the fit: the published
 * clusters rest on one. So these first steps may have it.
 */
const UNFLOORED_STEPS = 2;
/** The R package's cap. A fit that still moves by then is swinging to and fro, or turning slowly. Half steps with momentum end both. */
export const PLAIN_STEPS = 50;

/** For W = U·√(D² − σ) and Ψ = σI, from the eigenvectors of XᵀX. */
export function startingPosterior({ values, vectors }: Eigen, factors: number): Posterior {
  const rest = values.subarray(factors).map((square) => Math.max(square, 0));
  const published = mean(rest.map(Math.sqrt));
  // The published σ is no variance, and on a small scale it would exceed the factors' own.
  const sigma = published < values[factors - 1] ? published : mean(rest);
  return {
    z: Matrix.build(
      factors,
      vectors.rows,
      (j, s) => vectors.get(s, j) * Math.sqrt(1 - sigma / values[j]),
    ),
    covariance: Matrix.identity(factors).map((one, j) => (one * sigma) / values[j]),
  };
}

/** `lambdas` has each block's threshold. */
export async function* fitLatent(
  blocks: readonly CentredBlock[],
  start: Posterior,
  lambdas: readonly number[],
  rule: StoppingRule,
  run: Run,
): Task<Posterior & Convergence> {
  const quiet = run.quiet();
  // The start counts as the first step, as in R.
  const steps = new StepCounter(rule, run, 1);
  const momentum = new Momentum();
  let [posterior, z] = [start, start.z];
  while (steps.goesOn) {
    const isFloored = steps.iterations > UNFLOORED_STEPS;
    const weights = yield* maximization(blocks, { ...posterior, z }, lambdas, isFloored, quiet);
    posterior = yield* expectation(blocks, weights, quiet);
    // Z's size follows the data's units, and a small Z must not pass for a settled one.
    const size = Math.min(1, Math.max(...posterior.z.transposed().columnPeaks())) || 1;
    await steps.step(largestGap(posterior.z.data, z.data) / size);
    [z] =
      steps.iterations < PLAIN_STEPS
        ? [posterior.z]
        : momentum.ahead([z.plus(posterior.z).scaled(0.5)]);
  }
  return { ...posterior, ...steps.convergence };
}

/** M⁻¹ = (I + WᵀΨ⁻¹W)⁻¹. */
export function posteriorCovariance(weights: readonly Weights[], run: Run): Promise<Matrix> {
  const information = weights.map(({ values, precise }) => values.transposedTimes(precise));
  return symmetricInverse(Matrix.sum([Matrix.identity(information[0].rows), ...information]), run);
}

/** Z = M⁻¹WᵀΨ⁻¹X. */
async function* expectation(
  blocks: readonly CentredBlock[],
  weights: readonly Weights[],
  run: Run,
): Task<Posterior> {
  const evidence: Matrix[] = [];
  for (const [t, { rows, precise }] of weights.entries())
    evidence.push(yield* toSamples(blocks[t].x, { rows, values: precise }));
  const covariance = await posteriorCovariance(weights, run);
  return { z: covariance.times(Matrix.sum(evidence)), covariance };
}

/** With B = XZᵀ: W = soft(B·bracket⁻¹, λ) in unit columns, and ψ = (‖x‖² − w·b)/n. */
export async function* maximization(
  blocks: readonly CentredBlock[],
  { z, covariance }: Posterior,
  lambdas: readonly number[],
  isFloored: boolean,
  run: Run,
): Task<Weights[]> {
  // As published. The EM algorithm proper has n·M⁻¹ + ZZᵀ.
  const bracket = covariance.plus(z.timesTransposed(z)).plus(Matrix.identity(z.rows), z.rows - 1);
  const regression = (await symmetricInverse(bracket, run)).times(z);
  const kept: SparseRows[] = [];
  for (const [t, { x }] of blocks.entries())
    kept.push(await featuresAbove(yield* toFeatures(x, regression), lambdas[t], run));
  const shrunk = kept.map(({ values }, t) => softened(values, lambdas[t]));
  const squares = Matrix.sum(shrunk.map((w) => Matrix.fromRows([w.columnSquares()]))).data;
  return run.mapSerial(kept, async ({ rows, values }, _, t) => {
    const w = shrunk[t].scaleColumns(squares.map(inverseRoot));
    const noise = noiseOf(gather(blocks[t].squares, rows), w, values.times(bracket), z, isFloored);
    return { rows, values: w, noise, precise: w.copy().scaleRows(noise.map((psi) => 1 / psi)) };
  });
}

function noiseOf(
  squares: Float64Array,
  w: Matrix,
  b: Matrix,
  z: Matrix,
  isFloored: boolean,
): Float64Array {
  const explained = w.rowProducts(b);
  const atMost = b.times(positiveInverse(z.timesTransposed(z))).rowProducts(b);
  for (let i = 0; i < squares.length; i++) {
    const [whole, left] = [squares[i], squares[i] - explained[i]];
    const least = Math.max(
      LEAST_NOISE.ofResidual * (whole - atMost[i]),
      LEAST_NOISE.ofWhole * whole,
    );
    squares[i] = (isFloored ? Math.max(left, least) : left || least) / z.columns;
  }
  return squares;
}

function softened(matrix: Matrix, lambda: number): Matrix {
  const result = matrix.copy();
  const { data } = result;
  for (let at = 0; at < data.length; at++) {
    // Without branches: which way each would go cannot be foreseen.
    const x = data[at];
    data[at] = +(x > lambda) * (x - lambda) + +(x < -lambda) * (x + lambda);
  }
  return result;
}

/** From factors × features, the features with any entry beyond ±λ, as rows. */
async function featuresAbove(
  { rows: factors, columns: features, data }: Matrix,
  lambda: number,
  run: Run,
): Promise<SparseRows> {
  const found = new Int32Array(features + 1);
  let count = 0;
  await run.inPieces(features, 4 * factors, (first, end) => {
    let own = count;
    for (let f = first; f < end; f++) {
      let isAbove = 0;
      for (let at = f; at < data.length; at += features) isAbove |= +(Math.abs(data[at]) > lambda);
      found[own] = f;
      own += isAbove;
    }
    count = own;
  });
  const values = new Matrix(count, factors);
  await run.inPieces(count, 8 * factors, (first, end) => {
    for (let i = first, out = first * factors; i < end; i++) {
      for (let at = found[i]; at < data.length; at += features) values.data[out++] = data[at];
    }
  });
  return { rows: found.slice(0, count), values };
}
