/* One fit of the factors, with one threshold for each block; the clusters in them, and how they are judged. */

import type { Run } from "../../core/run.js";
import { indicesWhere, inverseOrder, inverseRoot, mean, range, sum } from "../../core/vector.js";
import type { Eigen } from "../../linalg/eigen.js";
import type { StoppingRule } from "../../linalg/iteration.js";
import type { Matrix } from "../../linalg/matrix.js";
import type { Task } from "../../prepare/shared-passes.js";
import { kmeans } from "../../stats/kmeans.js";
import { fitMixture } from "../../stats/mixture.js";
import { idOrder, seededRandom } from "../../stats/random.js";
import type { Clustering } from "../clustering.js";
import { byName, signsOf } from "../decomposition.js";
import type { PreparedBlocks } from "../method.js";
import {
  type CentredBlock,
  fitLatent,
  maximization,
  type Posterior,
  startingPosterior,
} from "./latent.js";

/** A start of a mixture costs about as much as so many of k-means. */
const KMEANS_PER_MIXTURE = 5;
/** With more pairs of samples, the POD is taken over about so many. */
const MOST_PAIRS = 1e7;

export interface IclusterTrial {
  readonly clusters: number;
  /** By block. */
  readonly lambda: Readonly<Record<string, number>>;
  /** The proportion of deviance: 0 for clusters that lie wholly apart. */
  readonly pod: number;
  /** Of a mixture: lower is better. */
  readonly criterion?: number;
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
  readonly isMixture: boolean;
  readonly starts: number;
  readonly seed: number;
}

export interface Point {
  readonly factors: number;
  /** Of clusters. */
  readonly counts: readonly number[];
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

/** An outcome for each of its counts. */
export async function* tryPoint(
  problem: Problem,
  point: Point,
  rule: StoppingRule,
  run: Run,
): Task<Outcome[]> {
  const { prepared, blocks, principal } = problem;
  const { factors, counts, lambdas } = point;
  const start = startingPosterior(principal, factors);
  const { z, covariance, converged, iterations } = yield* fitLatent(
    blocks,
    start,
    lambdas,
    rule,
    run,
  );
  const signs = signsOf(z.transposed());
  const posterior = {
    z: z.scaleRows(signs),
    covariance: covariance.scaleRows(signs).scaleColumns(signs),
  };
  const nonZero = (yield* maximization(blocks, posterior, lambdas, true, run.quiet())).map(
    ({ values }) => nonZeroCounts(values),
  );

  const scores = posterior.z.transposed();
  return run.quiet().mapSerial(counts, async (clusters, quiet) => {
    const { clustering, criterion } = await clustersIn(scores, clusters, problem, quiet);
    const trial = {
      clusters,
      lambda: byName(prepared.blocks, (t) => lambdas[t]),
      pod: await proportionOfDeviance(
        scores,
        clustering.labels,
        idOrder(prepared.sampleIds),
        quiet,
      ),
      ...(criterion !== undefined && { criterion }),
      nonZero: byName(prepared.blocks, (t) => nonZero[t]),
      converged,
    };
    return { point: { ...point, counts: [clusters] }, trial, posterior, clustering, iterations };
  });
}

async function clustersIn(
  scores: Matrix,
  clusters: number,
  { prepared, isMixture, starts, seed }: Problem,
  run: Run,
): Promise<{ clustering: Clustering; criterion?: number }> {
  const order = idOrder(prepared.sampleIds);
  const [points, random] = [scores.pickRows(order), seededRandom(seed)];
  const inFitOrder = (labels: Int32Array): number[] =>
    Array.from(inverseOrder(order), (place) => labels[place] + 1);
  if (!isMixture) {
    const { labels, centers } = await kmeans(points, clusters, starts, random, run);
    return { clustering: { labels: inFitOrder(labels), centers: centers.toRows() } };
  }
  const fewer = Math.ceil(starts / KMEANS_PER_MIXTURE);
  const { labels, discriminants, criterion } = await fitMixture(
    points,
    clusters,
    fewer,
    random,
    run,
  );
  const centers = range(discriminants.rows).map((c) => {
    const members = points.pickRows(indicesWhere(points.rows, (j) => labels[j] === c));
    return range(points.columns).map((k) => mean(members.column(k)));
  });
  const clustering = { labels: inFitOrder(labels), centers, discriminants: discriminants.toRows() };
  return { clustering, criterion };
}

/** How many factors have fewer features than this. */
export function factorsUnder(features: number, { nonZero }: IclusterTrial): number {
  const ofBlocks = Object.values(nonZero);
  return ofBlocks[0].filter((_, j) => sum(ofBlocks.map((own) => own[j])) < features).length;
}

function nonZeroCounts({ columns, data }: Matrix): number[] {
  const counts = range(columns).fill(0);
  for (let at = 0; at < data.length; at++) counts[at % columns] += +(data[at] !== 0);
  return counts;
}

/** How far the cosines between samples' scores are from 1 within clusters and 0 or less between them. */
async function proportionOfDeviance(
  scores: Matrix,
  labels: readonly number[],
  order: Int32Array,
  run: Run,
): Promise<number> {
  const directions = scores.copy().scaleRows(scores.rowProducts(scores).map(inverseRoot));
  let deviance = 0;
  const step = Math.ceil(labels.length ** 2 / MOST_PAIRS);
  const chosen = order.filter((_, place) => place % step === 0);
  for (const i of chosen) {
    const { data: cosines } = directions.timesTransposed(directions.rowRange(i, 1));
    for (let j = 0; j < labels.length; j++) {
      deviance += Math.abs(+(labels[i] === labels[j]) - Math.max(0, cosines[j]));
    }
    await run.checkpoint();
  }
  return deviance / (chosen.length * labels.length);
}
