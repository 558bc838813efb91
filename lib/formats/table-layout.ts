/* Works out from a table's first lines how it is written, and refuses to guess between two readings. */

import { InputError, type Place } from "../core/errors.js";
import { optionName, quoted } from "../core/words.js";
import { fromCells, splitCells } from "./text.js";

export type DecimalMark = "." | ",";

export interface TableLayout {
  readonly delimiter: string;
  readonly decimal: DecimalMark;
  /** From 1. Everything above it is passed over. */
  readonly headerLine: number;
  readonly sampleIds: readonly string[];
  /** The header's column that names the first sample: 1 where it has no cell above the IDs. */
  readonly firstSampleColumn: number;
}

/** In lower case; they match in any case. */
export const MISSING_MARKS: readonly string[] = ["", "na", "nan", "n/a", "#n/a", "<na>", "null"];

/** In order of preference: a comma may also be a decimal mark. */
export const DELIMITERS: Readonly<Record<string, string>> = {
  "\t": "tab",
  ";": "semicolon",
  ",": "comma",
  "|": "bar",
  " ": "space",
};

const NUMBER = /^[+-]?(\d+([.,]\d*)?|[.,]\d+)(e[+-]?\d+)?$/i;
const FRACTIONAL = /^[+-]?\d*[.,]\d+(e[+-]?\d+)?$/i;
const ID_COLUMN_NAME =
  /^$|^unnamed: \d+$|^(\D*[^a-z\d]|gene|probe|feature|sample|target|ilmn|row|entrez)?(id|id.ref|mz|m\/z|index|name|feature|probe|gene|entrez|cpg|symbol|sample|protein)s?$/i;
const SUMMARY_NAME = /^((grand )?totals?|sum|mean|average)$/i;
const ANNOTATION_COLUMN_NAME =
  /detection.?p|(^|[^a-z])p.?val(ue)?$|^entrez|^unnamed: \d+$|^(chr|chrom|chromosome|start|end|position|mapinfo|length)$/i;

interface Row {
  readonly line: number;
  readonly text: string;
  readonly cells: readonly string[];
  /** Without the empty cells at its end. */
  readonly width: number;
  readonly isComment: boolean;
}

export function detectLayout(
  lines: readonly string[],
  file: string,
  decimal?: DecimalMark,
): TableLayout {
  const delimiter = detectDelimiter(lines);
  const rows = lines.map((text, i) => toRow(text, i + 1, delimiter)).filter((row) => row.width > 0);
  const header = findHeader(rows, file);
  const body = rows.filter((row) => row.line > header.line && isData(row));
  const place = { file, line: header.line };

  const firstSampleColumn = lacksCorner(header, body, delimiter, place) ? 1 : 2;
  const sampleIds = header.cells.slice(firstSampleColumn - 1, header.width).map(fromCells);
  assertHasIdColumn(header, body, firstSampleColumn, place);
  assertOnlySamples(sampleIds, body, firstSampleColumn, place);
  assertOneHeader(
    rows.filter((row) => row.line > header.line),
    file,
  );
  return {
    delimiter,
    decimal: decimal ?? detectDecimal(body, delimiter, file),
    headerLine: header.line,
    sampleIds,
    firstSampleColumn,
  };
}

function toRow(text: string, line: number, delimiter: string): Row {
  const cells = splitCells(text, delimiter);
  return {
    line,
    text,
    cells,
    width: cells.findLastIndex(Boolean) + 1,
    isComment: cells[0].startsWith("#"),
  };
}

function isValue(cell: string): boolean {
  return NUMBER.test(cell) || MISSING_MARKS.includes(cell.toLowerCase());
}

function valueShare(cells: readonly string[]): number {
  return cells.length === 0 ? 0 : cells.filter(isValue).length / cells.length;
}

function isData({ cells, width, isComment }: Row): boolean {
  return !isComment && valueShare(cells.slice(1, width)) >= 0.5;
}

/** The one that cuts the last lines into the most numbers. */
function detectDelimiter(lines: readonly string[]): string {
  const starts = lines
    .filter((line) => /\d/.test(line))
    .slice(-20)
    .map((line) => line.slice(0, 1000));
  let best = { delimiter: "\t", share: 0 };
  for (const delimiter of Object.keys(DELIMITERS)) {
    // Blanks also split a table of tabs, but lose its empty cells.
    if (delimiter === " " && best.share >= 0.5) break;
    const share = valueShare(starts.flatMap((line) => splitCells(line, delimiter).slice(1)));
    const separates = starts.filter((line) => line.includes(delimiter)).length > starts.length / 4;
    if (separates && share > best.share) best = { delimiter, share };
  }
  return best.delimiter;
}

function median(values: readonly number[]): number {
  return values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)];
}

function widthOf(data: readonly Row[]): number {
  // Rows that end in empty cells look narrower than the table is, and a ragged one may be wider.
  const widest = Math.max(...data.map((row) => row.width));
  return Math.min(widest, median(data.map((row) => row.cells.length)));
}

/** The first line above the numbers that is as wide as they are. Titles are narrower. */
function findHeader(rows: readonly Row[], file: string): Row {
  const data = rows.filter(isData);
  if (data.length === 0) {
    throw new InputError(
      "EMPTY_INPUT",
      "No rows of numbers were found at its start.",
      "Give a table with a header of sample IDs, then a feature ID and its values on each line.",
      { file },
    );
  }
  const width = widthOf(data);
  const first = data.find((row) => row.width > width / 2) ?? data[0];
  const above = rows.filter((row) => row.line < first.line);
  const fits = (row: Row): boolean =>
    row.width >= Math.max(2, width - 1) && row.width <= first.cells.length;
  const header =
    above.find((row) => !row.isComment && fits(row)) ??
    above.findLast(fits) ??
    above.findLast((row) => !row.isComment && row.width > width / 2);
  if (header) return header;

  // Sample IDs may be numbers, but then only the corner tells the header from a row of values.
  const isShort = data.every((row) => row === first || row.cells.length > first.cells.length);
  if (ID_COLUMN_NAME.test(first.cells[0]) || (isShort && data.length > 1)) return first;
  throw new InputError(
    "BAD_HEADER",
    "The first row holds numbers where sample IDs are expected.",
    'Add a header of sample IDs; if these numbers are the IDs, name the first column "id".',
    { file, line: first.line },
  );
}

/** R's write.table puts no cell above the IDs. */
function lacksCorner(header: Row, body: readonly Row[], delimiter: string, place: Place): boolean {
  const [first] = header.cells;
  const isShort = median(body.map((row) => row.cells.length)) === header.cells.length + 1;
  const overhangs = body.filter((row) => row.width === header.width + 1).length;
  const isNamed = ID_COLUMN_NAME.test(first);
  // Between spaces, an empty corner and an empty last column both vanish.
  const hidesCells =
    delimiter === " " &&
    header.text.startsWith(" ") &&
    body.every(({ text }) => / \r?$/.test(text));
  const isEven = !isShort && overhangs <= body.length / 2;
  if (isEven && (isNamed || !hidesCells)) return false;
  if (isShort && overhangs > 0 && !isNamed) return true;
  if (isShort && overhangs === 0 && isNamed) return false;
  throw new InputError(
    "BAD_HEADER",
    `The header does not line up with the rows, so ${quoted(first)} could name the IDs or a sample.`,
    'Give every column a name, with "id" above the feature IDs.',
    place,
  );
}

function assertHasIdColumn(
  header: Row,
  body: readonly Row[],
  firstSampleColumn: number,
  place: Place,
): void {
  const ids = body.map((row) => row.cells[0]);
  const isNamed = firstSampleColumn === 1 || ID_COLUMN_NAME.test(header.cells[0]);
  if (isNamed || ids.length === 0 || !ids.every(isValue)) return;
  throw new InputError(
    "BAD_HEADER",
    `The first column, ${quoted(header.cells[0])}, holds numbers where feature IDs are expected.`,
    'Add a first column of feature IDs; if these numbers are the IDs, name it "id".',
    { ...place, column: 1 },
  );
}

/** A row that names the IDs again ends a header of several rows. */
function assertOneHeader(below: readonly Row[], file: string): void {
  const second = below
    .slice(0, 5)
    .find(
      ({ cells: [name, ...rest] }) =>
        /^[a-z]+$|id$/i.test(name) &&
        ID_COLUMN_NAME.test(name) &&
        rest.every((cell) => /^\d*$/.test(cell)),
    );
  if (!second) return;
  throw new InputError(
    "BAD_HEADER",
    `The row ${quoted(second.cells[0])} looks like a further header.`,
    "Keep one header, the sample IDs; if this row is a feature, rename it.",
    { file, line: second.line },
  );
}

function assertOnlySamples(
  ids: readonly string[],
  body: readonly Row[],
  firstColumn: number,
  place: Place,
): void {
  // After a column of row numbers come the real IDs, which may be numbers too.
  const followsRowNumbers =
    ids[0] && ID_COLUMN_NAME.test(ids[0]) && body.every(({ cells }) => /^\d+$/.test(cells[0]));
  const index = followsRowNumbers
    ? 0
    : ids.findIndex((id) => ANNOTATION_COLUMN_NAME.test(id) || SUMMARY_NAME.test(id));
  if (index < 0) return;
  throw new InputError(
    "BAD_HEADER",
    `${quoted(ids[index])} names annotation, which would be read as a sample.`,
    "Remove every column but the feature IDs and the samples; if it is a sample, rename it.",
    { ...place, column: firstColumn + index },
  );
}

/** A spreadsheet's row of totals would outweigh every feature. */
export function assertNotSummary(lastId: string, place: Place): void {
  if (!SUMMARY_NAME.test(lastId)) return;
  throw new InputError(
    "BAD_ID",
    `The last row, ${quoted(lastId)}, looks like a summary of the others.`,
    "Remove it; if it is a feature, rename it.",
    place,
  );
}

function detectDecimal(body: readonly Row[], delimiter: string, file: string): DecimalMark {
  const marked = body.flatMap(({ line, cells }) =>
    cells.slice(1).flatMap((cell) => (FRACTIONAL.test(cell) ? [{ line, cell }] : [])),
  );
  const usual = delimiter === ";" ? "," : ".";
  const commas = marked.filter(({ cell }) => cell.includes(","));
  if (marked.length === 0) return usual;
  const mark = commas.length > marked.length / 2 ? "," : ".";
  const couldGroup = marked.every(({ cell }) => /^[+-]?[1-9]\d{0,2}[.,]\d{3}$/.test(cell));
  // Where the comma is usual for decimals, whole numbers beside these suggest counts.
  const hasCounts =
    delimiter === ";" &&
    body.some(({ cells }) => cells.slice(1).some((cell) => /^[1-9]\d{0,2}$/.test(cell)));
  if (!couldGroup || (mark === usual && !hasCounts)) return mark;
  throw new InputError(
    "AMBIGUOUS_FORMAT",
    `In ${quoted(marked[0].cell)}, the ${quoted(mark)} could mark decimals or thousands.`,
    `For decimals, set ${optionName("decimal")} to ${quoted(mark)}; otherwise save the table without thousands separators.`,
    { file, line: marked[0].line },
  );
}
