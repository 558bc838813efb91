/* The leading eigenvectors of a positive semidefinite K that is known only by its products, by block Lanczos with restarts. */

import type { Run } from "../core/run.js";
import { inverseRoot } from "../core/vector.js";
import { compressedBlockOf } from "./compressed-block.js";
import type { Eigen } from "./eigen.js";
import { eigen } from "./eigen.js";
import { Matrix } from "./matrix.js";
import { gram, multiply } from "./multiply.js";

/** Blocks of vectors in the basis before it is cut back to one. */
const DEPTH = 5;
const MOST_PRODUCTS = 24;
/** Of ‖K·v − λ·v‖/λ. */
const TOLERANCE = 1e-8;

export interface LeadingEigen extends Eigen {
  /** How many of the vectors have converged. Those among the nearly equal eigenvalues of noise may not. */
  readonly resolved: number;
}

/** As many pairs as `start` has columns, or as K has rank. It stops once `needed` of them have converged. */
export async function lanczos(
  times: (b: Matrix, run: Run) => Promise<Matrix>,
  start: Matrix,
  needed: number,
  run: Run,
): Promise<LeadingEigen> {
  const quiet = run.quiet();
  let blocks: Matrix[] = [];
  let projected = new Matrix(0, 0);
  let fresh = await orthonormalColumns(start, [], quiet);
  for (let products = 1; ; products++) {
    const image = await times(fresh, run.part(products - 1, MOST_PRODUCTS));
    blocks.push(fresh);
    const overlaps = await quiet.mapSerial(blocks, (block) =>
      multiply(block, image, quiet, { transposeA: true }),
    );
    projected = bordered(projected, overlaps);
    const width = Math.min(start.columns, projected.rows);
    const { values, vectors } = await eigen(projected, quiet, width);

    // Only the last block's image leaves the basis, so it holds every residual.
    const outside = await lessSpans(image, blocks, quiet);
    const last = vectors.rowRange(vectors.rows - fresh.columns, fresh.columns);
    const squares = (await gram(outside, quiet))
      .times(last)
      .transposed()
      .rowProducts(last.transposed());
    const isOpen = (square: number, k: number): boolean =>
      Math.sqrt(square) > TOLERANCE * Math.max(values[k], 1e-6 * values[0]);
    const resolved = squares.some(isOpen) ? squares.findIndex(isOpen) : width;
    const isOver = resolved >= Math.min(needed, width) || products === MOST_PRODUCTS;
    if (!isOver) fresh = await orthonormalColumns(outside, blocks, quiet);
    if (!isOver && blocks.length < DEPTH) continue;

    const parts = vectors.splitRows(blocks.map(({ columns }) => columns));
    let ritz = new Matrix(start.rows, width);
    for (const [b, block] of blocks.entries())
      ritz = ritz.plus(await multiply(block, parts[b], quiet));
    if (isOver) return { values: values.slice(0, width), vectors: ritz, resolved };
    blocks = [ritz];
    projected = Matrix.identity(width).scaleRows(values);
  }
}

/** The symmetric matrix with these parts as its next columns. */
function bordered(matrix: Matrix, parts: readonly Matrix[]): Matrix {
  const border = Matrix.fromBlocks(parts.map((part) => [part]));
  const old = matrix.rows;
  return Matrix.build(border.rows, border.rows, (i, j) =>
    Math.max(i, j) < old ? matrix.get(i, j) : border.get(Math.min(i, j), Math.max(i, j) - old),
  );
}

async function lessSpans(columns: Matrix, bases: readonly Matrix[], run: Run): Promise<Matrix> {
  const rest = columns.copy();
  for (const basis of bases)
    rest.addProduct(basis, await multiply(basis, rest, run, { transposeA: true }), -1);
  return rest;
}

/** For what these columns add to the orthonormal bases. */
export async function orthonormalColumns(
  columns: Matrix,
  bases: readonly Matrix[],
  run: Run,
): Promise<Matrix> {
  let current = columns;
  // The second round removes the rounding that the first one has magnified.
  for (let round = 0; round < 2; round++) {
    const rest = await lessSpans(current, bases, run);
    rest.scaleColumns(rest.columnSquares().map(inverseRoot));
    const { lift } = await compressedBlockOf(await gram(rest, run), rest.rows, run);
    current = await multiply(rest, lift, run);
  }
  return current;
}
