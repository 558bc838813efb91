import { fstatSync, openSync, readSync } from "node:fs";
import {
  type AsyncBuffer,
  type FileMetaData,
  parquetMetadataAsync,
  parquetRead,
  parquetSchema,
} from "hyparquet";
import { compressors } from "hyparquet-compressors";
import * as v from "valibot";
import { InputError, type Place, TensomicsError } from "../../core/errors.js";
import type { Run } from "../../core/run.js";
import { optionName, quoted } from "../../core/words.js";
import { range } from "../../linalg/vector.js";
import { assertWithinLimit, type LabeledMatrix, labelsFrom } from "../labeled-matrix.js";
import type { ReadOptions } from "../read-options.js";
import { scratchFile } from "../scratch.js";
import { holdsIntegers } from "../table/cell-kinds.js";
import { type Columns, planColumns } from "../table/columns.js";
import { oriented } from "../table/orientation.js";

/** Columns are decoded together up to this many, and this many values. */
const BATCH = { columns: 2000, values: 1 << 20 };
/** Annotation is told from the first cells of this many columns on either side. */
const PREVIEW = { rows: 50, columns: 40 };

const pandasNote = v.pipe(
  v.string(),
  v.parseJson(),
  v.object({ index_columns: v.array(v.unknown()) }),
);

interface Source {
  readonly file: AsyncBuffer;
  readonly metadata: FileMetaData;
}

/** A table like any other, but stored column by column, as its values then are. */
export async function readParquet(
  file: string,
  options: ReadOptions,
  run: Run,
): Promise<LabeledMatrix> {
  const buffer = bufferOf(file);
  const source = {
    file: buffer,
    metadata: await decoding(file, () => parquetMetadataAsync(buffer)),
  };
  const names = parquetSchema(source.metadata).children.map(({ element }) => element.name);
  const rows = Number(source.metadata.num_rows);
  if (rows === 0)
    throw new InputError("EMPTY_INPUT", "It has no rows.", "Check the export.", { file });
  assertWithinLimit(rows, "feature", { file });
  const cellsOf = (columns: readonly number[], count: number): Promise<unknown[][]> =>
    decoding(file, () =>
      readColumns(
        source,
        columns.map((j) => names[j]),
        count,
      ),
    );

  const sides = range(names.length).filter(
    (j) => j < PREVIEW.columns || j >= names.length - PREVIEW.columns,
  );
  const preview = range(Math.min(rows, PREVIEW.rows)).map(() => ({ cells: [] as string[] }));
  for (const [at, own] of (await cellsOf(sides, preview.length)).entries()) {
    for (const [i, { cells }] of preview.entries()) cells[sides[at]] = `${own[i] ?? ""}`;
  }
  const locate = (column: number): Place => ({ file, column: column + 1 });
  const columns = { names, preview, locate };
  const idColumn = options.idColumn ?? pandasIndex(source.metadata, columns);
  const plan = planColumns(columns, { ...options, idColumn, detectionP: undefined });
  const [ids] = await cellsOf([plan.id], rows);
  const features = labelsFrom(
    Array.from(ids, (id) => `${id ?? ""}`),
    "feature",
    (i) => ({ file, line: i + 1 }),
  );

  const width = Math.max(1, Math.min(BATCH.columns, Math.floor(BATCH.values / rows)));
  const stored = await scratchFile(file, async (append) => {
    for (let first = 0; first < plan.data.length; first += width) {
      const columns = plan.data.slice(first, first + width);
      const values = new Float64Array(columns.length * rows);
      for (const [at, cells] of (await cellsOf(columns, rows)).entries()) {
        const bad = copyNumbers(cells, values.subarray(at * rows));
        if (bad >= 0)
          throw notANumber(cells[bad], {
            file,
            feature: features.ids.at(bad),
            sample: names[columns[at]],
          });
      }
      await append(values);
      run.report((first + columns.length) / plan.data.length);
      await run.checkpoint();
    }
  });
  const matrix = {
    storage: {
      rows,
      columns: plan.data.length,
      singlePrecision: false,
      columnMajor: true,
      offset: 0,
      file: stored,
    },
    features,
    samples: labelsFrom(plan.ids, "sample", (j) => locate(plan.data[j])),
    format: "Parquet",
    ignoredColumns: plan.ignored,
    namedColumns: plan.named,
    choices: { measure: plan.measure },
    warnings: [],
  };
  return oriented(matrix, names[plan.id], options.orientation, { file });
}

/** The descriptor closes with this thread. A `FileHandle` could outlive it, if it is ended mid-close. */
function bufferOf(file: string): AsyncBuffer {
  const descriptor = openSync(file, "r");
  const { size } = fstatSync(descriptor);
  return {
    byteLength: size,
    slice(start, end = size) {
      const bytes = new Uint8Array(Math.min(end, size) - start);
      readSync(descriptor, bytes, 0, bytes.length, start);
      return bytes.buffer;
    },
  };
}

/** The first `count` cells of each. */
async function readColumns(source: Source, columns: string[], count: number): Promise<unknown[][]> {
  const found = new Map(columns.map((name) => [name, new Array(count)]));
  await parquetRead({
    ...source,
    columns,
    compressors,
    rowEnd: count,
    onChunk({ columnName, columnData, rowStart }) {
      const cells = found.get(columnName) ?? [];
      for (let i = 0; i < columnData.length && rowStart + i < count; i++)
        cells[rowStart + i] = columnData[i];
    },
  });
  return [...found.values()];
}

/** pandas writes its index last, and notes its name. Whole numbers without one only number the rows. */
function pandasIndex(
  { key_value_metadata: notes }: FileMetaData,
  columns: Columns,
): string | undefined {
  const note = v.safeParse(pandasNote, notes?.find(({ key }) => key === "pandas")?.value);
  const index = note.success ? note.output.index_columns[0] : undefined;
  return columns.names.find(
    (name, j) =>
      name === index && !(name.startsWith("__index_level_") && holdsIntegers(columns, j)),
  );
}

/** Returns the first cell that is no finite number or gap, or −1. */
function copyNumbers(cells: readonly unknown[], out: Float64Array): number {
  for (let i = 0; i < cells.length; i++) {
    const cell = cells[i] === null ? Number.NaN : cells[i];
    if (typeof cell !== "number" && typeof cell !== "bigint") return i;
    out[i] = Number(cell);
    if (Math.abs(out[i]) === Infinity) return i;
  }
  return -1;
}

function notANumber(cell: unknown, place: Place): InputError {
  if (typeof cell === "number")
    return new InputError("INFINITE_VALUE", "The value is infinite.", "Write a null there.", place);
  const remedy = `Store the column as numbers or, if it is not data, name it in ${optionName("ignoreColumns")}.`;
  return new InputError(
    "NOT_A_NUMBER",
    `${quoted(String(cell))} is not stored as a number.`,
    remedy,
    place,
  );
}

async function decoding<T>(file: string, action: () => Promise<T>): Promise<T> {
  try {
    return await action();
  } catch (error) {
    if (error instanceof TensomicsError || (error as NodeJS.ErrnoException).syscall) throw error;
    throw new InputError(
      "TRUNCATED_FILE",
      `Its Parquet data is cut short or damaged (${(error as Error).message}).`,
      "Copy or write the file again.",
      { file },
    );
  }
}
