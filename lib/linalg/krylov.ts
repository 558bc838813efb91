/*
 * A block Krylov method: the basis grows by the residuals of its leading Ritz vectors, and restarts
 * from the best of them when full. Deflation changes the operator by a low rank, so one basis serves
 * every eigenvector, and what it has learnt about the next ones is kept.
 */

import type { Run } from "../core/run.js";
import { eigen } from "./eigen.js";
import type { StoppingRule } from "./joint-diagonalization.js";
import { Matrix } from "./matrix.js";
import type { OperatorSum, Solver } from "./operator-sum.js";
import { dot } from "./vector.js";

/** Eight vectors fill a cache line, so a pass with them costs little more than a pass with one. */
const WIDTH = 8;
const CAPACITY = 64;
const KEPT_ON_RESTART = 32;
/** A new direction is noise if less than this share of its square is outside the basis. */
const DEPENDENT = 1e-13;

class Basis {
  count = 0;
  private age = 0;
  private readonly allVectors: Matrix;
  private readonly allImages: readonly Matrix[];
  /** The upper triangle of V·K·Vᵀ. */
  private readonly projected: Matrix;

  constructor(private readonly operator: OperatorSum) {
    const capacity = Math.min(operator.size, CAPACITY);
    this.allVectors = new Matrix(capacity, operator.size);
    this.allImages = operator.traces.map(() => new Matrix(capacity, operator.size));
    this.projected = new Matrix(capacity, capacity);
  }

  /** Orthonormal rows. */
  get vectors(): Matrix {
    return this.allVectors.topRows(this.count);
  }

  get images(): Matrix[] {
    return this.allImages.map((all) => all.topRows(this.count));
  }

  projection(): Matrix {
    const projection = new Matrix(this.count, this.count);
    for (let i = 0; i < this.count; i++) {
      projection.row(i).set(this.projected.row(i).subarray(0, this.count));
    }
    return projection;
  }

  async extend(vectors: Matrix, run: Run): Promise<void> {
    this.append(vectors, await this.operator.apply(vectors, run));
  }

  /** Keeps only these combinations of its vectors. */
  restart(combinations: Matrix): void {
    const [vectors, ...images] = [this.vectors, ...this.images].map((x) => combinations.times(x));
    this.count = 0;
    this.append(vectors, images);
  }

  catchUp(): void {
    if (this.count > 0) {
      this.operator.update(this.vectors, this.images, this.age);
      this.project(this.images);
    }
    this.age = this.operator.age;
  }

  private append(vectors: Matrix, images: readonly Matrix[]): void {
    const at = this.count * vectors.columns;
    this.allVectors.data.set(vectors.data, at);
    for (const [k, { data }] of images.entries()) this.allImages[k].data.set(data, at);
    this.count += vectors.rows;
    this.project(images);
  }

  /** Fills the projection's columns for the last vectors, which have these images. */
  private project(images: readonly Matrix[]): void {
    const columns = images
      .map((image) => this.vectors.timesTransposed(image))
      .reduce((total, part) => total.plus(part));
    for (let i = 0; i < this.count; i++) {
      this.projected.row(i).set(columns.row(i), this.count - columns.columns);
    }
  }
}

export function krylov(
  operator: OperatorSum,
  { tolerance, maxIterations }: StoppingRule,
  normal: () => number,
): Solver {
  const { size } = operator;
  const basis = new Basis(operator);
  const fitsWhole = size <= CAPACITY;

  const grow = async (directions: Matrix, run: Run): Promise<void> => {
    const fresh = await orthonormalized(directions, basis, run);
    await (fresh ? basis.extend(fresh, run) : grow(Matrix.build(WIDTH, size, normal), run));
  };

  return async (run) => {
    basis.catchUp();
    if (basis.count === 0 && fitsWhole) await basis.extend(Matrix.identity(size), run);
    if (basis.count === 0) await grow(Matrix.build(WIDTH, size, normal), run);

    const history: number[] = [];
    for (;;) {
      const isFull = basis.count + WIDTH > CAPACITY;
      const wanted = fitsWhole ? 1 : Math.min(isFull ? KEPT_ON_RESTART : WIDTH, basis.count);
      const { values, vectors } = await eigen(basis.projection(), run, wanted);
      const combinations = vectors.transposed();
      const leading = combinations.topRows(Math.min(WIDTH, wanted));
      const residuals = leading.map((x, i) => -values[i] * x).times(basis.vectors);
      for (const image of basis.images) residuals.addProduct(leading, image);

      const residual = operator.relativeResidual(residuals.row(0), values[0]);
      history.push(residual);
      const converged = fitsWhole || residual <= tolerance;
      if (converged || history.length === maxIterations) {
        const [vector, ...images] = [basis.vectors, ...basis.images].map(
          (rows) => leading.topRows(1).times(rows).data,
        );
        return { vector, images, history, converged };
      }
      if (isFull) basis.restart(combinations);
      await grow(residuals, run);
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
    if (basis.count > 0)
      current.addProduct(current.timesTransposed(basis.vectors), basis.vectors, -1);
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
