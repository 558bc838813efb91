/*
 * All that the iteration needs of the data: products with Cₜᵤ = XₜXᵤᵀ, for blocks of variables ×
 * observations whose observations are matched in some order.
 */

import { dot, gather, inverseOrder } from "../../core/vector.js";
import { Matrix } from "../../linalg/matrix.js";
import type { DataMatrix } from "../../prepare/data-matrix.js";
import { type SparseRows, type Task, toFeatures, toSamples } from "../../prepare/shared-passes.js";

/** Blocks × blocks: each Cₜᵤ. */
export type CrossProducts = readonly (readonly Matrix[])[];

/** An image is what the other blocks need to know of one block's weights. Vectors are rows. */
export interface Matching {
  /** Block t's weights, from their coordinates in the cross products that gave the start. */
  expand(t: number, coordinates: Matrix): Task<Matrix>;
  /** The same weights come in both forms. */
  variateOf(t: number, dense: Matrix, sparse: SparseRows): Task<Matrix>;
  /** The sum of Cₜᵤwᵤ over the other blocks. */
  gradient(t: number, variates: readonly Matrix[]): Task<Matrix>;
  /** wₜᵀCₜᵤwᵤ. */
  product(t: number, u: number, variates: readonly Matrix[]): number;
}

/** For few variables: every Cₜᵤ is at hand. */
export function byCrossProducts(cross: CrossProducts): Matching {
  return {
    expand: (_, coordinates) => atOnce(coordinates.copy()),
    variateOf: (_, dense) => atOnce(dense),
    gradient: (t, variates) =>
      atOnce(overOthers(t, variates, (variate, u) => variate.times(cross[u][t]))),
    product: (t, u, variates) => dot(variates[t].times(cross[t][u]).data, variates[u].data),
  };
}

/** For many: an image is the variate Xₜᵀwₜ. Observation i of block t is its sample orders[t][i], times factors[t][i]. */
export function byPasses(
  xs: readonly DataMatrix[],
  lifts: readonly Matrix[],
  orders: readonly (Int32Array | undefined)[],
  factors: readonly (Float64Array | undefined)[],
): Matching {
  const scaled = (row: Matrix, t: number): Matrix =>
    factors[t] ? row.copy().scaleColumns(factors[t]) : row;
  const reordered = (row: Matrix, order?: Int32Array): Matrix =>
    order ? new Matrix(1, row.columns, gather(row.data, order)) : row;
  const inverses = orders.map((order) => order && inverseOrder(order));
  return {
    expand: (t, coordinates) => toFeatures(xs[t], coordinates.timesTransposed(lifts[t])),
    async *variateOf(t, _, sparse) {
      return scaled(reordered(yield* toSamples(xs[t], sparse), orders[t]), t);
    },
    gradient: (t, variates) =>
      toFeatures(
        xs[t],
        reordered(
          scaled(
            overOthers(t, variates, (variate) => variate),
            t,
          ),
          inverses[t],
        ),
      ),
    product: (t, u, variates) => dot(variates[t].data, variates[u].data),
  };
}

function overOthers(
  t: number,
  variates: readonly Matrix[],
  term: (variate: Matrix, u: number) => Matrix,
): Matrix {
  const terms = variates.flatMap((variate, u) => (u === t ? [] : [term(variate, u)]));
  return terms.length === 1 ? terms[0] : Matrix.sum(terms);
}

// biome-ignore lint/correctness/useYield: a task that needs no pass
async function* atOnce(result: Matrix): Task<Matrix> {
  return result;
}
