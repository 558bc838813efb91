import quickselect from "quickselect";
import type { Run } from "../core/run.js";
import { pick, sum } from "../core/vector.js";
import type { CompleteBlock } from "./fill.js";

/** Blocks that share their features keep the same ones, and each block has an equal say in which. */
export async function withMostVariance(
  blocks: readonly CompleteBlock[],
  counts: readonly number[],
  sharesFeatures: boolean,
  run: Run,
): Promise<CompleteBlock[]> {
  const common = sharesFeatures
    ? await largest(await pooledShares(blocks, run), counts[0], run)
    : undefined;
  return run.mapSerial(blocks, async (block, _, t) => {
    const count = counts[t];
    const { featureIds, x, report, means, squares, lowest } = block;
    if (featureIds.length <= count) return block;
    const kept = common ?? (await largest(squares, count, run));
    await run.checkpoint();
    return {
      source: block.source,
      removed: block.removed,
      featureIds: featureIds.pick(kept),
      x: x.pickRows(kept).cachedIn(x.cache),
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

/** Each feature's share of its block's variance, summed over the blocks. */
async function pooledShares(blocks: readonly CompleteBlock[], run: Run): Promise<Float64Array> {
  const shares = new Float64Array(blocks[0].squares.length);
  for (const { squares } of blocks) {
    const total = sum(squares) || 1;
    await run.inPieces(shares.length, 10, (first, end) => {
      for (let i = first; i < end; i++) shares[i] += squares[i] / total;
    });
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
  const kept = new Int32Array(parted.length - first);
  let found = 0;
  await run.inPieces(values.length, 10, (start, end) => {
    for (let i = start; i < end; i++)
      if (values[i] > least || (values[i] === least && ties-- > 0)) kept[found++] = i;
  });
  return kept.subarray(0, found);
}
