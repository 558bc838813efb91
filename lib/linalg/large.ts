/* What `Matrix` does at once, for matrices that may be too large for one slice of time. */

import type { Run } from "../core/run.js";
import { dot, sum } from "../core/vector.js";
import { copyInto } from "./copy.js";
import { Matrix, type Shape } from "./matrix.js";

/** A few operations on so many entries take about a slice. */
const BAND_ENTRIES = 1 << 17;

/** Cuts a band's rows from a matrix, without a copy. */
export type RowsOf = (matrix: Matrix) => Matrix;

/** Visits the rows of matrices of this shape, a band at a time. The bands depend on the shape alone. */
export async function inBands(
  { rows, columns }: Shape,
  run: Run,
  visit: (rowsOf: RowsOf, first: number, count: number) => unknown,
): Promise<void> {
  const height = Math.ceil(BAND_ENTRIES / columns);
  for (let first = 0; first < rows; first += height) {
    await run.checkpoint();
    const count = Math.min(height, rows - first);
    visit((matrix) => matrix.rowRange(first, count), first, count);
  }
}

/** The matrix of this shape whose bands are those that `band` makes. */
export async function byBands(
  shape: Shape,
  run: Run,
  band: (rowsOf: RowsOf, first: number, count: number) => Matrix,
): Promise<Matrix> {
  if (shape.rows * shape.columns <= BAND_ENTRIES) {
    await run.checkpoint();
    return band((matrix) => matrix, 0, shape.rows);
  }
  const whole = new Matrix(shape.rows, shape.columns);
  await inBands(shape, run, (rowsOf, first, count) =>
    rowsOf(whole).data.set(band(rowsOf, first, count).data),
  );
  return whole;
}

export function built(
  rows: number,
  columns: number,
  run: Run,
  entry: (i: number, j: number) => number,
): Promise<Matrix> {
  return byBands({ rows, columns }, run, (_, first, count) =>
    Matrix.build(count, columns, (i, j) => entry(first + i, j)),
  );
}

export async function copied({ rows, columns, data }: Matrix, run: Run): Promise<Matrix> {
  const copy = new Matrix(rows, columns);
  await copyInto(copy.data, data, {}, run);
  return copy;
}

export async function transposed({ rows, columns, data }: Matrix, run: Run): Promise<Matrix> {
  const result = new Matrix(columns, rows);
  const out = result.data;
  await inBands(result, run, (_, first, count) => {
    for (let i = 0; i < rows; i++) {
      for (let j = first; j < first + count; j++) out[j * rows + i] = data[i * columns + j];
    }
  });
  return result;
}

export function summed(matrices: readonly Matrix[], run: Run): Promise<Matrix> {
  return byBands(matrices[0], run, (rowsOf) => Matrix.sum(matrices.map(rowsOf)));
}

export function difference(a: Matrix, b: Matrix, run: Run): Promise<Matrix> {
  return byBands(a, run, (rowsOf) => rowsOf(a).minus(rowsOf(b)));
}

/** matrix + factor·AᵀA, for an A of few rows. */
export async function plusGram(
  matrix: Matrix,
  a: Matrix,
  factor: number,
  run: Run,
): Promise<Matrix> {
  return addGram(await copied(matrix, run), a, factor, run);
}

/** The same, in place. */
export async function addGram(
  matrix: Matrix,
  a: Matrix,
  factor: number,
  run: Run,
): Promise<Matrix> {
  const transposedShape = a.transposed();
  await inBands(matrix, run, (rowsOf) =>
    rowsOf(matrix).addProduct(rowsOf(transposedShape), a, factor),
  );
  return matrix;
}

export function scaled(matrix: Matrix, factor: number, run: Run): Promise<Matrix> {
  return byBands(matrix, run, (rowsOf) => rowsOf(matrix).scaled(factor));
}

export function pickedRows(matrix: Matrix, indices: Int32Array, run: Run): Promise<Matrix> {
  return byBands({ rows: indices.length, columns: matrix.columns }, run, (_, first, count) =>
    matrix.pickRows(indices.subarray(first, first + count)),
  );
}

/** From rows of parts, which must line up. */
export async function fromBlocks(
  blocks: readonly (readonly Matrix[])[],
  run: Run,
): Promise<Matrix> {
  const heights = blocks.map(([{ rows }]) => rows);
  const whole = new Matrix(sum(heights), sum(blocks[0].map(({ columns }) => columns)));
  for (const [b, stripe] of whole.splitRows(heights).entries())
    await inBands(stripe, run, (rowsOf) =>
      rowsOf(stripe).data.set(Matrix.fromBlocks([blocks[b].map(rowsOf)]).data),
    );
  return whole;
}

/** The sum of squares of the matrix of this shape whose bands are those that `band` makes. */
export async function squaredNorm(
  shape: Shape,
  run: Run,
  band: (rowsOf: RowsOf) => Matrix,
): Promise<number> {
  let total = 0;
  await inBands(shape, run, (rowsOf) => {
    const { data } = band(rowsOf);
    total += dot(data, data);
  });
  return total;
}
