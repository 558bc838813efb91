/*
 * Hidden variables, after Wang, Zhao, Hastie and Owen (2017). The residuals show them only at right
 * angles to the tested column x̂. How far each lies along x̂ is the slope α of the features' effects
 * on their loadings, and the variables are U + x̂·αᵀ.
 */

import { InputError } from "../core/errors.js";
import type { Run } from "../core/run.js";
import { gather, indicesWhere, inverseRoot, largestGap, mean, range, sum } from "../core/vector.js";
import { counted, optionName } from "../core/words.js";
import type { IdList } from "../formats/id-list.js";
import { eigen, matrixPower } from "../linalg/eigen.js";
import { positiveInverse } from "../linalg/inverse.js";
import { Matrix } from "../linalg/matrix.js";
import { fitBulkOfBlock } from "../methods/rank/feature-noise.js";
import { whitenedGram } from "../methods/rank/whitening.js";
import type { DataMatrix } from "../prepare/data-matrix.js";
import { gramOf } from "../prepare/scatter.js";
import { benjaminiHochberg } from "../stats/adjust.js";
import type { Basis } from "../stats/basis.js";
import { medianDeviation, quantile } from "../stats/descriptive.js";
import { FTails } from "../stats/f-tails.js";
import { type UnitResiduals, unitResiduals } from "./residuals.js";
import type { Stratum } from "./strata.js";

/** A factor that fewer features cannot show is too weak to confound. */
const MOST_FEATURES = 30_000;
/** Of their coordinates on the model. */
const MOST_VALUES = 1e7;
/** Fewer features would make hidden variables of their own noise. */
const LEAST_FEATURES = 100;
/** In a small panel, further components belong to a few related features, whose true effects would set their slopes. */
const FEATURES_EACH = 50;
const LEAST_FREEDOM = 4;
const FEW_GAPS = 0.005;
const EM_STEPS = 4;
/** The features that seem to respond are set aside: those below this q, and at most this share. */
const RESPONDING = { q: 0.05, share: 0.2 };
const BIWEIGHT = { cut: 4.685, rounds: 50, tolerance: 1e-3 };
/** The effect is taken to be everywhere if the variables would hold more of x̂, or leave the typical effect so many standard errors wide. */
const PERVASIVE = { share: 0.8, spread: 2 };

export interface Hidden {
  /** Units × variables. */
  readonly variables: Matrix;
  /** There were some, but the tested column's own effect is so widespread that they would take it. */
  readonly isPervasive: boolean;
  /** The share of the features that are significant without them. */
  readonly responding: number;
}

export async function hiddenVariables(
  { x, basis }: Stratum,
  ids: IdList,
  predictors: Matrix,
  wanted: number | "auto",
  run: Run,
): Promise<Hidden> {
  const [model, tested] = [basis.with(predictors), basis.beyond(predictors).transposed()];
  const freedom = x.columns - 1 - model.directions.rows;
  const most = Math.min(MOST_FEATURES, MOST_VALUES / (x.columns - freedom));
  const drawn = x.pickRows(await drawnById(ids, most, run));
  const residuals = await unitResiduals(drawn, model, run.part(0, 3));
  const usable = indicesWhere(
    drawn.rows,
    (i) => residuals.squares[i] > 0 && 2 * residuals.freedom[i] > freedom,
  );
  const { quiet, responding } = notResponding(residuals, tested.columns, usable);
  const none = { variables: new Matrix(x.columns, 0), isPervasive: false, responding };
  if (wanted === "auto" && (usable.length < LEAST_FEATURES || freedom < LEAST_FREEDOM)) return none;
  if (wanted !== "auto") assertRoom(wanted, Math.min(freedom, quiet.length) - 1);

  const allowed = Math.floor(usable.length / FEATURES_EACH);
  const { leading, noise } = await leadingFactors(
    residuals,
    quiet,
    model,
    wanted,
    allowed,
    run.part(1, 3),
  );
  if (leading.columns === 0) return none;
  const hasGaps = sum(gather(residuals.missing, quiet)) > FEW_GAPS * quiet.length * x.columns;
  const factors = hasGaps
    ? await refined(leading, drawn.pickRows(quiet), model, run.quiet())
    : leading;

  const fit = await unitResiduals(drawn.pickRows(usable), model.with(factors), run.part(2, 3));
  const precisions = precisionsOf(fit, freedom - factors.columns);
  const loadings = lastCoordinates(fit, factors.columns).scaleRows(precisions);
  const scaled = lastCoordinates(fit, tested.columns, factors.columns).scaleRows(precisions);

  const noisy = factors.copy().scaleRows(noise);
  const errors = { own: noisy.transposedTimes(factors), floor: Math.sqrt(freedom / quiet.length) };
  const fits = await run.quiet().mapSerial(range(tested.columns), (c, quietly) => {
    const shared = noisy.transposedTimes(tested.pickColumns([c]));
    return slopesOf(scaled.column(c), loadings, { ...errors, shared }, quietly);
  });
  const isPervasive = fits.some(({ slopes, spread }) => {
    const inflation = 1 + slopes.sumOfSquares();
    return 1 - 1 / inflation > PERVASIVE.share || spread > PERVASIVE.spread * Math.sqrt(inflation);
  });
  if (isPervasive) return { ...none, isPervasive };
  const alpha = Matrix.fromBlocks([fits.map(({ slopes }) => slopes)]);
  return { variables: factors.plus(tested.timesTransposed(alpha)), isPervasive, responding };
}

/** On so many directions of the basis, which `before` more follow. */
function lastCoordinates({ coordinates }: UnitResiduals, count: number, before = 0): Matrix {
  return coordinates.pickColumns(range(count).map((c) => coordinates.columns - before - count + c));
}

/** What gives a feature's coordinates a noise of about 1. Gaps raise their noise as they lower its freedom. */
function precisionsOf({ squares, freedom }: UnitResiduals, most: number): Float64Array {
  return squares.map((own, i) => Math.max(0, freedom[i]) * inverseRoot(own * most));
}

/** Gaps at 0 shrink each sample's factors by its share of them. Each EM step fits the observed cells better. */
async function refined(start: Matrix, x: DataMatrix, model: Basis, run: Run): Promise<Matrix> {
  let factors = start;
  for (let step = 0; step < EM_STEPS; step++) {
    const fit = await unitResiduals(x, model.with(factors), run);
    const loadings = lastCoordinates(fit, factors.columns).scaleRows(fit.squares.map(inverseRoot));
    const left = await fit.x.transposedTimes(loadings, run);
    const change = left.times(positiveInverse(loadings.transposedTimes(loadings)));
    factors = model.beyond(factors.plus(change)).transposed();
  }
  return factors;
}

/** About so many, by a hash of their IDs, so that the order of a file's rows does not matter. */
async function drawnById(ids: IdList, count: number, run: Run): Promise<Int32Array> {
  const { bytes, length } = ids;
  const drawn: number[] = [];
  let at = 0;
  await run.inPieces(length, 30, (first, end) => {
    for (let row = first; row < end; row++, at++) {
      let hash = 0x811c9dc5;
      for (; bytes[at] !== 10; at++) hash = Math.imul(hash ^ bytes[at], 0x01000193);
      const uniform = (Math.imul(hash ^ (hash >>> 15), 0x85ebca6b) >>> 0) / 2 ** 32;
      if (uniform * length < count) drawn.push(row);
    }
  });
  return Int32Array.from(drawn);
}

/** Otherwise the tested column's own signature would be taken for a hidden variable. */
function notResponding(
  residuals: UnitResiduals,
  width: number,
  usable: Int32Array,
): { quiet: Int32Array; responding: number } {
  const { squares, freedom } = residuals;
  const effects = lastCoordinates(residuals, width);
  const [tails, explained] = [new FTails(), effects.rowProducts(effects)];
  const pValues = Float64Array.from(usable, (i) =>
    tails.upper(
      (explained[i] * freedom[i]) / (effects.columns * squares[i]),
      effects.columns,
      freedom[i],
    ),
  );
  const qValues = benjaminiHochberg(pValues);
  const cut = usable.length > 0 ? quantile(pValues, RESPONDING.share) : 0;
  return {
    quiet: usable.filter((_, at) => qValues[at] >= RESPONDING.q || pValues[at] > cut),
    responding:
      indicesWhere(usable.length, (at) => qValues[at] < RESPONDING.q).length / usable.length || 0,
  };
}

function assertRoom(wanted: number, most: number): void {
  if (wanted <= most) return;
  throw new InputError(
    "RANK_EXCEEDED",
    `${optionName("surrogates")} asks for ${counted(wanted, "hidden variable")}, and the data has room for ${Math.max(0, most)}.`,
    'Ask for fewer, or for "auto".',
  );
}

/** Orthonormal columns beyond the model, and each unit's noise relative to the usual. */
async function leadingFactors(
  residuals: UnitResiduals,
  rows: Int32Array,
  model: Basis,
  wanted: number | "auto",
  allowed: number,
  run: Run,
): Promise<{ leading: Matrix; noise: Float64Array }> {
  const { columns } = residuals.x;
  const x = residuals.x
    .pickRows(rows)
    .scaledRows(new Float64Array(rows.length).fill(Math.sqrt(columns - 1)));
  const lost = model.withIntercept().transposed();
  const problem = { gram: await gramOf(x, run), features: rows.length, lost };
  const fit = await fitBulkOfBlock(x, problem, run.quiet());
  const { vectors } =
    wanted === "auto"
      ? { vectors: fit.vectors.pickColumns(range(Math.min(allowed, fit.vectors.columns))) }
      : await eigen(
          await whitenedGram(fit.gram, fit.sampleNoise, fit.lost, run.quiet()),
          run.quiet(),
          wanted,
        );
  const usual = mean(fit.sampleNoise);
  return {
    leading: model.beyond(vectors.copy().scaleRows(fit.sampleNoise.map(Math.sqrt))).transposed(),
    noise: fit.sampleNoise.map((own) => own / usual),
  };
}

/** The covariance of the loadings' noise with itself and with that of the effects, and the least variance that a factor counts as having. */
interface Errors {
  readonly own: Matrix;
  readonly shared: Matrix;
  readonly floor: number;
}

/** Tukey's biweight lets the true effects drop out. The loadings' own noise is taken from the normal equations. */
async function slopesOf(
  effects: Float64Array,
  loadings: Matrix,
  { own, shared, floor }: Errors,
  run: Run,
): Promise<{ slopes: Matrix; spread: number }> {
  const weights = new Float64Array(effects.length).fill(1);
  const weighted = new Matrix(loadings.rows, loadings.columns);
  const column = new Matrix(effects.length, 1, effects);
  let [slopes, spread, change] = [new Matrix(loadings.columns, 1), 0, Infinity];
  for (let round = 0; round < BIWEIGHT.rounds && change > BIWEIGHT.tolerance; round++) {
    const share = 1 / sum(weights);
    weighted.data.set(loadings.data);
    weighted.scaleRows(weights);
    const normal = weighted.transposedTimes(loadings).scaled(share).minus(own);
    const { values, vectors } = await eigen(normal, run);
    const inverse = matrixPower(
      { values: values.map((value) => Math.max(value, floor)), vectors },
      -1,
    );
    const next = inverse.times(weighted.transposedTimes(column).scaled(share).minus(shared));
    [slopes, change] = [next, largestGap(next.data, slopes.data)];

    const misfits = column.minus(loadings.times(slopes)).data;
    spread = medianDeviation(misfits, 0);
    for (let i = 0; i < misfits.length; i++)
      weights[i] = Math.max(0, 1 - (misfits[i] / (BIWEIGHT.cut * spread)) ** 2) ** 2;
    await run.checkpoint();
  }
  return { slopes, spread };
}
