import quickselect from "quickselect";
import type { Run } from "../core/run.js";
import { indicesWhere, pick, sum } from "../linalg/vector.js";
import { pickRows } from "../native/storage.js";
import type { CompleteBlock } from "./missing.js";

/** Blocks that share their features keep the same ones, and each block has an equal say in which. */
export async function withMostVariance(
  blocks: readonly CompleteBlock[],
  count: number,
  sharesFeatures: boolean,
  run: Run,
): Promise<CompleteBlock[]> {
  const common = sharesFeatures ? await largest(pooledShares(blocks), count, run) : undefined;
  return run.inTurn(blocks, async (block) => {
    const { featureIds, view, report, means, squares, lowest } = block;
    if (featureIds.length <= count) return block;
    const kept = common ?? (await largest(squares, count, run));
    await run.checkpoint();
    return {
      source: block.source,
      featureIds: featureIds.pick(kept),
      view: pickRows(view, kept),
      report: {
        ...report,
        deselectedFeatures: report.deselectedFeatures + featureIds.length - count,
      },
      means: pick(means, kept),
      squares: pick(squares, kept),
      lowest: pick(lowest, kept),
    };
  });
}

function pooledShares(blocks: readonly CompleteBlock[]): Float64Array {
  const shares = new Float64Array(blocks[0].squares.length);
  for (const { squares } of blocks) {
    const total = sum(squares) || 1;
    for (let i = 0; i < shares.length; i++) shares[i] += squares[i] / total;
  }
  return shares;
}

/** The rising indices of the `count` largest. Of those that tie for the last place, the first are taken. */
async function largest(values: Float64Array, count: number, run: Run): Promise<Int32Array> {
  await run.checkpoint();
  const parted = values.slice();
  const first = Math.max(0, parted.length - count);
  quickselect(parted as unknown as number[], first);
  await run.checkpoint();
  const least = parted[first];
  let ties = 0;
  for (let i = first; i < parted.length; i++) ties += +(parted[i] === least);
  return indicesWhere(
    values.length,
    (i) => values[i] > least || (values[i] === least && ties-- > 0),
  );
}
