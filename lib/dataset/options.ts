import * as v from "valibot";
import {
  described,
  fraction,
  nameList,
  oneOf,
  pathOr,
  perBlock,
  text,
  wholeNumber,
} from "../core/options.js";
import type { ProbeManifest } from "../formats/probe-manifest.js";

const names = v.optional(nameList("A,B"));

/** How to read the columns of a sample sheet, wherever they enter a model. */
export const columnChoices = {
  categorical: described(names, "columns to take as groups, though they hold numbers"),
  numeric: described(names, "columns to take as numbers; any text in them counts as missing"),
  missingCodes: described(
    v.optional(
      v.pipe(
        v.array(v.union([v.number(), v.literal("none")], "numbers, or none"), "a list of numbers"),
        v.metadata({ syntax: "numbers" }),
      ),
    ),
    "numbers that mean a missing value in the sheet, or none (default: -9, 999 and the like, if far out)",
  ),
};

export type ColumnChoices = Partial<
  v.InferOutput<v.StrictObjectSchema<typeof columnChoices, undefined>>
>;

export const manifestOption = described(
  pathOr<string | ProbeManifest>(
    v.union([text(""), v.object({ ids: v.unknown(), file: v.string() })]),
    "the path of a manifest, or what readProbeManifest gave",
    { placeholder: "FILE", syntax: "string" },
  ),
  "a probe manifest, or any table of the features' genes and positions",
);

export const adjustOptions = v.strictObject({
  adjust: described(
    perBlock(nameList("COLUMN,…")),
    "columns of the sample sheet, such as plate, to regress out of every feature",
  ),
  protect: described(
    perBlock(nameList("COLUMN,…")),
    "columns whose effects that must leave in place",
  ),
  ...columnChoices,
});

/** How blocks are prepared. Every method takes these, and `openDataset` takes them as defaults. */
export const preparationOptions = v.strictObject({
  normalize: described(
    perBlock(oneOf(["none", "center", "standardize"]), "none"),
    "what to do to each feature first",
  ),
  missing: described(
    perBlock(oneOf(["impute", "fail"]), "impute"),
    "fill a missing value with its feature's mean, or refuse it",
  ),
  maxMissing: described(
    perBlock(fraction(), 0.2),
    "drop features that are missing in more than this share of samples",
  ),
  mostVariable: described(
    perBlock(wholeNumber(2)),
    "keep only this many features of each block, those of most variance",
  ),
  ...adjustOptions.entries,
});

export type Preparation = v.InferOutput<typeof preparationOptions>;

export const TRANSFORM_NAMES = [
  "none",
  "m-values",
  "log1p",
  "log2",
  "log-cpm",
  "log-cp10k",
  "clr",
] as const;

export type Transform = (typeof TRANSFORM_NAMES)[number];
