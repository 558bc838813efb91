/* The linear model in which each subject has a random intercept. */

import { dot, mean, range, sum } from "../core/vector.js";
import { positiveInverse } from "../linalg/inverse.js";
import { Matrix } from "../linalg/matrix.js";
import { Basis, isExhausted, norm } from "./basis.js";
import { fUpperTail } from "./distributions.js";
import { type TermTest, termTests } from "./linear-model.js";
import type { Subjects } from "./subjects.js";

/** Replicates that are exactly alike would make the ratio infinite. */
const LARGEST_RATIO = 1e8;

/** For each response, the variance between subjects over that within them, by REML, up to `largest`. */
export function varianceRatios(
  responses: Matrix,
  predictors: Matrix,
  subjects: Subjects,
  largest: number = LARGEST_RATIO,
): number[] {
  const basis = Basis.of(predictors);
  const design = subjects.sums(basis.withIntercept().transposed());
  const split = basis.split(responses.transposed());
  const sizes = subjects.members.map(({ length }) => length);
  const p = design.columns;
  return range(responses.columns).map((k) => {
    const residual = split.residuals.row(k);
    if (isExhausted(split, k, dot(residual, residual))) return 0;
    const unit = Matrix.fromColumns([residual]).scaled(1 / norm(residual));
    // The columns of C = [design, residual] are orthonormal, so CᵀV⁻¹C needs only their sums S.
    const s = Matrix.fromBlocks([[design, subjects.sums(unit)]]);
    // The slope of (n − p)·log RSS + log|XᵀV⁻¹X| + log|V|, against log(1 + ratio).
    const slope = (logarithm: number): number => {
      const ratio = Math.expm1(logarithm);
      const weights = sizes.map((size) => 1 / (1 + ratio * size));
      const weighted = s.copy().scaleRows(weights);
      const inverse = positiveInverse(
        Matrix.identity(p + 1).plus(weighted.transposedTimes(s), -ratio),
      );
      const solved = weighted.times(inverse);
      const ofResidual = solved.columnSquares()[p] / inverse.get(p, p);
      const ofWhole = sum(solved.rowProducts(weighted));
      return (1 + ratio) * (dot(sizes, weights) - (residual.length - p - 1) * ofResidual - ofWhole);
    };
    return Math.expm1(rootOfRising(slope, 0, Math.log1p(largest)));
  });
}

/** `termTests` of one response by generalised least squares, under this ratio. */
export function weightedTest(
  response: Matrix,
  covariates: Matrix,
  term: Matrix,
  subjects: Subjects,
  ratio: number,
): TermTest | undefined {
  const [y, z, x] = [response, covariates, term].map((own) => subjects.whitened(own, ratio));
  const intercept = subjects.whitenedIntercept(ratio);
  return termTests(y, z, x, intercept)?.[0];
}

/**
 * The same F test of a term that is constant within subjects, on the degrees of freedom that the
 * subjects leave, as in nlme. Undefined if they leave none.
 */
export function betweenSubjects(
  test: TermTest,
  covariates: Matrix,
  subjects: Subjects,
): TermTest | undefined {
  const constant = range(covariates.columns).filter((c) =>
    subjects.isConstantWithin(covariates.column(c)),
  );
  const [rank] = test.degrees;
  const freedom =
    subjects.count - 1 - Basis.of(covariates.pickColumns(constant)).directions.rows - rank;
  if (freedom < 1) return undefined;
  return { ...test, degrees: [rank, freedom], pValue: fUpperTail(test.statistic, rank, freedom) };
}

/** By Ridders' method; or the end of the interval, if the sign does not change within it. */
function rootOfRising(f: (x: number) => number, from: number, to: number): number {
  let low = { x: from, y: f(from) };
  if (!(low.y < 0)) return from;
  let high = { x: to, y: f(to) };
  if (!(high.y > 0)) return to;
  let root = from;
  for (let change = Infinity; change > 1e-10; ) {
    const x = mean([low.x, high.x]);
    const middle = { x, y: f(x) };
    const next = x - ((x - low.x) * middle.y) / Math.sqrt(middle.y ** 2 - low.y * high.y);
    for (const point of [middle, { x: next, y: f(next) }]) {
      if (point.y < 0 && point.x > low.x) low = point;
      if (point.y > 0 && point.x < high.x) high = point;
    }
    [change, root] = [Math.abs(next - root), next];
  }
  return root;
}
