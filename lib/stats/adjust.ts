import { allIndices } from "../core/vector.js";
import { increasingOrder } from "./ranks.js";

/** So many p-values are sorted only within buckets, which is a pass where a full sort takes eight. */
const MANY = 4096;
const SMALL_BUCKET = 24;

/** False discovery rates, in the order of the p-values. A NaN is no test, and stays NaN. */
export function benjaminiHochberg(given: ArrayLike<number>): Float64Array {
  const pValues = given instanceof Float64Array ? given : Float64Array.from(given);
  const order = orderOf(pValues);
  const qValues = new Float64Array(pValues.length).fill(Number.NaN);
  for (let rank = order.length, least = 1; rank > 0; rank--) {
    const i = order[rank - 1];
    least = Math.min(least, (order.length / rank) * pValues[i]);
    qValues[i] = least;
  }
  return qValues;
}

/** Increasing, without the NaN. Most p-values are spread evenly, so most buckets hold a few. */
function orderOf(pValues: Float64Array): Int32Array {
  const { length } = pValues;
  const buckets = length < MANY ? 1 : length >> 2;
  const bucketOf = (p: number): number => Math.min(buckets - 1, Math.floor(p * buckets));
  const ends = new Int32Array(buckets + 1);
  for (let i = 0; i < length; i++) if (pValues[i] >= 0) ends[bucketOf(pValues[i]) + 1]++;
  for (let b = 0; b < buckets; b++) ends[b + 1] += ends[b];
  const order = allIndices(ends[buckets]);
  const keys = new Float64Array(order.length);
  for (let i = 0; i < length; i++) {
    if (!(pValues[i] >= 0)) continue;
    const at = ends[bucketOf(pValues[i])]++;
    order[at] = i;
    keys[at] = pValues[i];
  }
  for (let b = 0, first = 0; b < buckets; first = ends[b++]) {
    if (ends[b] - first <= SMALL_BUCKET) {
      insertionSort(keys, order, first, ends[b]);
    } else {
      const sorted = increasingOrder(keys.subarray(first, ends[b])).map((k) => order[first + k]);
      order.set(sorted, first);
    }
  }
  return order;
}

function insertionSort(keys: Float64Array, order: Int32Array, first: number, end: number): void {
  for (let next = first + 1; next < end; next++) {
    const key = keys[next];
    const index = order[next];
    let at = next;
    for (; at > first && keys[at - 1] > key; at--) {
      keys[at] = keys[at - 1];
      order[at] = order[at - 1];
    }
    keys[at] = key;
    order[at] = index;
  }
}
