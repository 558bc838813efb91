import * as v from "valibot";
import { runOptions } from "../core/run.js";
import type { Dataset } from "../dataset/dataset.js";
import { preparationOptions } from "../dataset/options.js";
import { begin } from "../dataset/settings.js";
import type { Matrix } from "../linalg/matrix.js";
import { gramValues } from "./footprint.js";
import { prepare } from "./pipeline.js";
import { scatterOf, wholeMeans } from "./scatter.js";

const covarianceOptions = v.strictObject({ ...preparationOptions.entries, ...runOptions.entries });

export type CovarianceOptions = v.InferInput<typeof covarianceOptions>;

/** Over the features that the blocks share, with denominator features − 1. */
export interface Covariance {
  readonly features: number;
  /** By block: each sample's mean, and the samples × samples covariance. Both follow `sampleIds`. */
  readonly blocks: Readonly<Record<string, { means: Float64Array; covariance: Matrix }>>;
  /** Blocks × blocks: the covariance of a sample with itself in two blocks, averaged over samples. */
  readonly betweenBlocks: Matrix;
}

/** The covariance pass that the methods are built on. */
export async function covariance(
  dataset: Dataset,
  options: CovarianceOptions = {},
): Promise<Covariance> {
  const { settings, run } = begin(covarianceOptions, dataset, options);
  const footprint = { name: "The covariance", values: gramValues };
  const needs = {
    footprint,
    components: 0,
    sharesFeatures: true,
    startsWithScatter: true,
    needsGram: true,
  };
  const xs = (await prepare(dataset, settings, needs, run)).blocks.map(({ x }) => x);
  const { features, means, within, between } = await scatterOf(xs, run.quiet());
  const blocks = dataset.blockNames.map((name, t) => [
    name,
    { means: wholeMeans(means[t]), covariance: within[t].scaled(1 / (features - 1)) },
  ]);
  return {
    features,
    blocks: Object.fromEntries(blocks),
    betweenBlocks: between.scaled(1 / ((features - 1) * dataset.sampleIds.length)),
  };
}
