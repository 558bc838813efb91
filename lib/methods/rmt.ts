import * as v from "valibot";
import type { Warning } from "../core/errors.js";
import { described, oneOf } from "../core/options.js";
import { runOptions } from "../core/run.js";
import type { Dataset } from "../dataset/dataset.js";
import { assertFits, gramValues } from "../dataset/footprint.js";
import { complete } from "../dataset/missing.js";
import { normalized } from "../dataset/normalize.js";
import { blockScatters } from "../dataset/prepare.js";
import { assertEnoughData, type InputReport, select } from "../dataset/selection.js";
import { recordedOptions } from "./decomposition.js";
import { begin, dataOptions } from "./method.js";
import { dimensionsOf } from "./rank/count.js";
import { largestDimension, type Spectrum } from "./rank/spectrum.js";

export const rmtOptions = v.strictObject({
  ...dataOptions,
  normalize: described(
    v.optional(oneOf(["none", "center", "standardize"]), "none"),
    "for the paper's rule, what to do to each feature first; the bulk rule standardises",
  ),
  ...runOptions.entries,
});

export type RmtOptions = v.InferInput<typeof rmtOptions>;

export interface RmtResult {
  /** The largest of the blocks' dimensions. */
  readonly dimension: number;
  readonly blocks: Readonly<Record<string, Spectrum>>;
  /** Of all blocks stacked, with each feature standardised. */
  readonly joint: Spectrum;
  readonly options: Readonly<Record<string, unknown>>;
  readonly inputs: readonly InputReport[];
  readonly warnings: readonly Warning[];
}

/** How many components stand out from noise, by random matrix theory. Blocks may differ in features. */
export async function rmt(dataset: Dataset, options: RmtOptions = {}): Promise<RmtResult> {
  const { settings, run } = begin(rmtOptions, dataset, options);
  const selection = await select(dataset, false, run);
  assertFits(selection, { name: "RMT", values: (shape) => 2 * gramValues(shape) }, 0, run);
  for (const { featureIds, source } of selection.blocks)
    assertEnoughData(featureIds.length, selection.sampleIds.length, source, true);
  const { blocks, warnings } = await complete(selection, settings, run);

  const { rankRule } = settings;
  const normalize = rankRule === "bulk" ? "standardize" : settings.normalize;
  const ready = await run.inTurn(blocks, (block) => normalized(block, normalize, run));
  const scatters = blockScatters(ready, run);
  const { evidence } = await dimensionsOf({ blocks: ready, normalize, rankRule, scatters }, run);
  return {
    dimension: largestDimension({ rmt: evidence.rmt }),
    blocks: evidence.rmt,
    joint: evidence.jointRmt,
    options: recordedOptions(settings),
    inputs: blocks.map(({ report }) => report),
    warnings,
  };
}
