/** Scores closer than this differ only by rounding. */
export const TIE = 1e-12;

export type Sign = 1 | -1;

/** The extremes of a set's running sum. Both are 0 if the set has no weight. */
export interface Extremes {
  /** The largest deviation upwards. */
  readonly height: number;
  /** The largest deviation downwards, as a positive number. */
  readonly depth: number;
  /** How many members the sum has passed when it first reaches its height. */
  readonly leading: number;
}

/** For the set of the first `size` of these rising ranks. */
export function extremes(weights: Float64Array, ranks: Int32Array, size: number): Extremes {
  let total = 0;
  for (let i = 0; i < size; i++) total += weights[ranks[i]];
  const perWeight = total > 0 ? 1 / total : 0;
  const perMiss = total > 0 ? 1 / (weights.length - size) : 0;
  let height = 0;
  let depth = 0;
  let leading = 0;
  for (let i = 0, passed = 0; i < size; i++) {
    const fall = (ranks[i] - i) * perMiss;
    if (fall - passed * perWeight > depth) depth = fall - passed * perWeight;
    passed += weights[ranks[i]];
    if (passed * perWeight - fall > height) {
      height = passed * perWeight - fall;
      leading = i + 1;
    }
  }
  return { height, depth, leading };
}

/**
 * Whether a score has this sign, from its deviations in that direction and in the other.
 * Equal deviations make a positive score.
 */
export function hasSign(sign: Sign, along: number, against: number): boolean {
  return along > 0 && along > against - sign * TIE;
}

/** Rising ranks, counted from the other end. There, a negative score is a positive one. */
export function mirrored(ranks: Int32Array, geneCount: number): Int32Array {
  return ranks.map((rank) => geneCount - 1 - rank).reverse();
}
