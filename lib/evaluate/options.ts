/* The options of the evaluations. They stand apart, so that the CLI's help loads none of them. */

import * as v from "valibot";
import { described, oneOf, perBlock, toggle, wholeNumber } from "../core/options.js";
import { idList } from "../dataset/curation.js";
import { preparationOptions } from "../dataset/options.js";
import { phenotypeChoices } from "../interpret/options.js";
import { seedAndControls } from "../methods/method.js";
import { ALL_METHODS, PAPERS_METHODS } from "../methods/presets.js";
import { rankRule } from "../methods/rank/spectrum.js";

const DISTRIBUTIONS = ["gaussian", "laplace"] as const;
export type Distribution = (typeof DISTRIBUTIONS)[number];

const PAPERS_NOISE = [1, 1.5, 2, 2.5, 3, 3.5, 4, 4.5, 5];

function positive(): v.GenericSchema<number> {
  const expected = "a number above 0";
  return v.pipe(v.number(expected), v.finite(expected), v.gtValue(0, expected));
}

/** Without repeats. */
function someOf<Item>(
  item: v.GenericSchema<Item>,
  syntax: string,
): v.GenericSchema<readonly Item[]> {
  const expected = "a list of at least one, without repeats";
  const isSet = (items: Item[]): boolean =>
    items.length > 0 && new Set(items).size === items.length;
  return v.pipe(v.array(item, expected), v.check(isSet, expected), v.metadata({ syntax }));
}

const model = {
  features: described(v.optional(wholeNumber(8), 1000), "of each of the two blocks"),
  samples: described(
    v.optional(wholeNumber(10), 100),
    "of which a fifth carry the joint source, and a tenth each individual one",
  ),
  drivers: described(
    v.optional(wholeNumber(1)),
    "features that each source moves in a block (default: 50, and at most a twentieth)",
  ),
  effect: described(v.optional(positive(), 3), "how far a source moves them"),
};

const match = oneOf(["features", "samples"]);

export const simulateOptions = v.strictObject({
  noise: described(v.optional(positive(), 3), "the standard deviation of every value"),
  distribution: described(v.optional(oneOf(DISTRIBUTIONS), "gaussian"), "of the planted values"),
  ...model,
  ...seedAndControls,
});

export const studyOptions = v.strictObject({
  runs: described(
    v.optional(wholeNumber(2, 100_000), 1000),
    "for each distribution and noise level",
  ),
  noise: described(
    v.optional(someOf(positive(), "numbers"), PAPERS_NOISE),
    "the noise levels (default: 1 to 5, in steps of 0.5)",
  ),
  distributions: described(
    v.optional(someOf(oneOf(DISTRIBUTIONS), "names"), DISTRIBUTIONS),
    "gaussian, laplace, or by default both",
  ),
  methods: described(
    v.optional(someOf(oneOf(PAPERS_METHODS), "names"), PAPERS_METHODS),
    `of ${PAPERS_METHODS.join(", ")} (default: all)`,
  ),
  match: described(
    v.optional(match, "features"),
    "what CCA matches; the paper matches the features",
  ),
  ...model,
  ...seedAndControls,
});

export const compareOptions = v.strictObject({
  truth: described(v.optional(idList), "known features, to measure each method's sensitivity by"),
  methods: described(
    v.optional(someOf(oneOf(ALL_METHODS), "names")),
    `of ${ALL_METHODS.join(", ")} (default: all that suit the data)`,
  ),
  sources: described(
    toggle(),
    "score the tensor methods by their source tensor, not by each block's loadings",
  ),
  resamples: described(
    v.optional(wholeNumber(2, 100_000)),
    "also refit this often, on the known features and a random background",
  ),
  background: described(
    v.optional(wholeNumber(2), 1000),
    "how many other features each of those refits draws",
  ),
  match: described(
    v.optional(match),
    "what CCA matches (default: the samples; the paper matches the features, if the blocks share them)",
  ),
  rankRule: described(
    rankRule.pipe[0],
    "paper runs every method with the count and the other settings of Teschendorff et al. 2018",
  ),
  ...preparationOptions.entries,
  normalize: described(
    perBlock(oneOf(["none", "center", "standardize"])),
    "what to do to each feature first (default: each method's own)",
  ),
  ...phenotypeChoices,
  ...seedAndControls,
});

const resample = described(
  v.optional(oneOf(["features", "samples"]), "features"),
  "what the test of stability splits in two",
);

export const stabilityOptions = v.strictObject({
  splits: v.optional(wholeNumber(1, 1000), 10),
  resample,
  ...seedAndControls,
});

/** The same, as a method's command takes them. */
export const stabilityFlags = v.strictObject({
  stability: described(
    v.optional(wholeNumber(1, 1000)),
    "split the data in two this often (10 will do), and report how well each component returns",
  ),
  resample,
});

export type SimulateOptions = v.InferInput<typeof simulateOptions>;
export type StudyOptions = v.InferInput<typeof studyOptions>;
export type CompareOptions = v.InferInput<typeof compareOptions>;
export type StabilityOptions = v.InferInput<typeof stabilityOptions>;
