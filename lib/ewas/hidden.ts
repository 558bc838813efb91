/*
 * Hidden variables, after Wang, Zhao, Hastie and Owen (2017). The residuals show them only at right
 * angles to the tested column x̂. How far each lies along x̂ is the slope α of the features' effects
 * on their loadings, and the variables are U + x̂·αᵀ.
 */

import { InputError } from "../core/errors.js";
import type { Run } from "../core/run.js";
import { indicesWhere, largestGap, mean, range, sum } from "../core/vector.js";
import { counted, optionName } from "../core/words.js";
import type { IdList } from "../formats/id-list.js";
import { eigen, matrixPower } from "../linalg/eigen.js";
import { Matrix } from "../linalg/matrix.js";
import { fitBulkOfBlock } from "../methods/rank/feature-noise.js";
import { whitenedGram } from "../methods/rank/whitening.js";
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
const LEAST_FREEDOM = 4;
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
}

export async function hiddenVariables(
  { x, basis }: Stratum,
  ids: IdList,
  predictors: Matrix,
  wanted: number | "auto",
  run: Run,
): Promise<Hidden> {
  const none = { variables: new Matrix(x.columns, 0), isPervasive: false };
  const [model, tested] = [basis.with(predictors), basis.beyond(predictors).transposed()];
  const terms = model.directions.rows + 1;
  const freedom = x.columns - terms;
  const rows = await drawnById(ids, Math.min(MOST_FEATURES, MOST_VALUES / terms), run);
  const residuals = await unitResiduals(x.pickRows(rows), model, run.part(0, 3));
  const effects = residuals.coordinates.pickColumns(
    range(tested.columns).map((c) => terms - 1 - tested.columns + c),
  );
  const usable = indicesWhere(
    rows.length,
    (i) => residuals.squares[i] > 0 && 2 * residuals.freedom[i] > freedom,
  );
  const quiet = notResponding(effects, residuals, usable);
  if (wanted === "auto" && (usable.length < LEAST_FEATURES || freedom < LEAST_FREEDOM)) return none;
  if (wanted !== "auto") assertRoom(wanted, Math.min(freedom, quiet.length) - 1);

  const { factors, noise } = await leadingFactors(residuals, quiet, model, wanted, run.part(1, 3));
  if (factors.columns === 0) return none;

  // Both in units of each feature's noise.
  const loadings = await residuals.x.pickRows(usable).times(factors, run.part(2, 3));
  const explained = loadings.rowProducts(loadings);
  const precisions = explained.map((own, at) =>
    Math.sqrt(
      Math.max(1, residuals.freedom[usable[at]] - factors.columns) / Math.max(1 - own, 1e-12),
    ),
  );
  loadings.scaleRows(precisions);
  const scaled = effects
    .pickRows(usable)
    .scaleRows(precisions.map((own, at) => own / Math.sqrt(residuals.squares[usable[at]])));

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
  return { variables: factors.plus(tested.timesTransposed(alpha)), isPervasive };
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
  effects: Matrix,
  { squares, freedom }: UnitResiduals,
  usable: Int32Array,
): Int32Array {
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
  return usable.filter((_, at) => qValues[at] >= RESPONDING.q || pValues[at] > cut);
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
  run: Run,
): Promise<{ factors: Matrix; noise: Float64Array }> {
  const { columns } = residuals.x;
  const x = residuals.x
    .pickRows(rows)
    .scaledRows(new Float64Array(rows.length).fill(Math.sqrt(columns - 1)));
  const lost = model.withIntercept().transposed();
  const problem = { gram: await gramOf(x, run), features: rows.length, lost };
  const fit = await fitBulkOfBlock(x, problem, run.quiet());
  const { vectors } =
    wanted === "auto"
      ? fit
      : await eigen(
          await whitenedGram(fit.gram, fit.sampleNoise, fit.lost, run.quiet()),
          run.quiet(),
          wanted,
        );
  const usual = mean(fit.sampleNoise);
  return {
    factors: model.beyond(vectors.copy().scaleRows(fit.sampleNoise.map(Math.sqrt))).transposed(),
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
