/* Each feature's variance, drawn towards what the others have (Smyth 2004). */

import type { Run } from "../core/run.js";
import { gather, indicesWhere, least, mean, pick, range, sum } from "../core/vector.js";
import { Matrix } from "../linalg/matrix.js";
import { Basis } from "./basis.js";
import { quantile } from "./descriptive.js";
import { digamma, trigamma } from "./stdlib.js";

/** Of the median. A smaller variance would have too much say, as a log. */
const LEAST_VARIANCE = 1e-5;
/** The trend gains a degree of freedom at each of these numbers of features. */
const TREND_STEPS = [3, 6, 30];

export interface Moderated {
  readonly variances: Float64Array;
  readonly freedom: Float64Array;
}

/** It overwrites both arrays. A variance of NaN stays NaN. With `levels`, the prior is a smooth function of those. */
export async function moderated(
  variances: Float64Array,
  freedom: Float64Array,
  levels: Float64Array | undefined,
  run: Run,
): Promise<Moderated> {
  const known = indicesWhere(variances.length, (i) => variances[i] >= 0 && freedom[i] > 0);
  const [own, df] = [pick(variances, known), pick(freedom, known)];
  if (known.length < 2) return { variances, freedom };
  // The median is at most twice the mean, so it is seldom needed.
  const needsFloor = least(own) <= 2 * LEAST_VARIANCE * mean(own);
  const floor = needsFloor ? LEAST_VARIANCE * (quantile(own, 0.5) || 1) : 0;

  // The log of a sample variance has a known bias and a known variance.
  const logs = new Float64Array(own.length);
  const ofDf: [bias: number, variance: number][] = [];
  const totals = { sampling: 0, floored: 0 };
  await run.inPieces(own.length, 15, (first, end) => {
    for (let i = first; i < end; i++) {
      ofDf[df[i]] ??= [logBias(df[i]), trigamma(df[i] / 2)];
      logs[i] = Math.log(Math.max(own[i], floor)) - ofDf[df[i]][0];
      totals.sampling += ofDf[df[i]][1];
      totals.floored += Math.max(own[i], floor);
    }
  });
  const trend = levels ? splineThrough(logs, levels, known) : constantThrough(logs);
  const excess = trend.variance - totals.sampling / own.length;
  const priorFreedom = excess > 0 ? 2 * inverseTrigamma(excess) : Infinity;

  const shift = excess > 0 ? logBias(priorFreedom) : 0;
  const priors = trend.fitted.map((log) => Math.exp(log + shift));
  if (excess <= 0 && !levels) priors[0] = totals.floored / own.length;
  const pooled = sum(df);
  await run.inPieces(variances.length, 5, (first, end) => {
    for (let i = first; i < end; i++) {
      const share = freedom[i] / (freedom[i] + priorFreedom);
      variances[i] = share * variances[i] + (1 - share) * priors[levels ? i : 0];
      freedom[i] = Math.min(freedom[i] + priorFreedom, pooled);
    }
  });
  return { variances, freedom };
}

function logBias(df: number): number {
  return digamma(df / 2) - Math.log(df / 2);
}

/** By bisection of the log: it falls throughout. */
function inverseTrigamma(value: number): number {
  let [low, high] = [-40, 40];
  while (high - low > 1e-13) {
    const middle = (low + high) / 2;
    if (trigamma(Math.exp(middle)) > value) low = middle;
    else high = middle;
  }
  return Math.exp(low);
}

interface Trend {
  /** One for all features, or one for each. */
  readonly fitted: Float64Array;
  /** Of the logs around it. */
  readonly variance: number;
}

function constantThrough(logs: Float64Array): Trend {
  const center = mean(logs);
  let squares = 0;
  for (let i = 0; i < logs.length; i++) squares += (logs[i] - center) ** 2;
  return { fitted: Float64Array.of(center), variance: squares / (logs.length - 1) };
}

/** A natural cubic spline, with its knots at even quantiles. A feature without a variance gets the mean. */
function splineThrough(logs: Float64Array, levels: Float64Array, known: Int32Array): Trend {
  const x = gather(levels, known);
  const terms = TREND_STEPS.filter((count) => x.length >= count).length;
  const knots = range(terms + 1).map((k) => (k > 0 ? quantile(x, k / terms) : least(x)));
  const cube = (at: number, k: number): number =>
    Math.max(0, at - knots[k]) ** 3 / (knots[terms] - knots[k]) || 0;
  const basis = Basis.of(
    Matrix.build(x.length, terms, (i, c) =>
      c === 0 ? x[i] : cube(x[i], c - 1) - cube(x[i], terms - 1),
    ),
  );
  const { residuals } = basis.split(Matrix.fromRows([logs]));
  const fitted = new Float64Array(levels.length).fill(mean(logs));
  for (let i = 0; i < known.length; i++) fitted[known[i]] = logs[i] - residuals.data[i];
  const variance = residuals.sumOfSquares() / (logs.length - 1 - basis.directions.rows);
  return { fitted, variance };
}
