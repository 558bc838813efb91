// Two-sided, with the defaults of R's wilcox.test and kruskal.test. No value may be NaN.
import { dot, sum } from "../core/vector.js";
import { chiSquareUpperTail, normalUpperTail } from "./distributions.js";
import { rankSumDistribution, signedRankDistribution } from "./rank-distributions.js";
import { ranking } from "./ranks.js";

export interface RankTest {
  readonly statistic: number;
  /** 1 where all values tie. */
  readonly pValue: number;
}

export interface GroupTest extends RankTest {
  /** 0 where all values tie. */
  readonly effect: number;
}

/** Samples smaller than this get an exact p-value, unless values tie. */
const EXACT_BELOW = 50;

/** Wilcoxon's W of group 1 against group 0. The effect is the rank-biserial correlation. */
export function rankSumTest(values: Float64Array, groups: Int32Array): GroupTest {
  const { ranks, hasTies } = ranking(values);
  const total = values.length;
  const m = sum(groups);
  const n = total - m;
  if (m === 0 || n === 0) return { statistic: 0, pValue: 1, effect: 0 };
  const statistic = dot(ranks, groups) - (m * (m + 1)) / 2;
  const excess = statistic - (m * n) / 2;
  const pValue =
    Math.max(m, n) < EXACT_BELOW && !hasTies
      ? exactPValue(statistic, rankSumDistribution(m, n))
      : normalPValue(excess, (m * n * centeredSquares(ranks)) / (total * (total - 1)));
  return { statistic, pValue, effect: (2 * excess) / (m * n) };
}

/** H for groups 0, 1, …, k − 1, each of which must occur. The effect is ε² = H / (n − 1). */
export function kruskalWallisTest(values: Float64Array, groups: Int32Array): GroupTest {
  const { ranks } = ranking(values);
  const n = values.length;
  const k = 1 + groups.reduce((last, group) => Math.max(last, group), 0);
  const sizes = new Float64Array(k);
  const excesses = new Float64Array(k);
  for (let i = 0; i < n; i++) {
    sizes[groups[i]]++;
    excesses[groups[i]] += ranks[i] - (n + 1) / 2;
  }
  const between = sum(excesses.map((excess, group) => excess ** 2 / sizes[group]));
  const total = centeredSquares(ranks);
  const effect = total > 0 ? between / total : 0;
  const statistic = (n - 1) * effect;
  return { statistic, pValue: chiSquareUpperTail(statistic, k - 1), effect };
}

/** Wilcoxon's V: the sum of the ranks of |x − y| where x is higher. Equal pairs are left out. */
export function signedRankTest(x: Float64Array, y: Float64Array): RankTest {
  const differences = x.map((value, i) => value - y[i]).filter((difference) => difference !== 0);
  const { ranks, hasTies } = ranking(differences.map(Math.abs));
  const n = differences.length;
  const statistic = sum(ranks.map((rank, i) => (differences[i] > 0 ? rank : 0)));
  const pValue =
    n < EXACT_BELOW && n === x.length && !hasTies
      ? exactPValue(statistic, signedRankDistribution(n))
      : normalPValue(statistic - (n * (n + 1)) / 4, dot(ranks, ranks) / 4);
  return { statistic, pValue };
}

/** About the mean rank. A variance taken from this needs no further correction for ties. */
function centeredSquares(ranks: Float64Array): number {
  const center = (ranks.length + 1) / 2;
  let squares = 0;
  for (let i = 0; i < ranks.length; i++) squares += (ranks[i] - center) ** 2;
  return squares;
}

/** The distribution is cumulative, and symmetric about its middle. */
function exactPValue(statistic: number, distribution: Float64Array): number {
  const mirrored = distribution.length - 1 - statistic;
  return Math.min(1, 2 * distribution[Math.min(statistic, mirrored)]);
}

/** With the continuity correction. */
function normalPValue(excess: number, variance: number): number {
  return excess === 0 ? 1 : 2 * normalUpperTail((Math.abs(excess) - 0.5) / Math.sqrt(variance));
}
