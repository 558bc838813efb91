// Upper tails keep their relative accuracy down to 1e-300, so no small one comes from 1 − cdf.
import { incompleteBeta } from "./incomplete-beta.js";
import { erfc, gammaln } from "./stdlib.js";

export function normalUpperTail(z: number): number {
  return erfc(z / Math.SQRT2) / 2;
}

/** For a whole df, which makes it a finite sum. stdlib's gammainc errs by up to 2% above df 300. */
export function chiSquareUpperTail(x: number, df: number): number {
  if (x <= 0) return 1;
  if (x === Infinity) return 0;
  const half = x / 2;
  let tail = df % 2 === 1 ? erfc(Math.sqrt(half)) : 0;
  for (let power = df / 2 - 1; power >= 0; power--) {
    tail += Math.exp(power * Math.log(half) - half - gammaln(power + 1));
  }
  return Math.min(1, tail);
}

export function fUpperTail(f: number, df1: number, df2: number): number {
  if (f <= 0) return 1;
  const odds = (df1 / df2) * f;
  return incompleteBeta(1 / (1 + odds), 1 / (1 + 1 / odds), df2 / 2, df1 / 2);
}

/** P(X ≥ successes). Between whole numbers it is the beta integral's. */
export function binomialUpperTail(successes: number, trials: number, probability: number): number {
  if (successes <= 0) return 1;
  if (successes > trials) return 0;
  return incompleteBeta(probability, 1 - probability, successes, trials - successes + 1);
}
