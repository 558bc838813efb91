export function sum(values: ArrayLike<number>): number {
  let total = 0;
  for (let i = 0; i < values.length; i++) total += values[i];
  return total;
}

export function least(values: Float64Array): number {
  let found = Infinity;
  // The built-in is fast from the first call, but takes only so many arguments.
  for (let at = 0; at < values.length; at += 8192) {
    found = Math.min(found, Reflect.apply(Math.min, undefined, values.subarray(at, at + 8192)));
  }
  return found;
}

export function mean(values: ArrayLike<number>): number {
  return sum(values) / values.length;
}

export function dot(a: ArrayLike<number>, b: ArrayLike<number>): number {
  let total = 0;
  for (let i = 0; i < a.length; i++) total += a[i] * b[i];
  return total;
}

export function squaredDistance(a: Float64Array, b: Float64Array): number {
  let total = 0;
  for (let i = 0; i < a.length; i++) total += (a[i] - b[i]) * (a[i] - b[i]);
  return total;
}

export function largestGap(a: Float64Array, b: Float64Array): number {
  let largest = 0;
  for (let i = 0; i < a.length; i++) {
    const gap = Math.abs(a[i] - b[i]);
    if (gap > largest) largest = gap;
  }
  return largest;
}

/** 1/‖v‖ from ‖v‖², or 0 for a zero vector, which scaling then leaves as it is. */
export function inverseRoot(square: number): number {
  return square > 0 ? 1 / Math.sqrt(square) : 0;
}

/** Every (t, u) with t < u < count. */
export function pairsOf(count: number): [number, number][] {
  return range(count).flatMap((u) => range(u).map((t): [number, number] => [t, u]));
}

/** 0, 1, …, count − 1. */
export function range(count: number): number[] {
  return Array.from({ length: count }, (_, i) => i);
}

/** The indices that sort the values from largest to smallest. */
export function decreasingOrder(values: ArrayLike<number>): number[] {
  return range(values.length).sort((a, b) => values[b] - values[a]);
}

/** Those of 0, 1, …, count − 1 that pass the test. */
export function indicesWhere(count: number, test: (index: number) => boolean): Int32Array {
  const indices = new Int32Array(count);
  let found = 0;
  for (let i = 0; i < count; i++) if (test(i)) indices[found++] = i;
  return indices.subarray(0, found);
}

/** The values at these rising indices; if that is all of them, no copy. */
export function pick(values: Float64Array, indices: Int32Array): Float64Array {
  return indices.length === values.length ? values : gather(values, indices);
}

/** The values at these indices, in this order. */
export function gather(values: Float64Array, indices: Int32Array): Float64Array {
  const picked = new Float64Array(indices.length);
  for (let i = 0; i < indices.length; i++) picked[i] = values[indices[i]];
  return picked;
}

/** The same, of a matrix's rows of this width. */
export function gatherRows(
  values: Float64Array,
  width: number,
  indices: ArrayLike<number>,
): Float64Array {
  const picked = new Float64Array(indices.length * width);
  for (let i = 0; i < indices.length; i++) {
    for (let j = 0; j < width; j++) picked[i * width + j] = values[indices[i] * width + j];
  }
  return picked;
}

/** A choice among what was chosen before. Undefined chooses all. */
export function within(before?: Int32Array, now?: Int32Array): Int32Array | undefined {
  if (!before || !now) return now ?? before;
  const chosen = new Int32Array(now.length);
  for (let i = 0; i < now.length; i++) chosen[i] = before[now[i]];
  return chosen;
}

/** For a permutation, where it puts each index. */
export function inverseOrder(order: Int32Array): Int32Array {
  const places = new Int32Array(order.length);
  for (let i = 0; i < order.length; i++) places[order[i]] = i;
  return places;
}

export function allIndices(count: number): Int32Array {
  const indices = new Int32Array(count);
  for (let i = 0; i < count; i++) indices[i] = i;
  return indices;
}

/** The first i with indices[i] ≠ i, or −1. */
export function firstDisplaced(indices: Int32Array): number {
  for (let i = 0; i < indices.length; i++) if (indices[i] !== i) return i;
  return -1;
}

/** Those of 0, 1, …, count − 1 that are not listed. Negative entries list nothing. */
export function complementOf(indices: Int32Array, count: number): Int32Array {
  const isListed = new Uint8Array(count);
  for (const index of indices) if (index >= 0) isListed[index] = 1;
  return indicesWhere(count, (index) => !isListed[index]);
}
