/* The second moments of the samples, summed over the features: the one way to a Gram matrix. */

import { InputError } from "../core/errors.js";
import type { Run } from "../core/run.js";
import { dot } from "../core/vector.js";
import { Matrix } from "../linalg/matrix.js";
import { runJob } from "../native/jobs.js";
import { transposedLayout, viewOf } from "../native/storage.js";
import { DataMatrix } from "./data-matrix.js";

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

function ofEachBlock({ features, means, within, between }: Scatter): Scatter[] {
  return within.map((own, t) => ({
    features,
    means: [means[t]],
    within: [own],
    between: Matrix.fromRows([[between.get(t, t)]]),
  }));
}

/** Rejects with NOT_FINITE on meeting a missing or infinite value. */
export function scatterOf(xs: readonly DataMatrix[], run: Run): Promise<Scatter> {
  const [{ cache }] = xs;
  const views = xs.map(({ view }) => view);
  const pass = async (): Promise<Scatter> => {
    const scatter = await scatterPass(xs, run);
    for (const [t, single] of xs.length > 1 ? ofEachBlock(scatter).entries() : [])
      cache?.remember("scatter", [views[t]], single);
    return scatter;
  };
  return cache?.once("scatter", views, pass) ?? pass();
}

/** XᵀX. */
export async function gramOf(x: DataMatrix, run: Run): Promise<Matrix> {
  return uncentred(await scatterOf([x], run));
}

/** The same from its scatter, with the columns' means put back. */
export function uncentred({ features, means, within }: BlockScatter): Matrix {
  return within[0].copy().addGram(Matrix.fromRows([wholeMeans(means[0])]), features);
}

/** All of the scatter but `within`, which is left empty. */
export function scatterBetween(xs: readonly DataMatrix[], run: Run): Promise<Scatter> {
  return scatterPass(xs, run, false);
}

async function scatterPass(xs: readonly DataMatrix[], run: Run, hasGrams = true): Promise<Scatter> {
  const [{ rows: features, columns: samples }] = xs;

  const pilots = await run.quiet().map(xs, pilotMeans);
  const sums = xs.map(() => ({
    gram: hasGrams ? new Matrix(samples, samples).data : undefined,
    columnSums: new Float64Array(samples),
  }));
  const inner = new Matrix(xs.length, xs.length);
  const blocks = xs.map((x, t) => x.lessSampleLevels(pilots[t]).view);
  await runJob(
    "gram",
    { blocks, sums, innerProducts: inner.data },
    run.limitThreadsByMemory(8 * xs.length * samples ** (hasGrams ? 2 : 1)),
  );
  if (!inner.data.every(Number.isFinite)) throw valuesTooLarge();

  const gaps = sums.map(({ columnSums }) => columnSums.map((total) => total / features));
  const within = await run.mapSerial(hasGrams ? sums : [], ({ gram }, _, t) =>
    new Matrix(samples, samples, gram).addGram(new Matrix(1, samples, gaps[t]), -features),
  );
  return {
    features,
    means: pilots.map((pilot, t) => ({ pilot, rest: gaps[t] })),
    within,
    between: inner.map((value, t, u) => value - features * dot(gaps[t], gaps[u])),
  };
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

/** A block that has had the samples' levels taken needs none. */
async function pilotMeans(x: DataMatrix, run: Run): Promise<Float64Array | undefined> {
  if (x.view.shift) return undefined;
  const first = await x.rowRange(0, PILOT_ROWS).read(run);
  // As rows, the columns have moments. A constant one's mean is then exact.
  const { means, squares } = await new DataMatrix({
    storage: transposedLayout(viewOf(first).storage),
  }).moments(run);
  const isHarmless = (level: number, j: number): boolean =>
    level ** 2 <= (HARMLESS_OFFSET ** 2 * squares[j]) / first.rows;
  return means.every(isHarmless) ? undefined : means;
}
