import * as v from "valibot";
import { anyOf, described, fraction, oneOf, perBlock, wholeNumber } from "../../core/options.js";
import { dataOptions, seedAndControls } from "../method.js";

const share = v.pipe(v.number(), v.gtValue(0), v.maxValue(1));

export const ccaOptions = v.strictObject({
  components: described(
    v.optional(wholeNumber(1)),
    "how many to find (default: RMT's joint dimension)",
  ),
  penalty: described(
    v.optional(
      anyOf(
        [share, v.literal("auto"), v.record(v.string(), share)],
        'a number above 0 and up to 1, one for each named block, or "auto"',
        "C|A=C,B=C|auto",
      ),
      1,
    ),
    "1 is plain CCA, and less keeps fewer features; auto chooses by permutation",
  ),
  match: described(
    v.optional(oneOf(["samples", "features"]), "samples"),
    "what the blocks are correlated over",
  ),
  permutations: described(
    v.optional(wholeNumber(0, 100_000), 25),
    "how many for the test of significance; 0 for no test",
  ),
  significanceRule: described(
    v.optional(oneOf(["largest", "paper"]), "largest"),
    "set each component against the permutations' largest, or against theirs of the same number",
  ),
  ...dataOptions,
  normalize: described(
    perBlock(oneOf(["none", "center", "standardize"])),
    "what to do to each feature first (default: standardize, or none for matched features)",
  ),
  tolerance: described(
    v.optional(fraction(), 1e-6),
    "stop when a step moves the weights by less, in all",
  ),
  maxIterations: described(v.optional(wholeNumber(1), 1000), "the most steps for one component"),
  ...seedAndControls,
});

export type CcaOptions = v.InferInput<typeof ccaOptions>;
export type CcaSettings = v.InferOutput<typeof ccaOptions>;
