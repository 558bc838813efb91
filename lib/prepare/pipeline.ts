/* The one way from a dataset to the blocks that a method solves: select, fill, keep the most variable, and normalise. */

import type { Warning } from "../core/errors.js";
import { codeOf, warningOf } from "../core/errors.js";
import type { Run } from "../core/run.js";
import { sum } from "../core/vector.js";
import { optionName, percent, quoted } from "../core/words.js";
import type { Dataset } from "../dataset/dataset.js";
import type { Preparation } from "../dataset/options.js";
import type { Matrix } from "../linalg/matrix.js";
import type { CompleteBlock } from "./fill.js";
import { complete } from "./fill.js";
import type { Footprint } from "./footprint.js";
import { assertFits } from "./footprint.js";
import { withMostVariance } from "./most-variable.js";
import type { Normalization, PreparedBlock } from "./normalize.js";
import { assertVaries, normalized, withStatistics } from "./normalize.js";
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
}

export type PipelineSettings = Omit<Preparation, "normalize"> & {
  readonly normalize: Normalization;
};

export interface Prepared extends Selection<PreparedBlock> {
  readonly names: readonly string[];
  readonly normalize: Normalization;
  /** Refuses a fit of so many components that would not fit into memory. */
  assertFits(components: number): void;
}

export async function prepare(
  dataset: Dataset,
  settings: PipelineSettings,
  { footprint, components = 1, sharesFeatures = false, order, startsWithScatter }: Needs,
  run: Run,
): Promise<Prepared> {
  const { normalize, mostVariable } = settings;
  const names = order ?? dataset.blockNames;
  const joined = await select(dataset, sharesFeatures, run);
  const selection = {
    ...joined,
    blocks: names.map((name) => joined.blocks[dataset.blockNames.indexOf(name)]),
  };
  assertFits(selection, footprint, Math.min(components, selection.sampleIds.length), run);
  const finished = (data: Selection<PreparedBlock>): Prepared => ({
    ...data,
    names,
    normalize,
    assertFits: (count) => assertFits(data, footprint, count, run),
  });

  if (
    startsWithScatter &&
    normalize === "none" &&
    !mostVariable &&
    (await isComplete(selection, run))
  ) {
    const statistics = {
      normalize,
      samples: selection.sampleIds.length,
      offset: 0,
      means: new Float64Array(0),
    };
    return finished({
      ...selection,
      blocks: selection.blocks.map((block) => ({ ...block, statistics })),
    });
  }
  const filled = await complete(selection, settings, run);
  const kept = mostVariable
    ? await withMostVariance(filled.blocks, mostVariable, sharesFeatures, run)
    : filled.blocks;
  const blocks = await run.mapSerial(kept, (block) => normalized(block, normalize, run));
  for (const [t, { squares }] of kept.entries()) assertVaries(blocks[t], sum(squares));
  const isScaled = normalize === "standardize" || normalize === "colprofile";
  const warnings = [...filled.warnings, ...(isScaled ? [] : kept.flatMap(dominanceWarnings))];
  return finished({ ...filled, blocks, warnings });
}

/** For each block, XᵀX. */
export async function gramsOf({ blocks }: Prepared, run: Run): Promise<Matrix[]> {
  return run.quiet().mapSerial(await scattersOf(blocks, run), uncentred);
}

/** Of each block on its own, under its own normalisation or another. Each costs a pass, the first time. */
export function scattersOf(
  blocks: readonly PreparedBlock[],
  run: Run,
  normalize?: Normalization,
): Promise<Scatter[]> {
  const isOther = normalize && normalize !== blocks[0].statistics.normalize;
  const xs = blocks.map(
    (block) => (isOther ? withStatistics(block, { ...block.statistics, normalize }) : block).x,
  );
  const isKnown = xs.every(({ cache, view }) => cache?.find("scatter", [view]));
  const stage = isKnown
    ? run.quiet()
    : run.stage(isOther && normalize === "standardize" ? "correlation" : "covariance");
  return stage.mapSerial(xs, (x, part) => scatterOf([x], part));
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
