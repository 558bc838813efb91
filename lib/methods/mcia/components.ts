/* The NIPALS step and its deflation, in sample space. Every solver ends in this one step. */

import type { Run } from "../../core/run.js";
import { dot, sum } from "../../core/vector.js";
import { denseSolver } from "../../linalg/dense-solver.js";
import type { ProjectedSolver } from "../../linalg/krylov.js";
import { Matrix } from "../../linalg/matrix.js";
import { type Eigenpair, OperatorSum, type Solver } from "../../linalg/operator-sum.js";
import { signsOf } from "../decomposition.js";

/** A block with less than this share of its variance along a direction has only rounding there. */
const EXHAUSTED = 1e-11;
/** A component with less than this share of the largest block's variance cannot be resolved. */
export const RESOLUTION = 1e-10;

interface BlockPart {
  /** w: the squares add up to 1 over the blocks. */
  readonly weight: number;
  /** The block's sum of squares along the global score. */
  readonly squares: number;
  /** f. */
  readonly score: Float64Array;
  /** c, such that the loading a is the scaled block times c. */
  readonly coefficients: Float64Array;
}

export interface Component extends Pick<Eigenpair, "history" | "converged"> {
  /** q = Σ w·f. */
  readonly score: Float64Array;
  readonly parts: readonly BlockPart[];
}

/** Up to `count` components: fewer if every block runs out of rank. */
export async function extractComponents(
  operator: OperatorSum,
  solver: Solver,
  count: number,
  deflation: "block" | "global",
  run: Run,
): Promise<Component[]> {
  const components: Component[] = [];
  while (components.length < count) {
    const scale = Math.max(...operator.liveTraces);
    if (scale === 0) break;
    const { history, converged, ...pair } = await solver(run.quiet());
    const { vector: u, images } = withSign(pair);

    // a = X·u/s has unit length for s² = uᵀK·u, and then f = Xᵀa = K·u/s.
    const squares = images.map((image, k) => {
      const along = dot(u, image);
      return along > EXHAUSTED * operator.traces[k] ? along : 0;
    });
    const strengths = squares.map(Math.sqrt);
    const norm = Math.hypot(...strengths);
    if (norm ** 2 <= RESOLUTION * scale) break;

    const parts = strengths.map((s, k): BlockPart => {
      const [l, f] = [u, images[k]].map((vector) => scaledBy(vector, s > 0 ? 1 / s : 0));
      const coefficients = operator.undeflated(k, l);
      if (deflation === "global") operator.deflate(k, u, u, images[k]);
      else operator.deflate(k, l, f, f);
      return { weight: s / norm, squares: squares[k], score: f, coefficients };
    });
    const weights = Matrix.fromRows([parts.map(({ weight }) => weight)]);
    const score = weights.times(Matrix.fromRows(parts.map((part) => part.score))).data;
    components.push({ score, parts, history, converged });
    run.report(components.length / count);
  }
  run.report(1);
  return components;
}

/** The same steps, solved exactly on the small problem that a Krylov basis sees. */
export function projectedSolver(
  whole: OperatorSum,
  deflation: "block" | "global",
): ProjectedSolver {
  return async (projected, count, run) => {
    const operator = new OperatorSum(projected[0].rows, whole.liveTraces, async (vectors) =>
      projected.map((part) => vectors.times(part)),
    );
    const components = await extractComponents(
      operator,
      denseSolver(operator),
      count,
      deflation,
      run,
    );
    // K·u = Σ s·f, and f = Kₖ·c, up to a part that lies in the basis.
    const rowsFor = (k: number): Float64Array[] =>
      components.map(({ parts }) => scaledBy(parts[k].coefficients, Math.sqrt(parts[k].squares)));
    return components.length === 0 ? [] : projected.map((_, k) => Matrix.fromRows(rowsFor(k)));
  };
}

/**
 * What turns Σ w·Xᵀa, taken on data that is not deflated, into the scores. After global deflation
 * those sums still hold a share of each earlier score, which cancels only if every block takes part.
 */
export function withoutEarlierShares(
  components: readonly Component[],
  deflation: "block" | "global",
): Matrix {
  const rows = Matrix.identity(components.length);
  if (deflation === "block") return rows;
  components.forEach(({ parts }, j) => {
    for (const [l, earlier] of components.slice(0, j).entries()) {
      const share = sum(
        parts.map(
          ({ weight, coefficients }, k) =>
            weight * earlier.parts[k].weight * dot(earlier.parts[k].score, coefficients),
        ),
      );
      for (let i = 0; i <= l; i++) rows.row(j)[i] -= share * rows.get(l, i);
    }
  });
  return rows.transposed();
}

function withSign({ vector, images }: Pick<Eigenpair, "vector" | "images">): {
  vector: Float64Array;
  images: Float64Array[];
} {
  const [sign] = signsOf(new Matrix(vector.length, 1, vector));
  return { vector: scaledBy(vector, sign), images: images.map((image) => scaledBy(image, sign)) };
}

function scaledBy(vector: Float64Array, factor: number): Float64Array {
  return new Matrix(1, vector.length, vector).scaled(factor).data;
}
