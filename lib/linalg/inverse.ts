import { TensomicsError } from "../core/errors.js";
import type { Run } from "../core/run.js";
import { addon } from "../native/load.js";
import { eigen, matrixPower } from "./eigen.js";
import type { Matrix } from "./matrix.js";

const RIDGES = [0, 1e-14, 1e-10];

/** Of a small symmetric matrix, which is seldom anything but positive definite. */
export async function symmetricInverse(matrix: Matrix, run: Run): Promise<Matrix> {
  return byCholesky(matrix, 0) ?? matrixPower(await eigen(matrix, run), -1);
}

/**
 * Of a small positive semidefinite matrix. A singular one gets a trace of a ridge, so that a
 * least-squares solution comes out finite, with 0 for a regressor that is all zeros.
 */
export function positiveInverse(matrix: Matrix): Matrix {
  for (const ridge of RIDGES) {
    const inverse = byCholesky(matrix, ridge);
    if (inverse) return inverse;
  }
  throw new TensomicsError(
    "NUMERICAL_FAILURE",
    "A least-squares step has no solution.",
    "Use fewer components.",
  );
}

/** Undefined unless it is positive definite, with this share added to its diagonal. */
export function byCholesky(matrix: Matrix, ridge: number): Matrix | undefined {
  const inverse = matrix.copy();
  const { rows: size, data } = inverse;
  for (let at = 0; at < data.length; at += size + 1) data[at] = data[at] * (1 + ridge) || 1;
  if (size > 0 && !addon().invertPositive({ matrix: data, size })) return undefined;
  for (let i = 0; i < size; i++) {
    for (let j = 0; j < i; j++) data[i * size + j] = data[j * size + i];
  }
  return inverse;
}
