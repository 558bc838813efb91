import { dot, range } from "../core/vector.js";
import { Matrix } from "../linalg/matrix.js";

/** A predictor is aliased if less than this share of its length is new: lm's tolerance. */
const ALIASED = 1e-7;

/** A response is wholly explained if less than this share of its length is left. */
const EXHAUSTED = 1e-12;

/** Variables, one in each row or entry, as their parts within a basis and outside it. */
interface Split {
  readonly coordinates: Matrix;
  readonly residuals: Matrix;
  /** After centring. */
  readonly lengths: number[];
  /** The length of a residual that the rounding of the input could cause by itself. */
  readonly rounding: number[];
}

/** Orthonormal directions among the samples, all at right angles to the intercept, by Gram–Schmidt. */
export class Basis {
  private readonly room: Matrix;
  /** For each direction, the share of it that may be rounding. A large offset raises it. */
  private readonly blurs: number[] = [];

  /** The intercept's column is all ones, unless the samples have been whitened. */
  constructor(
    samples: number,
    capacity: number,
    private readonly intercept: Float64Array = new Float64Array(samples).fill(1),
  ) {
    this.room = new Matrix(capacity, samples);
  }

  /** Of the columns of these predictors. */
  static of(predictors: Matrix): Basis {
    const basis = new Basis(predictors.rows, predictors.columns);
    basis.extend(predictors);
    return basis;
  }

  /** One in each row. */
  get directions(): Matrix {
    return this.room.rowRange(0, this.blurs.length);
  }

  /** The intercept's direction, and then the others. */
  withIntercept(): Matrix {
    const unit = Matrix.fromRows([this.intercept]).scaled(1 / norm(this.intercept));
    return Matrix.fromBlocks([[unit], [this.directions]]);
  }

  /** Adds the columns that are not aliased, and returns the lengths of what was new in them. */
  extend(predictors: Matrix): number[] {
    const variables = predictors.transposed();
    const added: number[] = [];
    for (let j = 0; j < variables.rows; j++) {
      const { residuals, lengths, rounding } = this.split(variables.rowRange(j, 1));
      const length = norm(residuals.data);
      if (length <= Math.max(ALIASED * lengths[0], rounding[0])) continue;
      this.room.row(this.blurs.length).set(residuals.scaled(1 / length).data);
      this.blurs.push(rounding[0] / length);
      added.push(length);
    }
    return added;
  }

  /** A copy with these columns added. */
  with(predictors: Matrix): Basis {
    const { directions, blurs, intercept } = this;
    const copy = new Basis(predictors.rows, directions.rows + predictors.columns, intercept);
    copy.room.data.set(directions.data);
    copy.blurs.push(...blurs);
    copy.extend(predictors);
    return copy;
  }

  /** The directions that these columns would add, one in each row. */
  beyond(predictors: Matrix): Matrix {
    const [{ directions }, known] = [this.with(predictors), this.blurs.length];
    return directions.rowRange(known, directions.rows - known);
  }

  /** The variables, in rows, become the residuals. */
  split(variables: Matrix): Split {
    const rows = range(variables.rows).map((k) => variables.row(k));
    const ownRounding = rows.map((row) => Number.EPSILON * norm(row));
    // Both steps are taken twice: the second time removes what rounding left of the first.
    for (const row of [...rows, ...rows]) this.center(row);
    const lengths = rows.map(norm);
    const coordinates = this.projectOut(variables).plus(this.projectOut(variables));
    const inherited = coordinates.copy().scaleColumns(this.blurs);
    const rounding = ownRounding.map((own, k) => Math.hypot(own, norm(inherited.row(k))));
    return { coordinates, residuals: variables, lengths, rounding };
  }

  private center(values: Float64Array): void {
    const { intercept } = this;
    const offset = dot(values, intercept) / dot(intercept, intercept);
    for (let i = 0; i < values.length; i++) values[i] -= offset * intercept[i];
  }

  private projectOut(variables: Matrix): Matrix {
    const { directions } = this;
    const coordinates = variables.timesTransposed(directions);
    variables.addProduct(coordinates, directions, -1);
    return coordinates;
  }
}

/** Whether a part of variable k that has these squares is no more than rounding. */
export function isExhausted({ lengths, rounding }: Split, k: number, squares: number): boolean {
  return Math.sqrt(squares) <= Math.max(EXHAUSTED * lengths[k], rounding[k]);
}

export function norm(values: Float64Array): number {
  return Math.sqrt(dot(values, values));
}

/** Orthonormal columns that span the intercept and these. */
export function spanOf(predictors: Matrix): Matrix {
  return Basis.of(predictors).withIntercept().transposed();
}
