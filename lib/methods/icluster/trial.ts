/* One fit, for one number of clusters and one threshold for each block, and how it is judged. */

import type { Run } from "../../core/run.js";
import { inverseOrder, inverseRoot, range, sum } from "../../core/vector.js";
import type { Task } from "../../dataset/shared-passes.js";
import type { Eigen } from "../../linalg/eigen.js";
import type { StoppingRule } from "../../linalg/iteration.js";
import type { Matrix } from "../../linalg/matrix.js";
import { kmeans } from "../../stats/kmeans.js";
import { idOrder, seededRandom } from "../../stats/random.js";
import { byName, type Clustering, signsOf } from "../decomposition.js";
import type { PreparedBlocks } from "../multiblock.js";
import {
  type CentredBlock,
  fitLatent,
  maximization,
  type Posterior,
  startingPosterior,
} from "./latent.js";

export interface IclusterTrial {
  readonly clusters: number;
  /** By block. */
  readonly lambda: Readonly<Record<string, number>>;
  /** The proportion of deviance: 0 for clusters that lie wholly apart. */
  readonly pod: number;
  /** By block: for each factor, its features with a weight. */
  readonly nonZero: Readonly<Record<string, readonly number[]>>;
  readonly converged: boolean;
}

/** What all trials share. */
export interface Problem {
  readonly prepared: PreparedBlocks;
  readonly blocks: readonly CentredBlock[];
  /** Of XᵀX, for the blocks stacked. */
  readonly principal: Eigen;
  readonly starts: number;
  readonly seed: number;
}

export interface Point {
  readonly clusters: number;
  readonly lambdas: readonly number[];
}

/** The weights are left out: a grid's would be large, and one pass gives them back. */
export interface Outcome {
  readonly point: Point;
  readonly trial: IclusterTrial;
  readonly posterior: Posterior;
  readonly clustering: Clustering;
  readonly iterations: number;
}

export async function* tryPoint(
  { prepared, blocks, principal, starts, seed }: Problem,
  point: Point,
  rule: StoppingRule,
  run: Run,
): Task<Outcome> {
  const { clusters, lambdas } = point;
  const start = startingPosterior(principal, clusters - 1);
  const { z, spread, converged, iterations } = yield* fitLatent(blocks, start, lambdas, rule, run);
  const signs = signsOf(z.transposed());
  const posterior = { z: z.scaleRows(signs), spread: spread.scaleRows(signs).scaleColumns(signs) };
  const nonZero = (yield* maximization(blocks, posterior, lambdas, true, run.quiet())).map(
    ({ values }) => nonZeroCounts(values),
  );

  const scores = posterior.z.transposed();
  const order = idOrder(prepared.sampleIds);
  const partition = await kmeans(scores.pickRows(order), clusters, starts, seededRandom(seed), run);
  const labels = inverseOrder(order).map((place) => partition.labels[place]);
  const trial = {
    clusters,
    lambda: byName(prepared.blocks, (t) => lambdas[t]),
    pod: await proportionOfDeviance(scores, labels, run),
    nonZero: byName(prepared.blocks, (t) => nonZero[t]),
    converged,
  };
  const clustering = {
    labels: Array.from(labels, (label) => label + 1),
    centers: partition.centers.toRows(),
  };
  return { point, trial, posterior, clustering, iterations };
}

/** How many factors have fewer features than this. */
export function factorsUnder(features: number, { clusters, nonZero }: IclusterTrial): number {
  const sizes = range(clusters - 1).map((j) => sum(Object.values(nonZero).map((own) => own[j])));
  return sizes.filter((size) => size < features).length;
}

function nonZeroCounts({ columns, data }: Matrix): number[] {
  const counts = range(columns).fill(0);
  for (let at = 0; at < data.length; at++) counts[at % columns] += +(data[at] !== 0);
  return counts;
}

/** How far the cosines between samples' scores are from 1 within clusters and 0 or less between them. */
async function proportionOfDeviance(scores: Matrix, labels: Int32Array, run: Run): Promise<number> {
  const directions = scores.copy().scaleRows(scores.rowProducts(scores).map(inverseRoot));
  let deviance = 0;
  for (let i = 0; i < labels.length; i++) {
    const { data: cosines } = directions.timesTransposed(directions.rowRange(i, 1));
    for (let j = 0; j < labels.length; j++) {
      deviance += Math.abs(+(labels[i] === labels[j]) - Math.max(0, cosines[j]));
    }
    await run.checkpoint();
  }
  return deviance / labels.length ** 2;
}
