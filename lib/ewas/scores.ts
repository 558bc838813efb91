/* One pass for any number of tested columns. It leaves, for each feature, all that their tests need. */

import type { Run } from "../core/run.js";
import { dot, range, sum } from "../core/vector.js";
import type { Pair } from "../linalg/joint-diagonalization.js";
import { Matrix } from "../linalg/matrix.js";
import type { Regression } from "../prepare/data-matrix.js";
import type { NormalEquations } from "../stats/normal-equations.js";
import type { Stratum } from "./strata.js";

/** Gaps that leave less than this share of a predictor leave none. */
const NO_INFORMATION = 1e-9;

/** One tested column in one stratum: R is what the basis leaves of its predictors, and y a feature. */
export class Scores {
  constructor(
    readonly fit: Regression,
    /** RᵀR, before any gap. */
    readonly information: Matrix,
    /** Where its Rᵀy start in the fit's products, and its pairs in the losses. */
    private readonly first: number,
    private readonly firstPair: number,
    /** What its variances must be multiplied by. */
    readonly widening: number,
    /** The products on the beta scale. */
    readonly betas?: Matrix,
  ) {}

  /** Of a single predictor: RᵀR over the feature's samples, or NaN if they leave none. */
  informationOf(i: number): number {
    const { missing, losses } = this.fit;
    const whole = this.information.data[0];
    const left = missing[i] > 0 ? whole - losses.data[i * losses.columns + this.firstPair] : whole;
    return left > NO_INFORMATION * whole ? left : Number.NaN;
  }

  /** And Rᵀy. */
  scoreOf(i: number, { data, columns }: Matrix = this.fit.products): number {
    return data[i * columns + this.first];
  }

  addTo(
    equations: NormalEquations,
    i: number,
    weight: number,
    products: Matrix = this.fit.products,
  ): void {
    const { fit, information } = this;
    const hasGaps = fit.missing[i] > 0;
    let pair = i * fit.losses.columns + this.firstPair;
    for (let a = 0; a < information.rows; a++) {
      const floor = weight * NO_INFORMATION * information.get(a, a);
      equations.addScore(a, weight * products.get(i, this.first + a), floor);
      for (let b = 0; b <= a; b++, pair++) {
        const lost = hasGaps ? fit.losses.data[pair] : 0;
        equations.addInformation(a, b, weight * (information.get(a, b) - lost));
      }
    }
  }
}

/** From each tested column's predictors, over the stratum's units. */
export async function scoresOf(
  stratum: Stratum,
  tested: readonly Matrix[],
  run: Run,
): Promise<Scores[]> {
  const { x, betas, basis } = stratum;
  const residuals = tested.map((predictors) => {
    const isSpanned = range(predictors.columns).map(
      (c) => basis.beyond(predictors.pickColumns([c])).rows === 0,
    );
    return basis
      .split(predictors.transposed().copy())
      .residuals.scaleRows(isSpanned.map((is) => +!is));
  });
  const firsts = residuals.map((_, k) => sum(residuals.slice(0, k).map(({ rows }) => rows)));
  const pairs = residuals.map(({ rows }, k) =>
    range(rows).flatMap((a) => range(a + 1).map((b): Pair => [firsts[k] + a, firsts[k] + b])),
  );
  const factor = Matrix.fromBlocks(residuals.map((own) => [own])).transposed();
  const whole = basis.withIntercept().transposed();
  const fit = await x.regression(whole, factor, run.part(0, betas ? 2 : 1), pairs.flat());
  const ofBetas = await betas?.regression(whole, factor, run.part(1, 2));
  return residuals.map((own, k) => {
    const firstPair = pairs.slice(0, k).flat().length;
    return new Scores(
      fit,
      own.timesTransposed(own),
      firsts[k],
      firstPair,
      wideningOf(stratum, tested[k]),
      ofBetas?.products,
    );
  });
}

/**
 * A mean of fewer samples is noisier. If the effect rests on such means more than the residuals do,
 * their variance understates its noise, at worst by this ratio: where subjects do not differ at all.
 */
function wideningOf({ sizes, basis }: Stratum, predictors: Matrix): number {
  if (!sizes) return 1;
  const noise = Float64Array.from(sizes, (size) => 1 / size);
  const left = basis
    .with(predictors)
    .withIntercept()
    .columnSquares()
    .map((leverage) => 1 - leverage);
  const tested = basis.beyond(predictors);
  const covariance = tested.copy().scaleColumns(noise).timesTransposed(tested);
  // No eigenvalue exceeds the largest sum of a row.
  const largest = Math.max(...covariance.toRows().map((row) => sum(row.map(Math.abs))));
  return Math.max(1, (largest * sum(left)) / dot(left, noise));
}
