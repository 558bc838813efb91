// stdlib's betainc underflows early: it gives 0 for an F test's 6e-248 on 76 and 47,750 df.
import { gammaln } from "./stdlib.js";

/** The regularised Iₓ(a, b), for a, b ≥ ½. y is 1 − x, which a caller may know to more digits. */
export function incompleteBeta(x: number, y: number, a: number, b: number): number {
  // The fraction converges quickly below this point. Above it, the result is too large to cancel.
  return x < (a + 1) / (a + b + 2) ? lowerTail(x, y, a, b) : 1 - lowerTail(y, x, b, a);
}

function lowerTail(x: number, y: number, a: number, b: number): number {
  return Math.exp(logKernel(x, y, a, b) - Math.log(a * continuedFraction(x, a, b)));
}

/** log(xᵃ yᵇ / B(a, b)), with the large terms of the three log-gammas cancelled beforehand. */
function logKernel(x: number, y: number, a: number, b: number): number {
  const n = a + b;
  const powers = a * Math.log((x * n) / a) + b * Math.log((y * n) / b);
  const remainders = stirlingRemainder(n) - stirlingRemainder(a) - stirlingRemainder(b);
  return powers + Math.log((a * b) / (2 * Math.PI * n)) / 2 + remainders;
}

/** log Γ(z) less Stirling's approximation. */
function stirlingRemainder(z: number): number {
  if (z > 50) return 1 / (12 * z) - 1 / (360 * z ** 3) + 1 / (1260 * z ** 5);
  return gammaln(z) - ((z - 0.5) * Math.log(z) - z + Math.log(2 * Math.PI) / 2);
}

/** 1 + d₁ / (1 + d₂ / (1 + …)), by Lentz's method. */
function continuedFraction(x: number, a: number, b: number): number {
  let [value, above, below] = [1, 1, Infinity];
  const append = (d: number): void => {
    above = 1 + d / above;
    below = 1 + d / below;
    value *= above / below;
  };
  for (let m = 0, before = 0; Math.abs(value - before) > 1e-15 * value; m++) {
    before = value;
    append((-(a + m) * (a + b + m) * x) / ((a + 2 * m) * (a + 2 * m + 1)));
    append(((m + 1) * (b - m - 1) * x) / ((a + 2 * m + 1) * (a + 2 * m + 2)));
  }
  return value;
}
