/*
 * Moments of features that are tensors. Row i of the blocks, stacked, is one observation: its last
 * mode runs along the blocks' columns, and its other modes, the first slowest, across the blocks.
 * Each mode is multiplied by its factor. Then Y is the observation unfolded along one mode, ρ is
 * Y's number of columns, and M = Y·Yᵀ. Every function returns one mean for each mode, divided by ρ.
 */

import type { Run } from "../core/run.js";
import type { Moment } from "../native/addon.js";
import { runJob } from "../native/jobs.js";
import { viewOf } from "../native/storage.js";
import { upperEntries } from "./joint-diagonalization.js";
import { Matrix } from "./matrix.js";

export interface Tensor {
  /** Features × columns, centred. */
  readonly blocks: readonly Matrix[];
  /** For each mode: its size afterwards × its size before. */
  readonly factors: readonly Matrix[];
}

/** For m, the list of M's `upperEntries`. */
export interface PairMoments {
  /** M: the mode's covariance. */
  readonly covariance: Matrix;
  /** m[first]·m[second], where `first` is one of the leading entries. */
  readonly product: (first: number, second: number) => number;
}

/** M: the mode's covariance. */
export function modeCovariances(tensor: Tensor, run: Run): Promise<Matrix[]> {
  return modeMeans(tensor, "second", (size) => ({ sum: new Matrix(size, size) }), run);
}

/** M², or, if `normed`, trace(M)·M. */
export function modeFourthMoments(tensor: Tensor, normed: boolean, run: Run): Promise<Matrix[]> {
  const moment = normed ? "normWeighted" : "squared";
  return modeMeans(tensor, moment, (size) => ({ sum: new Matrix(size, size) }), run);
}

/** `leading` says, for each mode, how many entries are needed as the first of a pair. */
export async function modePairMoments(
  tensor: Tensor,
  leading: readonly number[],
  run: Run,
): Promise<PairMoments[]> {
  const entries = tensor.factors.map(({ rows }) => upperEntries(rows));
  const outputs = entries.map((pairs, m) => ({
    sum: new Matrix(1 + leading[m], 1 + pairs.length),
    pairs: Int32Array.from(pairs.flat()),
  }));
  // The kernel puts a 1 before m, so that the first row of the products is m itself.
  const means = await modeMeans(tensor, "pairProducts", (_, m) => outputs[m], run);
  return means.map((products, m) => {
    const size = tensor.factors[m].rows;
    const covariance = new Matrix(size, size);
    entries[m].forEach(([a, b], entry) => {
      covariance.row(a)[b] = products.get(0, 1 + entry);
      covariance.row(b)[a] = products.get(0, 1 + entry);
    });
    return { covariance, product: (first, second) => products.get(1 + first, 1 + second) };
  });
}

/** 1 × size: the row sums of the fourth powers of Y's entries. */
export function modeFourthPowers(tensor: Tensor, run: Run): Promise<Matrix[]> {
  return modeMeans(tensor, "fourthPowers", (size) => ({ sum: new Matrix(1, size) }), run);
}

/** ρ, for mode m. */
export function unfoldedWidth({ factors }: Tensor, m: number): number {
  return factors.reduce((width, factor, other) => (other === m ? width : width * factor.rows), 1);
}

/** What the factors of the modes that run across the blocks do to the list of blocks. */
export function acrossBlocks(factors: readonly Matrix[]): Matrix {
  return factors.reduce((product, factor) => product.kronecker(factor));
}

async function modeMeans(
  tensor: Tensor,
  moment: Moment,
  outputFor: (size: number, m: number) => { sum: Matrix; pairs?: Int32Array },
  run: Run,
): Promise<Matrix[]> {
  const { blocks, factors } = tensor;
  const outputs = factors.map(({ rows: size }, m) => ({ size, ...outputFor(size, m) }));
  const request = {
    blocks: blocks.map(viewOf),
    left: acrossBlocks(factors.slice(0, -1)),
    right: factors[factors.length - 1],
    moment,
    modes: outputs.map((output) => ({ ...output, sum: output.sum.data })),
  };
  const bytes = outputs.reduce((total, { sum }) => total + sum.data.byteLength, 0);
  await runJob("modeMoments", request, run.limitThreadsByMemory(bytes));
  return outputs.map(({ sum }, m) => sum.scaled(1 / (blocks[0].rows * unfoldedWidth(tensor, m))));
}
