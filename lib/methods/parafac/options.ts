import * as v from "valibot";
import { described, fraction, oneOf, perBlock, wholeNumber } from "../../core/options.js";
import { dataOptions, seedAndControls } from "../method.js";

export const parafacOptions = v.strictObject({
  components: described(
    v.optional(wholeNumber(1)),
    "the rank (default: the largest, up to RMT's count, whose fit is not degenerate)",
  ),
  ...dataOptions,
  normalize: described(
    perBlock(oneOf(["none", "center", "standardize"]), "center"),
    "what to do to each feature first",
  ),
  starts: described(
    v.optional(wholeNumber(1, 10_000), 10),
    "random starts, of which the best goes on",
  ),
  tolerance: described(
    v.optional(fraction(), 1e-9),
    "stop when a sweep moves no unit factor by more",
  ),
  minGain: described(
    v.optional(fraction()),
    "stop instead when a sweep adds less than this to R², as R does at 0.0001; that can forestall degeneracy",
  ),
  maxIterations: described(v.optional(wholeNumber(1), 10_000), "the most sweeps"),
  ...seedAndControls,
});

export type ParafacOptions = v.InferInput<typeof parafacOptions>;
export type ParafacSettings = v.InferOutput<typeof parafacOptions>;
