/* Penalised matrix decomposition (Witten, Tibshirani and Hastie 2009), for two blocks or more. */

import type { Run } from "../../core/run.js";
import { inverseRoot, mean, pairsOf, range, sum } from "../../core/vector.js";
import { eigen, eigenvalues } from "../../linalg/eigen.js";
import { type Convergence, StepCounter, type StoppingRule } from "../../linalg/iteration.js";
import { Matrix } from "../../linalg/matrix.js";
import { gram, multiply } from "../../linalg/multiply.js";
import type { SparseRows, Task } from "../../prepare/shared-passes.js";
import type { CrossProducts, Matching } from "./matching.js";
import type { Thresholded, Thresholder } from "./threshold.js";

/** From step to step, a threshold seldom falls below this share of itself. */
const THRESHOLD_KEPT = 0.9;

/** One canonical vector for each block. */
export interface Canonical extends Convergence {
  /** For each block: of unit length. */
  readonly weights: readonly SparseRows[];
  /** Blocks × blocks: what deflation takes from each Cₜᵤ is this times wₜwᵤᵀ. */
  readonly taken: Matrix;
  /** d: the above, summed over the pairs of blocks. */
  readonly covariance: number;
  /** Of the variates, averaged over the pairs of blocks. */
  readonly correlation: number;
}

export interface Search extends StoppingRule {
  /** For each block, the most L1 norm of its weights. */
  readonly bounds: readonly number[];
  readonly thresholder: Thresholder;
  /** Deflation also keeps each block's weights away from its earlier ones. */
  readonly projects: boolean;
}

/**
 * For each block, components × its variables: the leading eigenvectors of the matrix of all Cₜᵤ with
 * t ≠ u. For two blocks these are C's singular vectors, and so the unpenalised solution itself.
 */
export async function startsOf(cross: CrossProducts, count: number, run: Run): Promise<Matrix[]> {
  if (cross.length === 2) {
    const { vectors } = await eigen(await gram(cross[0][1], run), run, count);
    return [(await multiply(cross[0][1], vectors, run)).transposed(), vectors.transposed()];
  }
  const between = cross.map((row, t) =>
    row.map((c, u) => (t === u ? new Matrix(c.rows, c.columns) : c)),
  );
  const { vectors } = await eigen(Matrix.fromBlocks(between), run, count);
  return vectors.splitRows(cross.map(([{ rows }]) => rows)).map((part) => part.transposed());
}

/** The d of two unpenalised blocks, without their vectors. */
export async function singularValues(c: Matrix, count: number, run: Run): Promise<number[]> {
  const squares = await eigenvalues(await gram(c, run), run);
  return range(count).map((k) => Math.sqrt(Math.max(0, squares[k])));
}

/** One component for each row of the starts, each after deflation by those before it. */
export async function* canonicalVectors(
  matching: Matching,
  starts: readonly Matrix[],
  search: Search,
  run: Run,
): Task<Canonical[]> {
  const found: Canonical[] = [];
  const count = starts[0].rows;
  for (let k = 0; k < count; k++) {
    const start = starts.map((own) => own.rowRange(k, 1));
    found.push(yield* nextCanonical(matching, start, found, search, run.part(k, count)));
  }
  return found;
}

async function* nextCanonical(
  matching: Matching,
  start: readonly Matrix[],
  earlier: readonly Canonical[],
  { bounds, thresholder, projects, ...rule }: Search,
  run: Run,
): Task<Canonical> {
  const blocks = range(start.length);
  const weights: Thresholded[] = [];
  const variates: Matrix[] = [];
  /** For each block, its weights' inner products with its earlier ones. */
  const overlaps: number[][] = [];

  /** Gives the L1 distance moved. */
  async function* settle(t: number, direction: Matrix, bound: number): Task<number> {
    const before = weights[t];
    weights[t] = await thresholder.apply(
      direction.data,
      bound,
      THRESHOLD_KEPT * (before?.delta ?? 0),
      run,
    );
    const moved = before ? distance(before, weights[t], direction.data) : 0;
    overlaps[t] = earlier.map((other) => sparseDot(other.weights[t], direction.data));
    variates[t] = yield* matching.variateOf(t, direction, weights[t]);
    return moved;
  }

  // The first block is the first to move, so it needs no start.
  for (const t of blocks.slice(1)) yield* settle(t, yield* matching.expand(t, start[t]), Infinity);
  const steps = new StepCounter(rule, run);
  while (steps.goesOn) {
    const moves: number[] = [];
    for (const t of blocks) {
      const direction = yield* matching.gradient(t, variates);
      for (const [j, other] of earlier.entries()) {
        const share = sum(
          blocks.map((u) => (u === t ? 0 : other.taken.get(t, u) * overlaps[u][j])),
        );
        addSparse(direction.data, other.weights[t], -share);
      }
      for (const { weights } of projects ? earlier : [])
        addSparse(direction.data, weights[t], -sparseDot(weights[t], direction.data));
      moves.push(yield* settle(t, direction, bounds[t]));
    }
    await steps.step(Math.max(...moves.slice(1)));
  }

  const products = Matrix.build(blocks.length, blocks.length, (t, u) =>
    matching.product(t, u, variates),
  );
  const alreadyTaken = (t: number, u: number): number =>
    sum(earlier.map((other, j) => other.taken.get(t, u) * overlaps[t][j] * overlaps[u][j]));
  const taken = products.map((x, t, u) => x - alreadyTaken(t, u));
  const scales = products.diagonal().map(inverseRoot);
  const pairs = pairsOf(blocks.length);
  return {
    weights,
    taken,
    covariance: sum(pairs.map(([t, u]) => taken.get(t, u))),
    correlation: mean(pairs.map(([t, u]) => products.get(t, u) * scales[t] * scales[u])),
    ...steps.convergence,
  };
}

function sparseDot({ rows, values: { data } }: SparseRows, dense: Float64Array): number {
  let total = 0;
  for (let i = 0; i < rows.length; i++) total += data[i] * dense[rows[i]];
  return total;
}

function addSparse(
  dense: Float64Array,
  { rows, values: { data } }: SparseRows,
  factor: number,
): void {
  for (let i = 0; i < rows.length; i++) dense[rows[i]] += factor * data[i];
}

/** ‖after − before‖₁, where `dense` holds `after` as well. */
function distance(before: SparseRows, after: SparseRows, dense: Float64Array): number {
  let total = 0;
  for (let i = 0; i < after.rows.length; i++) total += Math.abs(after.values.data[i]);
  for (let i = 0; i < before.rows.length; i++) {
    const now = dense[before.rows[i]];
    total += Math.abs(now - before.values.data[i]) - Math.abs(now);
  }
  return total;
}
