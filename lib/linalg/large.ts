/* What `Matrix` does at once, for matrices that may be too large for one turn of the event loop. */

import type { Run } from "../core/run.js";
import { copyInto } from "./copy.js";
import { Matrix } from "./matrix.js";

export async function built(
  rows: number,
  columns: number,
  run: Run,
  entry: (i: number, j: number) => number,
): Promise<Matrix> {
  const matrix = new Matrix(rows, columns);
  const { data } = matrix;
  await run.inPieces(rows, 16 * columns, (first, end) => {
    for (let i = first; i < end; i++)
      for (let j = 0; j < columns; j++) data[i * columns + j] = entry(i, j);
  });
  return matrix;
}

export async function copied({ rows, columns, data }: Matrix, run: Run): Promise<Matrix> {
  const copy = new Matrix(rows, columns);
  await copyInto(copy.data, data, {}, run);
  return copy;
}
