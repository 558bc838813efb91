/* Each component's leading features, and its kurtosis without them, in one sweep over the loadings. */

import type { Run } from "../core/run.js";
import { range } from "../core/vector.js";
import { detached } from "../linalg/copy.js";
import { Matrix } from "../linalg/matrix.js";
import { addon } from "../native/load.js";
import { Moments, quantile } from "../stats/descriptive.js";

export const SIGNS = ["absolute", "positive", "negative"] as const;
export type Sign = (typeof SIGNS)[number];

const PILOT_ROWS = 31;
const VALUES_AT_ONCE = 1 << 20;

export interface Ranking {
  /** Of the leading features, largest first. None has a loading of 0. */
  readonly rows: readonly number[];
  readonly loadings: readonly number[];
  /** At m, the excess kurtosis once the m largest are gone; null where nothing varies. */
  readonly kurtoses: readonly (number | null)[];
}

/** A ranking for each column. */
export async function rankColumns(
  matrix: Matrix,
  count: number,
  sign: Sign,
  run: Run,
): Promise<Ranking[]> {
  const places = Math.min(count, matrix.rows);
  // Measured from a typical value, the powers lose nothing to an offset.
  const pilots = matrix.pickRows(
    range(PILOT_ROWS).map((i) => Math.floor((i * matrix.rows) / PILOT_ROWS)),
  );
  const origins = Float64Array.from(range(matrix.columns), (k) => quantile(pilots.column(k), 0.5));
  const leaders = new Int32Array(matrix.columns * places).fill(-1);
  const powers = new Matrix(4, matrix.columns);
  const request = {
    matrix,
    origins,
    positive: sign !== "negative",
    negative: sign !== "positive",
    leaders,
    powers: powers.data,
  };
  // On this thread, a piece at a time: the caller could detach the loadings under a job.
  const step = Math.max(places, Math.ceil(VALUES_AT_ONCE / matrix.columns));
  for (let first = 0; first < matrix.rows; first += step) {
    await run.checkpoint();
    if (matrix.data.length === 0) throw detached({});
    addon().columnExtremes({ ...request, first, end: Math.min(first + step, matrix.rows) });
  }

  return run.mapSerial(range(matrix.columns), async (k) => {
    await run.checkpoint();
    const rows = Array.from(leaders.subarray(k * places, (k + 1) * places)).filter(
      (row) => row >= 0,
    );
    const loadings = rows.map((row) => matrix.get(row, k));
    const moments = new Moments(matrix.rows - rows.length, powers.column(k));
    const kurtoses = [moments.excessKurtosis()];
    for (const x of loadings.toReversed())
      kurtoses.push(moments.add(x - origins[k]).excessKurtosis());
    return { rows, loadings, kurtoses: kurtoses.reverse() };
  });
}
