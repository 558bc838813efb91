import { createRequire } from "node:module";
import { builtFile } from "../core/package.js";

/** Loads a function of stdlib's at its first call, from the bundle that the build makes of it. */
function lazily<Arguments extends unknown[], Result>(name: string): (...args: Arguments) => Result {
  let loaded: ((...args: Arguments) => Result) | undefined;
  return (...args) => {
    loaded ??= createRequire(import.meta.url)(builtFile(`stdlib/${name}.cjs`)) as (
      ...args: Arguments
    ) => Result;
    return loaded(...args);
  };
}

export const erfc: (x: number) => number = lazily("erfc");

export const erfcinv: (x: number) => number = lazily("erfcinv");

export const gammaln: (x: number) => number = lazily("gammaln");

export const digamma: (x: number) => number = lazily("digamma");

export const trigamma: (x: number) => number = lazily("trigamma");
