import { indicesWhere, pick, sum } from "../linalg/vector.js";
import { pickRows } from "../native/storage.js";
import type { CompleteBlock } from "./missing.js";

/** Blocks that share their features keep the same ones, and each block has an equal say in which. */
export function withMostVariance(
  blocks: readonly CompleteBlock[],
  count: number,
  sharesFeatures: boolean,
): CompleteBlock[] {
  const common = sharesFeatures ? largest(pooledShares(blocks), count) : undefined;
  return blocks.map((block) => {
    const { featureIds, view, report, means, squares, lowest } = block;
    if (featureIds.length <= count) return block;
    const kept = common ?? largest(squares, count);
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
function largest(values: Float64Array, count: number): Int32Array {
  const sorted = values.toSorted();
  const first = Math.max(0, sorted.length - count);
  const least = sorted[first];
  let ties = sorted.lastIndexOf(least) - first + 1;
  return indicesWhere(
    values.length,
    (i) => values[i] > least || (values[i] === least && ties-- > 0),
  );
}
