/* Ranks of what the covariates leave. Ranking first would bend their effect, so that no linear model could remove it. */

import { dot, range } from "../core/vector.js";
import { Matrix } from "../linalg/matrix.js";
import { Basis, isExhausted, norm } from "./basis.js";
import { medianDeviation } from "./descriptive.js";
import { normalScores } from "./ranks.js";

const HUBER = 1.345;
const MOST_STEPS = 300;
const TOLERANCE = 1e-10;
/** Residuals this close, in deviations, tie: no order is made of rounding. */
const TIE = 1e-8;

/** For each response, the normal scores of its residuals on the covariates. Both have a sample in each row. */
export function alignedScores(responses: Matrix, covariates: Matrix): Matrix {
  const each = (scoresOf: (k: number) => Float64Array): Matrix =>
    Matrix.fromColumns(range(responses.columns).map(scoresOf));
  if (covariates.columns === 0) return each((k) => normalScores(responses.column(k)));
  const basis = Basis.of(covariates);
  const design = basis.withIntercept();
  const split = basis.split(responses.transposed());
  return each((k) => {
    const start = split.residuals.row(k);
    if (isExhausted(split, k, dot(start, start))) return new Float64Array(start.length);
    const residuals = huberResiduals(start, design);
    const unit = TIE * (medianDeviation(residuals, 0) || norm(residuals));
    return normalScores(residuals.map((x) => Math.round(x / unit)));
  });
}

/** Least squares on the clipped residuals, until they are at right angles to the design's orthonormal rows. */
function huberResiduals(start: Float64Array, design: Matrix): Float64Array {
  const residuals = Matrix.fromRows([start]);
  for (let step = 0; step < MOST_STEPS; step++) {
    const limit = HUBER * medianDeviation(residuals.data, 0);
    const clipped = residuals.map((x) => Math.max(-limit, Math.min(limit, x)));
    const change = clipped.timesTransposed(design);
    residuals.addProduct(change, design, -1);
    if (norm(change.data) <= TOLERANCE * limit) break;
  }
  return residuals.data;
}
