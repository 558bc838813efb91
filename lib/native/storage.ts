import type { Run } from "../core/run.js";
import { gather, gatherRows, range, within } from "../core/vector.js";
import type { Dense, FeatureMoments, FileHandle, SparseStorage, Storage, View } from "./addon.js";
import { explained, runJob } from "./jobs.js";
import { addon } from "./load.js";

const LARGE_BYTES = 4 << 20;

/** Zeroed memory. Huge pages make filling a large one several times faster. */
export function allocate(bytes: number): ArrayBuffer {
  const buffer = new ArrayBuffer(bytes);
  // Node 20 has no byte view of more than 4 GiB.
  const advised = Math.min(bytes, 2 ** 32);
  if (bytes >= LARGE_BYTES) addon().adviseLarge({ bytes: new Uint8Array(buffer, 0, advised) });
  return buffer;
}

export function mapFile(descriptor: number, name: string): FileHandle {
  try {
    return addon().mapFile({ descriptor, name });
  } catch (error) {
    throw explained(error);
  }
}

/** Running jobs keep the file until they end. */
export function closeStorage(storage: Storage): void {
  if ("file" in storage) addon().closeFile({ file: storage.file });
}

/** The same dense values, as the transpose. None of them moves. */
export function transposedLayout<
  Shape extends { rows: number; columns: number; columnMajor: boolean },
>(layout: Shape): Shape {
  return {
    ...layout,
    rows: layout.columns,
    columns: layout.rows,
    columnMajor: !layout.columnMajor,
  };
}

export function viewOf({ rows, columns, data }: Dense): View {
  return { storage: { rows, columns, values: data, singlePrecision: false, columnMajor: false } };
}

export function rowCount(view: View): number {
  return view.rowIndex?.length ?? view.storage.rows;
}

export function columnCount(view: View): number {
  return view.columnIndex?.length ?? view.storage.columns;
}

/** Of its design. */
export function termCount(view: View): number {
  return (view.design?.length ?? 0) / columnCount(view);
}

/** These rows of a view, in this order. */
export function pickRows(view: View, rows: Int32Array): View {
  const { rowIndex, fill, center, scale, weight, coefficients } = view;
  const picked = (list?: Float64Array): Float64Array | undefined => list && gather(list, rows);
  return {
    ...view,
    rowIndex: within(rowIndex, rows),
    fill: picked(fill),
    center: picked(center),
    scale: picked(scale),
    weight: picked(weight),
    coefficients: coefficients && gatherRows(coefficients, termCount(view), rows),
  };
}

export function pickColumns(view: View, columns: Int32Array): View {
  const { columnIndex, shift, design } = view;
  const width = columnCount(view);
  const entryOf = (_: number, at: number): number =>
    design?.[Math.floor(at / columns.length) * width + columns[at % columns.length]] ?? 0;
  return {
    ...view,
    columnIndex: within(columnIndex, columns),
    shift: shift && gather(shift, columns),
    design: design && new Float64Array(termCount(view) * columns.length).map(entryOf),
  };
}

/** Up to `count` rows of a view, from `first` on. */
export function rowRange(view: View, first: number, count: number): View {
  const rows = new Int32Array(Math.min(count, rowCount(view) - first));
  return pickRows(
    view,
    rows.map((_, i) => first + i),
  );
}

export async function readView(view: View, run: Run): Promise<Dense> {
  const [rows, columns] = [rowCount(view), columnCount(view)];
  const data = new Float64Array(allocate(8 * rows * columns));
  await runJob("copy", { block: view, out: data }, run);
  return { rows, columns, data };
}

export function isSparse(storage: Storage): storage is SparseStorage {
  return "pointers" in storage;
}

export function emptyMoments(view: View): FeatureMoments {
  const [missing, means, squares, lowest] = range(4).map(() => new Float64Array(rowCount(view)));
  const [missingBySample, sampleSums] = range(2).map(() => new Float64Array(columnCount(view)));
  return { missing, means, squares, lowest, missingBySample, sampleSums };
}

export async function rowMoments(block: View, run: Run): Promise<FeatureMoments> {
  const moments = emptyMoments(block);
  await runJob("rowMoments", { block, ...moments }, run);
  return moments;
}
