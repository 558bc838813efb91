/* The tests of Lock et al. 2013 for JIVE's ranks: singular values against those of shuffled data. */

import type { Run } from "../../core/run.js";
import { range, sum } from "../../core/vector.js";
import type { CompressedBlock } from "../../linalg/compressed-block.js";
import { eigenvalues } from "../../linalg/eigen.js";
import { Matrix } from "../../linalg/matrix.js";
import { gram, multiply } from "../../linalg/multiply.js";
import type { DataMatrix } from "../../prepare/data-matrix.js";
import { quantile } from "../../stats/descriptive.js";
import type { Random } from "../../stats/random.js";
import type { Shuffler } from "../../stats/shuffle.js";

const LEVEL = 0.05;
/** What the Gram matrices of one pass's permutations may take, on each thread. */
const BATCH_BYTES = 32e6;

/** The null shuffles each block's samples, which only reindexes its Gram matrix. */
export async function jointRank(
  blocks: readonly Matrix[],
  shufflers: readonly Shuffler[],
  permutations: number,
  random: Random,
  run: Run,
): Promise<number> {
  const grams = await run.quiet().mapSerial(blocks, gram);
  const draws = range(permutations).map(() => shufflers.map((own) => own.draw(random)));
  const nulls = await run.map(draws, async (shuffles, part) => {
    const shuffled = grams.map((own, t) => shuffles[t].apply(shuffles[t].apply(own).transposed()));
    return eigenvalues(Matrix.sum(shuffled), part);
  });
  return leadingAbove(await eigenvalues(Matrix.sum(grams), run.quiet()), nulls);
}

/**
 * The null shuffles each feature on its own, so it needs the features back. Shuffling would spread
 * the variance into the joint space, which X − J lacks, and with many features all noise would then
 * look significant. So the null loses that space again, and keeps its variance.
 */
export async function individualRank(
  x: DataMatrix,
  { lift }: CompressedBlock,
  residual: Matrix,
  jointBasis: Matrix,
  permutations: number,
  random: Random,
  run: Run,
): Promise<number> {
  const quiet = run.quiet();
  const toResidual = await multiply(lift, residual, quiet);
  const size = Math.max(1, Math.floor(BATCH_BYTES / toResidual.data.byteLength));
  const batches = range(Math.ceil(permutations / size)).map((b) =>
    Math.min(size, permutations - b * size),
  );
  const nulls = await run.mapSerial(batches, async (count, part) => {
    const grams = await x.shuffledGrams(toResidual, count, random.below(2 ** 31), part);
    return quiet.map(grams, async (own) => {
      const values = await eigenvalues(
        own.without(jointBasis).transposed().without(jointBasis),
        quiet,
      );
      const restored = own.trace() / sum(values) || 0;
      return values.map((value) => value * restored);
    });
  });
  return leadingAbove(await eigenvalues(await gram(residual, quiet), quiet), nulls.flat());
}

function leadingAbove(observed: Float64Array, nulls: readonly Float64Array[]): number {
  // The blocks have unit norm, so rounding is on this scale.
  const rounding = 1e-12;
  const limit = (k: number): number =>
    quantile(
      nulls.map((values) => values[k]),
      1 - LEVEL,
    );
  const first = observed.findIndex((value, k) => value <= limit(k) + rounding);
  return first < 0 ? observed.length : first;
}
