/* Changes that a view cannot make. They are made once, into a temporary file or new sparse arrays. */

import { InputError } from "../core/errors.js";
import type { Run } from "../core/run.js";
import { allIndices } from "../core/vector.js";
import { optionName } from "../core/words.js";
import { scratchFile } from "../formats/scratch.js";
import { fromEntries, integers } from "../formats/sparse.js";
import type { SparseStorage, Storage } from "../native/addon.js";
import { allocate, isSparse, readView, rowRange } from "../native/storage.js";
import { type Block, viewOfBlock } from "./dataset.js";
import type { Transform } from "./options.js";

const VALUES_PER_PIECE = 1 << 17;
/** Beta values are kept this far from 0 and 1, whose M-values would be infinite. */
const BETA_MARGIN = 0.001;

const TRANSFORMS = {
  "m-values": {
    range: "from 0 to 1",
    allows: (x: number): boolean => !(x < 0 || x > 1),
    apply: (x: number): number => {
      const beta = Math.min(Math.max(x, BETA_MARGIN), 1 - BETA_MARGIN);
      return Math.log2(beta / (1 - beta));
    },
  },
  log1p: { range: "above −1", allows: (x: number): boolean => !(x <= -1), apply: Math.log1p },
};

export async function transformed(
  block: Block,
  transform: Transform | undefined,
  run: Run,
): Promise<Block> {
  if (!transform || transform === "none") return { ...block, transform };
  const { range, allows, apply } = TRANSFORMS[transform];
  const refuse = (x: number, feature: number, sample: number): InputError =>
    new InputError(
      "INVALID_OPTION",
      `${transform} needs values ${range}, and this is ${x}.`,
      `If the block is transformed already, set ${optionName("transform")} to "none" for it.`,
      {
        ...block.place,
        feature: block.features.ids.at(feature),
        sample: block.samples.ids.at(sample),
      },
    );

  if (isSparse(block.storage) && apply(0) === 0) {
    const storage = await sparseFrom(block, undefined, undefined, run, (x, i, j) => {
      if (!allows(x)) throw refuse(x, i, j);
      return apply(x);
    });
    return { ...withStorage(block, storage), transform };
  }
  const view = viewOfBlock(block);
  const [rows, columns] = [block.features.ids.length, block.samples.ids.length];
  const storage = await denseFrom(block, rows, columns, run, async (first, count) => {
    const { data } = await readView(rowRange(view, first, count), run.quiet());
    for (let at = 0; at < data.length; at++) {
      if (!allows(data[at])) throw refuse(data[at], first + Math.floor(at / columns), at % columns);
      data[at] = apply(data[at]);
    }
    return data;
  });
  return { ...withStorage(block, storage), transform };
}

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
