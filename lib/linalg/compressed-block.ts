import type { Run } from "../core/run.js";
import { inverseRoot, range } from "../core/vector.js";
import { numericalRank } from "./eigen.js";
import { gramEigen } from "./gram-eigen.js";
import type { Matrix } from "./matrix.js";

/** A matrix X of many rows, compressed without loss: X = Q·matrix, for some orthonormal Q. */
export interface CompressedBlock {
  /** Rank × X's columns. Its rows are orthogonal, and decrease in length. */
  readonly matrix: Matrix;
  /** X's columns × rank. Q is X·lift, so one pass over X takes a result back to its rows. */
  readonly lift: Matrix;
}

/** From XᵀX, where X has so many `rows`. */
export async function compressedBlockOf(
  gram: Matrix,
  rows: number,
  run: Run,
): Promise<CompressedBlock> {
  const { values, vectors } = await gramEigen(gram, rows, run, Math.min(rows, gram.rows));
  const basis = vectors.pickColumns(range(Math.min(numericalRank(values), vectors.columns)));
  await run.checkpoint();
  return {
    matrix: basis.transposed().scaleRows(values.map(Math.sqrt)),
    lift: basis.scaleColumns(values.map(inverseRoot)),
  };
}

/** The Moore–Penrose inverse of a small matrix. */
export async function pseudoInverse(matrix: Matrix, run: Run): Promise<Matrix> {
  const { lift } = await compressedBlockOf(matrix.transposedTimes(matrix), matrix.rows, run);
  return lift.timesTransposed(matrix.times(lift));
}
