/* The options of every analysis of a fit. They stand apart, so that the CLI's help loads no analysis. */

import * as v from "valibot";
import {
  described,
  fraction,
  isRecord,
  oneOf,
  pathOr,
  text,
  toggle,
  wholeNumber,
} from "../core/options.js";
import { runOptions } from "../core/run.js";
import { columnChoices, manifestOption } from "../dataset/options.js";
import type { SampleSheet } from "../formats/sheet/read.js";
import { seedOption } from "../methods/method.js";
import { SIGNS } from "../results/ranking.js";

/** The path of a GMT file or of a list of IDs, or a set in memory. */
export type SetInput = string | { readonly name: string; readonly members: readonly string[] };

/** The path of a sample sheet, one that has been read, or a record for each sample. */
export type SheetInput = string | SampleSheet | readonly Readonly<Record<string, unknown>>[];

const namesOrNumbers = v.optional(
  v.array(
    v.pipe(v.union([v.string(), v.number()], "a list of names or numbers"), v.transform(String)),
    "a list of names or numbers",
  ),
);
const names = v.optional(v.array(v.string("a list of names"), "a list of names"));

const setSchema = v.union([text(""), v.object({ name: v.string(), members: v.array(v.string()) })]);

export const samplesOption = described(
  pathOr<SheetInput>(
    v.union([text(""), v.array(v.custom(isRecord)), v.object({ columns: v.array(v.unknown()) })]),
    "the path of a sample sheet, or a record for each sample",
    { placeholder: "SHEET", syntax: "string" },
  ),
  "a sample sheet (default: the one that the fit was given)",
);

const testRule = described(
  v.optional(oneOf(["design", "paper"]), "design"),
  "tests that allow for outliers, genes and variable features, or the paper's plain ones",
);

export type TestRule = v.InferOutput<typeof testRule>;

export const phenotypeChoices = {
  phenotypes: described(names, "test only these columns of the sample sheet"),
  ...columnChoices,
  covariates: described(names, "columns to adjust for"),
  related: described(
    v.optional(text("COLUMN")),
    "the column whose samples are not independent, or none (default: subject, donor, family and the like)",
  ),
  survival: described(
    v.optional(
      v.pipe(
        v.array(v.string("a list of TIME:EVENT"), "a list of TIME:EVENT"),
        v.metadata({ placeholder: "TIME:EVENT,…" }),
      ),
    ),
    "censored times besides the well-known pairs, as TIME:EVENT or TIME:EVENT=VALUE; or none",
  ),
  testRule,
};

export type PhenotypeChoices = Partial<
  v.InferOutput<v.StrictObjectSchema<typeof phenotypeChoices, undefined>>
>;

export const setsOption = described(
  pathOr<SetInput | readonly SetInput[]>(
    v.union([setSchema, v.pipe(v.array(setSchema), v.nonEmpty())]),
    "paths of GMT files or lists of IDs, or { name, members } for each set",
    { placeholder: "FILE,FILE", syntax: "paths" },
  ),
  "GMT files, or lists of known features",
);

export const topOption = described(
  v.optional(wholeNumber(1)),
  "how many leading features to test (default: 500, or a tenth of a smaller block)",
);

const scope = {
  only: described(namesOrNumbers, "analyse only these components, by name or number"),
  ...runOptions.entries,
};

const featureScope = {
  blocks: described(names, "analyse only these blocks"),
  sources: described(toggle(), "tpca, tica: analyse the source tensor, not each block's loadings"),
  manifest: manifestOption,
  ...scope,
};

const sign = described(v.optional(oneOf(SIGNS), "absolute"), "which loadings lead");
const maxQ = described(v.optional(fraction(), 1), "keep only the tests with a q-value up to this");

export const associateOptions = v.strictObject({
  samples: samplesOption,
  ...phenotypeChoices,
  ...scope,
});

export const kurtosisOptions = v.strictObject(featureScope);

export const topFeaturesOptions = v.strictObject({
  top: described(v.optional(wholeNumber(1), 50), "how many features of each component and block"),
  sign,
  ...featureScope,
});

export const driversOptions = v.strictObject({
  kurtosis: described(
    v.optional(v.pipe(v.number("a number"), v.finite("a number")), 1),
    "remove features until the excess kurtosis is under this",
  ),
  maxDrivers: described(v.optional(wholeNumber(1), 500), "or until this many are gone"),
  ...featureScope,
});

export const enrichOptions = v.strictObject({
  sets: setsOption,
  top: topOption,
  sign,
  alternative: described(
    v.optional(oneOf(["greater", "two-sided"]), "greater"),
    "test for enrichment alone, or for depletion too",
  ),
  testRule,
  maxQ,
  ...featureScope,
});

export const chromosomeOptions = v.strictObject({
  top: topOption,
  sign,
  testRule,
  maxQ,
  ...featureScope,
});

export const specificityOptions = v.strictObject({
  sets: setsOption,
  top: topOption,
  blocks: featureScope.blocks,
  manifest: manifestOption,
  ...scope,
});

export const gseaOptions = v.strictObject({
  sets: setsOption,
  minSize: described(v.optional(wholeNumber(1), 15), "skip sets with fewer members in the block"),
  maxSize: described(v.optional(wholeNumber(1), 500), "skip sets with more"),
  permutations: described(
    v.optional(wholeNumber(1000, 100_000), 10_000),
    "random sets to draw; smaller p-values are found by splitting",
  ),
  seed: seedOption,
  testRule,
  maxQ,
  ...featureScope,
});

export const clusterOptions = v.strictObject({
  clusters: described(
    v.optional(wholeNumber(1)),
    "how many (default: from 2 to 10, by the Calinski–Harabasz index)",
  ),
  algorithm: described(
    v.optional(oneOf(["ward", "average", "complete", "single", "kmeans"]), "ward"),
    "a linkage, or k-means",
  ),
  standardize: described(toggle(), "give each component the same variance first"),
  starts: described(v.optional(wholeNumber(1), 20), "kmeans: random starts"),
  seed: seedOption,
  ...scope,
});

export type AssociateOptions = v.InferInput<typeof associateOptions>;
export type KurtosisOptions = v.InferInput<typeof kurtosisOptions>;
export type TopFeaturesOptions = v.InferInput<typeof topFeaturesOptions>;
export type DriversOptions = v.InferInput<typeof driversOptions>;
export type EnrichOptions = v.InferInput<typeof enrichOptions>;
export type ChromosomeOptions = v.InferInput<typeof chromosomeOptions>;
export type SpecificityOptions = v.InferInput<typeof specificityOptions>;
export type GseaOptions = v.InferInput<typeof gseaOptions>;
export type ClusterOptions = v.InferInput<typeof clusterOptions>;
