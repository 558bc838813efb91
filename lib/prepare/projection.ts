/* Blocks with the same features on one basis of the samples, in one pass. */

import type { Run } from "../core/run.js";
import { mean } from "../core/vector.js";
import { Matrix } from "../linalg/matrix.js";
import type { View } from "../native/addon.js";
import { runJob } from "../native/jobs.js";
import { allocate, viewOf } from "../native/storage.js";
import type { DataMatrix } from "./data-matrix.js";
import type { ColumnMeans } from "./scatter.js";

export interface Projection {
  /** For each block X: X·basis. */
  readonly blocks: readonly Matrix[];
  /** Blocks × blocks: their inner products. */
  readonly between: Matrix;
}

/**
 * Of blocks whose columns are centred on these means. Also gives each feature's uncentred mean and,
 * if `needsSquares`, its squared deviations, which spares dense blocks a pass for their moments.
 */
export async function project(
  blocks: readonly DataMatrix[],
  means: readonly ColumnMeans[],
  basis: Matrix,
  needsSquares: boolean,
  run: Run,
): Promise<Projection & { moments: { means: Float64Array; squares?: Float64Array }[] }> {
  const { rows: samples, columns } = basis;
  const parts = blocks.map((x, t) => ({
    view: x.lessSampleLevels(means[t].pilot).view,
    offset: new Matrix(1, samples, means[t].rest).times(basis).data,
    out: new Matrix(x.rows, columns),
    aside: new Float64Array(allocate(8 * x.rows)),
    squares: needsSquares ? new Float64Array(allocate(8 * x.rows)) : undefined,
  }));
  const withMean = Matrix.fromBlocks([[basis, Matrix.build(samples, 1, () => 1 / samples)]]);
  const projection = await projectInto(parts, withMean, run);
  const moments = parts.map(({ aside, squares }, t) => {
    const { pilot } = means[t];
    const level = pilot && mean(pilot);
    return { means: level ? aside.map((x) => x + level) : aside, squares };
  });
  return { ...projection, moments };
}

/** Overwrites each block X with X·basis, for a square basis. */
export async function projectInPlace(
  blocks: readonly Matrix[],
  basis: Matrix,
  run: Run,
): Promise<void> {
  const offset = new Float64Array(basis.columns);
  await projectInto(
    blocks.map((out) => ({ view: viewOf(out), offset, out })),
    basis,
    run,
  );
}

async function projectInto(
  parts: readonly {
    view: View;
    offset: Float64Array;
    out: Matrix;
    aside?: Float64Array;
    squares?: Float64Array;
  }[],
  basis: Matrix,
  run: Run,
): Promise<Projection> {
  const between = new Matrix(parts.length, parts.length);
  const targets = parts.map(({ view: _view, out, ...rest }) => ({ ...rest, out: out.data }));
  const blocks = parts.map(({ view }) => view);
  await runJob("project", { blocks, basis, targets, innerProducts: between.data }, run);
  return { blocks: parts.map(({ out }) => out), between };
}
