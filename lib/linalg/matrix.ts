import { types } from "node:util";
import { InputError } from "../core/errors.js";
import type { Dense } from "../native/addon.js";
import { addon } from "../native/load.js";
import { allocate } from "../native/storage.js";

/** A dense, row-major float64 matrix. Its methods are synchronous, and meant for small algebra. */
export class Matrix implements Dense {
  readonly data: Float64Array;

  constructor(
    readonly rows: number,
    readonly columns: number,
    data?: Float64Array,
  ) {
    const isSize = (size: number): boolean => Number.isSafeInteger(size) && size > 0;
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
    const data = first.data.slice();
    for (const { rows, columns, data: more } of others) {
      if (rows !== first.rows || columns !== first.columns) throw shapeError("The shapes differ.");
      for (let at = 0; at < data.length; at++) data[at] += more[at];
    }
    return new Matrix(first.rows, first.columns, data);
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
    return new Float64Array(this.rows).map((_, i) => this.get(i, j));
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
    const data = this.data.slice();
    for (let at = 0; at < data.length; at++) data[at] *= factor;
    return new Matrix(this.rows, this.columns, data);
  }

  transposed(): Matrix {
    const { rows, columns, data } = this;
    const turned = new Matrix(columns, rows);
    for (let i = 0; i < rows; i++) {
      for (let j = 0; j < columns; j++) turned.data[j * rows + i] = data[i * columns + j];
    }
    return turned;
  }

  /** The columns with these indices, in this order. */
  pickColumns(indices: readonly number[]): Matrix {
    return Matrix.build(this.rows, indices.length, (i, j) => this.get(i, indices[j]));
  }

  /** Shares the matrix's memory. */
  topRows(count: number): Matrix {
    return new Matrix(count, this.columns, this.data.subarray(0, count * this.columns));
  }

  /** The rows with these rising indices. */
  pickRows(indices: Int32Array): Matrix {
    if (indices.length === this.rows) return this;
    const { columns, data } = this;
    const picked = new Matrix(indices.length, columns);
    for (let i = 0; i < indices.length; i++) {
      for (let j = 0; j < columns; j++)
        picked.data[i * columns + j] = data[indices[i] * columns + j];
    }
    return picked;
  }

  times(other: Matrix): Matrix {
    return productOf(this, other).addProduct(this, other);
  }

  /** this·otherᵀ. */
  timesTransposed(other: Matrix): Matrix {
    const product = productOf(this, { rows: other.columns, columns: other.rows });
    addon().addProduct({
      a: this,
      b: other,
      transposeA: false,
      transposeB: true,
      factor: 1,
      out: product.data,
    });
    return product;
  }

  /** Adds factor·a·b, in place. */
  addProduct(a: Matrix, b: Matrix, factor = 1): this {
    addon().addProduct({ a, b, transposeA: false, transposeB: false, factor, out: this.data });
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

/** A zero matrix of the shape of a·b. */
export function productOf(a: Shape, b: Shape): Matrix {
  if (a.columns === b.rows) return new Matrix(a.rows, b.columns);
  throw shapeError(`${a.rows} × ${a.columns} cannot multiply ${b.rows} × ${b.columns}.`);
}

export function shapeError(problem: string): InputError {
  return new InputError("INVALID_ARGUMENT", problem, "Check the shapes of the arguments.");
}
