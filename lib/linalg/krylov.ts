/*
 * A block Krylov method for a sequence of deflated operators. Deflation changes the operator by a low
 * rank, so one basis serves every eigenvector. Each pass extends it by the residuals of the next few,
 * as far as the basis can foresee them, so that they converge together.
 */

import type { Run } from "../core/run.js";
import { dot, range } from "../core/vector.js";
import { denseSolver } from "./dense-solver.js";
import { eigen } from "./eigen.js";
import type { StoppingRule } from "./iteration.js";
import { Matrix } from "./matrix.js";
import { multiply } from "./multiply.js";
import type { OperatorSum, Solver } from "./operator-sum.js";

/** Eight vectors fill a cache line, so a pass with them costs little more than a pass with one. */
const WIDTH = 8;
const CAPACITY = 96;
const KEPT_ON_RESTART = 40;
/** A new direction is noise if less than this share of its square is outside the basis. */
const DEPENDENT = 1e-13;
/** Eigenvalues this close, relatively, count as one that is repeated. */
const TIED = 1e-6;
/** After this many passes without a better residual, rounding is in the way. */
const PATIENCE = 40;

/**
 * Solves the next `count` steps for the parts as projected on the basis. For each part it gives a
 * row for each step, such that the parts times their rows add up to that step's K·u.
 */
export type ProjectedSolver = (
  projected: readonly Matrix[],
  count: number,
  run: Run,
) => Promise<Matrix[]>;

class Basis {
  count = 0;
  private age = 0;
  private readonly allVectors: Matrix;
  private readonly allImages: readonly Matrix[];
  private readonly allProjected: readonly Matrix[];

  constructor(private readonly operator: OperatorSum) {
    this.allVectors = new Matrix(CAPACITY, operator.size);
    this.allImages = operator.traces.map(() => new Matrix(CAPACITY, operator.size));
    this.allProjected = operator.traces.map(() => new Matrix(CAPACITY, CAPACITY));
  }

  /** Orthonormal rows. */
  get vectors(): Matrix {
    return this.allVectors.rowRange(0, this.count);
  }

  get images(): Matrix[] {
    return this.allImages.map((all) => all.rowRange(0, this.count));
  }

  /** V·Kₖ·Vᵀ for each part. */
  projected(): Matrix[] {
    return this.allProjected.map((all) =>
      Matrix.fromRows(range(this.count).map((i) => all.row(i).subarray(0, this.count))),
    );
  }

  /** Leaves of each row what lies outside the basis, in place. */
  removeFrom(rows: Matrix): void {
    if (this.count > 0) rows.addProduct(rows.timesTransposed(this.vectors), this.vectors, -1);
  }

  async extend(vectors: Matrix, run: Run): Promise<void> {
    this.append(vectors, await this.operator.apply(vectors, run));
  }

  /** Keeps only these combinations of its vectors. */
  async restart(combinations: Matrix, run: Run): Promise<void> {
    const [vectors, ...images] = await run.mapSerial([this.vectors, ...this.images], (x) =>
      multiply(combinations, x, run.quiet()),
    );
    this.count = 0;
    this.append(vectors, images);
  }

  catchUp(): void {
    if (this.count > 0) {
      const projected = this.projected();
      this.operator.update(this.vectors, this.images, this.age, projected);
      projected.forEach((part, k) => {
        this.setLastRows(k, part);
      });
    }
    this.age = this.operator.age;
  }

  private append(vectors: Matrix, images: readonly Matrix[]): void {
    const at = this.count * vectors.columns;
    this.allVectors.data.set(vectors.data, at);
    for (const [k, { data }] of images.entries()) this.allImages[k].data.set(data, at);
    this.count += vectors.rows;
    images.forEach((image, k) => {
      this.setLastRows(k, image.timesTransposed(this.vectors));
    });
  }

  /** Of a part's projection, and with them its last columns. */
  private setLastRows(part: number, { rows, columns, data }: Matrix): void {
    const all = this.allProjected[part].data;
    for (let i = columns - rows, at = 0; i < columns; i++) {
      for (let j = 0; j < columns; j++, at++) {
        all[i * CAPACITY + j] = data[at];
        all[j * CAPACITY + i] = data[at];
      }
    }
  }
}

export function krylov(
  operator: OperatorSum,
  { tolerance, maxIterations }: StoppingRule,
  random: () => number,
  foresee: ProjectedSolver,
): Solver {
  const { size } = operator;
  if (size <= CAPACITY) return denseSolver(operator);
  const basis = new Basis(operator);

  /** Random vectors make up for directions that add nothing, so that no eigenvector stays hidden. */
  const grow = async (directions: Matrix | undefined, run: Run): Promise<void> => {
    let fresh = directions && (await orthonormalized(directions, basis, run));
    while (fresh?.rows !== WIDTH) {
      const filled = new Matrix(WIDTH, size);
      const known = fresh?.data ?? [];
      filled.data.set(known);
      for (let at = known.length; at < filled.data.length; at++) filled.data[at] = random();
      fresh = await orthonormalized(filled, basis, run);
    }
    await basis.extend(fresh, run);
  };

  let previous = Infinity;
  return async (run) => {
    basis.catchUp();
    if (basis.count === 0) await grow(undefined, run);
    const history: number[] = [];
    for (;;) {
      const projected = basis.projected();
      const isFull = basis.count + WIDTH > CAPACITY;
      const { values, vectors } = await eigen(
        Matrix.sum(projected),
        run,
        isFull ? KEPT_ON_RESTART : 1,
      );
      const ritz = vectors.transposed();
      const [vector, ...images] = [basis.vectors, ...basis.images].map((rows) =>
        ritz.rowRange(0, 1).times(rows),
      );

      const residual = operator.relativeResidual(vector, images, values[0]);
      history.push(residual);
      const converged = residual <= tolerance;
      const isStuck = history.length - history.indexOf(Math.min(...history)) > PATIENCE;
      if (converged || isStuck || history.length === maxIterations) {
        // A basis sees only WIDTH directions of a repeated eigenvalue, so the search starts afresh.
        if (Math.abs(previous - values[0]) <= TIED * values[0]) basis.count = 0;
        previous = values[0];
        return { vector: vector.data, images: images.map(({ data }) => data), history, converged };
      }
      const steps = await foresee(projected, WIDTH, run);
      const directions = new Matrix(WIDTH, size);
      for (const [k, rows] of steps.entries())
        directions.rowRange(0, rows.rows).addProduct(rows, basis.images[k]);
      // Only their residuals are new; taking the basis out first keeps these from looking like noise.
      await run.checkpoint();
      basis.removeFrom(directions);
      if (isFull) await basis.restart(ritz, run);
      await grow(directions, run);
    }
  };
}

/** Orthonormal rows for what these add to the basis; undefined if they add nothing. */
async function orthonormalized(rows: Matrix, basis: Basis, run: Run): Promise<Matrix | undefined> {
  let current = rows;
  // The second round removes the rounding that the first one has magnified.
  for (let round = 0; round < 2; round++) {
    const scale = new Float64Array(current.rows).map((_, i) => {
      const squares = dot(current.row(i), current.row(i));
      return squares > 0 ? 1 / Math.sqrt(squares) : 0;
    });
    basis.removeFrom(current);
    const overlaps = current.timesTransposed(current).map((x, i, j) => x * scale[i] * scale[j]);
    const { values, vectors } = await eigen(overlaps, run);
    const rank = values.filter((value) => value > DEPENDENT).length;
    if (rank === 0) return undefined;
    const whitening = Matrix.build(
      rank,
      current.rows,
      (k, i) => (vectors.get(i, k) * scale[i]) / Math.sqrt(values[k]),
    );
    current = whitening.times(current);
  }
  return current;
}
