/* Scores new samples. It needs nothing of a method but each block's loadings and `predictor`. */

import * as v from "valibot";
import { InputError, type Warning } from "../core/errors.js";
import { described, fraction, resolveOptions } from "../core/options.js";
import { controlsOf, Run, runOptions } from "../core/run.js";
import { allIndices, complementOf, pick, sum } from "../core/vector.js";
import { counted, examples, grouped, optionName, percent, quoted } from "../core/words.js";
import { type Block, contentsOf, type Dataset } from "../dataset/dataset.js";
import { type Join, joinById } from "../dataset/join.js";
import { inspect, missingValueWarnings } from "../dataset/missing.js";
import { normalizingMap } from "../dataset/normalize.js";
import { preparationOptions } from "../dataset/options.js";
import { featureMoments } from "../dataset/passes.js";
import { transposedTimes } from "../dataset/products.js";
import { transformed } from "../dataset/rewrite.js";
import { type InputReport, lossesOf, selectBlock } from "../dataset/selection.js";
import { IdList } from "../formats/id-list.js";
import type { Choices } from "../formats/labeled-matrix.js";
import { copyInto } from "../linalg/copy.js";
import { copied } from "../linalg/large.js";
import { Matrix } from "../linalg/matrix.js";
import { assigned, type Clustering } from "../methods/clustering.js";
import { type BlockFit, type Decomposition, featureIdsOf } from "../methods/decomposition.js";
import type { View } from "../native/addon.js";
import { closeStorage, viewOf } from "../native/storage.js";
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
type Settings = v.InferOutput<typeof predictOptions>;

export interface PredictionInput extends InputReport {
  /** Features of the fit that the block lacks. Each counted as its training mean. */
  readonly absentFeatures: number;
}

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

/** Some of the fit's features, and the new samples' values for them. */
interface Share {
  readonly features: Int32Array;
  readonly view: View;
  /** Known already if no value is missing. */
  readonly sampleSums?: Float64Array;
}

/** Takes a fit, or the folder of a saved one. A sample's scores do not depend on the other samples. */
export async function predict(
  fit: Decomposition | string,
  dataset: Dataset,
  options: PredictOptions = {},
): Promise<Prediction> {
  const { blocks, samples, warnings, defaults } = contentsOf(dataset);
  const settings = resolveOptions(predictOptions, options, { missing: defaults.missing });
  const run = Run.start(settings);
  const model = typeof fit === "string" ? await loadResult(fit, controlsOf(settings)) : fit;
  assertSameBlocks(model, dataset.blockNames);

  const parts = await run.stage("scoring").inTurn(blocks, async (given, part, t) => {
    const { transform, choices = {} } = model.inputs.find(({ name }) => name === given.name) ?? {};
    assertSameChoices(given, choices);
    // New data gets the training data's transform, unless the user says otherwise.
    const block = given.transform ? given : await transformed(given, transform, part.quiet());
    try {
      return await scoreBlock(model.blocks[block.name], block, samples, t, settings, part);
    } finally {
      if (block.storage !== given.storage) closeStorage(block.storage);
    }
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

function noPredictor(): InputError {
  return new InputError(
    "NO_PREDICTOR",
    "This fit matched features, so its samples are variables of the model, and a new one has no score.",
    `Fit with ${optionName("match")} set to "samples".`,
  );
}

/** A file that has the values that the fit took must not be scored on others, unless the user asks for that. */
function assertSameChoices({ choices = {}, options, place }: Block, fitted: Choices): void {
  for (const option of Object.keys(fitted) as (keyof Choices)[]) {
    const [now, then] = [choices[option], fitted[option]];
    if (
      now === undefined ||
      options[option] !== undefined ||
      `${now}`.toLowerCase() === `${then}`.toLowerCase()
    )
      continue;
    throw new InputError(
      "BLOCK_MISMATCH",
      `The fit's data was read with ${optionName(option)} as ${JSON.stringify(then)}, and this file would be read otherwise.`,
      `Give that option here too, or as ${JSON.stringify(now)} to keep this reading.`,
      place,
    );
  }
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

async function scoreBlock(
  fit: BlockFit,
  source: Block,
  samples: Join,
  t: number,
  settings: Settings,
  run: Run,
): Promise<{ scores: Matrix; report: PredictionInput; warnings: Warning[] }> {
  if (!fit.predictor) throw noPredictor();
  const means = await copyInto(new Float64Array(fit.loadings.rows), fit.predictor.means, {}, run);
  const predictor = { ...fit.predictor, means };
  const precisions = predictor.noise?.map((variance) => (variance > 0 ? 1 / variance : 0));
  const loadings = await copied(fit.loadings, run);
  if (precisions) loadings.scaleRows(precisions);
  const sampleIds = samples.ids.toArray();
  const features = await matchFeatures(fit, source, run);
  const present = features.indices[0] ?? allIndices(loadings.rows);
  const absent = complementOf(present, loadings.rows);
  assertFewAbsent(absent, fit, source, settings.maxAbsent);

  const block = selectBlock(source, features.ids, features.indices[1], samples.indices[t]);
  const moments = await inspect(block, sampleIds, settings.missing, run.part(0, 2));
  // An absent feature is one whose values are all missing.
  const gaps = viewOf(Matrix.build(1, sampleIds.length, () => Number.NaN));
  const imputedValues = sum(moments.missing);
  const shares: Share[] = [
    {
      features: present,
      view: block.view,
      sampleSums: imputedValues === 0 ? moments.sampleSums : undefined,
    },
    { features: absent, view: { ...gaps, rowIndex: new Int32Array(absent.length) } },
  ]
    .filter((share) => share.features.length > 0)
    .map((share) => ({
      ...share,
      view: { ...share.view, fill: pick(predictor.means, share.features) },
    }));

  const sampleSums = predictor.normalize === "colprofile" ? await sumsOf(shares, run) : undefined;
  const { shift, ...byFeature } = normalizingMap(predictor, sampleSums);
  const products = await run.part(1, 2).inTurn(shares, ({ features: rows, view }, part) => {
    const lists = Object.entries(byFeature).map(([name, list]) => [name, list && pick(list, rows)]);
    return transposedTimes(
      { ...view, ...Object.fromEntries(lists), shift },
      rows.length < loadings.rows ? loadings.pickRows(rows) : loadings,
      part,
    );
  });

  const report = {
    ...block.report,
    imputedValues,
    absentFeatures: absent.length,
  };
  const message = `${quoted(source.name)} lacks ${counted(absent.length, "feature")} of the fit; each counted as its training mean.`;
  return {
    scores: Matrix.sum(products).times(Matrix.fromRows(predictor.toScores)),
    report,
    warnings: [
      ...features.warnings,
      // Features that the fit does not use are no loss.
      ...lossesOf({ ...report, unmatchedFeatures: 0 }),
      ...(absent.length > 0 ? [{ code: "FEATURES_ABSENT", message }] : []),
      ...missingValueWarnings(report, moments, sampleIds),
    ],
  };
}

async function matchFeatures(fit: BlockFit, { name, features }: Block, run: Run): Promise<Join> {
  const join = (fitted: IdList, given: IdList): Promise<Join> =>
    joinById(
      [
        { name: "the fit", ids: fitted },
        { name, ids: given },
      ],
      "feature",
      run,
    );
  const positions = fit.predictor?.positions;
  if (positions === undefined) return join(featureIdsOf(fit), features.ids);
  // Positions pair up only at equal size. The fit may then have dropped some, so they act as names.
  const { warnings } = await join(IdList.positions(positions), features.ids);
  const [fitted, given] = [featureIdsOf(fit), features.ids].map(({ bytes }) =>
    IdList.fromLines(bytes),
  );
  return { ...(await join(fitted, given)), warnings };
}

function assertFewAbsent(absent: Int32Array, fit: BlockFit, { place }: Block, most: number): void {
  const share = absent.length / fit.loadings.rows;
  if (share <= most) return;
  const first = featureIdsOf(fit).pick(absent.subarray(0, 4)).toArray();
  throw new InputError(
    "FEATURES_ABSENT",
    `It lacks ${grouped(absent.length)} (${percent(share)}) of the fit's features, such as ${examples(first)}.`,
    `Use the same IDs as in training, fit again on the common features, or raise ${optionName("maxAbsent")}.`,
    place,
  );
}

/** Each sample's sum over all the fit's features, with the gaps filled. */
async function sumsOf(shares: readonly Share[], run: Run): Promise<Float64Array> {
  const sums = await run
    .quiet()
    .inTurn(
      shares,
      async ({ view, sampleSums }, quiet) =>
        sampleSums ?? (await featureMoments(view, quiet)).sampleSums,
    );
  return sums[0].map((_, j) => sum(sums.map((own) => own[j])));
}
