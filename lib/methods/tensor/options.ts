import * as v from "valibot";
import { described, oneOf, perBlock, wholeNumber } from "../../core/options.js";
import { dataOptions, seedAndControls } from "../method.js";
import { weighSamples } from "../rank/sample-weights.js";

const DISTINCT_NAMES = "a list of distinct names";

export const tensorOptions = v.strictObject({
  components: described(
    v.optional(wholeNumber(1)),
    "components of the sample mode (default: as many as RMT finds)",
  ),
  ...dataOptions,
  normalize: described(
    perBlock(oneOf(["none", "center", "standardize"]), "standardize"),
    "what to do to each feature first",
  ),
  weighSamples,
  modes: described(
    v.optional(
      v.pipe(
        v.array(v.string(DISTINCT_NAMES), DISTINCT_NAMES),
        v.check(
          (names) => names.length > 0 && new Set(names).size === names.length,
          DISTINCT_NAMES,
        ),
      ),
      () => ["block"],
    ),
    "the modes across the blocks, such as tissue,time for blocks named like blood.week4",
  ),
  ranks: described(
    v.optional(v.record(v.string(), wholeNumber(1), "a rank for each named mode"), () => ({})),
    "components to keep of those modes, such as time=2 (default: all)",
  ),
  ...seedAndControls,
});

export type TensorSettings = v.InferOutput<typeof tensorOptions>;
