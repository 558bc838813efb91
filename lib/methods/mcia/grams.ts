/* Each block's Gram matrix over the samples, scaled, as something to multiply by. */

import type { Run } from "../../core/run.js";
import { dot } from "../../core/vector.js";
import type { Matrix } from "../../linalg/matrix.js";
import { OperatorSum, type Solver } from "../../linalg/operator-sum.js";
import { assertVaries, type PreparedBlock } from "../../prepare/normalize.js";
import { gramOf } from "../../prepare/scatter.js";

export const BLOCK_SCALINGS = [
  "unit-variance",
  "feature-count",
  "largest-singular-value",
  "none",
] as const;

const PASSES_WORTH_A_COPY = 16;

interface BlockGram {
  readonly trace: number;
  /** V·K, for vectors in the rows of V. */
  readonly times: (vectors: Matrix, run: Run) => Promise<Matrix>;
}

/** Holds XᵀX if `explicit`; otherwise each product is a pass over X. */
export async function blockGram(
  block: PreparedBlock,
  explicit: boolean,
  run: Run,
): Promise<BlockGram> {
  let [x, passes] = [block.x, 0];
  const matrix = explicit ? await gramOf(x, run) : undefined;
  const trace = matrix ? matrix.trace() : await x.sumOfSquares(run);
  assertVaries(block, trace);
  return {
    trace,
    async times(vectors, own) {
      if (matrix) return vectors.times(matrix);
      if (++passes === PASSES_WORTH_A_COPY) x = await x.heldIfSmall(own.quiet());
      return (await x.gramTimes(vectors.transposed(), own)).transposed();
    },
  };
}

/** The operator of blocks that are each multiplied by their factor. */
export function scaledSum(
  grams: readonly BlockGram[],
  factors: readonly number[],
  samples: number,
): OperatorSum {
  const traces = grams.map(({ trace }, k) => trace * factors[k] ** 2);
  return new OperatorSum(samples, traces, async (vectors, run) => {
    const images: Matrix[] = [];
    for (const [k, { times }] of grams.entries()) {
      images.push((await times(vectors, run)).scaled(factors[k] ** 2));
    }
    return images;
  });
}

/** What a block is divided by. */
export async function blockSize(
  scaling: (typeof BLOCK_SCALINGS)[number],
  gram: BlockGram,
  { featureIds, statistics: { samples } }: PreparedBlock,
  solverFor: (operator: OperatorSum) => Solver,
  run: Run,
): Promise<{ size: number; converged: boolean }> {
  if (scaling === "largest-singular-value") {
    const { vector, images, converged } = await solverFor(scaledSum([gram], [1], samples))(run);
    return { size: Math.sqrt(dot(vector, images[0])), converged };
  }
  const sizes = {
    "unit-variance": Math.sqrt(gram.trace / (samples - 1)),
    "feature-count": featureIds.length,
    none: 1,
  };
  return { size: sizes[scaling], converged: true };
}
