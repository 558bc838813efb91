/*
 * Clusters as a mixture of Gaussians with one covariance, by EM. Unlike k-means, it does not cut
 * across a long axis along which all clusters vary alike.
 */

import type { Run } from "../core/run.js";
import { allIndices, dot, largestGap, range, sum } from "../core/vector.js";
import { compressedBlockOf } from "../linalg/compressed-block.js";
import { eigenvalues } from "../linalg/eigen.js";
import { positiveInverse } from "../linalg/inverse.js";
import { Matrix } from "../linalg/matrix.js";
import { kmeans } from "./kmeans.js";
import { largestFirst } from "./labels.js";
import type { Random } from "./random.js";
import { permutation } from "./random.js";

const STEPS = { ofStart: 15, ofBest: 500, ofAll: 50 };
const FINISHED_STARTS = 3;
/** Of more points, the search takes a draw of so many, and only its best fit goes on to all. */
const MOST_SEARCHED = 2000;
const TOLERANCE = 1e-7;
/** Of the whole variance. It keeps clusters that are single points from an infinite likelihood. */
const LEAST_VARIANCE = 1e-4;
/** Times BIC's. Real clusters are not quite Gaussian, and BIC itself splits them. */
const PENALTY = 1.5;

export interface Mixture {
  /** For each point, its likeliest cluster. Clusters count from 0, largest first. */
  readonly labels: Int32Array;
  /** Clusters × (dimensions + 1): weights, and then a constant. A point's cluster has the largest sum. */
  readonly discriminants: Matrix;
  /** Lower is better. */
  readonly criterion: number;
}

interface State {
  /** Points × clusters. */
  readonly memberships: Matrix;
  readonly discriminants: Matrix;
  readonly logLikelihood: number;
}

/** The best of several starts, for points in rows whose mean is 0. */
export async function fitMixture(
  points: Matrix,
  k: number,
  starts: number,
  random: Random,
  run: Run,
): Promise<Mixture> {
  const n = points.rows;
  const { lift } = await compressedBlockOf(points.transposedTimes(points).scaled(1 / n), n, run);
  const white = points.times(lift);

  const isDrawn = n > MOST_SEARCHED;
  const searched = isDrawn
    ? white.pickRows(permutation(allIndices(n), random).subarray(0, MOST_SEARCHED))
    : white;
  const begun = await run.mapSerial(range(starts), async () => {
    const { labels } = await kmeans(searched, k, 1, random, run);
    return improve(searched, hardMemberships(labels), STEPS.ofStart, run);
  });
  const finished = await run.mapSerial(byLikelihood(begun).slice(0, FINISHED_STARTS), (state) =>
    improve(searched, state.memberships, STEPS.ofBest, run),
  );
  const [best] = byLikelihood(finished);
  const { discriminants, logLikelihood } = isDrawn
    ? await improve(
        white,
        hardMemberships(likeliestClusters(white, best.discriminants)),
        STEPS.ofAll,
        run,
      )
    : best;

  const { labels, order } = largestFirst(likeliestClusters(white, discriminants));
  const kept = discriminants.pickRows(order);
  const weights = kept.pickColumns(range(white.columns)).timesTransposed(lift);
  return {
    labels,
    discriminants: Matrix.fromBlocks([[weights, kept.pickColumns([white.columns])]]),
    criterion: -2 * logLikelihood + PENALTY * k * (white.columns + 1) * Math.log(n),
  };
}

/** With a column for each cluster that has a point. */
function hardMemberships(labels: Int32Array): Matrix {
  const used = [...new Set(labels.toSorted())];
  return Matrix.build(labels.length, used.length, (i, c) => +(labels[i] === used[c]));
}

export function likeliestClusters(points: Matrix, discriminants: Matrix): Int32Array {
  const sums = withOnes(points).timesTransposed(discriminants);
  return new Int32Array(points.rows).map((_, i) => sums.row(i).indexOf(Math.max(...sums.row(i))));
}

function byLikelihood(states: readonly State[]): State[] {
  return states.toSorted((a, b) => b.logLikelihood - a.logLikelihood);
}

function withOnes(points: Matrix): Matrix {
  return Matrix.fromBlocks([[points, Matrix.build(points.rows, 1, () => 1)]]);
}

/** The points have covariance I, so that within the clusters is Σ = I − Σ πμμᵀ. */
async function improve(white: Matrix, start: Matrix, steps: number, run: Run): Promise<State> {
  const { rows: n, columns: dimensions } = white;
  const design = withOnes(white);
  const whole = Matrix.identity(dimensions).scaled(1 + LEAST_VARIANCE);
  for (let step = 1, memberships = start; ; step++) {
    await run.checkpoint();
    const totals = memberships.transposedTimes(design);
    const sizes = totals.column(dimensions).map((size) => size + Number.EPSILON);
    const means = totals.pickColumns(range(dimensions)).scaleRows(sizes.map((size) => 1 / size));
    const covariance = whole.plus(means.transposedTimes(means.copy().scaleRows(sizes)), -1 / n);
    const precision = positiveInverse(covariance);
    const weights = means.times(precision);
    const discriminants = Matrix.build(means.rows, dimensions + 1, (c, d) =>
      d < dimensions
        ? weights.get(c, d)
        : Math.log(sizes[c] / n) - dot(weights.row(c), means.row(c)) / 2,
    );

    const next = design.timesTransposed(discriminants);
    const logSums = toProbabilities(next);
    const isSettled = step === steps || largestGap(next.data, memberships.data) < TOLERANCE;
    memberships = next;
    if (!isSettled) continue;
    const logDeterminant = sum((await eigenvalues(covariance, run)).map(Math.log));
    const logLikelihood = logSums - (n / 2) * (logDeterminant + precision.trace());
    return { memberships, discriminants, logLikelihood };
  }
}

/** Each row of logarithms becomes shares of its sum, in place. Gives the logarithms of those sums, added up. */
function toProbabilities({ data, columns }: Matrix): number {
  let logSums = 0;
  for (let at = 0; at < data.length; at += columns) {
    let [largest, total] = [-Infinity, 0];
    for (let c = at; c < at + columns; c++) largest = Math.max(largest, data[c]);
    for (let c = at; c < at + columns; c++) {
      data[c] = Math.exp(data[c] - largest);
      total += data[c];
    }
    for (let c = at; c < at + columns; c++) data[c] /= total;
    logSums += largest + Math.log(total);
  }
  return logSums;
}
