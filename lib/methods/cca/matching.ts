/*
 * All that the iteration needs of the data: products with Cₜᵤ = XₜXᵤᵀ, for blocks of variables ×
 * observations whose observations are matched in some order.
 */

import { dot } from "../../core/vector.js";
import { Matrix } from "../../linalg/matrix.js";
import type { DataMatrix } from "../../prepare/data-matrix.js";
import { type SparseRows, type Task, toFeatures, toSamples } from "../../prepare/shared-passes.js";
import type { Shuffle } from "../../stats/shuffle.js";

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

/** For many: an image is the variate Xₜᵀwₜ, with the block's samples shuffled if it has a shuffle. */
export function byPasses(
  xs: readonly DataMatrix[],
  lifts: readonly Matrix[],
  shuffles: readonly (Shuffle | undefined)[],
): Matching {
  const moved = (row: Matrix, move?: (column: Matrix) => Matrix): Matrix =>
    move ? new Matrix(1, row.columns, move(new Matrix(row.columns, 1, row.data)).data) : row;
  return {
    expand: (t, coordinates) => toFeatures(xs[t], coordinates.timesTransposed(lifts[t])),
    async *variateOf(t, _, sparse) {
      return moved(yield* toSamples(xs[t], sparse), shuffles[t]?.apply);
    },
    gradient: (t, variates) =>
      toFeatures(
        xs[t],
        moved(
          overOthers(t, variates, (variate) => variate),
          shuffles[t]?.applyTransposed,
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
