import { codeOf } from "../core/errors.js";
import type { Run } from "../core/run.js";
import { isSparse } from "../native/storage.js";
import { complete } from "./missing.js";
import { type NormalizedBlock, normalized, unnormalized } from "./normalize.js";
import type { Preparation } from "./options.js";
import { type Scatter, scatterOf } from "./passes.js";
import type { SelectedBlock, Selection } from "./selection.js";

/** It has statistics unless it was used as it stands. */
export type PreparedBlock = SelectedBlock & Partial<Pick<NormalizedBlock, "statistics">>;

/** Completes and normalises blocks that share their features, and takes their scatter. */
export async function prepareWithScatter(
  selection: Selection,
  preparation: Preparation,
  run: Run,
): Promise<Selection<PreparedBlock> & { scatter: Scatter }> {
  const withScatter = async (
    ready: Selection,
  ): Promise<Selection<PreparedBlock> & { scatter: Scatter }> => {
    const views = ready.blocks.map(({ view }) => view);
    return { ...ready, scatter: await scatterOf(views, run.stage("covariance")) };
  };
  // Complete, dense data that is used as it stands needs no pass to check it: this one stops at a gap.
  const isDense = !selection.blocks.some(({ view }) => isSparse(view.storage));
  if (preparation.normalize === "none" && !preparation.mostVariable && isDense) {
    try {
      return await withScatter(selection);
    } catch (error) {
      if (codeOf(error) !== "NOT_FINITE") throw error;
    }
  }
  const completed = await complete(selection, preparation, run);
  const blocks = await run.inTurn(completed.blocks, (block) =>
    normalized(block, preparation.normalize, run),
  );
  return withScatter({ ...completed, blocks });
}

/** The scatter of each block on its own, under a normalisation. */
export type BlockScatters = (normalize: Preparation["normalize"]) => Promise<Scatter[]>;

/** Each normalisation costs one pass, the first time that it is asked for. */
export function blockScatters(blocks: readonly NormalizedBlock[], run: Run): BlockScatters {
  const known: Partial<Record<Preparation["normalize"], Promise<Scatter[]>>> = {};
  return (normalize) => {
    known[normalize] ??= run
      .stage(normalize === "standardize" ? "correlation" : "covariance")
      .inTurn(blocks, async (block, part) => {
        const isReady = block.statistics.normalize === normalize;
        const plain = { ...block, view: unnormalized(block.view) };
        return scatterOf([(isReady ? block : await normalized(plain, normalize, part)).view], part);
      });
    return known[normalize];
  };
}
