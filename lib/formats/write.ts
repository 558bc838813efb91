import { createWriteStream } from "node:fs";
import { writeFile } from "node:fs/promises";
import { pipeline } from "node:stream/promises";
import { createGzip } from "node:zlib";
import type { Run } from "../core/run.js";
import { detached } from "../linalg/copy.js";
import type { Dense, View } from "../native/addon.js";
import { runJob } from "../native/jobs.js";
import { columnCount, readView, rowCount, rowRange } from "../native/storage.js";
import type { IdList } from "./id-list.js";
import { npyHeader } from "./npy.js";
import { bufferOver, toCell } from "./text.js";

const VALUES_PER_PIECE = 1 << 17;

type Source = Dense | View;

export interface TableLabels {
  /** The name above the rows' IDs, then the columns' names. */
  readonly header: readonly string[];
  readonly rowIds: IdList;
  /** The cells that follow a row's numbers. */
  readonly lastCells?: (row: number) => readonly Cell[];
}

/** Float64, in C order. */
export async function writeNpy(file: string, source: Source, run: Run): Promise<void> {
  async function* bytes(): AsyncGenerator<Uint8Array> {
    yield npyHeader(...shapeOf(source));
    yield* encodeRows(source, run, async (values) => bufferOver(values));
  }
  await pipeline(bytes, createWriteStream(file));
}

export async function writeIdList(file: string, ids: IdList): Promise<void> {
  await writeFile(file, ids.bytes);
}

export function delimiterFor(file: string): string {
  return /\.csv(\.gz)?$/i.test(file) ? "," : "\t";
}

export type Cell = string | number | boolean | null | undefined | readonly string[];

/** A list goes into one cell, between semicolons. */
function cellText(cell: Cell): string {
  if (cell === null || cell === undefined) return "NA";
  if (typeof cell === "boolean") return cell ? "TRUE" : "FALSE";
  if (typeof cell === "number") return `${cell}`.replace("Infinity", "Inf");
  return toCell(typeof cell === "string" ? cell : cell.join(";"));
}

/** A small table of text and numbers. */
export function tableText(rows: readonly (readonly Cell[])[], delimiter = "\t"): string {
  return rows.map((row) => `${row.map(cellText).join(delimiter)}\n`).join("");
}

/** With a column for each field of the first row. */
export function rowsText(
  rows: readonly object[],
  delimiter?: string,
  header: readonly string[] = Object.keys(rows[0] ?? {}),
): string {
  const cellsOf = (row: object): Cell[] =>
    header.map((field) => (row as Record<string, Cell>)[field]);
  return tableText([header, ...rows.map(cellsOf)], delimiter);
}

/** Gzipped if its name ends in .gz. */
export async function writeTable(
  file: string,
  source: Source,
  { header, rowIds, lastCells }: TableLabels,
  run: Run,
): Promise<void> {
  const delimiter = delimiterFor(file);
  async function* bytes(): AsyncGenerator<Uint8Array> {
    yield Buffer.from(`${header.map(toCell).join(delimiter)}\n`);
    yield* encodeRows(source, run, (values, first, count) => {
      const labels = Array.from({ length: count }, (_, i) => toCell(rowIds.at(first + i)));
      const endings = lastCells
        ? labels.map((_, i) =>
            lastCells(first + i)
              .map(cellText)
              .join(delimiter),
          )
        : [];
      return runJob("formatRows", { labels, values, endings, delimiter }, run.quiet());
    });
  }
  const out = createWriteStream(file);
  await (/\.gz$/i.test(file) ? pipeline(bytes, createGzip(), out) : pipeline(bytes, out));
}

/** Encodes a few runs of rows at a time, one for each thread. */
async function* encodeRows(
  source: Source,
  run: Run,
  encode: (values: Float64Array, first: number, count: number) => Promise<Uint8Array>,
): AsyncGenerator<Uint8Array> {
  const [rows, columns] = shapeOf(source);
  const step = Math.ceil(VALUES_PER_PIECE / columns);
  for (let next = 0; next < rows; ) {
    const starts: number[] = [];
    for (; next < rows && starts.length < run.threads; next += step) starts.push(next);
    yield* await run.quiet().map(starts, async (first, quiet) => {
      const piece = await readRows(source, first, step, quiet);
      return encode(piece.data, first, piece.rows);
    });
    run.report(Math.min(1, next / rows));
  }
}

function shapeOf(source: Source): [rows: number, columns: number] {
  return "data" in source ? [source.rows, source.columns] : [rowCount(source), columnCount(source)];
}

async function readRows(source: Source, first: number, count: number, run: Run): Promise<Dense> {
  if (!("data" in source)) return readView(rowRange(source, first, count), run);
  run.signal?.throwIfAborted();
  const { rows, columns } = source;
  if (source.data.length !== rows * columns) throw detached({});
  // A copy, since the owner could detach the matrix while this piece is formatted or written.
  const data = source.data.slice(first * columns, (first + count) * columns);
  return { rows: data.length / columns, columns, data };
}
