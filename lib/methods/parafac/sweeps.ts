/*
 * Alternating least squares for x_tsf ≈ Σ_r a_tr·b_sr·c_fr. With U the tensor unfolded to
 * (blocks·samples) × features, it needs only G = UUᵀ. C is always the best for A and B: C = UᵀF.
 */

import type { Run } from "../../core/run.js";
import { dot, largestGap, range, sum } from "../../core/vector.js";
import { positiveInverse } from "../../linalg/inverse.js";
import { type Convergence, StepCounter, type StoppingRule } from "../../linalg/iteration.js";
import { Matrix, unitColumns } from "../../linalg/matrix.js";
import { Momentum } from "../../linalg/momentum.js";
import type { Unfolded } from "./unfolded.js";

/** Each matrix has a column for each component. */
export interface Model {
  readonly a: Matrix;
  readonly b: Matrix;
  readonly f: Matrix;
  /** UC. */
  readonly y: Matrix;
  /** CᵀC. */
  readonly s: Matrix;
  /** The sum of squares that the model explains. */
  readonly explained: number;
}

/** Two components count as degenerate below this cosine (Krijnen, Dijkstra and Stegeman 2008). */
const CANCELLING = -0.85;
/** So does one whose sum of squares is this many times the whole model's. */
const OVERGROWN = 1.5;
/** A degenerate fit has no optimum to reach. It ends once this many sweeps gain so little. */
const STALL = { sweeps: 100, gain: 1e-5 };
const ROUNDING = 1e-14;

export async function modelOf(g: Unfolded, a: Matrix, b: Matrix, run: Run): Promise<Model> {
  const k = khatriRao(a, b);
  const f = k.times(positiveInverse(a.transposedTimes(a).hadamard(b.transposedTimes(b))));
  const y = await g.times(f, run);
  return { a, b, f, y, s: f.transposedTimes(y), explained: dot(k.data, y.data) };
}

/** From A and B with unit columns, until a sweep moves none of their entries by more than the tolerance. */
export async function descend(
  g: Unfolded,
  start: Pick<Model, "a" | "b">,
  rule: StoppingRule,
  run: Run,
): Promise<Model & Convergence> {
  const quiet = run.quiet();
  const momentum = new Momentum();
  const steps = new StepCounter(rule, run);
  let model = await modelOf(g, start.a, start.b, quiet);
  let lastChecked = model.explained;
  while (steps.goesOn) {
    const [a, b] = sweep(model);
    await steps.step(Math.max(largestGap(a.data, model.a.data), largestGap(b.data, model.b.data)));
    const [aheadA, aheadB] = momentum.ahead([a, b]);
    const next = await modelOf(g, aheadA, aheadB, quiet);
    const hasOvershot = momentum.isMoving && next.explained < model.explained * (1 - ROUNDING);
    if (hasOvershot) momentum.stop();
    model = hasOvershot ? await modelOf(g, a, b, quiet) : next;

    if (steps.iterations % STALL.sweeps > 0) continue;
    const hasStalled = model.explained < lastChecked * (1 + STALL.gain);
    if (hasStalled && degenerateOnes(model).length > 0) break;
    lastChecked = model.explained;
  }
  run.report(1);
  return { ...model, ...steps.convergence };
}

/** Plain sweeps, until one adds no more than the tolerance to R². That is early: the factors may still be moving. */
export async function descendByFit(
  g: Unfolded,
  start: Pick<Model, "a" | "b">,
  rule: StoppingRule,
  run: Run,
): Promise<Model & Convergence> {
  const steps = new StepCounter(rule, run);
  const total = sum(g.totals);
  let model = await modelOf(g, start.a, start.b, run.quiet());
  while (steps.goesOn) {
    const before = model.explained;
    model = await modelOf(g, ...sweep(model), run.quiet());
    await steps.step((model.explained - before) / total);
  }
  run.report(1);
  return { ...model, ...steps.convergence };
}

/** The components that grow large only to cancel each other: in pairs, or several together. */
export function degenerateOnes({ a, b, s, explained }: Model): number[] {
  const products = a.transposedTimes(a).hadamard(b.transposedTimes(b)).hadamard(s);
  const sizes = products.diagonal().map(Math.sqrt);
  const cancels = (r: number): boolean =>
    products.row(r).some((product, q) => product < CANCELLING * sizes[q] * sizes[r]);
  return range(s.rows).filter((r) => cancels(r) || sizes[r] ** 2 > OVERGROWN * explained);
}

/** The least-squares A, and then B. */
function sweep({ b, y, s }: Model): [Matrix, Matrix] {
  const a = overSamples(y, b).times(positiveInverse(b.transposedTimes(b).hadamard(s)));
  const nextB = overBlocks(y, a).times(positiveInverse(a.transposedTimes(a).hadamard(s)));
  return [unitColumns(a), unitColumns(nextB)];
}

/** K_(ts),r = a_tr·b_sr. */
export function khatriRao(a: Matrix, b: Matrix): Matrix {
  const k = new Matrix(a.rows * b.rows, b.columns);
  for (let t = 0; t < a.rows; t++) {
    k.data.set(b.data, t * b.data.length);
    k.rowRange(t * b.rows, b.rows).scaleColumns(a.row(t));
  }
  return k;
}

/** Σ_s y_tsr·b_sr. */
function overSamples({ rows, columns, data: y }: Matrix, { data: b }: Matrix): Matrix {
  const sums = new Matrix((rows * columns) / b.length, columns);
  for (let t = 0, at = 0; t < sums.rows; t++) {
    const out = sums.row(t);
    for (let i = 0; i < b.length; ) for (let r = 0; r < columns; r++) out[r] += y[at++] * b[i++];
  }
  return sums;
}

/** Σ_t y_tsr·a_tr. */
function overBlocks({ rows, columns, data: y }: Matrix, a: Matrix): Matrix {
  const sums = new Matrix(rows / a.rows, columns);
  const out = sums.data;
  for (let t = 0, at = 0; t < a.rows; t++) {
    const weights = a.row(t);
    for (let i = 0; i < out.length; )
      for (let r = 0; r < columns; r++) out[i++] += y[at++] * weights[r];
  }
  return sums;
}
