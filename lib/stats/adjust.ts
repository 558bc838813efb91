import { gather, within } from "../core/vector.js";
import { increasingOrder } from "./ranks.js";

/** So many p-values are sorted only within buckets, which is a pass where a full sort takes eight. */
const MANY = 4096;
const SMALL_BUCKET = 24;

/** False discovery rates, in the order of the p-values. A NaN is no test, and stays NaN. */
export function benjaminiHochberg(given: ArrayLike<number>): Float64Array {
  return rankedTests(given instanceof Float64Array ? given : Float64Array.from(given)).qValues;
}

/** Those rates, and the p-values in increasing order, without the NaN. */
export function rankedTests(pValues: Float64Array): {
  qValues: Float64Array;
  sorted: Float64Array;
} {
  const { order, sorted } = orderOf(pValues);
  const qValues = pValues.slice();
  for (let rank = order.length, least = 1; rank > 0; rank--) {
    least = Math.min(least, (order.length / rank) * sorted[rank - 1]);
    qValues[order[rank - 1]] = least;
  }
  return { qValues, sorted };
}

/** Most p-values are spread evenly, so most buckets hold a few. */
function orderOf(pValues: Float64Array): { order: Int32Array; sorted: Float64Array } {
  const last = pValues.length < MANY ? 0 : pValues.length >> 2;
  const ends = bucketStarts(pValues, last);
  const [order, sorted] = [new Int32Array(ends[last + 1]), new Float64Array(ends[last + 1])];
  distribute(pValues, last, ends, order, sorted);
  for (let b = 0, first = 0; b <= last; first = ends[b++]) {
    if (ends[b] - first <= SMALL_BUCKET) {
      insertionSort(sorted, order, first, ends[b]);
      continue;
    }
    const places = increasingOrder(sorted.subarray(first, ends[b]));
    order.set(within(order.subarray(first), places) as Int32Array, first);
    sorted.set(gather(sorted.subarray(first), places), first);
  }
  return { order, sorted };
}

function bucketStarts(pValues: Float64Array, last: number): Int32Array {
  const starts = new Int32Array(last + 2);
  for (let i = 0; i < pValues.length; i++)
    if (pValues[i] >= 0) starts[((Math.min(1, pValues[i]) * last) | 0) + 1]++;
  for (let b = 0; b <= last; b++) starts[b + 1] += starts[b];
  return starts;
}

function distribute(
  pValues: Float64Array,
  last: number,
  next: Int32Array,
  order: Int32Array,
  keys: Float64Array,
): void {
  for (let i = 0; i < pValues.length; i++) {
    if (!(pValues[i] >= 0)) continue;
    const at = next[(Math.min(1, pValues[i]) * last) | 0]++;
    order[at] = i;
    keys[at] = pValues[i];
  }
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
