import { padjust } from "./stdlib.js";

/** False discovery rates, in the order of the p-values. None of those may be NaN. */
export function benjaminiHochberg(pValues: ArrayLike<number>): Float64Array {
  return new Float64Array(pValues.length > 0 ? padjust(pValues, "bh") : []);
}
