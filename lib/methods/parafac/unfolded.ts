/* G = UUᵀ, for the tensor unfolded to (blocks·samples) × features. */

import type { Run } from "../../core/run.js";
import { range, sum } from "../../core/vector.js";
import { eigenvalues, numericalRank } from "../../linalg/eigen.js";
import { Matrix } from "../../linalg/matrix.js";
import { gram, multiply, pairProducts } from "../../linalg/multiply.js";
import type { DataMatrix } from "../../prepare/data-matrix.js";
import type { FitSize } from "../../prepare/footprint.js";
import { scattersOf } from "../../prepare/pipeline.js";
import { uncentred } from "../../prepare/scatter.js";
import type { PreparedBlocks } from "../method.js";

export interface Unfolded {
  /** Each block's sum of squares. */
  readonly totals: readonly number[];
  times(f: Matrix, run: Run): Promise<Matrix>;
  /** With these features added or, for a sign of −1, taken out. Their rows run through all blocks' samples. */
  plus(features: Matrix, sign: number, run: Run): Promise<Unfolded>;
  rank(run: Run): Promise<number>;
}

/** Whether two passes over the blocks cost less than a product with G. */
export function isImplicit({
  blocks,
  samples,
  features,
  side,
}: Omit<FitSize, "components">): boolean {
  return side === 0 && 2 * features < blocks * blocks * samples;
}

export async function unfolded(
  { blocks, sampleIds, hasManySamples }: PreparedBlocks,
  run: Run,
): Promise<Unfolded> {
  const samples = sampleIds.length;
  const features = blocks.length * blocks[0].x.rows;
  if (
    isImplicit({ blocks: blocks.length, samples, features, side: hasManySamples ? 0 : samples })
  ) {
    const xs = await run.quiet().mapSerial(blocks, ({ x }, quiet) => x.heldIfSmall(quiet));
    return byPasses(xs, [], await run.quiet().mapSerial(xs, (x, quiet) => x.sumOfSquares(quiet)));
  }
  const products = await pairProducts(
    (await scattersOf(blocks, run)).map(uncentred),
    (t, u, part) => blocks[t].x.cross(blocks[u].x, part),
    run.stage("cross products"),
  );
  return held(Matrix.fromBlocks(products), blocks.length);
}

function held(g: Matrix, blocks: number): Unfolded {
  return {
    totals: byBlock(g.diagonal(), blocks),
    times: (f, run) => multiply(g, f, run),
    plus: async (features, sign, run) => held(g.plus(await gram(features, run), sign), blocks),
    rank: async (run) => numericalRank(await eigenvalues(g, run)),
  };
}

function byPasses(
  xs: readonly DataMatrix[],
  changes: readonly { features: Matrix; sign: number }[],
  totals: readonly number[],
): Unfolded {
  return {
    totals,
    async times(f, run) {
      const parts = f.splitRows(xs.map(({ columns }) => columns));
      const c = Matrix.sum(await run.mapSerial(xs, (x, part, t) => x.times(parts[t], part)));
      const images = await run.mapSerial(xs, (x, part) => x.transposedTimes(c, part));
      const y = new Matrix(f.rows, f.columns);
      for (const [t, { data }] of images.entries()) y.data.set(data, t * data.length);
      for (const { features, sign } of changes) {
        await run.checkpoint();
        y.data.set(y.plus(features.transposedTimes(features.times(f)), sign).data);
      }
      return y;
    },
    async plus(features, sign) {
      const added = byBlock(features.columnSquares(), xs.length);
      return byPasses(
        xs,
        [...changes, { features, sign }],
        totals.map((own, t) => own + sign * added[t]),
      );
    },
    rank: async () => xs[0].rows,
  };
}

function byBlock(values: Float64Array, blocks: number): number[] {
  const samples = values.length / blocks;
  return range(blocks).map((t) => sum(values.subarray(t * samples, (t + 1) * samples)));
}
