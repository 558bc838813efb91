/* The passes over a block's features. None forms anything of features × features. */

import { InputError } from "../core/errors.js";
import type { Run } from "../core/run.js";
import { Matrix } from "../linalg/matrix.js";
import { dot, mean } from "../linalg/vector.js";
import type { View } from "../native/addon.js";
import { runJob } from "../native/jobs.js";
import { columnCount, readView, rowCount, rowRange } from "../native/storage.js";

const PILOT_ROWS = 32;

/** Second moments over the features, of blocks X₁, X₂, … whose columns are centred. */
export interface Scatter {
  readonly features: number;
  /** For each block, the means that were subtracted from its columns. */
  readonly means: readonly Float64Array[];
  /** For each block, XᵀX: samples × samples. */
  readonly within: readonly Matrix[];
  /** Blocks × blocks: the trace of XₜᵀXᵤ. */
  readonly between: Matrix;
}

/** Rejects with NOT_FINITE on meeting a missing or infinite value. */
export async function scatterOf(views: readonly View[], run: Run): Promise<Scatter> {
  const features = rowCount(views[0]);
  const samples = columnCount(views[0]);
  // Squares are taken about a rough mean, so a large offset costs no accuracy.
  const pilots = await run.quiet().map(views, pilotMeans);
  const sums = views.map(() => ({
    gram: new Float64Array(samples ** 2),
    columnSums: new Float64Array(samples),
  }));
  const inner = new Matrix(views.length, views.length);
  const blocks = views.map((view, t) => ({ ...view, shift: pilots[t] }));
  await runJob("gram", { blocks, sums, innerProducts: inner.data }, run);
  if (!inner.data.every(Number.isFinite)) throw valuesTooLarge();

  const gaps = sums.map(({ columnSums }) => columnSums.map((total) => total / features));
  const within = sums.map(({ gram }, t) => {
    const gap = gaps[t];
    for (let i = 0; i < samples; i++) {
      for (let j = 0; j < samples; j++) gram[i * samples + j] -= features * (gap[i] * gap[j]);
    }
    return new Matrix(samples, samples, gram);
  });
  return {
    features,
    means: pilots.map((pilot, t) => pilot.map((value, j) => value + gaps[t][j])),
    within,
    between: inner.map((value, t, u) => value - features * dot(gaps[t], gaps[u])),
  };
}

export function valuesTooLarge(place = {}): InputError {
  const problem = "The values are so large that their squares overflow.";
  return new InputError("INFINITE_VALUE", problem, "Rescale them, or take logarithms.", place);
}

async function pilotMeans(view: View, run: Run): Promise<Float64Array> {
  const { rows, columns, data } = await readView(rowRange(view, 0, PILOT_ROWS), run);
  const head = new Matrix(rows, columns, data);
  // Measured from its first value, a constant column's mean is exact.
  return head.row(0).map((first, j) => first + mean(head.column(j).map((x) => x - first)));
}

/** X·basis. A square basis may write over X's own memory, given as `out`. */
export async function project(
  view: View,
  basis: Matrix,
  run: Run,
  out = new Matrix(rowCount(view), basis.columns),
): Promise<Matrix> {
  await runJob("project", { block: view, basis, out: out.data }, run);
  return out;
}

export interface FeatureMoments {
  /** For each feature, how many of its values are missing. */
  readonly missing: Float64Array;
  /** Of the values present. Not finite if there are none, or if one is infinite. */
  readonly means: Float64Array;
  /** The sum of their squared deviations from that mean. */
  readonly squares: Float64Array;
  readonly missingBySample: Float64Array;
}

export async function featureMoments(view: View, run: Run): Promise<FeatureMoments> {
  const [missing, means, squares] = [0, 1, 2].map(() => new Float64Array(rowCount(view)));
  const missingByColumn = new Float64Array(columnCount(view));
  await runJob("rowMoments", { block: view, missing, means, squares, missingByColumn }, run);
  return { missing, means, squares, missingBySample: missingByColumn };
}
