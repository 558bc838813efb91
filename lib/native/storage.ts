import type { Run } from "../core/run.js";
import { gather, within } from "../core/vector.js";
import type { Dense, FileHandle, SparseStorage, Storage, View } from "./addon.js";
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

/** These rows of a view, in this order. */
export function pickRows(view: View, rows: Int32Array): View {
  const { rowIndex, fill, center, scale, weight } = view;
  const picked = (list?: Float64Array): Float64Array | undefined => list && gather(list, rows);
  return {
    ...view,
    rowIndex: within(rowIndex, rows),
    fill: picked(fill),
    center: picked(center),
    scale: picked(scale),
    weight: picked(weight),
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
