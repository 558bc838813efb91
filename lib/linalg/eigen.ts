import type { Run } from "../core/run.js";
import { runJob } from "../native/jobs.js";
import { Matrix } from "./matrix.js";

/** An eigenvalue below this share of the largest is lost in the rounding of a Gram matrix. */
const RANK_TOLERANCE = 1e-12;

export interface Eigen {
  /** Decreasing. */
  readonly values: Float64Array;
  /** One unit eigenvector in each column. */
  readonly vectors: Matrix;
}

/** All eigenvalues of a symmetric matrix, and its `leading` eigenvectors. */
export async function eigen(matrix: Matrix, run: Run, leading = matrix.rows): Promise<Eigen> {
  const size = matrix.rows;
  const [values, found] = [new Float64Array(size), new Matrix(leading, size).data];
  await run.checkpoint();
  await runJob("eigen", { matrix: matrix.copy().data, values, vectors: found }, run);
  const vectors = Matrix.build(size, leading, (i, k) => found[(leading - 1 - k) * size + i]);
  return { values: values.reverse(), vectors };
}

/** Decreasing. */
export async function eigenvalues(matrix: Matrix, run: Run): Promise<Float64Array> {
  return (await eigen(matrix, run, 0)).values;
}

export function numericalRank(values: Float64Array): number {
  return values.filter((value) => value > RANK_TOLERANCE * values[0]).length;
}

/** A power of the positive definite matrix with this decomposition. */
export function matrixPower({ values, vectors }: Eigen, exponent: number): Matrix {
  const powers = values.map((value) => value ** exponent);
  return vectors.map((entry, _, k) => entry * powers[k]).times(vectors.transposed());
}
