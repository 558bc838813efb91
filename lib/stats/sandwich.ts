/* The cluster-robust t test of Bell and McCaffrey 2002 (CR2), with Satterthwaite's degrees of freedom. */

import { dot, range, sum } from "../core/vector.js";
import { Matrix } from "../linalg/matrix.js";
import { Basis, isExhausted } from "./basis.js";
import { fUpperTail } from "./distributions.js";
import type { Subjects } from "./subjects.js";

export interface RobustTest {
  /** t². */
  readonly statistic: number;
  readonly pValue: number;
}

/** Enough for a subject that holds 98% of the information. */
const MOST_TERMS = 1500;
/** Below this share of the true variance, the estimate rests on one subject, whose own error it cannot see. */
const LEAST_SEEN = 0.99;

/**
 * For each column of `terms` by itself, the test of adding it to the covariates. The samples are
 * weighted by this variance ratio, but the test holds under any correlation within subjects.
 * Undefined for a column that is aliased, or whose effect one subject alone decides.
 */
export function sandwichTests(
  response: Matrix,
  covariates: Matrix,
  terms: Matrix,
  subjects: Subjects,
  ratio: number,
): (RobustTest | undefined)[] {
  const [y, z, x] = [response, covariates, terms].map((own) => subjects.whitened(own, ratio));
  const intercept = subjects.whitenedIntercept(ratio);
  return range(terms.columns).map((l) => {
    const basis = new Basis(y.rows, z.columns + 1, intercept);
    basis.extend(z);
    if (basis.extend(x.pickColumns([l])).length === 0) return undefined;
    const split = basis.split(y.transposed());
    const effect = split.coordinates.data.at(-1) as number;
    const residuals = split.residuals.data;
    if (isExhausted(split, 0, effect ** 2 + dot(residuals, residuals)))
      return { statistic: 0, pValue: 1 };
    const spread = spreadOfLast(basis.withIntercept().transposed(), residuals, subjects);
    if (!spread) return undefined;
    const statistic = effect ** 2 / spread.variance;
    return { statistic, pValue: fUpperTail(statistic, 1, spread.freedom) };
  });
}

/**
 * Of the last coefficient of an orthonormal design U. With H a subject's own part of UUᵀ and x its
 * part of the last column, a = (I − H)^(−1/2)·x, and the variance is Σ(aᵀe)².
 */
function spreadOfLast(
  u: Matrix,
  residuals: Float64Array,
  subjects: Subjects,
): { variance: number; freedom: number } | undefined {
  const a = new Float64Array(u.rows);
  const [term, along] = [new Float64Array(u.rows), new Float64Array(u.columns)];
  for (const own of subjects.members) addInverseRoot(a, u, own, term, along);
  const bySubject = (values: Float64Array): Float64Array =>
    subjects.sums(Matrix.fromColumns([values]).scaleRows(a)).data;
  const [shares, lengths] = [bySubject(residuals), bySubject(a)];

  // The variance is a quadratic form in the errors, of the matrix P = diag(aᵀa) − TTᵀ.
  const t = subjects.sums(u.copy().scaleRows(a));
  const leverages = t.rowProducts(t);
  const trace = sum(lengths) - sum(leverages);
  const { data: crossed } = t.transposedTimes(t);
  const squares = dot(lengths, lengths) - 2 * dot(lengths, leverages) + dot(crossed, crossed);
  if (!(trace > LEAST_SEEN)) return undefined;
  return { variance: dot(shares, shares), freedom: Math.max(1, trace ** 2 / squares) };
}

/** By the binomial series, which needs only products with U, however many samples the subject has. */
function addInverseRoot(
  a: Float64Array,
  { columns, data }: Matrix,
  samples: readonly number[],
  term: Float64Array,
  along: Float64Array,
): void {
  for (const j of samples) term[j] = data[(j + 1) * columns - 1];
  for (let power = 1, squares = 1; power <= MOST_TERMS && squares > 1e-24; power++) {
    along.fill(0);
    for (const j of samples) {
      a[j] += term[j];
      for (let c = 0; c < columns; c++) along[c] += data[j * columns + c] * term[j];
    }
    squares = 0;
    for (const j of samples) {
      let next = 0;
      for (let c = 0; c < columns; c++) next += data[j * columns + c] * along[c];
      term[j] = (next * (2 * power - 1)) / (2 * power);
      squares += term[j] ** 2;
    }
  }
}
