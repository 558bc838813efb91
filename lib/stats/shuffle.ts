/*
 * Random rearrangements of the samples, for permutation tests. Data that was adjusted lies in a subspace, and
 * a plain permutation would take it out of that. So it is rotated into coordinates of its own first (Huh and Jhun 2001).
 */

import { allIndices, inverseOrder } from "../core/vector.js";
import type { Matrix } from "../linalg/matrix.js";
import { norm } from "./basis.js";
import type { Random } from "./random.js";
import { permutation } from "./random.js";

/** An orthogonal map, unless it keeps spreads in place. Both take a row for each sample. */
export interface Shuffle {
  apply(rows: Matrix): Matrix;
  applyTransposed(rows: Matrix): Matrix;
}

export class Shuffler {
  /** Unit columns. Together they take each fixed direction to one sample, and leave most others nearly alone. */
  private readonly reflections: Matrix[] = [];
  private readonly movable: Int32Array;

  /** `order` sorts the IDs. The `fixed` directions are independent columns that span the intercept. */
  constructor(
    private readonly order: Int32Array,
    fixed?: Matrix,
  ) {
    const pivots: number[] = [];
    for (let k = 0; fixed && k < fixed.columns; k++) {
      const direction = reflected(fixed.pickColumns([k]), this.reflections);
      const { data } = direction;
      for (const j of pivots) data[j] = 0;
      // Rounding must not break a tie.
      const pivot = order.reduce((best, j) =>
        Math.abs(data[j]) > Math.abs(data[best]) * (1 + 1e-9) + 1e-12 ? j : best,
      );
      data[pivot] += Math.sign(data[pivot]) * norm(data);
      this.reflections.push(direction.scaled(1 / norm(data)));
      pivots.push(pivot);
    }
    this.movable = order.filter((j) => !pivots.includes(j));
  }

  /** In which centred data can vary. */
  get dimensions(): number {
    return this.order.length - Math.max(1, this.reflections.length);
  }

  /** Given their `spreads` of noise, a sample takes that of the place that it moves to. */
  draw(random: Random, spreads?: Float64Array): Shuffle {
    const { movable, reflections, order } = this;
    const from = allIndices(order.length);
    for (const [i, other] of permutation(allIndices(movable.length), random).entries())
      from[movable[i]] = movable[other];
    const factors = spreads?.map((own, j) => own / spreads[from[j]]);
    const around = (rows: Matrix, move: (rotated: Matrix) => Matrix): Matrix =>
      reflected(
        move(reflections.length > 0 ? reflected(rows.copy(), reflections) : rows),
        reflections.toReversed(),
      );
    const back = inverseOrder(from);
    return {
      apply: (rows) =>
        around(rows, (x) => (factors ? x.pickRows(from).scaleRows(factors) : x.pickRows(from))),
      applyTransposed: (rows) =>
        around(rows, (x) => (factors ? x.copy().scaleRows(factors) : x).pickRows(back)),
    };
  }
}

/** In place. */
function reflected(rows: Matrix, reflections: readonly Matrix[]): Matrix {
  for (const v of reflections) rows.addProduct(v, v.transposedTimes(rows), -2);
  return rows;
}
