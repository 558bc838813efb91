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

/** The values at these rising indices. */
export function pick(values: Float64Array, indices: Int32Array): Float64Array {
  if (indices.length === values.length) return values;
  const picked = new Float64Array(indices.length);
  for (let i = 0; i < indices.length; i++) picked[i] = values[indices[i]];
  return picked;
}

export function allIndices(count: number): Int32Array {
  return indicesWhere(count, () => true);
}

/** Those of 0, 1, …, count − 1 that are not listed. Negative entries list nothing. */
export function complementOf(indices: Int32Array, count: number): Int32Array {
  const isListed = new Uint8Array(count);
  for (const index of indices) if (index >= 0) isListed[index] = 1;
  return indicesWhere(count, (index) => !isListed[index]);
}
