/* Each component against a censored time, by Cox regression. */

import type { Run } from "../core/run.js";
import { dot, sum } from "../core/vector.js";
import { counted } from "../core/words.js";
import { Matrix } from "../linalg/matrix.js";
import { Basis, isExhausted } from "../stats/basis.js";
import { type CoxFit, coxAt, fitCox } from "../stats/cox.js";
import { standardDeviation } from "../stats/descriptive.js";
import { chiSquareUpperTail } from "../stats/distributions.js";
import type { Subjects } from "../stats/subjects.js";
import { momentsOf } from "../stats/survival.js";
import type { Cohort } from "./cohort.js";
import type { Survival } from "./design/survival.js";
import type { Outcome, Outcomes } from "./outcomes.js";

/** With fewer events than this for each coefficient, the test's level is lost. */
const EVENTS_EACH = 3;
/** Up to this share of repeated samples, Wald's test holds, and has more power than the robust score. */
const FEW_REPEATS = 0.1;
/** In standard deviations. */
const OUTLYING = 4;
/** The log of a hazard ratio that no study could estimate. */
const RUNAWAY = 20;
const CHI_SQUARE_99 = 6.634896601021213;
const Z_95 = 1.959963984540054;

export async function testSurvival(
  survival: Survival,
  cohort: Cohort,
  run: Run,
): Promise<Outcomes> {
  const { scores, subjects } = cohort;
  const happened = cohort.pick(survival.events);
  const moments = momentsOf(cohort.pick(survival.values), happened);
  const events = sum(happened);
  const basis = Basis.of(cohort.covariates);
  // Any basis of the covariates gives the score the same coefficient, and this one cannot be singular.
  const covariates = basis.directions.transposed().scaled(Math.sqrt(scores.rows));
  const last = covariates.columns;
  if (events < EVENTS_EACH * (last + 1))
    return `It has ${counted(events, "event")}, and the test needs ${EVENTS_EACH * (last + 1)}.`;
  if (subjects?.count === 1) return "All samples that have it are of one subject.";
  const unexplained = survival.events.filter(
    (event, j) => event === 0 && Number.isNaN(survival.values[j]),
  );
  if (events === happened.length && unexplained.length > 0)
    return "Only samples with the event have a time.";
  const at = (x: Matrix, coefficients: ArrayLike<number> = []): CoxFit | undefined =>
    coxAt(
      x,
      moments,
      Float64Array.from({ length: x.columns }, (_, c) => coefficients[c] ?? 0),
    );
  const start = last > 0 ? at(covariates) : undefined;
  const adjusted = start && fitCox(covariates, moments, start).coefficients;

  const split = basis.split(scores.transposed());
  return run.mapSerial(cohort.components, async (k): Promise<Outcome> => {
    await run.checkpoint();
    const common = { test: "cox", measure: "hazard ratio", events } as const;
    const own = split.residuals.row(k);
    const deviation = standardDeviation(scores.column(k));
    const x = Matrix.fromBlocks([[covariates, Matrix.fromColumns([own]).scaled(1 / deviation)]]);
    const without = isExhausted(split, k, dot(own, own)) ? undefined : at(x, adjusted);
    if (!without) return { ...common, statistic: 0, effect: 1, pValue: 1 };

    const fit = fitCox(x, moments, without);
    const coefficient = fit.coefficients[last];
    const likelihoodRatio = Math.max(0, 2 * (fit.logLikelihood - without.logLikelihood));
    const plain = fit.covariance.get(last, last);
    const robust = subjects ? influence(fit, subjects).squares : plain;
    const isClustered = subjects && subjects.count < (1 - FEW_REPEATS) * scores.rows;
    const variance = isClustered ? robust : Math.max(plain, robust);
    // Where the score all but sorts the events, its coefficient runs away, and its variance faster.
    const isSeparated =
      likelihoodRatio > CHI_SQUARE_99 &&
      (coefficient ** 2 / plain < likelihoodRatio / 4 || Math.abs(coefficient) > RUNAWAY);
    const statistic = isClustered
      ? robustScore(without, subjects)
      : isSeparated
        ? likelihoodRatio
        : guarded(coefficient ** 2 / variance, likelihoodRatio, own);
    const tested = { ...common, statistic, pValue: chiSquareUpperTail(statistic, 1) };
    if (isSeparated) return { ...tested, effect: coefficient > 0 ? Infinity : 0 };
    const [lower, upper] = [-Z_95, Z_95].map((z) =>
      Math.exp(coefficient + z * Math.sqrt(variance)),
    );
    return {
      ...tested,
      effect: Math.exp(coefficient),
      slope: coefficient / deviation,
      lower,
      upper,
    };
  });
}

/**
 * An early event in an outlier gives Wald's test too small a p-value, up to tenfold. So where
 * there is an outlier, a p-value under 0.01 is the larger of that and the likelihood ratio's; and so
 * is any, where one sample holds most of the variance.
 */
function guarded(wald: number, likelihoodRatio: number, scores: Float64Array): number {
  const share = scores.reduce((most, x) => Math.max(most, x * x), 0) / dot(scores, scores);
  const isDoubtful = share * (scores.length - 1) > OUTLYING ** 2 && wald > CHI_SQUARE_99;
  return isDoubtful || share > 0.5 ? Math.min(wald, likelihoodRatio) : wald;
}

/** The robust Wald test is too eager with few subjects. This one takes its variance under the null. */
function robustScore(without: CoxFit, subjects: Subjects): number {
  const { total, squares } = influence(without, subjects);
  return squares > 0 ? total ** 2 / squares : 0;
}

/** Of each subject's pull on the last coefficient. */
function influence(fit: CoxFit, subjects: Subjects): { total: number; squares: number } {
  const toLast = fit.covariance.pickColumns([fit.covariance.columns - 1]);
  const { data } = subjects.sums(fit.scoreResiduals().times(toLast));
  return { total: sum(data), squares: dot(data, data) };
}
