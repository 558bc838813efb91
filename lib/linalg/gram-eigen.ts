/* Where X has far fewer rows than columns, XᵀX has a low rank, and its eigenproblem shrinks to that size. */

import type { Run } from "../core/run.js";
import { decreasingOrder, inverseRoot } from "../core/vector.js";
import { type Eigen, eigen } from "./eigen.js";
import { Matrix } from "./matrix.js";
import { multiply } from "./multiply.js";

/** Below this size the whole eigenproblem takes a few milliseconds. */
const SMALLEST_TO_SHRINK = 256;
/** A pivot may be this much smaller than the best one, at little cost in accuracy. */
const PIVOTS = { batch: 32, leastShare: 0.25 };

/** As `eigen`, for XᵀX where X has so many `rows`. Vectors beyond its rank may be 0. */
export async function gramEigen(
  gram: Matrix,
  rows: number,
  run: Run,
  leading = gram.rows,
): Promise<Eigen> {
  const size = gram.rows;
  if (size < SMALLEST_TO_SHRINK || 2 * rows > size) return eigen(gram, run, leading);

  // With XᵀX = LᵀL and LLᵀ = UΛUᵀ, its eigenvectors are LᵀU·Λ^(−1/2).
  const l = await choleskyRows(gram, rows, run.quiet());
  const outer = await multiply(l, l, run.quiet(), { transposeB: true });
  const small = await eigen(outer, run, Math.min(leading, rows));
  const values = new Float64Array(size);
  values.set(small.values.map((value) => Math.max(value, 0)));
  if (leading === 0) return { values, vectors: new Matrix(size, 0) };
  const weights = small.vectors.scaleColumns(small.values.map(inverseRoot));
  const padded = Matrix.fromBlocks([[weights, new Matrix(rows, leading - weights.columns)]]);
  return { values, vectors: await multiply(l, padded, run.quiet(), { transposeA: true }) };
}

/** L with LᵀL = S, by Cholesky's method with pivoting. Its rows are 0 once only rounding is left. */
async function choleskyRows(s: Matrix, rank: number, run: Run): Promise<Matrix> {
  const l = new Matrix(rank, s.columns);
  const left = s.diagonal();
  const rounding = Number.EPSILON * largestOf(left);
  for (let k = 0; k < rank && largestOf(left) > rounding; ) {
    // One product prepares a batch of likely pivots, which is several times faster than one for each.
    const batch = decreasingOrder(left).slice(0, PIVOTS.batch);
    const [first, known] = [k, l.rowRange(0, k)];
    const taken = await multiply(known.pickColumns(batch), known, run, { transposeA: true });
    const prepared = s.pickRows(batch).minus(taken);
    for (; k < rank; k++) {
      await run.checkpoint();
      const [best] = decreasingOrder(batch.map((j) => left[j]));
      const pivot = batch[best];
      if (left[pivot] <= Math.max(rounding, PIVOTS.leastShare * largestOf(left))) break;
      const [since, row] = [l.rowRange(first, k - first), l.rowRange(k, 1)];
      row.data.set(prepared.row(best));
      row.addProduct(new Matrix(1, since.rows, since.column(pivot)), since, -1);
      const factor = 1 / Math.sqrt(left[pivot]);
      for (let j = 0; j < left.length; j++) {
        row.data[j] *= factor;
        left[j] -= row.data[j] * row.data[j];
      }
      left[pivot] = 0;
    }
  }
  return l;
}

function largestOf(values: Float64Array): number {
  let largest = 0;
  for (let j = 0; j < values.length; j++) if (values[j] > largest) largest = values[j];
  return largest;
}
