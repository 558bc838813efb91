/* The trimmed mean of M-values (Robinson and Oshlack 2010): how a library's size must be corrected for its composition. */

import quickselect from "quickselect";
import { indicesWhere } from "../core/vector.js";

/** The shares that are cut from each end, by log ratio and by abundance. */
const TRIM = { ratio: 0.3, abundance: 0.05 };

/** Of one sample against the reference. Features that either lacks have no say. */
export function tmmFactor(counts: Float64Array, reference: Float64Array): number {
  const used = indicesWhere(counts.length, (i) => counts[i] > 0 && reference[i] > 0);
  const [size, referenceSize] = [totalOf(counts), totalOf(reference)];
  const [ratios, abundances] = [new Float64Array(used.length), new Float64Array(used.length)];
  for (let k = 0; k < used.length; k++) {
    const [own, other] = [counts[used[k]] / size, reference[used[k]] / referenceSize];
    ratios[k] = Math.log2(own / other);
    abundances[k] = (Math.log2(own) + Math.log2(other)) / 2;
  }
  const [isUsualRatio, isUsualAbundance] = [
    untrimmed(ratios, TRIM.ratio),
    untrimmed(abundances, TRIM.abundance),
  ];
  let [total, weights] = [0, 0];
  for (let k = 0; k < used.length; k++) {
    if (!isUsualRatio(ratios[k]) || !isUsualAbundance(abundances[k])) continue;
    const variance = 1 / counts[used[k]] - 1 / size + 1 / reference[used[k]] - 1 / referenceSize;
    total += ratios[k] / variance;
    weights += 1 / variance;
  }
  return 2 ** (total / weights || 0);
}

/** Of the values present. */
export function totalOf(counts: Float64Array): number {
  let total = 0;
  for (let i = 0; i < counts.length; i++) total += counts[i] || 0;
  return total;
}

/** Values that tie stay or go together, by their mean rank. */
function untrimmed(values: Float64Array, share: number): (value: number) => boolean {
  const cut = Math.floor(share * values.length);
  const parted = values.slice();
  const [low, high] = [cut, values.length - 1 - cut].map((place) => {
    quickselect(parted as unknown as number[], place);
    const value = parted[place];
    let twiceRank = -1;
    for (let i = 0; i < values.length; i++)
      twiceRank += +(values[i] < value) + +(values[i] <= value);
    return { value, isKept: twiceRank >= 2 * cut && twiceRank <= 2 * (values.length - 1 - cut) };
  });
  return (x) =>
    x === low.value ? low.isKept : x === high.value ? high.isKept : x > low.value && x < high.value;
}
