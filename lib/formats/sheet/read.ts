import { open, stat } from "node:fs/promises";
import { InputError, type Warning } from "../../core/errors.js";
import { reading } from "../../core/files.js";
import { resolveOptions } from "../../core/options.js";
import { Run, type RunOptions, runOptions } from "../../core/run.js";
import { unescapeFormula } from "../text.js";
import { readWholeText } from "../whole-text.js";
import { type SheetColumn, typeColumn } from "./columns.js";
import { isSeriesMatrix, readSeriesHead, seriesTable } from "./geo.js";
import { splitRows } from "./rows.js";
import { findTable, type SheetTable } from "./table.js";
import { readWorkbook } from "./workbook.js";

export type { SheetColumn };

/** What is known of samples or subjects, with a row for each. */
export interface SampleSheet {
  readonly file: string;
  /** How it was read, in words. */
  readonly format: string;
  /** Their names differ, even where letter case is ignored. */
  readonly columns: readonly SheetColumn[];
  /** The line of each row. Where the file has samples in columns, that of their IDs. */
  readonly lines: readonly number[];
  readonly warnings: readonly Warning[];
}

interface Found {
  readonly table: SheetTable;
  readonly container?: string;
  readonly hasDecimalCommas?: boolean;
}

/** Reads a text table, an .xlsx workbook, or the samples of a GEO series matrix. */
export async function readSampleSheet(
  file: string,
  options: RunOptions = {},
): Promise<SampleSheet> {
  const run = Run.start(resolveOptions(runOptions, options));
  const found = await reading(file, () => findSheet(file, run));
  await run.checkpoint();
  if (!found) {
    throw new InputError(
      "EMPTY_INPUT",
      "It holds no table of samples.",
      "Give a header and a row for each sample, with a column of IDs and at least one more.",
      { file },
    );
  }
  const { table, container, hasDecimalCommas = false } = found;
  const lines = table.rows.map(({ line }) => line);
  const typed = columnNames(table).map((name, c) => {
    const cells = table.rows.map((row) => unescapeFormula(row.cells[c]));
    return typeColumn(name, cells, { file, lines, hasDecimalCommas });
  });
  return {
    file,
    format: [table.layout ?? "table", container].filter(Boolean).join(", "),
    columns: typed.map(({ column }) => column),
    lines,
    warnings: [...table.warnings, ...typed.flatMap(({ warning }) => warning ?? [])],
  };
}

async function findSheet(file: string, run: Run): Promise<Found | undefined> {
  // A pipe can be read only once.
  const isFile = (await stat(file)).isFile();
  if (isFile && (await isZip(file))) return readWorkbook(file);
  const head = isFile ? await readSeriesHead(file, run) : undefined;
  const text = head ?? (await readWholeText(file, run));
  if (isSeriesMatrix(text)) {
    const table = seriesTable(text, file);
    return table && { table };
  }
  const { delimiter, rows } = await splitRows(text, file);
  const table = findTable(rows, file, delimiter === "space");
  return (
    table && {
      table,
      container: `${delimiter}-separated`,
      hasDecimalCommas: delimiter === "semicolon",
    }
  );
}

async function isZip(file: string): Promise<boolean> {
  const handle = await open(file);
  try {
    const { buffer } = await handle.read(Buffer.alloc(4), 0, 4, 0);
    return buffer.toString("latin1") === "PK\x03\x04";
  } finally {
    await handle.close();
  }
}

/** The unnamed first column of R and pandas holds IDs, or else row numbers. */
function columnNames({ names, rows }: SheetTable): string[] {
  const first = Number(rows[0]?.cells[0]);
  const isCounted = first <= 1 && rows.every(({ cells }, i) => cells[0] === `${first + i}`);
  const taken = new Set<string>();
  const given = new Set(names.map((name) => name.toLowerCase()));
  return names.map((typed, c) => {
    const stem =
      typed.replace(/\s+/g, " ") || (c > 0 ? `column ${c + 1}` : isCounted ? "row" : "id");
    const isFree = (name: string): boolean =>
      !taken.has(name.toLowerCase()) && (name === typed || !given.has(name.toLowerCase()));
    let name = stem;
    for (let copy = 2; !isFree(name); copy++) name = `${stem}.${copy}`;
    taken.add(name.toLowerCase());
    return name;
  });
}
