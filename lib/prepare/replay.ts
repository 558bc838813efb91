/* New samples through the pipeline as it was fitted: the same transform, features, batch effects, means and scales. */

import type { Warning } from "../core/errors.js";
import { InputError } from "../core/errors.js";
import type { Run } from "../core/run.js";
import { allIndices, complementOf, pick, sum } from "../core/vector.js";
import { counted, examples, grouped, optionName, percent, quoted } from "../core/words.js";
import type { Block, Dataset, DepthReference } from "../dataset/dataset.js";
import { contentsOf, storagesOf } from "../dataset/dataset.js";
import type { Join } from "../dataset/join.js";
import { joinById } from "../dataset/join.js";
import type { Preparation } from "../dataset/options.js";
import { transformedAsFitted } from "../dataset/transform.js";
import { IdList } from "../formats/id-list.js";
import type { Choices } from "../formats/labeled-matrix.js";
import { copyInto } from "../linalg/copy.js";
import { Matrix } from "../linalg/matrix.js";
import { closeStorage } from "../native/storage.js";
import type { Adjustment } from "./adjust.js";
import { adjustedAsFitted } from "./adjust.js";
import { DataMatrix } from "./data-matrix.js";
import { inspect, missingValueWarnings } from "./fill.js";
import type { FeatureStatistics } from "./normalize.js";
import { normalizingMap } from "./normalize.js";
import type { InputReport } from "./select.js";
import { lossesOf, selectBlock } from "./select.js";

/** What the pipeline fitted to one block. */
export interface Fitted extends Partial<Pick<InputReport, "transform" | "choices">> {
  readonly featureIds: IdList;
  readonly statistics: FeatureStatistics;
  readonly adjustment?: Adjustment;
  readonly depthReference?: DepthReference;
  /** If the features' IDs are positions, how many features the block had. */
  readonly positions?: number;
}

export interface PredictionInput extends InputReport {
  /** Features of the fit that the block lacks. Each counted as its training mean. */
  readonly absentFeatures: number;
}

export interface Replayed {
  /** Together they have every fitted feature: those that the new block has, and those that it lacks. */
  readonly parts: readonly { readonly features: Int32Array; readonly x: DataMatrix }[];
  readonly report: PredictionInput;
  readonly warnings: readonly Warning[];
}

interface ReplaySettings extends Pick<Preparation, "missing"> {
  readonly maxAbsent: number;
}

/** Of block t of the dataset. What `use` is given is valid until it ends. */
export async function withReplayed<Result>(
  dataset: Dataset,
  t: number,
  fitted: Fitted,
  settings: ReplaySettings,
  run: Run,
  use: (replayed: Replayed) => Promise<Result>,
): Promise<Result> {
  const { blocks, samples } = contentsOf(dataset);
  const given = blocks[t];
  assertSameChoices(given, fitted.choices ?? {});
  const source = await transformedAsFitted(given, fitted, run.quiet());
  try {
    return await use(await replay(source, dataset, samples.indices[t], fitted, settings, run));
  } finally {
    if (!storagesOf(given).includes(source.storage)) closeStorage(source.storage);
  }
}

async function replay(
  source: Block,
  dataset: Dataset,
  columns: Int32Array | undefined,
  fitted: Fitted,
  { missing, maxAbsent }: ReplaySettings,
  run: Run,
): Promise<Replayed> {
  const { sampleIds } = dataset;
  const count = fitted.featureIds.length;
  const means = await copyInto(new Float64Array(count), fitted.statistics.means, {}, run);
  const join = await matchFeatures(fitted, source, run);
  const present = join.indices[0] ?? allIndices(count);
  const absent = complementOf(present, count);
  assertFewAbsent(absent, fitted, source, maxAbsent);

  const selected = selectBlock(source, join.ids, join.indices[1], columns);
  const { adjustment } = fitted;
  const block = adjustment
    ? { ...selected, x: adjustedAsFitted(selected, adjustment, present, dataset) }
    : selected;
  const moments = await inspect(block, sampleIds, missing, run);
  const imputedValues = sum(moments.missing);
  // An absent feature is one whose values are all missing.
  const gaps = DataMatrix.of(Matrix.build(1, sampleIds.length, () => Number.NaN));
  const filled = [
    { features: present, x: block.x },
    { features: absent, x: gaps.pickRows(new Int32Array(absent.length)) },
  ]
    .filter(({ features }) => features.length > 0)
    .map(({ features, x }) => ({ features, x: x.filled(pick(means, features)) }));

  const sumsOf = async ({ x }: { x: DataMatrix }, quiet: Run, i: number): Promise<Float64Array> =>
    (i === 0 && imputedValues === 0 ? moments : await x.moments(quiet)).sampleSums;
  const sums =
    fitted.statistics.normalize === "colprofile" ? await run.quiet().mapSerial(filled, sumsOf) : [];
  const sampleSums = sums[0]?.map((_, j) => sum(sums.map((part) => part[j])));
  const { center, scale, weight, shift } = normalizingMap(
    { ...fitted.statistics, means },
    sampleSums,
  );
  const parts = filled.map(({ features, x }) => {
    const of = (list?: Float64Array): Float64Array | undefined => list && pick(list, features);
    return {
      features,
      x: x.mapped({ center: of(center), scale: of(scale), weight: of(weight), shift }),
    };
  });

  const report = { ...block.report, imputedValues, absentFeatures: absent.length };
  const message = `${quoted(source.name)} lacks ${counted(absent.length, "feature")} of the fit; each counted as its training mean.`;
  const warnings = [
    ...join.warnings,
    // Features that the fit does not use are no loss.
    ...lossesOf({ ...report, unmatchedFeatures: 0 }),
    ...(absent.length > 0 ? [{ code: "FEATURES_ABSENT", message }] : []),
    ...missingValueWarnings(report, moments, sampleIds),
  ];
  return { parts, report, warnings };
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

async function matchFeatures(
  { featureIds, positions }: Fitted,
  { name, features }: Block,
  run: Run,
): Promise<Join> {
  const join = (fitted: IdList, given: IdList): Promise<Join> =>
    joinById(
      [
        { name: "the fit", ids: fitted },
        { name, ids: given },
      ],
      "feature",
      run,
    );
  if (positions === undefined) return join(featureIds, features.ids);
  // Positions pair up only at equal size. The fit may then have dropped some, so they act as names.
  const { warnings } = await join(IdList.positions(positions), features.ids);
  const [fitted, given] = [featureIds, features.ids].map(({ bytes }) => IdList.fromLines(bytes));
  return { ...(await join(fitted, given)), warnings };
}

function assertFewAbsent(
  absent: Int32Array,
  { featureIds }: Fitted,
  { place }: Block,
  most: number,
): void {
  const share = absent.length / featureIds.length;
  if (share <= most) return;
  const first = featureIds.pick(absent.subarray(0, 4)).toArray();
  throw new InputError(
    "FEATURES_ABSENT",
    `It lacks ${grouped(absent.length)} (${percent(share)}) of the fit's features, such as ${examples(first)}.`,
    `Use the same IDs as in training, fit again on the common features, or raise ${optionName("maxAbsent")}.`,
    place,
  );
}
