/* Which directions the blocks share, by the principal angles between their own score spaces (after Feng et al. 2018). */

import type { Run } from "../../core/run.js";
import { inverseRoot, range } from "../../core/vector.js";
import { eigen, eigenvalues } from "../../linalg/eigen.js";
import type { Matrix } from "../../linalg/matrix.js";
import { gram, multiply } from "../../linalg/multiply.js";
import type { Random } from "../../stats/random.js";
import type { Shuffler } from "../../stats/shuffle.js";

/** An angle must be smaller than all but one of these, which is a test at 1%. */
const PERMUTATIONS = 199;
/** With many samples, a slight correlation is significant. Two sources more than 60° apart are still two. */
const LEAST_COSINE = 0.5;

/** Rows of unit length: the leading right singular vectors of a core. */
export function scoreSpace(core: Matrix, rank: number): Matrix {
  const rows = core.rowRange(0, Math.min(rank, core.rows)).copy();
  return rows.scaleRows(rows.rowProducts(rows).map(inverseRoot));
}

/** How many directions lie in every one of these spaces, each samples × its rank and orthonormal. */
export async function sharedRank(
  [first, ...others]: readonly Matrix[],
  shufflers: readonly Shuffler[],
  random: Random,
  run: Run,
): Promise<number> {
  if (others.some(({ columns }) => columns === 0)) return 0;
  let shared = first;
  await run.mapSerial(others, async (space, part, t) => {
    if (shared.columns === 0) return;
    const [inShared, inSpace] = await meeting(
      shared,
      space,
      shufflers[t + 1],
      random,
      part.quiet(),
    );
    part.report(1);
    // The mean over the blocks so far.
    const mean = inShared.scaled(t + 1).plus(inSpace);
    shared = mean.scaleColumns(mean.columnSquares().map(inverseRoot));
  });
  return shared.columns;
}

/** The principal vectors of two spaces, as far as they are closer than shuffled samples would leave them. */
async function meeting(
  a: Matrix,
  b: Matrix,
  shuffler: Shuffler,
  random: Random,
  run: Run,
): Promise<[Matrix, Matrix]> {
  const cross = await multiply(a, b, run, { transposeA: true });
  const { values: squares, vectors } = await eigen(await gram(cross, run), run);
  const inB = await multiply(b, vectors, run);
  const inA = (await multiply(a, cross.times(vectors), run)).scaleColumns(squares.map(inverseRoot));
  const candidates = squares.filter((square) => square >= LEAST_COSINE ** 2).length;

  // What is found leaves smaller spaces, in which chance reaches less far.
  let found = 0;
  while (found < candidates) {
    const restOfA = a
      .transposed()
      .without(inA.pickColumns(range(found)))
      .transposed();
    const restOfB = b
      .transposed()
      .without(inB.pickColumns(range(found)))
      .transposed();
    const { dimensions } = shuffler;
    const chance = await chanceSquare(restOfA, restOfB, shuffler, random, run);
    const limit = (chance * dimensions) / (dimensions - found);
    const above = squares.subarray(0, candidates).filter((square) => square > limit).length;
    if (above <= found) break;
    found = above;
  }
  return [inA.pickColumns(range(found)), inB.pickColumns(range(found))];
}

/** The squared cosine that the closest directions of two unrelated spaces exceed in 1% of draws. */
async function chanceSquare(
  a: Matrix,
  b: Matrix,
  shuffler: Shuffler,
  random: Random,
  run: Run,
): Promise<number> {
  const squares = await run.map(range(PERMUTATIONS), async () => {
    const cross = await multiply(a, shuffler.draw(random).apply(b), run, { transposeA: true });
    return (await eigenvalues(await gram(cross, run), run))[0];
  });
  return squares.sort((x, y) => y - x)[1];
}
