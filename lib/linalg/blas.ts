import * as v from "valibot";
import { resolveOptions, toggle } from "../core/options.js";
import { Run, type RunOptions, runOptions } from "../core/run.js";
import type { Dense } from "../native/addon.js";
import { copied } from "./copy.js";
import { type Eigen, eigen } from "./eigen.js";
import { Matrix, shapeError } from "./matrix.js";
import { multiply } from "./multiply.js";

const dgemmOptions = v.strictObject({
  transposeA: toggle(),
  transposeB: toggle(),
  ...runOptions.entries,
});

export type DgemmOptions = v.InferInput<typeof dgemmOptions>;

/** The product a·b, on the thread pool. */
export async function dgemm(a: Dense, b: Dense, options: DgemmOptions = {}): Promise<Matrix> {
  const { transposeA, transposeB, ...controls } = resolveOptions(dgemmOptions, options);
  const run = Run.start(controls);
  const [left, right] = [asMatrix(a), asMatrix(b)];
  return multiply(await copied(left, run), await copied(right, run), run.stage("product"), {
    transposeA,
    transposeB,
  });
}

/** The eigendecomposition of a finite symmetric matrix, from its upper triangle. */
export async function dsyevd(matrix: Dense, options: RunOptions = {}): Promise<Eigen> {
  const run = Run.start(resolveOptions(runOptions, options));
  return eigen(asMatrix(matrix), run.stage("eigenvectors"));
}

function asMatrix(matrix: Dense): Matrix {
  if (matrix?.data) return new Matrix(matrix.rows, matrix.columns, matrix.data);
  throw shapeError("A matrix is { rows, columns, data }.");
}
