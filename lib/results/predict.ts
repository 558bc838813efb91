/* Scores new samples. It needs nothing of a method but each block's loadings and `predictor`. */

import * as v from "valibot";
import { InputError, type Warning } from "../core/errors.js";
import { described, fraction } from "../core/options.js";
import { controlsOf, type Run, runOptions } from "../core/run.js";
import { examples, optionName } from "../core/words.js";
import { contentsOf, type Dataset } from "../dataset/dataset.js";
import { preparationOptions } from "../dataset/options.js";
import { begin } from "../dataset/settings.js";
import { TRANSFORM_WARNINGS } from "../dataset/transform-choice.js";
import { copied } from "../linalg/copy.js";
import { Matrix } from "../linalg/matrix.js";
import { assigned, type Clustering } from "../methods/clustering.js";
import type { Predictor } from "../methods/decomposition.js";
import { type Decomposition, featureIdsOf } from "../methods/decomposition.js";
import type { PredictionInput, Replayed } from "../prepare/replay.js";
import { withReplayed } from "../prepare/replay.js";
import { loadResult } from "./load.js";

export const predictOptions = v.strictObject({
  maxAbsent: described(
    v.optional(fraction(), 0.2),
    "refuse a block that lacks more than this share of the fit's features",
  ),
  missing: preparationOptions.entries.missing,
  ...runOptions.entries,
});

export type PredictOptions = v.InferInput<typeof predictOptions>;

export interface Prediction {
  readonly method: string;
  readonly componentNames: readonly string[];
  readonly sampleIds: readonly string[];
  /** Samples × components, on the scale of the fit's scores. */
  readonly scores: Matrix;
  /** If the fit has clusters: that of each sample. */
  readonly clustering?: Clustering;
  readonly inputs: readonly PredictionInput[];
  readonly warnings: readonly Warning[];
}

/** Takes a fit, or the folder of a saved one. A sample's scores do not depend on the other samples. */
export async function predict(
  fit: Decomposition | string,
  dataset: Dataset,
  options: PredictOptions = {},
): Promise<Prediction> {
  const { blocks, samples } = contentsOf(dataset);
  const { settings, run } = begin(predictOptions, dataset, options);
  // The fit's transform holds, whatever the new samples alone would suggest.
  const warnings = dataset.warnings.filter(({ code }) => !TRANSFORM_WARNINGS.includes(code));
  const model = typeof fit === "string" ? await loadResult(fit, controlsOf(settings)) : fit;
  assertSameBlocks(model, dataset.blockNames);

  const parts = await run.stage("scoring").mapSerial(blocks, async ({ name }, part, t) => {
    const block = model.blocks[name];
    const { predictor } = block;
    if (!predictor) throw noPredictor();
    const { transform, choices } = model.inputs.find((input) => input.name === name) ?? {};
    const { positions, adjustment, depthReference } = predictor;
    const fitted = {
      featureIds: featureIdsOf(block),
      statistics: predictor,
      positions,
      adjustment,
      depthReference,
      transform,
      choices,
    };
    return withReplayed(dataset, t, fitted, settings, part.part(0, 2), async (replayed) => ({
      ...replayed,
      scores: await scoresOf(replayed, block.loadings, predictor, part.part(1, 2)),
    }));
  });
  const scores = Matrix.sum(parts.map((part) => part.scores));
  return {
    method: model.method,
    componentNames: model.componentNames,
    sampleIds: [...samples.ids.toArray()],
    scores,
    ...(model.clustering && { clustering: assigned(scores, model.clustering) }),
    inputs: parts.map(({ report }) => report),
    warnings: [...warnings, ...parts.flatMap((part) => part.warnings)],
  };
}

/** Xᵀ·loadings·toScores. */
async function scoresOf(
  { parts }: Replayed,
  loadings: Matrix,
  { noise, toScores }: Predictor,
  run: Run,
): Promise<Matrix> {
  const weights = await copied(loadings, run);
  if (noise) weights.scaleRows(noise.map((variance) => (variance > 0 ? 1 / variance : 0)));
  const products = await run.mapSerial(parts, ({ features, x }, part) =>
    x.transposedTimes(features.length < weights.rows ? weights.pickRows(features) : weights, part),
  );
  return Matrix.sum(products).times(Matrix.fromRows(toScores));
}

function noPredictor(): InputError {
  return new InputError(
    "NO_PREDICTOR",
    "This fit matched features, so its samples are variables of the model, and a new one has no score.",
    `Fit with ${optionName("match")} set to "samples".`,
  );
}

function assertSameBlocks(fit: Decomposition, given: readonly string[]): void {
  if (!fit?.blocks || !fit.scores) {
    throw new InputError(
      "INVALID_ARGUMENT",
      "This is not a fit.",
      "Give a method's result, or its folder.",
    );
  }
  const fitted = Object.keys(fit.blocks);
  if (fitted.length === given.length && fitted.every((name) => given.includes(name))) return;
  throw new InputError(
    "BLOCK_MISMATCH",
    `The fit has the blocks ${examples(fitted, 20)}, and the new data has ${examples(given, 20)}.`,
    "Give the same blocks under the same names.",
  );
}
