/* Each block's Gram matrix over the samples, scaled, as something to multiply by. */

import type { Run } from "../../core/run.js";
import { dot } from "../../core/vector.js";
import { OperatorSum, type Solver } from "../../linalg/operator-sum.js";
import type { Gram } from "../../prepare/gram.js";
import type { PreparedBlock } from "../../prepare/normalize.js";

export const BLOCK_SCALINGS = [
  "unit-variance",
  "feature-count",
  "largest-singular-value",
  "none",
] as const;

/** The operator of blocks that are each multiplied by their factor. */
export function scaledSum(
  grams: readonly Gram[],
  factors: readonly number[],
  samples: number,
): OperatorSum {
  const traces = grams.map(({ trace }, k) => trace * factors[k] ** 2);
  return new OperatorSum(samples, traces, (vectors, run) =>
    run
      .quiet()
      .mapSerial(grams, async (gram, quiet, k) =>
        (await gram.times(vectors.transposed(), quiet)).transposed().scaled(factors[k] ** 2),
      ),
  );
}

/** What a block is divided by. */
export async function blockSize(
  scaling: (typeof BLOCK_SCALINGS)[number],
  gram: Gram,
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
