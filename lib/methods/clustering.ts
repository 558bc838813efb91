/* A fit's clusters: who is in which, where a new sample goes, and how far to trust them. */

import type { Warning } from "../core/errors.js";
import { warningOf } from "../core/errors.js";
import { optionName } from "../core/words.js";
import { Matrix } from "../linalg/matrix.js";
import { CLUSTER_LEVEL, FEWEST_TO_TEST } from "../stats/cluster-test.js";
import { nearestCenters } from "../stats/kmeans.js";
import { likeliestClusters } from "../stats/mixture.js";

export interface Clustering {
  /** For each sample, its cluster. They count from 1, largest first. */
  readonly labels: readonly number[];
  /** Clusters × components: the means of their scores. */
  readonly centers: readonly (readonly number[])[];
  /** Of a mixture: for each cluster, a weight for each component and then a constant. A sample's cluster has the largest sum. */
  readonly discriminants?: readonly (readonly number[])[];
}

export function clusterSizes({ labels, centers }: Clustering): number[] {
  return centers.map((_, c) => labels.filter((label) => label === c + 1).length);
}

/** The same clusters, for samples with these scores. */
export function assigned(scores: Matrix, clustering: Clustering): Clustering {
  const { centers, discriminants } = clustering;
  const labels = discriminants
    ? likeliestClusters(scores, Matrix.fromRows(discriminants))
    : nearestCenters(scores, Matrix.fromRows(centers));
  return { ...clustering, labels: Array.from(labels, (label) => label + 1) };
}

export function clusterEvidence(pValue: number, samples: number): string {
  if (samples < FEWEST_TO_TEST)
    return `Under ${FEWEST_TO_TEST} samples are too few to test whether there are clusters.`;
  const p = `p = ${pValue.toPrecision(2)}`;
  return pValue <= CLUSTER_LEVEL
    ? `There is evidence of clusters: some lie further apart than the parts of one cloud would (${p}).`
    : `There is no evidence of clusters (${p}): the samples may vary only by degrees, and these groups only cut up one cloud.`;
}

/** `tried` has the counts that the `chosen` one was taken from, unless the user gave them. */
export function clusterWarnings(
  pValue: number,
  samples: number,
  chosen: number,
  tried?: readonly number[],
): Warning[] {
  if (pValue > CLUSTER_LEVEL)
    return [{ code: "NO_CLUSTERS", message: clusterEvidence(pValue, samples) }];
  if (!tried || tried.length < 2 || chosen < Math.max(...tried)) return [];
  const problem = `${chosen} clusters is the maximum that was tried, so there may be more.`;
  const remedy = `Set ${optionName("clusters")} to try another number.`;
  return [warningOf("MOST_CLUSTERS", problem, remedy)];
}
