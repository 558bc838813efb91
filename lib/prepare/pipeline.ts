/* The one way from a dataset to the blocks that a method solves: select, adjust, fill, keep the most variable, and normalise. */

import type { Warning } from "../core/errors.js";
import { codeOf, warningOf } from "../core/errors.js";
import type { PerBlock } from "../core/options.js";
import { valueFor } from "../core/options.js";
import type { Run } from "../core/run.js";
import { sum } from "../core/vector.js";
import { optionName, percent, quoted } from "../core/words.js";
import type { Dataset } from "../dataset/dataset.js";
import type { Preparation } from "../dataset/options.js";
import { adjusted } from "./adjust.js";
import type { CompleteBlock } from "./fill.js";
import { complete } from "./fill.js";
import type { Footprint } from "./footprint.js";
import { assertFits } from "./footprint.js";
import { Gram, hasManySamples } from "./gram.js";
import { withMostVariance } from "./most-variable.js";
import type { Normalization, PreparedBlock } from "./normalize.js";
import { assertVaries, normalized } from "./normalize.js";
import type { Scatter } from "./scatter.js";
import { scatterOf, uncentred } from "./scatter.js";
import type { Selection } from "./select.js";
import { select } from "./select.js";

const MANY_FEATURES = 50;

/** What a method asks of the pipeline. */
export interface Needs {
  readonly footprint: Footprint;
  /** How many components the budget must have room for from the start. */
  readonly components?: number;
  /** Whether only the features of all blocks are kept, in one order. */
  readonly sharesFeatures?: boolean;
  /** The blocks' names, where their order matters. */
  readonly order?: readonly string[];
  /** Whether its first pass is the scatter of all blocks. That stops at a gap, and so can stand in for the check. */
  readonly startsWithScatter?: boolean;
  /** Whether it needs matrices over the samples, however many those are. */
  readonly needsGram?: boolean;
}

export type PipelineSettings = Omit<Preparation, "normalize"> & {
  readonly normalize: PerBlock<Normalization>;
};

export interface Prepared extends Selection<PreparedBlock> {
  readonly names: readonly string[];
  /** If so, no samples × samples matrix may be formed. */
  readonly hasManySamples: boolean;
  /** Refuses a fit of so many components that would not fit into memory. */
  assertFits(components: number): void;
}

export async function prepare(
  dataset: Dataset,
  settings: PipelineSettings,
  needs: Needs,
  run: Run,
): Promise<Prepared> {
  const {
    footprint,
    components = 1,
    sharesFeatures = false,
    order: names = dataset.blockNames,
  } = needs;
  const joined = await select(dataset, sharesFeatures, run);
  const selection = {
    ...joined,
    blocks: names.map((name) => joined.blocks[dataset.blockNames.indexOf(name)]),
  };

  const asked = names.map((name) => valueFor(settings.mostVariable, name) ?? Infinity);
  const counts = sharesFeatures ? asked.map(() => Math.min(...asked)) : asked;
  const samples = selection.sampleIds.length;
  const features = sum(selection.blocks.map(({ x }, t) => Math.min(x.rows, counts[t])));
  const isMany = !needs.needsGram && hasManySamples(samples, features);
  const size = { blocks: names.length, samples, features, side: isMany ? 0 : samples };
  const outline = {
    names,
    hasManySamples: isMany,
    assertFits: (count: number): void =>
      assertFits(size, footprint, count, selection.blocks[0].source.place, run),
  };
  outline.assertFits(Math.min(components, samples));

  const isAsRead =
    settings.normalize === "none" &&
    !settings.mostVariable &&
    !settings.adjust &&
    !settings.protect;
  if (needs.startsWithScatter && isAsRead && !isMany && (await isComplete(selection, run))) {
    const statistics = {
      normalize: "none",
      samples,
      offset: 0,
      means: new Float64Array(0),
    } as const;
    return {
      ...selection,
      ...outline,
      blocks: selection.blocks.map((block) => ({ ...block, statistics })),
    };
  }
  const filled = await complete(await adjusted(selection, settings, run), settings, run);
  const kept = settings.mostVariable
    ? await withMostVariance(filled.blocks, counts, sharesFeatures, run)
    : filled.blocks;
  const normalizations = names.map((name) => valueFor(settings.normalize, name) ?? "none");
  const blocks = await run.mapSerial(kept, (block, _, t) =>
    normalized(block, normalizations[t], run),
  );
  for (const [t, { squares }] of kept.entries()) assertVaries(blocks[t], sum(squares));
  const unscaled = kept.filter(
    (_, t) => normalizations[t] === "none" || normalizations[t] === "center",
  );
  return {
    ...filled,
    ...outline,
    blocks,
    warnings: [...filled.warnings, ...unscaled.flatMap(dominanceWarnings)],
  };
}

/** For each block, XᵀX. */
export async function gramsOf({ blocks, hasManySamples }: Prepared, run: Run): Promise<Gram[]> {
  if (hasManySamples)
    return run.stage("variance").mapSerial(blocks, ({ x }, part) => Gram.of(x, false, part));
  return run.mapSerial(await scattersOf(blocks, run), (own) =>
    Gram.held(uncentred(own), own.features),
  );
}

/** Of each block on its own. Each costs a pass, the first time. */
export function scattersOf(
  blocks: readonly PreparedBlock[],
  run: Run,
  label = "covariance",
): Promise<Scatter[]> {
  const isKnown = blocks.every(({ x }) => x.cache?.find("scatter", [x.view]));
  return (isKnown ? run.quiet() : run.stage(label)).mapSerial(blocks, ({ x }, part) =>
    scatterOf([x], part),
  );
}

/** By the scatter, which the method then finds in the cache. Sparse blocks are quick to check anyway. */
async function isComplete({ blocks }: Selection, run: Run): Promise<boolean> {
  const xs = blocks.map(({ x }) => x);
  if (xs.some(({ isSparse }) => isSparse)) return false;
  try {
    await scatterOf(xs, run.stage("covariance"));
    return true;
  } catch (error) {
    if (codeOf(error) !== "NOT_FINITE") throw error;
    return false;
  }
}

/** One mistyped value can be most of a block that is only centred. */
function dominanceWarnings({ source, featureIds, squares }: CompleteBlock): Warning[] {
  if (squares.length < MANY_FEATURES) return [];
  const total = sum(squares);
  const row = squares.findIndex((own) => 2 * own > total);
  if (row < 0) return [];
  const problem = `${quoted(featureIds.at(row))} holds ${percent(squares[row] / total)} of the variance of ${quoted(source.name)}, so it sets the components.`;
  const remedy = `Check its values, or set ${optionName("normalize")} to "standardize".`;
  return [warningOf("DOMINANT_FEATURE", problem, remedy)];
}
