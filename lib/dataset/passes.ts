/* The passes over a block's features. None forms anything of features × features. */

import { InputError } from "../core/errors.js";
import type { Run } from "../core/run.js";
import { dot, mean } from "../core/vector.js";
import { addGram, plusGram } from "../linalg/large.js";
import { Matrix } from "../linalg/matrix.js";
import type { View } from "../native/addon.js";
import { runJob } from "../native/jobs.js";
import {
  allocate,
  columnCount,
  readView,
  rowCount,
  rowRange,
  transposedLayout,
  viewOf,
} from "../native/storage.js";
import { once, remember } from "./pass-memory.js";

const PILOT_ROWS = 32;
/** A mean of this many deviations costs two digits if it is subtracted only from the sums. */
const HARMLESS_OFFSET = 8;

/** In two parts, so that a large offset costs no accuracy. */
export interface ColumnMeans {
  /** A rough mean, subtracted before any product. Absent where the means are small enough. */
  readonly pilot?: Float64Array;
  readonly rest: Float64Array;
}

export function wholeMeans({ pilot, rest }: ColumnMeans): Float64Array {
  return rest.map((value, j) => value + (pilot?.[j] ?? 0));
}

/** Second moments over the features, of blocks X₁, X₂, … whose columns are centred. */
export interface Scatter {
  readonly features: number;
  /** For each block, the means that were subtracted from its columns. */
  readonly means: readonly ColumnMeans[];
  /** For each block, XᵀX: samples × samples. */
  readonly within: readonly Matrix[];
  /** Blocks × blocks: the trace of XₜᵀXᵤ. */
  readonly between: Matrix;
}

/** That of a single block. */
export type BlockScatter = Omit<Scatter, "between">;

export function ofEachBlock({ features, means, within, between }: Scatter): Scatter[] {
  return within.map((own, t) => ({
    features,
    means: [means[t]],
    within: [own],
    between: Matrix.fromRows([[between.get(t, t)]]),
  }));
}

/** Rejects with NOT_FINITE on meeting a missing or infinite value. */
export function scatterOf(views: readonly View[], run: Run): Promise<Scatter> {
  return once("scatter", views, async () => {
    const scatter = await scatterPass(views, run);
    for (const [t, own] of views.length > 1 ? ofEachBlock(scatter).entries() : [])
      remember("scatter", [views[t]], own);
    return scatter;
  });
}

async function scatterPass(views: readonly View[], run: Run): Promise<Scatter> {
  const features = rowCount(views[0]);
  const samples = columnCount(views[0]);

  const pilots = await run.quiet().map(views, pilotMeans);
  const sums = views.map(() => ({
    gram: new Matrix(samples, samples).data,
    columnSums: new Float64Array(samples),
  }));
  const inner = new Matrix(views.length, views.length);
  const blocks = views.map((view, t) => ({ ...view, shift: pilots[t] }));
  await runJob(
    "gram",
    { blocks, sums, innerProducts: inner.data },
    run.summing(8 * views.length * samples ** 2),
  );
  if (!inner.data.every(Number.isFinite)) throw valuesTooLarge();

  const gaps = sums.map(({ columnSums }) => columnSums.map((total) => total / features));
  const within = await run.inTurn(sums, ({ gram }, _, t) =>
    addGram(new Matrix(samples, samples, gram), new Matrix(1, samples, gaps[t]), -features, run),
  );
  return {
    features,
    means: pilots.map((pilot, t) => ({ pilot, rest: gaps[t] })),
    within,
    between: inner.map((value, t, u) => value - features * dot(gaps[t], gaps[u])),
  };
}

/** XᵀX of a single block, with its columns' means put back. */
export function uncentred({ features, means, within }: BlockScatter, run: Run): Promise<Matrix> {
  return plusGram(within[0], Matrix.fromRows([wholeMeans(means[0])]), features, run);
}

export function valuesTooLarge(place = {}): InputError {
  const problem = "The values are so large that their squares overflow.";
  return new InputError(
    "INFINITE_VALUE",
    problem,
    "Rescale them. If they stand for missing values, as 1e308 does in R's writeMM, write NaN.",
    place,
  );
}

async function pilotMeans(view: View, run: Run): Promise<Float64Array | undefined> {
  const first = await readView(rowRange(view, 0, PILOT_ROWS), run);
  // As rows, the columns have moments. A constant one's mean is then exact.
  const { means, squares } = await momentsPass(
    { storage: transposedLayout(viewOf(first).storage) },
    run,
  );
  const isHarmless = (level: number, j: number): boolean =>
    level ** 2 <= (HARMLESS_OFFSET ** 2 * squares[j]) / first.rows;
  return means.every(isHarmless) ? undefined : means;
}

export interface Projection {
  /** For each block X: X·basis. */
  readonly blocks: readonly Matrix[];
  /** Blocks × blocks: their inner products. */
  readonly between: Matrix;
}

/** X·basis. */
export async function times(view: View, basis: Matrix, run: Run): Promise<Matrix> {
  const out = new Matrix(rowCount(view), basis.columns);
  await projectInto([{ view, offset: new Float64Array(basis.columns), out }], basis, run);
  return out;
}

/**
 * Of blocks whose columns are centred on these means. Also gives each feature's uncentred mean and,
 * if `needsSquares`, its squared deviations, which spares dense blocks a pass for their moments.
 */
export async function project(
  views: readonly View[],
  means: readonly ColumnMeans[],
  basis: Matrix,
  needsSquares: boolean,
  run: Run,
): Promise<Projection & { moments: { means: Float64Array; squares?: Float64Array }[] }> {
  const { rows: samples, columns } = basis;
  const parts = views.map((view, t) => ({
    view: { ...view, shift: means[t].pilot },
    offset: new Matrix(1, samples, means[t].rest).times(basis).data,
    out: new Matrix(rowCount(view), columns),
    aside: new Float64Array(allocate(8 * rowCount(view))),
    squares: needsSquares ? new Float64Array(allocate(8 * rowCount(view))) : undefined,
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

export interface FeatureMoments {
  /** For each feature, how many of its values are missing. */
  readonly missing: Float64Array;
  /** Of the values present. Not finite if there are none, or if one is infinite. */
  readonly means: Float64Array;
  /** The sum of their squared deviations from that mean. */
  readonly squares: Float64Array;
  /** Its least value, or 0 if that is less. */
  readonly lowest: Float64Array;
  readonly missingBySample: Float64Array;
  /** Of each sample's values that are present. */
  readonly sampleSums: Float64Array;
}

export function featureMoments(view: View, run: Run): Promise<FeatureMoments> {
  return once("moments", [view], () => momentsPass(view, run));
}

async function momentsPass(view: View, run: Run): Promise<FeatureMoments> {
  const [missing, means, squares, lowest] = [0, 1, 2, 3].map(
    () => new Float64Array(rowCount(view)),
  );
  const [missingByColumn, columnSums] = [0, 1].map(() => new Float64Array(columnCount(view)));
  const byFeature = { missing, means, squares, lowest };
  await runJob("rowMoments", { block: view, ...byFeature, missingByColumn, columnSums }, run);
  return { ...byFeature, missingBySample: missingByColumn, sampleSums: columnSums };
}
