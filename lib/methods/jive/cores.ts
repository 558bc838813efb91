/* The blocks as JIVE fits them: weighted where samples are noisy, of unit norm, and compressed. */

import type { Run } from "../../core/run.js";
import { sum } from "../../core/vector.js";
import { type CompressedBlock, compressedBlockOf } from "../../linalg/compressed-block.js";
import { numericalRank } from "../../linalg/eigen.js";
import { gramEigen } from "../../linalg/gram-eigen.js";
import { Matrix } from "../../linalg/matrix.js";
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
}

export async function compress(
  given: PreparedBlocks,
  weights: SampleWeights | undefined,
  run: Run,
): Promise<Compressed> {
  const quiet = run.quiet();
  const rescaled = await weights?.restandardized(given.blocks, quiet);
  const prepared = { ...given, blocks: rescaled ?? given.blocks };
  const plain = await gramsOf(prepared, run);
  const grams = weights ? await quiet.mapSerial(plain, (gram) => weights.gram(gram, quiet)) : plain;

  const features = prepared.blocks.map(({ featureIds }) => featureIds.length);
  const norms = grams.map((gram) => Math.sqrt(gram.trace()));
  const unitGrams = grams.map((gram, t) => gram.scaled(norms[t] ** -2));
  const cores = await quiet.map(unitGrams, async (gram, _, t) => {
    const { matrix, lift } = await compressedBlockOf(gram, features[t], quiet);
    return { matrix, lift: (weights?.coefficients(lift) ?? lift).scaled(1 / norms[t]) };
  });
  const pooled = await gramEigen(Matrix.sum(unitGrams), sum(features), quiet, 0);
  return { prepared, cores, norms, rank: numericalRank(pooled.values) };
}
