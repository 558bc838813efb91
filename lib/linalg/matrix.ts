import { types } from "node:util";
import { InputError } from "../core/errors.js";
import { dot, gatherRows, inverseRoot, sum } from "../core/vector.js";
import type { Dense } from "../native/addon.js";
import { addon } from "../native/load.js";
import { allocate } from "../native/storage.js";

/** From here on, a loop that is not yet compiled takes longer than a call to BLAS. */
const MANY_ENTRIES = 4096;

/** A dense, row-major float64 matrix. Its methods are synchronous; work that is cubic in its side is `multiply` and `eigen`. */
export class Matrix implements Dense {
  readonly data: Float64Array;

  constructor(
    readonly rows: number,
    readonly columns: number,
    data?: Float64Array,
  ) {
    const isSize = (size: number): boolean => Number.isSafeInteger(size) && size >= 0;
    if (!isSize(rows) || !isSize(columns)) throw shapeError(`No matrix is ${rows} × ${columns}.`);
    this.data = data ?? new Float64Array(allocate(8 * rows * columns));
    if (!types.isFloat64Array(this.data) || this.data.length !== rows * columns) {
      throw shapeError(`A ${rows} × ${columns} matrix needs a Float64Array of ${rows * columns}.`);
    }
  }

  static build(rows: number, columns: number, entry: (i: number, j: number) => number): Matrix {
    const matrix = new Matrix(rows, columns);
    const { data } = matrix;
    for (let i = 0; i < rows; i++) {
      for (let j = 0; j < columns; j++) data[i * columns + j] = entry(i, j);
    }
    return matrix;
  }

  static fromRows(rows: readonly ArrayLike<number>[]): Matrix {
    const columns = rows[0]?.length ?? 0;
    if (rows.some((row) => row.length !== columns)) throw shapeError("The rows differ in length.");
    const matrix = new Matrix(rows.length, columns);
    for (const [i, row] of rows.entries()) matrix.data.set(row, i * columns);
    return matrix;
  }

  static identity(size: number): Matrix {
    const identity = new Matrix(size, size);
    for (let i = 0; i < size; i++) identity.data[i * size + i] = 1;
    return identity;
  }

  static sum([first, ...others]: readonly Matrix[]): Matrix {
    return others.length > 0
      ? others.reduce((total, more) => total.plus(more), first)
      : first.copy();
  }

  static fromColumns(columns: readonly ArrayLike<number>[]): Matrix {
    return Matrix.fromRows(columns).transposed();
  }

  /** From rows of parts, which must line up. */
  static fromBlocks(blocks: readonly (readonly Matrix[])[]): Matrix {
    const height = sum(blocks.map(([first]) => first.rows));
    const whole = new Matrix(height, sum(blocks[0].map(({ columns }) => columns)));
    let at = 0;
    for (const parts of blocks) {
      for (let i = 0; i < parts[0].rows; i++) {
        for (const part of parts) {
          whole.data.set(part.row(i), at);
          at += part.columns;
        }
      }
    }
    return whole;
  }

  get(i: number, j: number): number {
    return this.data[i * this.columns + j];
  }

  /** Shares the matrix's memory. */
  row(i: number): Float64Array {
    return this.data.subarray(i * this.columns, (i + 1) * this.columns);
  }

  /** A copy. */
  column(j: number): Float64Array {
    const { rows, columns, data } = this;
    const column = new Float64Array(rows);
    for (let i = 0; i < rows; i++) column[i] = data[i * columns + j];
    return column;
  }

  diagonal(): Float64Array {
    return new Float64Array(this.rows).map((_, i) => this.get(i, i));
  }

  toRows(): number[][] {
    return Array.from({ length: this.rows }, (_, i) => Array.from(this.row(i)));
  }

  map(entry: (value: number, i: number, j: number) => number): Matrix {
    return Matrix.build(this.rows, this.columns, (i, j) => entry(this.get(i, j), i, j));
  }

  scaled(factor: number): Matrix {
    const { data } = this.copy();
    for (let at = 0; at < data.length; at++) data[at] *= factor;
    return new Matrix(this.rows, this.columns, data);
  }

  transposed(): Matrix {
    const { rows, columns, data } = this;
    const result = new Matrix(columns, rows);
    const out = result.data;
    // A band of rows at a time stays in the cache.
    for (let first = 0; first < rows; first += 32) {
      const end = Math.min(first + 32, rows);
      for (let j = 0; j < columns; j++) {
        for (let i = first; i < end; i++) out[j * rows + i] = data[i * columns + j];
      }
    }
    return result;
  }

  /** The columns with these indices, in this order. */
  pickColumns(indices: readonly number[]): Matrix {
    const { rows, columns, data } = this;
    const picked = new Matrix(rows, indices.length);
    for (let i = 0, at = 0; i < rows; i++) {
      for (let j = 0; j < indices.length; j++) picked.data[at++] = data[i * columns + indices[j]];
    }
    return picked;
  }

  /** `count` rows from `first` on. Shares the matrix's memory. */
  rowRange(first: number, count: number): Matrix {
    const { columns, data } = this;
    return new Matrix(count, columns, data.subarray(first * columns, (first + count) * columns));
  }

  /** Consecutive parts of these heights, which share the matrix's memory. */
  splitRows(heights: readonly number[]): Matrix[] {
    return heights.map((height, i) => this.rowRange(sum(heights.slice(0, i)), height));
  }

  /** The rows with these indices, in this order. */
  pickRows(indices: ArrayLike<number>): Matrix {
    return new Matrix(indices.length, this.columns, gatherRows(this.data, this.columns, indices));
  }

  /** this + factor·other. */
  plus(other: Matrix, factor = 1): Matrix {
    assertSameShape(this, other);
    const { data } = this.copy();
    if (data.length < MANY_ENTRIES) {
      for (let at = 0; at < data.length; at++) data[at] += factor * other.data[at];
    } else {
      const [total, more] = [data, other.data].map((own) => new Matrix(1, own.length, own));
      total.addProduct(Matrix.identity(1), more, factor);
    }
    return new Matrix(this.rows, this.columns, data);
  }

  minus(other: Matrix): Matrix {
    return this.plus(other, -1);
  }

  /** The product entry by entry. */
  hadamard(other: Matrix): Matrix {
    assertSameShape(this, other);
    const { data } = this.copy();
    for (let at = 0; at < data.length; at++) data[at] *= other.data[at];
    return new Matrix(this.rows, this.columns, data);
  }

  /** Each column's sum of squares. */
  columnSquares(): Float64Array {
    const { columns, data } = this;
    const squares = new Float64Array(columns);
    for (let at = 0; at < data.length; at += columns) {
      for (let j = 0; j < columns; j++) squares[j] += data[at + j] * data[at + j];
    }
    return squares;
  }

  /** Each column's largest magnitude. */
  columnPeaks(): Float64Array {
    const { columns, data } = this;
    const peaks = new Float64Array(columns);
    for (let at = 0; at < data.length; at += columns) {
      for (let j = 0; j < columns; j++) peaks[j] = Math.max(peaks[j], Math.abs(data[at + j]));
    }
    return peaks;
  }

  /** Each row's inner product with the same row of `other`. */
  rowProducts(other: Matrix): Float64Array {
    assertSameShape(this, other);
    const { rows, columns, data } = this;
    const products = new Float64Array(rows);
    for (let i = 0, at = 0; i < rows; i++) {
      for (let j = 0; j < columns; j++, at++) products[i] += data[at] * other.data[at];
    }
    return products;
  }

  /** Multiplies each column by its factor, in place. */
  scaleColumns(factors: ArrayLike<number>): this {
    const { columns, data } = this;
    for (let at = 0; at < data.length; at += columns) {
      for (let j = 0; j < columns; j++) data[at + j] *= factors[j];
    }
    return this;
  }

  /** Multiplies each row by its factor, in place. */
  scaleRows(factors: ArrayLike<number>): this {
    const { rows, columns, data } = this;
    for (let i = 0, at = 0; i < rows; i++) {
      for (let j = 0; j < columns; j++) data[at++] *= factors[i];
    }
    return this;
  }

  copy(): Matrix {
    const copy = new Matrix(this.rows, this.columns);
    copy.data.set(this.data);
    return copy;
  }

  times(other: Matrix): Matrix {
    return productOf(this, other).addProduct(this, other);
  }

  /** this·otherᵀ. */
  timesTransposed(other: Matrix): Matrix {
    return productOf(this, transposedShape(other)).accumulate(this, other, false, true);
  }

  /** thisᵀ·other. */
  transposedTimes(other: Matrix): Matrix {
    return productOf(transposedShape(this), other).accumulate(this, other, true, false);
  }

  /** Adds factor·a·b, in place. */
  addProduct(a: Matrix, b: Matrix, factor = 1): this {
    return this.accumulate(a, b, false, false, factor);
  }

  /** Adds factor·AᵀA, in place. */
  addGram(a: Matrix, factor: number): this {
    return this.accumulate(a, a, true, false, factor);
  }

  /** this·(I − BBᵀ): for an orthonormal B, the rows less their share in its span. */
  without(basis: Matrix): Matrix {
    return this.copy().accumulate(this.times(basis), basis, false, true, -1);
  }

  trace(): number {
    return sum(this.diagonal());
  }

  sumOfSquares(): number {
    return dot(this.data, this.data);
  }

  private accumulate(
    a: Matrix,
    b: Matrix,
    transposeA: boolean,
    transposeB: boolean,
    factor = 1,
  ): this {
    if (a.data.length > 0 && b.data.length > 0) {
      addon().addProduct({ a, b, transposeA, transposeB, factor, out: this.data });
    }
    return this;
  }

  kronecker(other: Matrix): Matrix {
    const { rows, columns } = other;
    return Matrix.build(
      this.rows * rows,
      this.columns * columns,
      (i, j) =>
        this.get(Math.floor(i / rows), Math.floor(j / columns)) * other.get(i % rows, j % columns),
    );
  }
}

export type Shape = Pick<Dense, "rows" | "columns">;

export function transposedShape({ rows, columns }: Shape): Shape {
  return { rows: columns, columns: rows };
}

function assertSameShape(a: Shape, b: Shape): void {
  if (a.rows !== b.rows || a.columns !== b.columns) throw shapeError("The shapes differ.");
}

/** A zero matrix of the shape of a·b. */
export function productOf(a: Shape, b: Shape): Matrix {
  if (a.columns === b.rows) return new Matrix(a.rows, b.columns);
  throw shapeError(`${a.rows} × ${a.columns} cannot multiply ${b.rows} × ${b.columns}.`);
}

export function shapeError(problem: string): InputError {
  return new InputError("INVALID_ARGUMENT", problem, "Check the shapes of the arguments.");
}

/** In place. A column of zeros stays so. */
export function unitColumns(matrix: Matrix): Matrix {
  return matrix.scaleColumns(matrix.columnSquares().map(inverseRoot));
}
