import { eigen } from "./eigen.js";
import { Matrix } from "./matrix.js";
import type { OperatorSum, Solver } from "./operator-sum.js";

/** For a small operator: writes its parts out, and decomposes their sum. */
export function denseSolver(operator: OperatorSum): Solver {
  const identity = Matrix.identity(operator.size);
  let parts: Matrix[] | undefined;
  let age = 0;
  return async (run) => {
    if (parts) operator.update(identity, parts, age);
    parts ??= await operator.apply(identity, run);
    age = operator.age;
    const { vectors } = await eigen(Matrix.sum(parts), run, 1);
    const images = parts.map((part) => part.times(vectors).data);
    return { vector: vectors.data, images, history: [0], converged: true };
  };
}
