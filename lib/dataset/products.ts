/* Passes that multiply one block X, dense or sparse, as its view gives it. */

import type { Run } from "../core/run.js";
import { range } from "../core/vector.js";
import { Matrix } from "../linalg/matrix.js";
import type { View } from "../native/addon.js";
import { runJob } from "../native/jobs.js";
import { columnCount, rowCount } from "../native/storage.js";
import { once } from "./pass-memory.js";

/** The kernels need this many rows of scratch below a sum. */
const SCRATCH_ROWS = 2;

/** XᵀX, which is samples × samples, and the sums of X's columns. */
export async function gramOf(
  view: View,
  run: Run,
): Promise<{ gram: Matrix; columnSums: Float64Array }> {
  const samples = columnCount(view);
  const gram = new Matrix(samples, samples);
  const columnSums = new Float64Array(samples);
  const sums = [{ gram: gram.data, columnSums }];
  const request = { blocks: [view], sums, innerProducts: new Float64Array(1) };
  await runJob("gram", request, run.summing(gram.data.byteLength));
  return { gram, columnSums };
}

/** XᵀX·B, in one pass and without XᵀX. */
export function gramTimes(view: View, b: Matrix, run: Run): Promise<Matrix> {
  return sampleProduct("gramProduct", view, b, run);
}

/** Xᵀ·A: samples × A's columns. */
export function transposedTimes(view: View, a: Matrix, run: Run): Promise<Matrix> {
  return sampleProduct("transposedProduct", view, a, run);
}

/** XᵀY, for blocks with the same features. */
export function crossProduct(x: View, y: View, run: Run): Promise<Matrix> {
  return once("cross", [x, y], async () => {
    const sum = new Matrix(columnCount(x), columnCount(y));
    await runJob("crossProduct", { x, y, sum: sum.data }, run.summing(sum.data.byteLength));
    return sum;
  });
}

/** YᵀY for `count` matrices Y, each of them X·B with every row shuffled on its own. */
export async function shuffledGrams(
  view: View,
  b: Matrix,
  count: number,
  seed: number,
  run: Run,
): Promise<Matrix[]> {
  const sums = range(count).map(() => new Matrix(b.columns, b.columns));
  const request = { block: view, factor: b, seed, sums };
  await runJob("shuffledGrams", request, run.summing(8 * count * b.columns ** 2));
  return sums;
}

export async function sumOfSquares(view: View, run: Run): Promise<number> {
  const sum = new Float64Array(1);
  await runJob("squares", { block: view, sum }, run);
  return sum[0];
}

/** For each feature, its squares summed with these weights of the samples. */
export async function weightedSquares(
  view: View,
  weights: Float64Array,
  run: Run,
): Promise<Float64Array> {
  const out = new Float64Array(rowCount(view));
  await runJob("rowSquares", { block: view, weights, out }, run);
  return out;
}

async function sampleProduct(
  job: "gramProduct" | "transposedProduct",
  view: View,
  factor: Matrix,
  run: Run,
): Promise<Matrix> {
  const samples = columnCount(view);
  const sum = new Matrix(samples + SCRATCH_ROWS, factor.columns);
  await runJob(job, { block: view, factor, sum: sum.data }, run.summing(sum.data.byteLength));
  return sum.rowRange(0, samples);
}
