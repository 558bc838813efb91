import type { Run } from "../core/run.js";
import { range } from "../core/vector.js";
import { runJob } from "../native/jobs.js";
import type { Convergence, StoppingRule } from "./iteration.js";
import { Matrix } from "./matrix.js";

export type Pair = readonly [number, number];

/** The entries (a, b) of a symmetric matrix with a ≤ b, diagonal after diagonal. */
export function upperEntries(size: number): Pair[] {
  return range(size).flatMap((gap) => range(size - gap).map((a): Pair => [a, a + gap]));
}

/**
 * The rotation V that makes every VᵀCV as diagonal as it can be, by Jacobi sweeps from the identity,
 * until no rotation has a sine above the tolerance. `stack` has a row for each of `upperEntries` and
 * a column for each matrix C; it is overwritten with the rotated matrices.
 */
export async function jointlyDiagonalize(
  stack: Matrix,
  size: number,
  { tolerance, maxIterations }: StoppingRule,
  run: Run,
): Promise<Convergence & { rotation: Matrix }> {
  const axes = Matrix.identity(size);
  const largestSine = new Float64Array(1);
  const sweep = { stack: stack.data, axes: axes.data, size, threshold: tolerance, largestSine };
  let iterations = 0;
  do {
    await runJob("jacobiSweep", sweep, run.quiet());
    iterations++;
  } while (largestSine[0] > tolerance && iterations < maxIterations);
  return { rotation: axes.transposed(), converged: largestSine[0] <= tolerance, iterations };
}
