import type { Run } from "../core/run.js";
import { largestGap, range } from "../core/vector.js";
import { eigen } from "./eigen.js";
import { Matrix } from "./matrix.js";
import { gram, multiply } from "./multiply.js";

/** Of the last correction. The angle that is left is a fraction of it. */
const TOLERANCE = 1e-11;
const MOST_STEPS = 12;
/** A correction that shrinks by less than this in a step costs more than starting afresh. */
const SLOWEST_RATE = 0.3;

/**
 * The leading right singular subspace of matrices that change a little from call to call. In the
 * last eigenvectors E, their Gram matrix S is nearly diagonal, and its leading subspace is spanned by
 * [I; X] for a small X. A few thin products find X, at a fraction of the cost of a new E.
 */
export class SubspaceTracker {
  private known?: { readonly axes: Matrix; tilt: Matrix; guess: Matrix };

  constructor(private readonly rank: number) {}

  /** Columns × rank, orthonormal, for the matrices stacked. The first call gives the singular vectors themselves. */
  async basisOf(matrices: readonly Matrix[], run: Run): Promise<Matrix> {
    const { rank, known } = this;
    const size = matrices[0].columns;
    if (rank === 0) return new Matrix(size, 0);
    const grams = await run.mapSerial(matrices, async (own) =>
      gram(known ? await multiply(own, known.axes, run) : own, run),
    );
    const s = grams.length > 1 ? Matrix.sum(grams) : grams[0];

    const tilt = known && (await invariantTilt(s, known.guess, run));
    if (known && tilt) {
      // It will move on much as it just did.
      known.guess = tilt.scaled(2).minus(known.tilt);
      known.tilt = tilt;
      return orthonormalized(await multiply(known.axes, tilt, run));
    }
    const { vectors } = await eigen(s, run);
    const axes = known ? await multiply(known.axes, vectors, run) : vectors;
    const upright = Matrix.build(size, rank, (i, j) => +(i === j));
    this.known = { axes, tilt: upright, guess: upright };
    return axes.pickColumns(range(rank));
  }
}

/** Solves S·[I; X] = [I; X]·T by Jacobi's iteration, unless S is too far from diagonal for that. */
async function invariantTilt(s: Matrix, start: Matrix, run: Run): Promise<Matrix | undefined> {
  const { rows: size, columns: rank } = start;
  const diagonal = s.diagonal();
  if (Math.min(...diagonal.subarray(0, rank)) <= Math.max(...diagonal.subarray(rank)))
    return undefined;
  const tilt = start.copy();
  for (let step = 0, before = Infinity; step < MOST_STEPS; step++) {
    await run.checkpoint();
    const image = await multiply(s, tilt, run);
    const { data: residual } = image.addProduct(tilt, image.rowRange(0, rank).copy(), -1);
    let squares = 0;
    for (let i = rank, at = rank * rank; i < size; i++) {
      for (let j = 0; j < rank; j++, at++) {
        const correction = residual[at] / (diagonal[j] - diagonal[i]);
        tilt.data[at] += correction;
        squares += correction * correction;
      }
    }
    const moved = Math.sqrt(squares);
    if (moved <= TOLERANCE) return tilt.sumOfSquares() < rank + 0.25 ? tilt : undefined;
    if (!(moved < SLOWEST_RATE * before)) return undefined;
    before = moved;
  }
  return undefined;
}

/** Of columns that nearly are, by the Newton–Schulz iteration V ← V(3I − VᵀV)/2. */
function orthonormalized(columns: Matrix): Matrix {
  const identity = Matrix.identity(columns.columns);
  for (let v = columns; ; ) {
    const products = v.transposedTimes(v);
    v = v.scaled(1.5).addProduct(v, products, -0.5);
    // Each step squares the error.
    if (largestGap(products.data, identity.data) < 1e-8) return v;
  }
}
