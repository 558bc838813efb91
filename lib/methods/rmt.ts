import * as v from "valibot";
import type { Warning } from "../core/errors.js";
import { described, oneOf, perBlock } from "../core/options.js";
import { runOptions } from "../core/run.js";
import type { Dataset } from "../dataset/dataset.js";
import { contentsOf } from "../dataset/dataset.js";
import { begin } from "../dataset/settings.js";
import type { Footprint } from "../prepare/footprint.js";
import { gramValues } from "../prepare/footprint.js";
import { prepare } from "../prepare/pipeline.js";
import { assertEnoughData, type InputReport } from "../prepare/select.js";
import { recordedOptions } from "./decomposition.js";
import { dataOptions } from "./method.js";
import { countOf } from "./rank/count.js";
import { largestDimension, type Spectrum } from "./rank/spectrum.js";

export const rmtOptions = v.strictObject({
  ...dataOptions,
  normalize: described(
    perBlock(oneOf(["none", "center", "standardize"]), "none"),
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
  const { rankRule } = settings;
  const normalize = rankRule === "bulk" ? "standardize" : settings.normalize;
  for (const source of contentsOf(dataset).blocks)
    assertEnoughData(source.features.ids.length, dataset.sampleIds.length, source, true);
  const footprint: Footprint = {
    name: "RMT",
    values: (shape) => gramValues(shape) * (shape.side > 0 ? 2 : 1),
  };
  const data = await prepare(
    dataset,
    { ...settings, normalize },
    { footprint, components: 0 },
    run,
  );
  const { blocks, warnings } = data;
  const { evidence } = await countOf({ ...data, rankRule }, true, run);
  return {
    dimension: largestDimension({ rmt: evidence.rmt }),
    blocks: evidence.rmt,
    joint: evidence.jointRmt as Spectrum,
    options: recordedOptions(settings),
    inputs: blocks.map(({ report }) => report),
    warnings,
  };
}
