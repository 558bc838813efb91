/* What JIVE, PARAFAC, iCluster and CCA start from: prepared blocks, and their Gram matrices. */

import { InputError, type Warning } from "../core/errors.js";
import type { Run } from "../core/run.js";
import { sum } from "../core/vector.js";
import { optionName, percent, quoted } from "../core/words.js";
import type { Dataset } from "../dataset/dataset.js";
import { assertFits, type Footprint } from "../dataset/footprint.js";
import { complete } from "../dataset/missing.js";
import { assertVaries, type NormalizedBlock, normalized } from "../dataset/normalize.js";
import type { Preparation } from "../dataset/options.js";
import { uncentred } from "../dataset/passes.js";
import { type BlockScatters, blockScatters } from "../dataset/prepare.js";
import { type Selection, select } from "../dataset/selection.js";
import type { Matrix } from "../linalg/matrix.js";
import type { RankRule } from "./rank/spectrum.js";

const MANY_FEATURES = 50;

export interface PreparedBlocks extends Selection<NormalizedBlock> {
  readonly names: readonly string[];
  readonly normalize: Preparation["normalize"];
  readonly rankRule: RankRule;
  readonly scatters: BlockScatters;
}

/** Joins, completes and normalises the blocks. With `sharesFeatures`, only the features of all blocks are kept. */
export async function prepareBlocks(
  dataset: Dataset,
  preparation: Preparation & { readonly rankRule: RankRule; readonly components?: number },
  sharesFeatures: boolean,
  footprint: Footprint,
  run: Run,
): Promise<PreparedBlocks> {
  const selection = await select(dataset, sharesFeatures, run);
  assertFits(
    selection,
    footprint,
    Math.min(preparation.components ?? 1, selection.sampleIds.length),
    run,
  );
  const completed = await complete(selection, preparation, run);
  const { normalize, rankRule } = preparation;
  const blocks = await run.inTurn(completed.blocks, (block) => normalized(block, normalize, run));
  for (const block of blocks) assertVaries(block, sum(block.squares));
  const scatters = blockScatters(blocks, run);
  const warnings = [...completed.warnings, ...blocks.flatMap(dominanceWarnings)];
  return {
    ...completed,
    warnings,
    blocks,
    names: dataset.blockNames,
    normalize,
    rankRule,
    scatters,
  };
}

/** One mistyped value can be most of a block that is only centred. */
function dominanceWarnings({
  source,
  featureIds,
  squares,
  statistics,
}: NormalizedBlock): Warning[] {
  if (statistics.normalize === "standardize" || squares.length < MANY_FEATURES) return [];
  const total = sum(squares);
  const row = squares.findIndex((own) => 2 * own > total);
  if (row < 0) return [];
  const message = `${quoted(featureIds.at(row))} holds ${percent(squares[row] / total)} of the variance of ${quoted(source.name)}, so it sets the components. Check its values, or set ${optionName("normalize")} to "standardize".`;
  return [{ code: "DOMINANT_FEATURE", message }];
}

/** For each normalised block X, XᵀX. */
export async function gramsOf(
  { scatters, normalize }: PreparedBlocks,
  run: Run,
): Promise<Matrix[]> {
  return run.inTurn(await scatters(normalize), uncentred);
}

export function assertSeveralBlocks({ blockNames }: Dataset, method: string): void {
  if (blockNames.length > 1) return;
  throw new InputError(
    "TOO_FEW_BLOCKS",
    `${method} compares blocks, and there is only one.`,
    "Give two or more. For one block, use tpca or tica.",
  );
}

export function assertWithinRank(components: number, rank: number): void {
  if (components <= rank) return;
  throw new InputError(
    "RANK_EXCEEDED",
    `${components} components are more than the blocks have: at most ${rank}.`,
    `Set ${optionName("components")} to ${rank} or fewer.`,
  );
}

export function unconverged(what: string, steps: string): Warning {
  return {
    code: "NOT_CONVERGED",
    message: `${what} did not converge within ${steps}. Raise ${optionName("maxIterations")} or ${optionName("tolerance")}.`,
  };
}
