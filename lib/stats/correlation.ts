import { dot, mean } from "../core/vector.js";

/** Pearson's. */
export function correlation(a: Float64Array, b: Float64Array): number {
  const [x, y] = [a, b].map((values) => {
    const center = mean(values);
    return values.map((value) => value - center);
  });
  return dot(x, y) / Math.sqrt(dot(x, x) * dot(y, y));
}
