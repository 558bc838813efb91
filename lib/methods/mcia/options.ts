import * as v from "valibot";
import { described, fraction, oneOf, perBlock, wholeNumber } from "../../core/options.js";
import { dataOptions, seedAndControls } from "../method.js";
import { BLOCK_SCALINGS } from "./grams.js";

export const DEFAULT_COMPONENTS = 10;

export const mciaOptions = v.strictObject({
  components: described(
    v.optional(wholeNumber(1)),
    `how many to find (default: ${DEFAULT_COMPONENTS}, or the data's rank if that is less)`,
  ),
  ...dataOptions,
  normalize: described(
    perBlock(oneOf(["colprofile", "center", "standardize"]), "colprofile"),
    "what to do to each feature first",
  ),
  blockScaling: described(
    v.optional(oneOf(BLOCK_SCALINGS), "unit-variance"),
    "what to divide each block by",
  ),
  deflation: described(
    v.optional(oneOf(["block", "global"]), "block"),
    "block for MCIA, global for CPCA",
  ),
  solver: described(
    v.optional(oneOf(["auto", "gram", "krylov", "nipals"]), "auto"),
    "nipals is the paper's iteration; the others reach its result sooner",
  ),
  tolerance: described(
    v.optional(fraction(), 1e-9),
    "stop when a step would turn the scores by less",
  ),
  maxIterations: described(v.optional(wholeNumber(1), 10_000), "the most steps for one component"),
  ...seedAndControls,
});

export type MciaOptions = v.InferInput<typeof mciaOptions>;

export type MciaSettings = v.InferOutput<typeof mciaOptions>;
