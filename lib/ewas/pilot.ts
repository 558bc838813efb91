/* What a few features, spread over a block, tell of all of it. */

import type { Run } from "../core/run.js";
import { allIndices, range } from "../core/vector.js";
import type { Matrix } from "../linalg/matrix.js";
import type { DataMatrix } from "../prepare/data-matrix.js";

const PILOT_FEATURES = 200;

/** The samples that have no value at all. */
export async function emptySamples(x: DataMatrix, run: Run): Promise<number[]> {
  const pilot = await pilotOf(x, run);
  const suspects = range(x.columns).filter((j) => pilot.column(j).every(Number.isNaN));
  const isEmpty = await run.mapSerial(suspects, async (j, part) =>
    (await x.pickColumns(Int32Array.of(j)).read(part)).data.every(Number.isNaN),
  );
  return suspects.filter((_, at) => isEmpty[at]);
}

export async function holdsBetas(x: DataMatrix, run: Run): Promise<boolean> {
  const { data } = await pilotOf(x, run);
  return !data.some((value) => value < 0 || value > 1) && data.some((value) => value % 1 > 0);
}

function pilotOf(x: DataMatrix, run: Run): Promise<Matrix> {
  const count = Math.min(PILOT_FEATURES, x.rows);
  return x.pickRows(allIndices(count).map((i) => Math.floor((i * x.rows) / count))).read(run);
}
