/* The blocks as JIVE fits them: weighted where samples are noisy, of unit norm, and compressed. */

import type { Run } from "../../core/run.js";
import type { CompressedBlock } from "../../linalg/compressed-block.js";
import { numericalRank } from "../../linalg/eigen.js";
import { orthonormalColumns } from "../../linalg/lanczos.js";
import { Matrix } from "../../linalg/matrix.js";
import { multiply } from "../../linalg/multiply.js";
import { compressedAll, Gram } from "../../prepare/gram.js";
import { gramsOf } from "../../prepare/pipeline.js";
import type { PreparedBlocks } from "../method.js";
import type { SampleWeights } from "../rank/sample-weights.js";

interface Compressed {
  readonly prepared: PreparedBlocks;
  readonly cores: readonly CompressedBlock[];
  /** What each block was divided by. */
  readonly norms: readonly number[];
  /** Of the blocks stacked. */
  readonly rank: number;
  /** What is fitted: the cores or, with many samples, their coordinates in the space that they span. */
  readonly matrices: readonly Matrix[];
  /** Takes vectors over those matrices' columns to scores. */
  readonly toScores: (vectors: Matrix) => Matrix;
}

/** Of each block, so many directions are `needed`. */
export async function compress(
  given: PreparedBlocks,
  needed: readonly number[],
  weights: SampleWeights | undefined,
  run: Run,
): Promise<Compressed> {
  const quiet = run.quiet();
  const rescaled = await weights?.restandardized(given.blocks, quiet);
  const prepared = { ...given, blocks: rescaled ?? given.blocks };
  const grams = await quiet.mapSerial(
    await gramsOf(prepared, run),
    (gram) => weights?.gram(gram, quiet) ?? gram,
  );
  const norms = grams.map(({ trace }) => Math.sqrt(trace));
  const unitGrams = await quiet.mapSerial(grams, (gram) => gram.scaled(1 / gram.trace));
  const cores = (await compressedAll(unitGrams, needed, run)).map(({ matrix, lift }, t) => ({
    matrix,
    lift: (weights?.coefficients(lift) ?? lift).scaled(1 / norms[t]),
  }));
  const matrices = cores.map(({ matrix }) => matrix);
  if (!prepared.hasManySamples) {
    const rank = numericalRank((await Gram.sum(unitGrams).eigen(0, quiet)).values);
    return {
      prepared,
      cores,
      norms,
      rank,
      matrices,
      toScores: (vectors) => weights?.scores(vectors) ?? vectors,
    };
  }
  const space = await orthonormalColumns(
    Matrix.fromBlocks(matrices.map((own) => [own])).transposed(),
    [],
    quiet,
  );
  const coordinates = await quiet.mapSerial(matrices, (own) => multiply(own, space, quiet));
  return {
    prepared,
    cores,
    norms,
    rank: space.columns,
    matrices: coordinates,
    toScores: (vectors) => space.times(vectors),
  };
}
