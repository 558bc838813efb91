/* The Marchenko–Pastur law: how the eigenvalues of a matrix of pure noise are spread. */

import { mean, range } from "../core/vector.js";

/** The law that some eigenvalues follow. */
export interface NoiseLaw {
  /** How many eigenvalues it describes. */
  readonly size: number;
  /** Their mean. */
  readonly variance: number;
  /** The matrix's smaller side over its larger one, were its entries independent. */
  readonly ratio: number;
}

/** Along x = 1 + r + 2√r·cos θ the density is sin²θ/x, which is smooth. */
const STEPS = 128;
const COSINES = Float64Array.from(range(STEPS), (i) => Math.cos((Math.PI * (i + 0.5)) / STEPS));

/** The smallest eigenvalues say least about the largest, and duplicates or imputing distort them. */
const FITTED_SHARE = 0.8;
const MOST_FITTED = 32;
const MOST_REFITS = 5;
const SETTLED = 0.002;
const TRACY_WIDOM_99 = 2.02;
/** A spread that is fitted to m eigenvalues may be too small by this over m. */
const FITTING_ERROR = 2;
/** Unequal or correlated features leave a longer tail than the law that fits their bulk. */
const TAIL_ALLOWANCE = 1.06;

/** The eigenvalues that the law expects at these rising ranks, where 0 is the largest. */
export function expectedEigenvalues(
  { size, variance, ratio }: NoiseLaw,
  ranks: readonly number[],
): number[] {
  const at = (cosine: number): number => 1 + ratio + 2 * Math.sqrt(ratio) * cosine;
  const masses = new Float64Array(STEPS + 1);
  for (let i = 0; i < STEPS; i++)
    masses[i + 1] = masses[i] + (1 - COSINES[i] * COSINES[i]) / at(COSINES[i]);
  let step = 0;
  return ranks.map((rank) => {
    const mass = ((rank + 0.5) / size) * masses[STEPS];
    while (masses[step + 1] < mass) step++;
    const place = step + (mass - masses[step]) / (masses[step + 1] - masses[step]);
    return variance * at(Math.cos((Math.PI * place) / STEPS));
  });
}

/**
 * Fits the law to decreasing eigenvalues, in logs, and gives the bound that noise's largest stays
 * under in 99% of draws. Correlated or heavy-tailed features act as fewer independent ones, so the
 * ratio may exceed that of the matrix's sides.
 */
export function fitNoiseLaw(values: Float64Array, largerSide: number): NoiseLaw & { edge: number } {
  const size = values.length;
  const span = Math.max(1, Math.round(FITTED_SHARE * size));
  const points = Math.min(span, MOST_FITTED);
  const ranks = range(points).map((i) => Math.floor((i * span) / points));
  const observed = ranks.map((rank) => Math.log(values[rank]));
  const expectedAt = (ratio: number): number[] =>
    expectedEigenvalues({ size, variance: 1, ratio }, ranks).map(Math.log);
  const bounded = (ratio: number): number => Math.min(1, Math.max(ratio, size / largerSide));

  // In logs the law's spread is about proportional to the root of its ratio.
  let ratio = bounded(0);
  let expected = expectedAt(ratio);
  let fitted = 0;
  for (let refit = 0; refit < MOST_REFITS && points > 1; refit++) {
    fitted = ratio * slope(observed, expected) ** 2;
    if (Math.abs(bounded(fitted) / ratio - 1) < SETTLED) break;
    ratio = bounded(fitted);
    expected = expectedAt(ratio);
  }
  const variance = Math.exp(mean(observed) - mean(expected));
  const bound = tracyWidomBound(size, bounded(fitted * (1 + FITTING_ERROR / size) ** 2));
  return { size, variance, ratio, edge: variance * (1 + TAIL_ALLOWANCE * (bound - 1)) };
}

/** For noise of variance 1 (Johnstone 2001). */
function tracyWidomBound(size: number, ratio: number): number {
  const root = 1 + Math.sqrt(ratio);
  return root ** 2 + (TRACY_WIDOM_99 * Math.sqrt(ratio) * root ** (4 / 3)) / size ** (2 / 3);
}

function slope(y: readonly number[], x: readonly number[]): number {
  const center = mean(x);
  let [products, squares] = [0, 0];
  for (let i = 0; i < x.length; i++) {
    products += (x[i] - center) * y[i];
    squares += (x[i] - center) ** 2;
  }
  return products / squares;
}
