import { allIndices } from "../core/vector.js";
import { erfcinv } from "./stdlib.js";

export interface Ranking {
  /** From 1. Values that tie share the mean of their ranks. */
  readonly ranks: Float64Array;
  readonly hasTies: boolean;
}

export function ranking(values: Float64Array): Ranking {
  const order = increasingOrder(values);
  const ranks = new Float64Array(values.length);
  let hasTies = false;
  for (let first = 0, end = 1; first < order.length; first = end++) {
    while (end < order.length && values[order[end]] === values[order[first]]) end++;
    for (let at = first; at < end; at++) ranks[order[at]] = (first + 1 + end) / 2;
    hasTies ||= end - first > 1;
  }
  return { ranks, hasTies };
}

/** Van der Waerden's: the normal quantile of rank/(n + 1). */
export function normalScores(values: Float64Array): Float64Array {
  return ranking(values).ranks.map(
    (rank) => -Math.SQRT2 * erfcinv((2 * rank) / (values.length + 1)),
  );
}

/** Ties keep their order. It is a radix sort, which is several times faster than sorting indices through a comparator. */
export function increasingOrder(values: Float64Array): Int32Array {
  const keys = sortableBytes(values);
  const starts = new Int32Array(257);
  let order = allIndices(values.length);
  let next: Int32Array = new Int32Array(values.length);
  for (let byte = 0; byte < 8; byte++) {
    starts.fill(0);
    for (let at = byte; at < keys.length; at += 8) starts[keys[at] + 1]++;
    for (let digit = 1; digit < 256; digit++) starts[digit] += starts[digit - 1];
    for (let at = 0; at < order.length; at++)
      next[starts[keys[8 * order[at] + byte]]++] = order[at];
    [order, next] = [next, order];
  }
  return order;
}

/** For each value, a little-endian unsigned integer of eight bytes that sorts as it does. */
function sortableBytes(values: Float64Array): Uint8Array {
  const words = new Int32Array(values.slice().buffer);
  for (let low = 0; low < words.length; low += 2) {
    const onesIfNegative = words[low + 1] >> 31;
    words[low] ^= onesIfNegative;
    words[low + 1] ^= onesIfNegative | (1 << 31);
  }
  return new Uint8Array(words.buffer);
}
