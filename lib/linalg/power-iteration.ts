import { dot } from "../core/vector.js";
import type { StoppingRule } from "./iteration.js";
import { Matrix } from "./matrix.js";
import type { OperatorSum, Solver } from "./operator-sum.js";

/** Repeats u ← K·u/‖K·u‖, from a fresh random start for each eigenvector. */
export function powerIteration(
  operator: OperatorSum,
  { tolerance, maxIterations }: StoppingRule,
  random: () => number,
): Solver {
  return async (run) => {
    const history: number[] = [];
    let next = Matrix.build(1, operator.size, random);
    for (;;) {
      const unit = next.scaled(1 / Math.sqrt(next.sumOfSquares()));
      const images = await operator.apply(unit, run);
      next = Matrix.sum(images);
      const residual = operator.relativeResidual(unit, images, dot(unit.data, next.data));
      history.push(residual);
      const converged = residual <= tolerance;
      if (converged || history.length === maxIterations) {
        return { vector: unit.data, images: images.map(({ data }) => data), history, converged };
      }
      await run.checkpoint();
    }
  };
}
