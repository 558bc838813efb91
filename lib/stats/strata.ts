/* Features or genes in groups that are alike in a nuisance, so that each is compared only with its like. */

import { gather } from "../core/vector.js";
import { increasingOrder } from "./ranks.js";

const LEAST_SIZE = 20;
/** The bits of 1 as a float32. */
const ONE = 0x3f800000;
const MOST_SWEEPS = 100;
/** In units. */
const TOLERANCE = 0.01;

export interface Strata {
  /** For each unit, its stratum. */
  readonly labels: Int32Array;
  readonly sizes: readonly number[];
}

/**
 * Bins of the values' logs, from the top, with 2^`bits` for each doubling. A float's leading bits
 * are nearly its log, and several times as quick.
 */
function logBins(
  values: Float64Array,
  bits: number,
): { top: number; labels: Int32Array; counts: Int32Array } {
  let top = Number.MIN_VALUE;
  for (let i = 0; i < values.length; i++) if (values[i] > top) top = values[i];
  const ratios = new Float32Array(values.length);
  for (let i = 0; i < values.length; i++) ratios[i] = values[i] / top;
  const [labels, counts] = [new Int32Array(ratios.buffer), new Int32Array(128 << bits)];
  for (let i = 0; i < labels.length; i++) {
    labels[i] = (ONE - labels[i]) >> (23 - bits);
    counts[labels[i]]++;
  }
  return { top, labels, counts };
}

/** Of the values above 0, to within about 1%. */
export function roughQuantiles(values: Float64Array, shares: readonly number[]): number[] {
  const { top, counts } = logBins(values, 6);
  const zeros = ONE >> 17;
  return shares.map((share) => {
    let [bin, above] = [0, (1 - share) * (values.length - counts[zeros])];
    while (above > counts[bin]) above -= counts[bin++];
    return top * new Float32Array(Int32Array.of(ONE - (bin << 17)).buffer)[0];
  });
}

/** Bins of the values, 2^`bits` for each doubling. Neighbours are joined, from the top, until they are large enough. */
export function strataBy(values: Float64Array, bits: number): Strata {
  const { labels, counts } = logBins(values, bits);
  const [sizes, stratumOf] = [[0], new Int32Array(counts.length)];
  for (let bin = 0, left = values.length; left > 0; left -= counts[bin++]) {
    if (sizes[sizes.length - 1] >= LEAST_SIZE && left >= LEAST_SIZE) sizes.push(0);
    stratumOf[bin] = sizes.length - 1;
    sizes[sizes.length - 1] += counts[bin];
  }
  for (let i = 0; i < labels.length; i++) labels[i] = stratumOf[labels[i]];
  return { labels, sizes };
}

/**
 * Each unit's chance to be among the chosen, by the logistic model with a term for each
 * stratification. Every stratum then expects as many as it has.
 */
export function chancesOf(chosen: Iterable<number>, all: readonly Strata[]): Float64Array {
  const counts = all.map(({ sizes }) => new Float64Array(sizes.length));
  for (const unit of chosen) for (const [a, { labels }] of all.entries()) counts[a][labels[unit]]++;
  const [first] = all;
  const chances = gather(
    counts[0].map((count, s) => count / first.sizes[s]),
    first.labels,
  );
  for (
    let sweep = 1, gap = Infinity;
    all.length > 1 && sweep <= MOST_SWEEPS && gap > TOLERANCE;
    sweep++
  )
    gap = rescale(chances, all[sweep % all.length], counts[sweep % all.length]);
  return chances;
}

/** One step of iterative scaling, of the odds in each stratum. Gives the largest gap that it met. */
function rescale(chances: Float64Array, { labels, sizes }: Strata, counts: Float64Array): number {
  const expected = new Float64Array(sizes.length);
  for (let i = 0; i < labels.length; i++) expected[labels[i]] += chances[i];
  const up = counts.map((count, s) => count * (sizes[s] - expected[s]));
  const down = counts.map((count, s) => expected[s] * (sizes[s] - count));
  for (let i = 0; i < labels.length; i++) {
    const odds = chances[i] * up[labels[i]];
    const total = odds + (1 - chances[i]) * down[labels[i]];
    if (total > 0) chances[i] = odds / total;
  }
  return Math.max(...counts.map((count, s) => Math.abs(count - expected[s])));
}

export function sumOver(units: Int32Array, chances: Float64Array): number {
  let total = 0;
  for (let i = 0; i < units.length; i++) total += chances[units[i]];
  return total;
}

/**
 * Gives every stratum one distribution, by each value's quantile within its own: that of a stratum
 * that holds most of the units, which then stays as it is, or else that of all. A 0 stays 0.
 */
export function evened(values: Float64Array, { labels, sizes }: Strata): Float64Array {
  const order = increasingOrder(values);
  const main = sizes.findIndex((size) => 2 * size > values.length);
  const reference = gather(
    values,
    main < 0 ? order : order.filter((unit) => labels[unit] === main),
  );
  const [seen, result] = [new Int32Array(sizes.length), new Float64Array(values.length)];
  for (const unit of order) {
    const quantile = (seen[labels[unit]]++ + 0.5) / sizes[labels[unit]];
    if (values[unit] !== 0) result[unit] = reference[Math.floor(quantile * reference.length)];
  }
  return result;
}
