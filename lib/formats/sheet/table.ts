import { InputError, type Warning } from "../../core/errors.js";
import { counted } from "../../core/words.js";
import { commonest } from "../delimiter.js";
import { namesIds } from "../id-names.js";
import { SUMMARY_NAME } from "../table/column-names.js";
import { isMissing, isNumber } from "./columns.js";
import { filled, type SheetRow, startsWithHash } from "./rows.js";

/** A sheet's cells, before their types are known. Each row has a cell for each name. */
export interface SheetTable {
  /** Whose layout it is, if anyone's. */
  readonly layout?: string;
  readonly names: readonly string[];
  readonly rows: readonly SheetRow[];
  readonly warnings: readonly Warning[];
}

const SECTION = /^\[\w+\]$/;
const TCGA_BARCODE = /^TCGA[-.]\w\w[-.]\w{4}/i;

/** The table among a sheet's titles and comments; undefined if it has none. */
export function findTable(
  all: readonly SheetRow[],
  file: string,
  isSpaced = false,
): SheetTable | undefined {
  const section = illuminaData(all);
  const rows = section ?? all;
  const header = findHeader(rows);
  if (!header) return undefined;
  const below = rows.filter(
    (row) =>
      row.line > header.line && !isComment(row) && row.cells.join("\t") !== header.cells.join("\t"),
  );
  const body = withoutMargins(header, below);
  if (body.length === 0) return undefined;

  const table = asRectangle(header, body, file, isSpaced);
  if (section) return { ...table, layout: "Illumina sample sheet" };
  if (hasPatientsInColumns(table)) return transposed(table, header.line);
  // TCGA's own clinical tables have two more rows of names.
  if (table.rows[1]?.cells.some((cell) => cell.startsWith("CDE_ID:")))
    return { ...table, layout: "TCGA clinical table", rows: table.rows.slice(2) };
  const isCbioportal = startsWithHash(rows[0]) && table.names.includes("PATIENT_ID");
  return isCbioportal ? { ...table, layout: "cBioPortal clinical table" } : table;
}

function illuminaData(rows: readonly SheetRow[]): readonly SheetRow[] | undefined {
  const start = rows.findIndex(({ cells }) => cells[0].toLowerCase() === "[data]");
  if (start < 0) return undefined;
  const rest = rows.slice(start + 1);
  const end = rest.findIndex((row) => filled(row) === 1 && SECTION.test(row.cells[0]));
  return end < 0 ? rest : rest.slice(0, end);
}

/** Within the table, "#7" may as well be a sample. */
function isComment(row: SheetRow): boolean {
  return startsWithHash(row) && (filled(row) === 1 || /^#(\s|#|$)/.test(row.cells[0]));
}

/** Without a row of units under the header, or of totals at the end. */
function withoutMargins(header: SheetRow, rows: readonly SheetRow[]): readonly SheetRow[] {
  const [first, ...others] = rows;
  if (others.length === 0) return rows;
  const hasNoId = !first.cells[header.cells.findIndex(Boolean)] && !first.cells[0];
  const hasUnits = hasNoId && !first.cells.some(isNumber) && headsNumbers(first, others);
  const hasTotals = SUMMARY_NAME.test(others.at(-1)?.cells.find(Boolean) ?? "");
  return rows.slice(hasUnits ? 1 : 0, hasTotals ? -1 : undefined);
}

/** Titles fill fewer cells than the table's rows do. A header may too, if it has no corner. */
function findHeader(all: readonly SheetRow[]): SheetRow | undefined {
  const rows = all.filter((row) => !startsWithHash(row));
  const usual = commonest(rows.map(filled).filter((count) => count > 1));
  if (usual === 0) return undefined;
  const fullAt = rows.findIndex((row) => filled(row) >= usual);
  const full = rows[fullAt];
  const below = rows.slice(fullAt + 1);
  const left = Math.max(0, full.cells.findIndex(Boolean));

  const nearlyFull = rows
    .slice(0, fullAt)
    .filter((row) => filled(row) === usual - 1 || 2 * filled(row) > usual);
  const cornerless = nearlyFull.find(({ cells }) => cells.findIndex(Boolean) === left + 1);
  if (cornerless) return cornerless;
  if (namesIds(full.cells[left])) return full;
  const named = nearlyFull.find((row) => filled(row) > 1 && row.cells.some(namesIds));
  if (named) return named;
  // Where most cells are empty, a title can be as full as a row.
  const fuller = below.find((row) => filled(row) > filled(full));
  if (fuller && namesIds(fuller.cells[left])) return fuller;
  if (headsNumbers(full, below) && (usual <= 3 || nearlyFull.length === 0)) return full;

  const above = all[all.indexOf(full) - 1];
  if (!above || filled(above) < usual - 1) return full;
  if (startsWithHash(above)) {
    // As in QIIME's "#SampleID".
    const cells = above.cells.with(0, above.cells[0].replace(/^#\s*(?=.)/, ""));
    const isHeader = cells.slice(0, 2).some(namesIds) && !full.cells.some(namesIds);
    return isHeader && cells.length === full.cells.length ? { ...above, cells } : full;
  }
  const isTitle = filled(above) === 1 && (above.cells.length > 1 || /\s/.test(above.cells[0]));
  const standsApart = full.line - above.line > (below[0]?.line ?? 0) - full.line;
  return isTitle || standsApart ? full : above;
}

/** Whether it has text on top of a column of numbers. */
function headsNumbers({ cells }: SheetRow, below: readonly SheetRow[]): boolean {
  return cells.some((cell, c) => {
    if (isMissing(cell) || isNumber(cell)) return false;
    const values = below.map((row) => row.cells[c] ?? "").filter((value) => !isMissing(value));
    return values.length > 0 && values.every(isNumber);
  });
}

/** Gives every row a cell for each name, and drops the columns that are empty. */
function asRectangle(
  header: SheetRow,
  body: readonly SheetRow[],
  file: string,
  isSpaced: boolean,
): SheetTable {
  // R leaves out the corner, in which case every row is one cell longer. A stray delimiter at the
  // end of each row looks the same, but leaves the last cell empty.
  const size = header.cells.length;
  const longer = body.filter(({ cells }) => cells.length === size + 1);
  const lacksCorner = 2 * longer.length > body.length && longer.some(({ cells }) => cells[size]);
  const names = lacksCorner ? ["", ...header.cells] : header.cells;

  const describe = ({ cells }: SheetRow): string =>
    `${counted(cells.length, "cell")} for ${counted(names.length, "column")}`;
  const named = names.findLastIndex(Boolean) + 1;
  const short = body.filter(({ cells }) => cells.length < named);
  const ragged =
    body.find(({ cells }) => cells.slice(names.length).some(Boolean)) ??
    short.find((row) => isSpaced && filled(row) > 1);
  if (ragged) {
    throw new InputError(
      "RAGGED_ROW",
      `The row has ${describe(ragged)}.`,
      "Give each row one cell for each column, and quote a cell that holds the delimiter.",
      { file, line: ragged.line },
    );
  }
  const warnings = short.slice(0, 1).map((row) => ({
    code: "SHORT_ROWS",
    message: `${file}: The last cells of ${counted(short.length, "row")} are absent, and were read as missing. Line ${row.line} has ${describe(row)}.`,
  }));
  const used = [...names.keys()].filter((c) => names[c] || body.some(({ cells }) => cells[c]));
  return {
    names: used.map((c) => names[c]),
    rows: body.map(({ line, cells }) => ({ line, cells: used.map((c) => cells[c] ?? "") })),
    warnings,
  };
}

function hasPatientsInColumns({ names, rows }: SheetTable): boolean {
  return (
    /^hybridization.ref$/i.test(names[0]) ||
    names.slice(1).every((name) => TCGA_BARCODE.test(name)) ||
    rows.some(({ cells }) => cells[0] === "patient.bcr_patient_barcode")
  );
}

/** Every patient is then on the header's line. */
function transposed({ names, rows, warnings }: SheetTable, line: number): SheetTable {
  const kept = rows.filter(({ cells }) => !/^composite.element.ref$/i.test(cells[0]));
  return {
    layout: "Firehose clinical table, patients in columns",
    names: [names[0], ...kept.map(({ cells }) => cells[0])],
    rows: names
      .slice(1)
      .map((id, j) => ({ line, cells: [id, ...kept.map(({ cells }) => cells[j + 1])] })),
    warnings,
  };
}
