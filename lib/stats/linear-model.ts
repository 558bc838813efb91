import { dot, mean, range } from "../core/vector.js";
import { Matrix } from "../linalg/matrix.js";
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

/** A predictor is aliased if less than this share of its length is new: lm's tolerance. */
const ALIASED = 1e-7;

/** A response is wholly explained if less than this share of its length is left. */
const EXHAUSTED = 1e-12;

/**
 * For each response, the F test of adding the term to an intercept and the covariates. All three
 * have a sample in each row. Undefined if the term adds no rank, or leaves no degree of freedom.
 */
export function termTests(
  responses: Matrix,
  covariates: Matrix,
  term: Matrix,
): TermTest[] | undefined {
  const basis = new Basis(responses.rows, covariates.columns + term.columns);
  const covariateRank = basis.extend(covariates).length;
  const termLengths = basis.extend(term);
  const termRank = termLengths.length;
  const freedom = responses.rows - 1 - covariateRank - termRank;
  if (termRank === 0 || freedom < 1) return undefined;

  const { residuals, coordinates, lengths, rounding } = basis.split(responses.transposed());
  const residualSquares = residuals.rowProducts(residuals);
  return range(responses.columns).map((k) => {
    const alongTerm = coordinates.row(k).subarray(covariateRank);
    const termSquares = dot(alongTerm, alongTerm);
    const left = termSquares + residualSquares[k];
    const isExhausted = Math.sqrt(left) <= Math.max(EXHAUSTED * lengths[k], rounding[k]);
    const statistic = isExhausted ? 0 : termSquares / termRank / (residualSquares[k] / freedom);
    return {
      statistic,
      pValue: fUpperTail(statistic, termRank, freedom),
      explained: isExhausted ? 0 : termSquares / left,
      ...(term.columns === 1 && { slope: isExhausted ? 0 : alongTerm[0] / termLengths[0] }),
      degrees: [termRank, freedom],
    };
  });
}

/** Variables, one in each row or entry, as their parts within a basis and outside it. */
interface Split {
  readonly coordinates: Matrix;
  readonly residuals: Matrix;
  /** After centring. */
  readonly lengths: number[];
  /** The length of a residual that the rounding of the input could cause by itself. */
  readonly rounding: number[];
}

/** Orthonormal, centred directions among the samples, by Gram–Schmidt. */
class Basis {
  private readonly directions: Matrix;
  /** For each direction, the share of it that may be rounding. A large offset raises it. */
  private readonly blurs: number[] = [];

  constructor(samples: number, capacity: number) {
    this.directions = new Matrix(capacity, samples);
  }

  /** Adds the columns that are not aliased, and returns the lengths of what was new in them. */
  extend(predictors: Matrix): number[] {
    const variables = predictors.transposed();
    const added: number[] = [];
    for (let j = 0; j < variables.rows; j++) {
      const { residuals, lengths, rounding } = this.split(variables.rowRange(j, 1));
      const length = norm(residuals.data);
      if (length <= Math.max(ALIASED * lengths[0], rounding[0])) continue;
      this.directions.row(this.blurs.length).set(residuals.scaled(1 / length).data);
      this.blurs.push(rounding[0] / length);
      added.push(length);
    }
    return added;
  }

  /** The variables, in rows, become the residuals. */
  split(variables: Matrix): Split {
    const rows = range(variables.rows).map((k) => variables.row(k));
    const ownRounding = rows.map((row) => Number.EPSILON * norm(row));
    // Both steps are taken twice: the second time removes what rounding left of the first.
    for (const row of [...rows, ...rows]) center(row);
    const lengths = rows.map(norm);
    const coordinates = this.projectOut(variables).plus(this.projectOut(variables));
    const inherited = coordinates.copy().scaleColumns(this.blurs);
    const rounding = ownRounding.map((own, k) => Math.hypot(own, norm(inherited.row(k))));
    return { coordinates, residuals: variables, lengths, rounding };
  }

  private projectOut(variables: Matrix): Matrix {
    const directions = this.directions.rowRange(0, this.blurs.length);
    const coordinates = variables.timesTransposed(directions);
    variables.addProduct(coordinates, directions, -1);
    return coordinates;
  }
}

function norm(values: Float64Array): number {
  return Math.sqrt(dot(values, values));
}

function center(values: Float64Array): void {
  const offset = mean(values);
  for (let i = 0; i < values.length; i++) values[i] -= offset;
}
