/* Groups of samples, from their scores. */

import { InputError } from "../core/errors.js";
import { inverseOrder, range, sum } from "../core/vector.js";
import { counted, grouped, optionName } from "../core/words.js";
import type { Matrix } from "../linalg/matrix.js";
import { clusterWarnings } from "../methods/clustering.js";
import { testClusters } from "../stats/cluster-test.js";
import { standardized } from "../stats/descriptive.js";
import { cutTree, hierarchy, type LINKAGES } from "../stats/hierarchy.js";
import { kmeans } from "../stats/kmeans.js";
import { idOrder, seededRandom } from "../stats/random.js";
import type { FitContext, Table } from "./context.js";

const MOST_CLUSTERS_TRIED = 10;

export interface Membership {
  readonly sample: string;
  /** From 1, largest first. */
  readonly cluster: number;
}

export interface Clusters extends Table<Membership> {
  readonly sizes: readonly number[];
  /** Of the test that the samples are one cloud, whatever clusters were cut from it. */
  readonly pValue: number;
  /** The Calinski–Harabasz index of each count that was tried. The largest is chosen. */
  readonly trials: readonly { readonly clusters: number; readonly index: number }[];
  /** Of a linkage. Node j is sample j of the fit, and merge m makes node samples + m. */
  readonly tree?: {
    readonly merges: readonly (readonly number[])[];
    readonly heights: readonly number[];
    readonly order: readonly number[];
  };
}

interface ClusterSettings {
  readonly clusters?: number;
  readonly algorithm: (typeof LINKAGES)[number] | "kmeans";
  readonly standardize: boolean;
  readonly starts: number;
  readonly seed: number;
}

export async function clustersOf(
  context: FitContext,
  settings: ClusterSettings,
): Promise<Clusters> {
  const { clusters, algorithm, starts, seed } = settings;
  const { sampleIds, scores } = context.fit;
  const samples = sampleIds.length;
  if ((clusters ?? 1) > samples) {
    const problem = `${counted(samples, "sample")} cannot make ${counted(clusters ?? 1, "cluster")}.`;
    throw new InputError(
      "INVALID_OPTION",
      problem,
      `Set ${optionName("clusters")} to ${grouped(samples)} or fewer.`,
    );
  }
  // In the order of the IDs, so that the files' order breaks no tie.
  const order = idOrder(sampleIds);
  const own = scores.pickColumns(context.components).pickRows(order);
  const points = settings.standardize ? standardized(own) : own;
  const run = context.run.stage("clustering");
  const tree = algorithm === "kmeans" ? undefined : await hierarchy(points, algorithm, run);

  const most = Math.max(2, Math.min(MOST_CLUSTERS_TRIED, Math.floor(samples / 3)));
  const counts = clusters ? [clusters] : range(most - 1).map((i) => i + 2);
  const trials = await run.mapSerial(counts, async (count, part) => {
    const labels = tree
      ? cutTree(tree, count)
      : (await kmeans(points, count, starts, seededRandom(seed), part)).labels;
    return { clusters: count, index: separation(points, labels, count), labels };
  });
  const { labels, clusters: chosen } = trials.reduce((best, trial) =>
    trial.index > best.index ? trial : best,
  );
  const places = inverseOrder(order);
  const toFit = (node: number): number => (node < samples ? order[node] : node);
  const pValue = await testClusters(points, seededRandom(seed), run.quiet());
  const table = context.table(
    sampleIds.map((sample, j) => ({ sample, cluster: labels[places[j]] + 1 })),
  );
  return {
    ...table,
    warnings: [
      ...table.warnings,
      ...clusterWarnings(pValue, samples, chosen, clusters ? undefined : counts),
    ],
    pValue,
    sizes: sizesOf(labels, new Set(labels).size),
    trials: trials.map(({ clusters, index }) => ({ clusters, index })),
    ...(tree && {
      tree: {
        merges: tree.merges.map((pair) => pair.map(toFit)),
        heights: tree.heights,
        order: tree.order.map(toFit),
      },
    }),
  };
}

function sizesOf(labels: Int32Array, count: number): number[] {
  const sizes = range(count).fill(0);
  for (const label of labels) sizes[label]++;
  return sizes;
}

/** Calinski and Harabasz's: the variance between the clusters over that within them. */
function separation(points: Matrix, labels: Int32Array, count: number): number {
  const sizes = sizesOf(labels, count);
  let [between, within] = [0, 0];
  for (let d = 0; d < points.columns; d++) {
    const values = points.column(d);
    const centers = new Float64Array(count);
    for (let i = 0; i < values.length; i++) centers[labels[i]] += values[i] / sizes[labels[i]];
    const overall = sum(values) / values.length;
    between += sum(centers.map((center, c) => sizes[c] * (center - overall) ** 2));
    within += sum(values.map((x, i) => (x - centers[labels[i]]) ** 2));
  }
  return between / (count - 1) / (within / (points.rows - count)) || 0;
}
