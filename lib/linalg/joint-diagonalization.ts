import type { Run } from "../core/run.js";
import { Matrix } from "./matrix.js";

/**
 * Symmetric matrices of one size, held entry by entry: `stack[a][b]` lists entry (a, b) of every
 * matrix, and is the same array as `stack[b][a]`.
 */
export type SymmetricStack = readonly (readonly Float64Array[])[];

export interface Convergence {
  readonly converged: boolean;
  /** 0 for a method that does not iterate. */
  readonly iterations: number;
}

export interface StoppingRule {
  readonly tolerance: number;
  readonly maxIterations: number;
}

/**
 * The rotation V that makes every VᵀCV as diagonal as it can be, by Jacobi sweeps from the identity
 * (Cardoso and Souloumiac 1996). Stops when no rotation has a sine above the tolerance.
 * Overwrites the stack with the rotated matrices.
 */
export async function jointlyDiagonalize(
  stack: SymmetricStack,
  { tolerance, maxIterations }: StoppingRule,
  run: Run,
): Promise<Convergence & { rotation: Matrix }> {
  const size = stack.length;
  const axes = Matrix.identity(size);
  let iterations = 0;
  let converged = false;
  while (!converged && iterations < maxIterations) {
    iterations++;
    converged = true;
    for (let p = 0; p < size - 1; p++) {
      for (let q = p + 1; q < size; q++) {
        const angle = bestAngle(stack[p][p], stack[q][q], stack[p][q]);
        const [cos, sin] = [Math.cos(angle), Math.sin(angle)];
        if (Math.abs(sin) <= tolerance) continue;
        converged = false;
        rotatePlane(stack[p][p], stack[q][q], stack[p][q], cos, sin);
        for (let r = 0; r < size; r++) {
          if (r !== p && r !== q) rotate(stack[p][r], stack[q][r], cos, sin);
        }
        rotate(axes.row(p), axes.row(q), cos, sin);
      }
      await run.checkpoint();
    }
  }
  return { rotation: axes.transposed(), converged, iterations };
}

function bestAngle(pp: Float64Array, qq: Float64Array, pq: Float64Array): number {
  let cross = 0;
  let excess = 0;
  for (let k = 0; k < pq.length; k++) {
    const on = pp[k] - qq[k];
    const off = 2 * pq[k];
    cross += on * off;
    excess += on * on - off * off;
  }
  return Math.atan2(2 * cross, excess) / 4;
}

function rotate(x: Float64Array, y: Float64Array, cos: number, sin: number): void {
  for (let k = 0; k < x.length; k++) {
    const a = x[k];
    const b = y[k];
    x[k] = cos * a + sin * b;
    y[k] = cos * b - sin * a;
  }
}

/** The entries that lie in both rotated rows and both rotated columns turn by twice the angle. */
function rotatePlane(
  pp: Float64Array,
  qq: Float64Array,
  pq: Float64Array,
  cos: number,
  sin: number,
): void {
  const cos2 = cos * cos - sin * sin;
  const sin2 = 2 * cos * sin;
  for (let k = 0; k < pq.length; k++) {
    const middle = (pp[k] + qq[k]) / 2;
    const gap = (pp[k] - qq[k]) / 2;
    const turnedGap = cos2 * gap + sin2 * pq[k];
    pq[k] = cos2 * pq[k] - sin2 * gap;
    pp[k] = middle + turnedGap;
    qq[k] = middle - turnedGap;
  }
}
