/* Which components of two fits are the same. A likeness is components × components, from −1 to 1. */

import type { Run } from "../core/run.js";
import { decreasingOrder, indicesWhere, inverseRoot, range, sum } from "../core/vector.js";
import { ABSENT } from "../formats/id-list.js";
import { Matrix } from "../linalg/matrix.js";
import { multiply } from "../linalg/multiply.js";
import { type Decomposition, featureIdsOf, isMeanProfile } from "../methods/decomposition.js";
import { standardized } from "../stats/descriptive.js";

type Scored = Pick<Decomposition, "scores">;

/** For fits of the same samples: the correlations of their scores. Mean profiles, which hardly vary, are alike. */
export async function likenessByScores(a: Scored, b: Scored, run: Run): Promise<Matrix> {
  const [x, y] = [a, b].map(({ scores }) => {
    const isFlat = range(scores.columns).map((k) => isMeanProfile(scores.column(k)));
    return standardized(scores).map((z, j, k) => (isFlat[k] ? scores.get(j, k) : z));
  });
  return cosines(x, y, run);
}

/** For fits of the same features: the cosines of their loadings, with each block weighted by the variance explained in it. */
export async function likenessByLoadings(
  a: Decomposition,
  b: Decomposition,
  run: Run,
): Promise<Matrix> {
  const names = Object.keys(a.blocks);
  const [ofA, ofB] = [a, b].map(({ blocks, componentNames }) => {
    const totals = componentNames.map((_, k) =>
      sum(names.map((name) => blocks[name].varianceExplained[k])),
    );
    return names.map((name) =>
      totals.map((total, k) => Math.sqrt(blocks[name].varianceExplained[k]) * inverseRoot(total)),
    );
  });
  const parts = await run.mapSerial(names, async (name, _, t) => {
    // Missing values may have cost each half other features.
    const positions = await featureIdsOf(a.blocks[name]).positionsIn(
      featureIdsOf(b.blocks[name]),
      run,
    );
    const shared = indicesWhere(positions.length, (i) => positions[i] !== ABSENT);
    const isSame =
      shared.length === b.blocks[name].loadings.rows && positions.every((row, i) => row === i);
    const [x, y] = [a, b].map(({ blocks }) => blocks[name].loadings);
    const alike = await (isSame
      ? cosines(x, y, run)
      : cosines(x.pickRows(shared), y.pickRows(shared.map((i) => positions[i])), run));
    return alike.scaleRows(ofA[t]).scaleColumns(ofB[t]);
  });
  return Matrix.sum(parts);
}

async function cosines(x: Matrix, y: Matrix, run: Run): Promise<Matrix> {
  const products = await multiply(x, y, run, { transposeA: true });
  return products
    .scaleRows(x.columnSquares().map(inverseRoot))
    .scaleColumns(y.columnSquares().map(inverseRoot));
}

/** For each row, its column and their sign. They pair one to one, the most alike first. */
export function pairUp(
  similarity: Matrix,
): ({ readonly index: number; readonly sign: number } | undefined)[] {
  const partners = Array.from<{ index: number; sign: number } | undefined>({
    length: similarity.rows,
  });
  const isTaken = new Uint8Array(similarity.columns);
  for (const at of decreasingOrder(similarity.data.map(Math.abs))) {
    const [row, index] = [Math.floor(at / similarity.columns), at % similarity.columns];
    if (partners[row] || isTaken[index]) continue;
    partners[row] = { index, sign: Math.sign(similarity.data[at]) };
    isTaken[index] = 1;
  }
  return partners;
}
