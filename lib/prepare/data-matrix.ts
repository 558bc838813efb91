import type { Run } from "../core/run.js";
import { range } from "../core/vector.js";
import type { Pair } from "../linalg/joint-diagonalization.js";
import { Matrix } from "../linalg/matrix.js";
import type { Dense, FeatureMoments, Residuals, View } from "../native/addon.js";
import { runJob } from "../native/jobs.js";
import {
  columnCount,
  emptyMoments,
  isSparse,
  pickColumns,
  pickRows,
  readView,
  rowCount,
  rowMoments,
  rowRange,
  termCount,
  viewOf,
} from "../native/storage.js";
import type { PassCache } from "./cache.js";

/** The kernels need this many rows of scratch below a sum, and one for each term of a design. */
const SCRATCH_ROWS = 2;
const SMALL_BLOCK = { bytes: 128e6, ofBudget: 1 / 32 };

/** Entry (i, j) becomes (x − center[i])·scale[i] − weight[i]·shift[j]. */
export type AffineMap = Pick<View, "center" | "scale" | "weight" | "shift">;

/** Each feature's least squares on a basis, over the samples that it has. */
export interface Regression extends Residuals {
  /** X·factor, with each feature centred and its gaps at their fitted values. */
  readonly products: Matrix;
  /** Features × pairs: what its gaps take from the inner product of each pair of the factor's columns. */
  readonly losses: Matrix;
}

/**
 * A block X of features × samples, dense or sparse, that stays where it is stored. Choosing, filling
 * and scaling cost nothing: each product is one pass, which applies them to a chunk at a time.
 */
export class DataMatrix {
  constructor(
    /** For this folder alone. */
    readonly view: View,
    readonly cache?: PassCache,
  ) {}

  static of(matrix: Dense): DataMatrix {
    return new DataMatrix(viewOf(matrix));
  }

  get rows(): number {
    return rowCount(this.view);
  }

  get columns(): number {
    return columnCount(this.view);
  }

  get isSparse(): boolean {
    return isSparse(this.view.storage);
  }

  /** These features, in this order. Such parts are many, so their passes are not kept. */
  pickRows(rows: Int32Array): DataMatrix {
    return new DataMatrix(pickRows(this.view, rows));
  }

  /** These samples, in this order. */
  pickColumns(columns: Int32Array): DataMatrix {
    return new DataMatrix(pickColumns(this.view, columns));
  }

  /** Up to `count` features from `first` on. */
  rowRange(first: number, count: number): DataMatrix {
    return new DataMatrix(rowRange(this.view, first, count));
  }

  cachedIn(cache: PassCache | undefined): DataMatrix {
    return new DataMatrix(this.view, cache);
  }

  /** The stored values less coefficients·designᵀ, before any gap is filled. */
  lessEffects(coefficients: Matrix, design: Matrix): DataMatrix {
    const effects = { coefficients: coefficients.data, design: design.transposed().data };
    return new DataMatrix({ ...this.view, ...effects }, this.cache);
  }

  /** Features × terms, as `lessEffects` had them. */
  get coefficients(): Matrix {
    return new Matrix(this.rows, termCount(this.view), this.view.coefficients);
  }

  /** With each feature's gaps at this value or, without one, as NaN. */
  filled(fill: Float64Array | undefined): DataMatrix {
    return new DataMatrix({ ...this.view, fill }, this.cache);
  }

  /** The stored values under this map, in place of any earlier one. */
  mapped({ center, scale, weight, shift }: AffineMap): DataMatrix {
    return new DataMatrix({ ...this.view, center, scale, weight, shift }, this.cache);
  }

  /** diag(factors)·X. */
  scaledRows(factors: Float64Array): DataMatrix {
    const { scale, weight, shift } = this.view;
    const scaled = (list?: Float64Array): Float64Array =>
      list?.map((x, i) => x * factors[i]) ?? factors;
    return new DataMatrix({ ...this.view, scale: scaled(scale), weight: shift && scaled(weight) });
  }

  /** X less a level for each sample. Not for column profiles, which have had theirs taken. */
  lessSampleLevels(shift: Float64Array | undefined): DataMatrix {
    return shift ? new DataMatrix({ ...this.view, shift }, this.cache) : this;
  }

  /** For many passes: a small dense block is read and normalised once. */
  async heldIfSmall(run: Run): Promise<DataMatrix> {
    const most = Math.min(SMALL_BLOCK.bytes, SMALL_BLOCK.ofBudget * run.budget);
    if (8 * this.rows * this.columns > most || this.isSparse) return this;
    return this.once("copy", async () => DataMatrix.of(await this.read(run)).cachedIn(this.cache));
  }

  /** What depends on these values alone, from the cache if it is there. */
  once<Result>(kind: string, compute: () => Promise<Result>): Promise<Result> {
    return this.cache?.once(kind, [this.view], compute) ?? compute();
  }

  async read(run: Run): Promise<Matrix> {
    const { rows, columns, data } = await readView(this.view, run);
    return new Matrix(rows, columns, data);
  }

  /** Of a block that is not mapped. */
  moments(run: Run): Promise<FeatureMoments> {
    return this.once("moments", () => rowMoments(this.view, run));
  }

  /** The basis is orthonormal, and spans the intercept. With `pairs`, the factor is at right angles to it. */
  async regression(
    basis: Matrix,
    factor: Matrix,
    run: Run,
    pairs: readonly Pair[] = [],
  ): Promise<Regression> {
    const residuals = emptyResiduals(this.rows);
    const [products, losses] = [factor.columns, pairs.length].map(
      (width) => new Matrix(this.rows, width),
    );
    const ofPairs = pairs.length > 0 && {
      pairs: Int32Array.from(pairs.flat()),
      losses: losses.data,
    };
    const out = { products: products.data, ...residuals, ...ofPairs };
    await runJob("regression", { block: this.view, basis, factor, ...out }, run);
    return { ...residuals, products, losses };
  }

  /**
   * X less coefficients·designᵀ, where the coefficients are each feature's coordinates on the basis, times this map.
   * The same pass gives its moments.
   */
  async adjusted(
    basis: Matrix,
    toCoefficients: Matrix,
    design: Matrix,
    run: Run,
  ): Promise<{ x: DataMatrix; fit: Residuals; moments: FeatureMoments }> {
    const coefficients = new Matrix(this.rows, design.columns);
    const x = this.lessEffects(coefficients, design);
    const [fit, moments] = [emptyResiduals(this.rows), emptyMoments(this.view)];
    const effects = {
      toCoefficients,
      design: design.transposed().data,
      coefficients: coefficients.data,
    };
    await runJob("adjustment", { block: this.view, basis, ...effects, fit, moments }, run);
    // A feature that the design wholly explains is constant. Standardising must not magnify its rounding errors.
    for (let i = fit.squares.indexOf(0); i >= 0; i = fit.squares.indexOf(0, i + 1)) {
      const size = moments.means[i] ** 2 + coefficients.rowRange(i, 1).sumOfSquares();
      if (moments.squares[i] <= 1e-24 * this.columns * size) moments.squares[i] = 0;
    }
    x.cache?.remember("moments", [x.view], moments);
    return { x, fit, moments };
  }

  /** X·B. */
  async times(b: Matrix, run: Run): Promise<Matrix> {
    const out = new Matrix(this.rows, b.columns);
    const targets = [{ offset: new Float64Array(b.columns), out: out.data }];
    const innerProducts = new Float64Array(1);
    await runJob("project", { blocks: [this.view], basis: b, targets, innerProducts }, run);
    return out;
  }

  /** Xᵀ·A. */
  transposedTimes(a: Matrix, run: Run): Promise<Matrix> {
    return this.overSamples("transposedProduct", a, run);
  }

  /** XᵀX·B, without XᵀX. */
  gramTimes(b: Matrix, run: Run): Promise<Matrix> {
    return this.overSamples("gramProduct", b, run);
  }

  /** XᵀY, for a block with the same features. */
  cross(other: DataMatrix, run: Run): Promise<Matrix> {
    const [x, y] = [this.view, other.view];
    const pass = async (): Promise<Matrix> => {
      const sum = new Matrix(this.columns, other.columns);
      await runJob(
        "crossProduct",
        { x, y, sum: sum.data },
        run.limitThreadsByMemory(sum.data.byteLength),
      );
      return sum;
    };
    return (other.cache && this.cache?.once("cross", [x, y], pass)) ?? pass();
  }

  /** YᵀY for `count` matrices Y, each of them X·B with every row shuffled on its own. */
  async shuffledGrams(b: Matrix, count: number, seed: number, run: Run): Promise<Matrix[]> {
    const sums = range(count).map(() => new Matrix(b.columns, b.columns));
    const request = { block: this.view, factor: b, seed, sums };
    await runJob("shuffledGrams", request, run.limitThreadsByMemory(8 * count * b.columns ** 2));
    return sums;
  }

  async sumOfSquares(run: Run): Promise<number> {
    const sum = new Float64Array(1);
    await runJob("squares", { block: this.view, sum }, run);
    return sum[0];
  }

  /** For each feature, its squares summed with these weights of the samples. */
  async weightedSquares(weights: Float64Array, run: Run): Promise<Float64Array> {
    const out = new Float64Array(this.rows);
    await runJob("rowSquares", { block: this.view, weights, out }, run);
    return out;
  }

  private async overSamples(
    job: "gramProduct" | "transposedProduct",
    factor: Matrix,
    run: Run,
  ): Promise<Matrix> {
    const sum = new Matrix(this.columns + SCRATCH_ROWS + termCount(this.view), factor.columns);
    await runJob(
      job,
      { block: this.view, factor, sum: sum.data },
      run.limitThreadsByMemory(sum.data.byteLength),
    );
    return sum.rowRange(0, this.columns);
  }
}

function emptyResiduals(rows: number): Residuals {
  const [missing, squares, freedom] = range(3).map(() => new Float64Array(rows));
  return { missing, squares, freedom };
}
