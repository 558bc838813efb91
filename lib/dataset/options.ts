import * as v from "valibot";
import { described, fraction, oneOf, wholeNumber } from "../core/options.js";

/** How blocks are prepared. Every method takes these, and `openDataset` takes them as defaults. */
export const preparationOptions = v.strictObject({
  normalize: described(
    v.optional(oneOf(["none", "center", "standardize"]), "none"),
    "what to do to each feature first",
  ),
  missing: described(
    v.optional(oneOf(["impute", "fail"]), "impute"),
    "fill a missing value with its feature's mean, or refuse it",
  ),
  maxMissing: described(
    v.optional(fraction(), 0.2),
    "drop features that are missing in more than this share of samples",
  ),
  mostVariable: described(
    v.optional(wholeNumber(2)),
    "keep only this many features of each block, those of most variance",
  ),
});

export type Preparation = v.InferOutput<typeof preparationOptions>;

export const TRANSFORM_NAMES = ["none", "m-values", "log1p"] as const;

export type Transform = (typeof TRANSFORM_NAMES)[number];
