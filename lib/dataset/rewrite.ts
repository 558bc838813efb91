/* Changes that a view cannot make. They are made once, into a temporary file or new sparse arrays. */

import type { Run } from "../core/run.js";
import { allIndices } from "../core/vector.js";
import { scratchFile } from "../formats/scratch.js";
import { fromEntries, integers } from "../formats/sparse.js";
import type { SparseStorage, Storage } from "../native/addon.js";
import { allocate } from "../native/storage.js";
import type { Block } from "./dataset.js";

const VALUES_PER_PIECE = 1 << 17;

/** For each row or column, the group that it joins. Groups count from 0, in the order of their first members. */
export interface Grouping {
  readonly groupOf: Int32Array;
  readonly sizes: Int32Array;
}

export function withStorage(block: Block, storage: Storage): Block {
  return { ...block, storage, rowIndex: undefined, columnIndex: undefined };
}

/** A temporary file of the rows that `piece` computes. */
export async function denseFrom(
  { name, place }: Block,
  rows: number,
  columns: number,
  run: Run,
  piece: (first: number, count: number) => Promise<Float64Array>,
): Promise<Storage> {
  const step = Math.ceil(VALUES_PER_PIECE / columns);
  const file = await scratchFile(place.file ?? name, async (append) => {
    for (let first = 0; first < rows; first += step) {
      await append(await piece(first, Math.min(step, rows - first)));
      run.report(Math.min(1, (first + step) / rows));
    }
  });
  return { rows, columns, singlePrecision: false, columnMajor: false, offset: 0, file };
}

/** Maps each stored entry, and adds up those that land in one cell. */
export async function sparseFrom(
  block: Block,
  ofRows: Grouping | undefined,
  ofColumns: Grouping | undefined,
  run: Run,
  map: (x: number, row: number, column: number) => number,
): Promise<SparseStorage> {
  const {
    pointers,
    indices,
    values,
    rows: stored,
    columns: width,
  } = block.storage as SparseStorage;
  const [rowIndex, columnIndex] = [
    block.rowIndex ?? allIndices(stored),
    block.columnIndex ?? allIndices(width),
  ];
  const columnOf = new Int32Array(width).fill(-1);
  for (const [j, own] of columnIndex.entries()) columnOf[own] = j;

  const most = pointers[stored] - pointers[0];
  const out = {
    rows: integers(most),
    columns: integers(most),
    values: new Float64Array(allocate(8 * most)),
  };
  let count = 0;
  for (const [i, own] of rowIndex.entries()) {
    for (let k = pointers[own]; k < pointers[own + 1]; k++) {
      const j = columnOf[indices[k]];
      if (j < 0) continue;
      out.rows[count] = ofRows ? ofRows.groupOf[i] : i;
      out.columns[count] = ofColumns ? ofColumns.groupOf[j] : j;
      out.values[count++] = map(values[k], i, j);
    }
    if (i % 64 === 0) await run.checkpoint();
  }
  const entries = {
    rows: out.rows.subarray(0, count),
    columns: out.columns.subarray(0, count),
    values: out.values.subarray(0, count),
  };
  return fromEntries(
    entries,
    [ofRows?.sizes.length ?? rowIndex.length, ofColumns?.sizes.length ?? columnIndex.length],
    block.place,
    run,
  );
}
