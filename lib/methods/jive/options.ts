import * as v from "valibot";
import {
  anyOf,
  byBlockName,
  described,
  fraction,
  onByDefault,
  oneOf,
  perBlock,
  valueFor,
  wholeNumber,
} from "../../core/options.js";
import { dataOptions, seedAndControls } from "../method.js";
import { weighSamples } from "../rank/sample-weights.js";

export const jiveOptions = v.strictObject({
  components: described(v.optional(wholeNumber(0)), "the joint rank (default: estimated)"),
  individual: described(
    v.optional(
      anyOf(
        [wholeNumber(0), v.record(v.string(), wholeNumber(0))],
        "a whole number, or one for each named block",
        "N|A=N,B=N",
      ),
    ),
    "the individual rank of every block, or of those named (default: estimated)",
  ),
  ranksBy: described(
    v.optional(oneOf(["rmt", "permutation"]), "rmt"),
    "how to estimate the ranks that are not given",
  ),
  permutations: described(v.optional(wholeNumber(20, 10_000), 100), "how many for each such test"),
  ...dataOptions,
  normalize: described(
    perBlock(oneOf(["none", "center", "standardize"])),
    "what to do to each feature first (default: standardize where the bulk rule gives a rank, else center)",
  ),
  weighSamples,
  orthogonal: described(
    v.optional(v.boolean("true or false")),
    "keep the blocks' individual scores uncorrelated (default: except where the bulk rule gives a rank)",
  ),
  start: described(
    v.optional(oneOf(["shared", "zero"])),
    "from the directions that the blocks share most, or with no individual structure (default: shared where the bulk rule gives a rank)",
  ),
  accelerate: described(onByDefault(), "alternate plainly to the end"),
  tolerance: described(
    v.optional(fraction(), 1e-10),
    "stop when a round moves the fit by less, as a share of the data",
  ),
  maxIterations: described(v.optional(wholeNumber(1), 5000), "the most rounds"),
  ...seedAndControls,
});

export type JiveOptions = v.InferInput<typeof jiveOptions>;

export type GivenSettings = v.InferOutput<typeof jiveOptions>;
type Form = Required<Pick<GivenSettings, "normalize" | "orthogonal" | "start">>;
export type JiveSettings = GivenSettings & Form;

/** Ranks from the bulk rule describe the standardised blocks, whose own score spaces need not be orthogonal. */
const BULK_FORM = { normalize: "standardize", orthogonal: false, start: "shared" } as const;
const PUBLISHED_FORM = { normalize: "center", orthogonal: true, start: "zero" } as const;

export function withForm(
  settings: GivenSettings,
  estimatesRanks: boolean,
  names: readonly string[],
): JiveSettings {
  const isByBulk = estimatesRanks && settings.ranksBy === "rmt" && settings.rankRule === "bulk";
  const form = isByBulk ? BULK_FORM : PUBLISHED_FORM;
  const normalize = byBlockName(
    names,
    (name) => valueFor(settings.normalize, name) ?? form.normalize,
  );
  return { ...form, ...settings, normalize };
}
