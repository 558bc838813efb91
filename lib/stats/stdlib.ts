import { createRequire } from "node:module";

/** Loads a function of stdlib's at its first call, since each takes tens of milliseconds. */
function lazily<Arguments extends unknown[], Result>(name: string): (...args: Arguments) => Result {
  let loaded: ((...args: Arguments) => Result) | undefined;
  return (...args) => {
    loaded ??= createRequire(import.meta.url)(name) as (...args: Arguments) => Result;
    return loaded(...args);
  };
}

export const erfc: (x: number) => number = lazily("@stdlib/math-base-special-erfc");

export const gammaln: (x: number) => number = lazily("@stdlib/math-base-special-gammaln");

export const padjust: (pValues: ArrayLike<number>, method: "bh") => number[] =
  lazily("@stdlib/stats-padjust");
