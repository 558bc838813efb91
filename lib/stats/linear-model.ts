import { dot, range } from "../core/vector.js";
import type { Matrix } from "../linalg/matrix.js";
import { Basis, isExhausted } from "./basis.js";
import { fUpperTail } from "./distributions.js";

export interface TermTest {
  /** F. */
  readonly statistic: number;
  readonly pValue: number;
  /** Partial R²: the term's share of what the covariates leave. */
  readonly explained: number;
  /** The term's coefficient, where it is one column. */
  readonly slope?: number;
  /** Of the term, and of the residuals. */
  readonly degrees: [number, number];
}

/**
 * For each response, the F test of adding the term to an intercept and the covariates. All three
 * have a sample in each row. Undefined if the term adds no rank, or leaves no degree of freedom.
 */
export function termTests(
  responses: Matrix,
  covariates: Matrix,
  term: Matrix,
  intercept?: Float64Array,
): TermTest[] | undefined {
  const basis = new Basis(responses.rows, covariates.columns + term.columns, intercept);
  const covariateRank = basis.extend(covariates).length;
  const termLengths = basis.extend(term);
  const termRank = termLengths.length;
  const freedom = responses.rows - 1 - covariateRank - termRank;
  if (termRank === 0 || freedom < 1) return undefined;

  const split = basis.split(responses.transposed());
  const residualSquares = split.residuals.rowProducts(split.residuals);
  return range(responses.columns).map((k) => {
    const alongTerm = split.coordinates.row(k).subarray(covariateRank);
    const termSquares = dot(alongTerm, alongTerm);
    const left = termSquares + residualSquares[k];
    const isNothing = isExhausted(split, k, left);
    const statistic = isNothing ? 0 : termSquares / termRank / (residualSquares[k] / freedom);
    return {
      statistic,
      pValue: fUpperTail(statistic, termRank, freedom),
      explained: isNothing ? 0 : termSquares / left,
      ...(term.columns === 1 && { slope: isNothing ? 0 : alongTerm[0] / termLengths[0] }),
      degrees: [termRank, freedom],
    };
  });
}
