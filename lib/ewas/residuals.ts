import type { Run } from "../core/run.js";
import { inverseRoot } from "../core/vector.js";
import { Matrix } from "../linalg/matrix.js";
import type { Residuals } from "../native/addon.js";
import type { DataMatrix } from "../prepare/data-matrix.js";
import type { Basis } from "../stats/basis.js";

/** So many values of a block are read at a time. */
export const BAND_VALUES = 1 << 20;

export interface UnitResiduals extends Residuals {
  /** Each feature's, at length 1 and with 0 in its gaps. Nothing is copied. */
  readonly x: DataMatrix;
  /** Features × the basis's directions, on the features' own scale. */
  readonly coordinates: Matrix;
}

export async function unitResiduals(
  data: DataMatrix,
  basis: Basis,
  run: Run,
): Promise<UnitResiduals> {
  const { directions } = basis;
  const afterIntercept = Matrix.build(
    directions.rows + 1,
    directions.rows,
    (a, b) => +(a === b + 1),
  );
  const { x, fit, moments } = await data.adjusted(
    basis.withIntercept().transposed(),
    afterIntercept,
    directions.transposed(),
    run,
  );
  const center = moments.means.map((mean) => mean || 0);
  const scale = fit.squares.map(inverseRoot);
  return { ...fit, x: x.filled(center).mapped({ center, scale }), coordinates: x.coefficients };
}
