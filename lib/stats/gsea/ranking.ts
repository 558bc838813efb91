import type { Run } from "../../core/run.js";
import { allIndices, sum } from "../../core/vector.js";
import { longPermutation, type Random } from "../random.js";

/** Ranks count from 0, at the largest statistic. */
export interface Ranking {
  /** For each rank, its gene. */
  readonly genes: Int32Array;
  /** For each rank, |statistic| in whole units, so that sums are exact however often they are updated. */
  readonly weights: Float64Array;
}

/** Equal statistics come in random order. */
export async function rankGenes(
  statistics: Float64Array,
  random: Random,
  run: Run,
): Promise<Ranking> {
  const count = statistics.length;
  const shuffled = await longPermutation(allIndices(count), random, run);
  await run.checkpoint();
  const rising = statistics.toSorted();
  const genes = new Int32Array(count);
  const tiesPlaced = new Int32Array(count);
  for (let i = 0; i < count; i++) {
    if (i % 4096 === 0) await run.checkpoint();
    const smaller = countBelow(rising, statistics[shuffled[i]]);
    genes[count - 1 - smaller - tiesPlaced[smaller]++] = shuffled[i];
  }
  return { genes, weights: wholeWeights(rising.reverse()) };
}

function wholeWeights(falling: Float64Array): Float64Array {
  const largest = Math.max(falling[0], -falling[falling.length - 1]);
  if (largest === 0) return falling;
  const shares = falling.map((statistic) => Math.abs(statistic) / largest);
  const units = 2 ** 52 / sum(shares);
  return shares.map((share) => Math.ceil(share * units));
}

/** How many of the rising values are less than the limit. */
export function countBelow(rising: ArrayLike<number>, limit: number): number {
  let low = 0;
  for (let high = rising.length; low < high; ) {
    const middle = (low + high) >>> 1;
    if (rising[middle] < limit) low = middle + 1;
    else high = middle;
  }
  return low;
}
