import { InputError, type Place, type Warning, warningOf } from "../core/errors.js";
import { valueFor } from "../core/options.js";
import type { Run } from "../core/run.js";
import { indicesWhere, pick, range, sum } from "../core/vector.js";
import { counted, examples, optionName, percent, quoted } from "../core/words.js";
import type { Preparation } from "../dataset/options.js";
import type { FeatureMoments } from "../native/addon.js";
import { valuesTooLarge } from "./scatter.js";
import {
  assertEnoughData,
  type InputReport,
  type SelectedBlock,
  type Selection,
} from "./select.js";

/** A block that has no missing or infinite value. */
export interface CompleteBlock extends SelectedBlock {
  /** Of each feature. */
  readonly means: Float64Array;
  /** Each feature's sum of squared deviations. */
  readonly squares: Float64Array;
  /** Each feature's least value, or 0 if that is less. */
  readonly lowest: Float64Array;
  /** Known only if nothing was missing. */
  readonly sampleSums?: Float64Array;
}

/** Reads every value once: refuses infinities, then drops or fills what is missing. */
export async function complete(
  selection: Selection,
  settings: Pick<Preparation, "missing" | "maxMissing">,
  run: Run,
): Promise<Selection<CompleteBlock>> {
  const { blocks, sampleIds, sharesFeatures } = selection;
  const moments = await run
    .stage("checking features")
    .mapSerial(blocks, (block, part) => inspect(block, sampleIds, settings.missing, part));

  const samples = sampleIds.length;
  const limits = blocks.map(({ source }) => valueFor(settings.maxMissing, source.name) ?? 1);
  const usableIn = (members: readonly number[]): Int32Array | undefined =>
    members.every((t) => sum(moments[t].missingBySample) === 0)
      ? undefined
      : usableFeatures(
          members.map((t) => ({ ...moments[t], limit: limits[t] })),
          samples,
        );
  const common = sharesFeatures ? usableIn(range(blocks.length)) : undefined;
  const completed = blocks.map((block, t) =>
    keepFeatures(block, moments[t], sharesFeatures ? common : usableIn([t])),
  );
  for (const { featureIds, source } of completed) {
    assertEnoughData(featureIds.length, samples, source, sharesFeatures);
  }
  const warnings = completed.flatMap((block, t) => [
    ...dropWarnings(block.report, sharesFeatures ? Math.min(...limits) : limits[t]),
    ...missingValueWarnings(block.report, moments[t], sampleIds),
  ]);
  return { ...selection, blocks: completed, warnings: [...selection.warnings, ...warnings] };
}

/** The block's moments, unless it holds an infinity or, under "fail", a gap. */
export async function inspect(
  block: SelectedBlock,
  sampleIds: readonly string[],
  policy: Preparation["missing"],
  run: Run,
): Promise<FeatureMoments> {
  const moments = await block.x.moments(run);
  await assertFinite(block, moments, sampleIds, run.quiet());
  if (valueFor(policy, block.source.name) === "fail")
    await assertNoneMissing(block, moments, sampleIds, run.quiet());
  return moments;
}

export async function assertFinite(
  block: SelectedBlock,
  { missing, squares }: Pick<FeatureMoments, "missing" | "squares">,
  sampleIds: readonly string[],
  run: Run,
): Promise<void> {
  if (!squares.includes(Number.NaN) && !squares.includes(Infinity)) return;
  const row = squares.findIndex((x, i) => !Number.isFinite(x) && missing[i] < sampleIds.length);
  if (row < 0) return;
  const place = await findCell(block, row, (x) => Math.abs(x) === Infinity, sampleIds, run);
  if (!place.sample) throw valuesTooLarge(place);
  const remedy = "Replace it with NaN, or add an offset before taking logarithms.";
  throw new InputError("INFINITE_VALUE", "The value is infinite.", remedy, place);
}

async function assertNoneMissing(
  block: SelectedBlock,
  { missing }: FeatureMoments,
  sampleIds: readonly string[],
  run: Run,
): Promise<void> {
  const row = missing.findIndex((count) => count > 0);
  if (row < 0) return;
  throw new InputError(
    "MISSING_VALUES",
    `This is the first of ${counted(sum(missing), "missing value")}.`,
    `Fill them in, or set ${optionName("missing")} to "impute".`,
    await findCell(block, row, Number.isNaN, sampleIds, run),
  );
}

async function findCell(
  { source, x, featureIds }: SelectedBlock,
  row: number,
  matches: (value: number) => boolean,
  sampleIds: readonly string[],
  run: Run,
): Promise<Place> {
  const { data } = await x.rowRange(row, 1).read(run);
  return {
    ...source.place,
    feature: featureIds.at(row),
    sample: sampleIds[data.findIndex(matches)],
  };
}

/** The rows that are usable in all of these blocks. */
function usableFeatures(
  blocks: readonly { missing: Float64Array; limit: number }[],
  samples: number,
): Int32Array {
  const isLost = new Uint8Array(blocks[0].missing.length);
  for (const { missing, limit } of blocks) {
    for (let i = 0; i < isLost.length; i++)
      isLost[i] |= +(missing[i] === samples || missing[i] / samples > limit);
  }
  return indicesWhere(isLost.length, (i) => !isLost[i]);
}

function keepFeatures(
  block: SelectedBlock,
  all: FeatureMoments,
  kept: Int32Array | undefined,
): CompleteBlock {
  if (!kept) {
    const { means, squares, lowest, sampleSums } = all;
    return { ...block, means, squares, lowest, sampleSums };
  }
  const { x, featureIds, report } = block;
  const droppedFeatures = featureIds.length - kept.length;
  const [missing, means, squares, lowest] = [all.missing, all.means, all.squares, all.lowest].map(
    (values) => pick(values, kept),
  );
  const imputedValues = sum(missing);
  return {
    ...block,
    featureIds: droppedFeatures > 0 ? featureIds.pick(kept) : featureIds,
    x: (droppedFeatures > 0 ? x.pickRows(kept).cachedIn(x.cache) : x).filled(
      imputedValues > 0 ? means : undefined,
    ),
    report: { ...report, droppedFeatures, imputedValues },
    means,
    squares,
    lowest,
  };
}

function dropWarnings({ name, droppedFeatures }: InputReport, maxMissing: number): Warning[] {
  const message = `Dropped ${counted(droppedFeatures, "feature")} of ${quoted(name)} for missing values in over ${percent(maxMissing)} of a block's samples.`;
  return droppedFeatures > 0 ? [{ code: "FEATURES_DROPPED", message }] : [];
}

export function missingValueWarnings(
  { name, imputedValues }: InputReport,
  { missing, missingBySample }: FeatureMoments,
  sampleIds: readonly string[],
): Warning[] {
  const block = quoted(name);
  const sparse = sampleIds.filter((_, j) => missingBySample[j] > missing.length / 2);
  const warnings = [
    imputedValues > 0 && {
      code: "VALUES_IMPUTED",
      message: `Filled ${counted(imputedValues, "missing value")} of ${block} with the feature's mean.`,
    },
    sparse.length > 0 &&
      warningOf(
        "SAMPLES_MOSTLY_MISSING",
        `Over half the values of ${block} are missing in ${counted(sparse.length, "sample")} (${examples(sparse)}).`,
        `Consider leaving them out.`,
      ),
  ];
  return warnings.filter((warning) => warning !== false);
}
