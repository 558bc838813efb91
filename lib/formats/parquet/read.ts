import type { FileMetaData } from "hyparquet";
import * as v from "valibot";
import { InputError, type Place } from "../../core/errors.js";
import type { Run } from "../../core/run.js";
import { range } from "../../core/vector.js";
import { optionName, quoted } from "../../core/words.js";
import {
  assertWithinLimit,
  type LabeledMatrix,
  type Labels,
  labelsFrom,
} from "../labeled-matrix.js";
import type { ReadOptions } from "../read-options.js";
import { type Append, scratchFile } from "../scratch.js";
import { holdsIntegers } from "../table/cell-kinds.js";
import { planColumns } from "../table/columns.js";
import type { Columns } from "../table/measures.js";
import { oriented } from "../table/orientation.js";
import { type Page, ParquetFile } from "./file.js";

/** Columns are decoded together up to this many, and this many values. */
const BATCH = { columns: 2000, values: 1 << 20 };
/** Annotation is told from the first cells of this many columns on either side. */
const PREVIEW = { rows: 50, columns: 40 };

const pandasNote = v.pipe(
  v.string(),
  v.parseJson(),
  v.object({ index_columns: v.array(v.unknown()) }),
);

/** A table like any other, but stored column by column, as its values then are. */
export async function readParquet(
  file: string,
  options: ReadOptions,
  run: Run,
): Promise<LabeledMatrix> {
  const parquet = await ParquetFile.open(file, run);
  const { columnNames: names, metadata } = parquet;
  const rows = Number(metadata.num_rows);
  if (rows === 0)
    throw new InputError("EMPTY_INPUT", "It has no rows.", "Check the export.", { file });
  assertWithinLimit(rows, "feature", { file });

  const locate = (column: number): Place => ({ file, column: column + 1 });
  const columns = { names, preview: await previewOf(parquet, rows), locate };
  const idColumn = options.idColumn ?? pandasIndex(metadata, columns);
  const plan = await planColumns(columns, { ...options, idColumn, detectionP: undefined }, run);
  assertNamedOnce(columns, [plan.id, ...plan.data]);
  const [ids] = await parquet.texts([plan.id], rows);
  const features = labelsFrom(ids, "feature", (i) => ({ file, line: i + 1 }));
  const stored = await scratchFile(file, (append) =>
    copyColumns(parquet, plan.data, features, append, run),
  );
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

async function previewOf(parquet: ParquetFile, rows: number): Promise<Columns["preview"]> {
  const width = parquet.columnNames.length;
  const sides = range(width).filter((j) => j < PREVIEW.columns || j >= width - PREVIEW.columns);
  const preview = range(Math.min(rows, PREVIEW.rows)).map(() => ({ cells: [] as string[] }));
  for (const [at, texts] of (await parquet.texts(sides, preview.length)).entries()) {
    for (const [i, { cells }] of preview.entries()) cells[sides[at]] = texts[i];
  }
  return preview;
}

/** The library finds a column by its name, and so cannot read the second of two. */
function assertNamedOnce({ names, locate }: Columns, used: readonly number[]): void {
  const firsts = new Map(names.map((name, j): [string, number] => [name, j]).reverse());
  const repeat = used.find((j) => firsts.get(names[j]) !== j);
  if (repeat === undefined) return;
  const problem = `Two columns are named ${quoted(names[repeat])}.`;
  throw new InputError("DUPLICATE_ID", problem, "Rename or remove one of the two.", locate(repeat));
}

/** Each batch of columns is written while the next is decoded. */
async function copyColumns(
  parquet: ParquetFile,
  data: readonly number[],
  { ids }: Labels,
  append: Append,
  run: Run,
): Promise<void> {
  const rows = ids.length;
  const width = Math.max(1, Math.min(BATCH.columns, Math.floor(BATCH.values / rows)));
  const values = new Float64Array(Math.min(width, data.length) * rows);
  let written = Promise.resolve();
  for (let first = 0; first < data.length; first += width) {
    const batch = data.slice(first, first + width);
    const decoded = parquet.pages(batch, rows);
    // Neither may fail while the other still runs.
    await Promise.allSettled([decoded, written]);
    await written;
    for (const [at, pages] of (await decoded).entries()) {
      for (const { firstRow, cells } of pages) {
        const bad = copyNumbers(cells, values.subarray(at * rows + firstRow));
        if (bad < 0) continue;
        const [feature, sample] = [ids.at(firstRow + bad), parquet.columnNames[batch[at]]];
        throw notANumber(cells[bad], { file: parquet.name, feature, sample });
      }
    }
    run.report((first + batch.length) / data.length);
    written = append(values.subarray(0, batch.length * rows));
  }
  await written;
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
function copyNumbers(cells: Page["cells"], out: Float64Array): number {
  if (cells instanceof Float64Array || cells instanceof Float32Array) {
    out.set(cells);
    if (!cells.includes(Infinity) && !cells.includes(-Infinity)) return -1;
  }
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
