/* Cox's proportional hazards, with Efron's handling of ties. */

import { range, sum } from "../core/vector.js";
import { byCholesky } from "../linalg/inverse.js";
import { Matrix } from "../linalg/matrix.js";
import type { Moment } from "./survival.js";

export interface CoxFit {
  readonly coefficients: Float64Array;
  readonly logLikelihood: number;
  readonly gradient: Float64Array;
  /** The inverse of the information. */
  readonly covariance: Matrix;
  /** Samples × predictors: each sample's part in the gradient. */
  scoreResiduals(): Matrix;
}

const MOST_STEPS = 40;
const MOST_HALVINGS = 30;
const RIDGE = 1e-10;
const TOLERANCE = 1e-12;

/** By Newton's method. Where a coefficient runs to infinity, it stops once the likelihood no longer rises. */
export function fitCox(x: Matrix, moments: readonly Moment[], start: CoxFit): CoxFit {
  let fit = start;
  for (let step = 0; step < MOST_STEPS; step++) {
    const { coefficients, covariance, gradient, logLikelihood } = fit;
    const move = Matrix.fromRows([gradient]).times(covariance).data;
    const slack = TOLERANCE * (1 + Math.abs(logLikelihood));
    for (
      let halvings = 0;
      halvings < MOST_HALVINGS && fit.coefficients === coefficients;
      halvings++
    ) {
      const moved = coefficients.map((own, c) => own + move[c] / 2 ** halvings);
      const trial = coxAt(x, moments, moved);
      if (trial && trial.logLikelihood >= logLikelihood - slack) fit = trial;
    }
    if (fit.logLikelihood - logLikelihood <= slack) break;
  }
  return fit;
}

/** The model at these coefficients. Undefined where its risks overflow, or its information is lost in rounding. */
export function coxAt(
  x: Matrix,
  moments: readonly Moment[],
  coefficients: Float64Array,
): CoxFit | undefined {
  const { rows: samples, columns: p } = x;
  const predictor = x.times(new Matrix(p, 1, coefficients)).data;
  const risks = predictor.map(Math.exp);

  // Of d tied events, the kth meets a risk set that has lost k/d of each of them.
  const steps = sum(moments.map(({ events }) => events.length));
  const [hazards, means] = [new Float64Array(steps), new Matrix(steps, p)];
  const [atRisk, tied] = [new Float64Array(p + 1), new Float64Array(p + 1)];
  const enter = (totals: Float64Array, own: readonly number[]): void => {
    for (const j of own) {
      totals[p] += risks[j];
      for (let c = 0; c < p; c++) totals[c] += risks[j] * x.data[j * p + c];
    }
  };
  let [step, logLikelihood] = [steps, 0];
  for (const { events, censored } of moments.toReversed()) {
    enter(atRisk, events);
    enter(atRisk, censored);
    enter(tied.fill(0), events);
    step -= events.length;
    for (let k = 0; k < events.length; k++) {
      const gone = k / events.length;
      const hazard = 1 / (atRisk[p] - gone * tied[p]);
      for (let c = 0; c < p; c++)
        means.data[(step + k) * p + c] = (atRisk[c] - gone * tied[c]) * hazard;
      hazards[step + k] = hazard;
      logLikelihood += predictor[events[k]] + Math.log(hazard);
    }
  }
  if (!Number.isFinite(logLikelihood)) return undefined;

  const ones = Matrix.build(steps, 1, () => 1);
  const expected = exposures(ones, hazards, moments, risks).data;
  const martingales = expected.map((own) => -own);
  for (const { events } of moments) for (const j of events) martingales[j]++;
  const information = x.copy().scaleRows(expected).transposedTimes(x);
  information.addProduct(means.transposed(), means, -1);
  const covariance = byCholesky(information, 0) ?? byCholesky(information, RIDGE);
  if (!covariance?.data.every(Number.isFinite)) return undefined;
  return {
    coefficients,
    logLikelihood,
    gradient: new Matrix(1, samples, martingales).times(x).data,
    covariance,
    scoreResiduals() {
      const residuals = x
        .copy()
        .scaleRows(martingales)
        .plus(exposures(means, hazards, moments, risks));
      let first = 0;
      for (const { events } of moments) {
        const own = means.rowRange(first, events.length);
        const centre = range(p).map((c) => sum(own.column(c)) / events.length);
        for (const j of events) for (let c = 0; c < p; c++) residuals.data[j * p + c] -= centre[c];
        first += events.length;
      }
      return residuals;
    },
  };
}

/** For each sample, its risk times Σ hazard·value over the steps at which it is at risk. */
function exposures(
  { columns, data }: Matrix,
  hazards: Float64Array,
  moments: readonly Moment[],
  risks: Float64Array,
): Matrix {
  const result = new Matrix(risks.length, columns);
  for (let c = 0; c < columns; c++) {
    let [step, total] = [0, 0];
    for (const { events, censored } of moments) {
      let spared = 0;
      for (let k = 0; k < events.length; k++, step++) {
        const amount = hazards[step] * data[step * columns + c];
        total += amount;
        spared += (amount * k) / events.length;
      }
      for (const j of events) result.data[j * columns + c] = risks[j] * (total - spared);
      for (const j of censored) result.data[j * columns + c] = risks[j] * total;
    }
  }
  return result;
}
