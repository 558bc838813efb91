/* A samples × samples Gram matrix G, with each sample divided by the root of its noise: S = WGW. */

import type { Run } from "../../core/run.js";
import { positiveInverse } from "../../linalg/inverse.js";
import { Matrix } from "../../linalg/matrix.js";
import { multiply } from "../../linalg/multiply.js";
import type { SelectedBlock } from "../../prepare/select.js";
import { spanOf } from "../../stats/basis.js";

/** For B = WA and Z = B(BᵀB)⁻¹, the projector P = I − ZBᵀ leaves PSP = S − ZYᵀ − YZᵀ. */
interface Removal {
  readonly w: Float64Array;
  readonly b: Matrix;
  readonly z: Matrix;
  readonly y: Matrix;
}

export function meanDirection(samples: number): Matrix {
  return Matrix.build(samples, 1, () => 1);
}

/** Columns over the samples in which one of these blocks cannot vary. */
export function lostIn(blocks: readonly Pick<SelectedBlock, "x" | "removed">[]): Matrix {
  const removed = blocks.flatMap((block) => block.removed?.directions ?? []);
  return removed.length > 0
    ? spanOf(Matrix.fromBlocks([removed]))
    : meanDirection(blocks[0].x.columns);
}

/** PSP: what is left of S without the `directions` A, which are columns over the samples. */
export async function whitenedGram(
  gram: Matrix,
  noise: Float64Array,
  directions: Matrix,
  run: Run,
): Promise<Matrix> {
  const { w, z, y } = await removal(gram, noise, directions, run);
  const [left, right] = [Matrix.fromBlocks([[z, y]]), Matrix.fromBlocks([[y, z]]).transposed()];
  await run.checkpoint();
  return gram.copy().scaleRows(w).scaleColumns(w).addProduct(left, right, -1);
}

/** For each sample, the diagonals of PSP and of P: what is left of its variance, and of its dimension. */
export async function leftOfSamples(
  gram: Matrix,
  noise: Float64Array,
  directions: Matrix,
  run: Run,
): Promise<{ variance: Float64Array; dimension: Float64Array }> {
  const { b, z, y } = await removal(gram, noise, directions, run);
  return {
    variance: z.rowProducts(y).map((taken, j) => gram.get(j, j) / noise[j] - 2 * taken),
    dimension: z.rowProducts(b).map((leverage) => 1 - leverage),
  };
}

export function weightsOf(noise: Float64Array): Float64Array {
  return noise.map((variance) => 1 / Math.sqrt(variance));
}

async function removal(
  gram: Matrix,
  noise: Float64Array,
  directions: Matrix,
  run: Run,
): Promise<Removal> {
  const w = weightsOf(noise);
  const b = directions.copy().scaleRows(w);
  const inner = (left: Matrix, right: Matrix): Promise<Matrix> =>
    multiply(left, right, run, { transposeA: true });
  const z = await multiply(b, positiveInverse(await inner(b, b)), run);
  const sb = (await multiply(gram, b.copy().scaleRows(w), run)).scaleRows(w);
  return { w, b, z, y: sb.plus(await multiply(z, await inner(b, sb), run), -0.5) };
}
