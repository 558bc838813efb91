/*
 * Random rearrangements of the samples, for permutation tests. Data that was adjusted lies in a subspace, and
 * a plain permutation would take it out of that. So it is rotated into coordinates of its own first (Huh and Jhun 2001).
 */

import { allIndices, inverseOrder } from "../core/vector.js";
import { Matrix, unitColumns } from "../linalg/matrix.js";
import { norm } from "./basis.js";
import type { Chooser } from "./random.js";
import { permutation } from "./random.js";

/** Both take a row for each sample. */
export interface Shuffle {
  apply(rows: Matrix): Matrix;
  applyTransposed(rows: Matrix): Matrix;
}

/** With these numbers, a shuffle moves no sample. */
export const UNMOVED: Chooser = { below: (count) => count - 1 };

export class Shuffler {
  /** Unit columns. Together they take each fixed direction to one sample, its pivot, and leave the others nearly alone. */
  private readonly reflections: Matrix[] = [];
  private readonly pivots: number[] = [];
  private readonly movable: Int32Array;
  private readonly weights: Float64Array;

  /**
   * `order` sorts the IDs. Every shuffle drops the `fixed` directions, which are orthonormal and span the intercept.
   * Given the samples' `spreads` of noise, each takes that of the place that it moves to.
   */
  constructor(
    order: Int32Array,
    private readonly fixed: Matrix = new Matrix(order.length, 0),
    private readonly spreads: Float64Array = new Float64Array(order.length).fill(1),
  ) {
    this.weights = spreads.map((spread) => 1 / spread);
    for (let k = 0; k < fixed.columns; k++) {
      const direction = reflected(fixed.pickColumns([k]).scaleRows(this.weights), this.reflections);
      const { data } = direction;
      for (const j of this.pivots) data[j] = 0;
      // Rounding must not break a tie.
      const pivot = order.reduce((best, j) =>
        Math.abs(data[j]) > Math.abs(data[best]) * (1 + 1e-9) ? j : best,
      );
      data[pivot] += Math.sign(data[pivot]) * norm(data);
      this.reflections.push(unitColumns(direction));
      this.pivots.push(pivot);
    }
    this.movable = order.filter((j) => !this.pivots.includes(j));
  }

  /** In which centred data can vary. */
  get dimensions(): number {
    return this.fixed.rows - Math.max(1, this.fixed.columns);
  }

  draw(random: Chooser): Shuffle {
    const { movable, reflections, pivots, fixed, spreads, weights } = this;
    const from = allIndices(fixed.rows);
    for (const [i, other] of permutation(allIndices(movable.length), random).entries())
      from[movable[i]] = movable[other];
    const permuted = (rows: Matrix, indices: Int32Array): Matrix => {
      const moved = reflected(rows, reflections).pickRows(indices);
      for (const j of pivots) moved.row(j).fill(0);
      return reflected(moved, reflections.toReversed());
    };
    const outside = (rows: Matrix): Matrix =>
      rows.addProduct(fixed, fixed.transposedTimes(rows), -1);
    const back = inverseOrder(from);
    return {
      apply: (rows) => outside(permuted(rows.copy().scaleRows(weights), from).scaleRows(spreads)),
      applyTransposed: (rows) =>
        permuted(outside(rows.copy()).scaleRows(spreads), back).scaleRows(weights),
    };
  }
}

/** In place. */
function reflected(rows: Matrix, reflections: readonly Matrix[]): Matrix {
  for (const v of reflections) rows.addProduct(v, v.transposedTimes(rows), -2);
  return rows;
}
