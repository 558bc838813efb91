/* Finds a table's header among its first lines, and refuses to guess between two readings. */

import { InputError, type Place } from "../../core/errors.js";
import type { Run } from "../../core/run.js";
import { optionName, quoted } from "../../core/words.js";
import { range } from "../../linalg/vector.js";
import { DELIMITERS, type ReadOptions } from "../read-options.js";
import { splitCells } from "../text.js";
import { ID_NAME } from "./column-names.js";
import {
  type DelimiterName,
  delimiterOfHeader,
  delimiterOfRows,
  isNumber,
  isValue,
  shareOf,
} from "./dialect.js";
import { type Declared, LAYOUTS, type Layout } from "./layouts.js";
import type { Line, Opening } from "./opening.js";

/** A vendor's marker lies within this many lines of the start. */
const MARKER_LINES = 30;
/** Of a wider table, only this many columns are looked at to tell rows of numbers. */
const JUDGED_COLUMNS = 100;

const NOT_EMPTY = /[^\s",;]/;

export interface Row extends Line {
  readonly cells: readonly string[];
  /** Without the empty cells at its end. */
  readonly width: number;
  readonly isComment: boolean;
}

export interface Header {
  readonly layout?: Layout;
  readonly declared?: Declared;
  readonly delimiter: DelimiterName;
  readonly line: number;
  /** One for each column of the rows. */
  readonly names: readonly string[];
  /** Whether the line has no cell above the IDs. */
  readonly lacksCorner: boolean;
  /** For each column, if a second line says what it measures. */
  readonly measures?: readonly string[];
  /** The last line that is not data. */
  readonly lastLine: number;
  /** The first rows of data. */
  readonly preview: readonly Row[];
}

export async function readHeader(
  opening: Opening,
  options: ReadOptions,
  run: Run,
): Promise<Header> {
  const { file } = opening;
  const start = await opening.preview(1);
  const markerLine = (own: Layout): Line | undefined =>
    start.slice(0, MARKER_LINES).find(({ text }) => own.marker.test(text));
  const layout = options.layout
    ? options.layout === "plain"
      ? undefined
      : LAYOUTS[options.layout]
    : Object.values(LAYOUTS).find(markerLine);
  const above = layout?.aboveHeader && (await lineAbove(opening, layout, layout.aboveHeader));
  // Where an option or the layout says which line is the header.
  const known =
    options.headerLine ??
    (above
      ? (await opening.find(NOT_EMPTY, above.line + 1))?.line
      : layout && markerLine(layout)?.line);

  const lines = known === undefined || known === 1 ? start : await opening.preview(known);
  const delimiter =
    options.delimiter ??
    (known && lines.length > 0 ? delimiterOfHeader(lines[0].text) : delimiterOfRows(lines));
  const rows = upToEnd(await toRows(lines, delimiter, run), layout).filter((row) => row.width > 0);
  const isData = dataRowTest(rows);
  const header =
    known && rows[0]?.line === known ? rows[0] : findHeader(known ? [] : rows, isData, file);

  const declared = above && layout.declares?.(above.text);
  const below = rows.filter((row) => row.line > header.line);
  const measureRow =
    layout?.hasMeasureRow &&
    below[0]?.cells.slice(1).every((cell) => !isNumber(cell)) &&
    !isData(below[0])
      ? below[0]
      : undefined;
  const lastLine =
    measureRow?.line ?? (await afterRows(opening, header.line, declared?.annotationRows ?? 0));
  const body = declared?.annotationRows
    ? await toRows(await opening.preview(lastLine + 1), delimiter, run)
    : below;
  const preview = body.filter((row) => row.line > lastLine && row.width > 0 && !row.isComment);
  if (!layout) assertOneHeader(preview, file);

  const lacksCorner =
    !layout &&
    lacksCornerCell(header, preview.filter(isData), delimiter, { file, line: header.line });
  const names = (lacksCorner ? [""] : []).concat(header.cells.slice(0, header.width));
  return {
    layout,
    declared,
    delimiter,
    line: header.line,
    names,
    lacksCorner,
    measures: measureRow?.cells,
    lastLine,
    preview,
  };
}

/** The line of the last of `count` rows below this line. */
async function afterRows(opening: Opening, line: number, count: number): Promise<number> {
  let last = line;
  for (let row = 0; row < count; row++) {
    const next = await opening.find(NOT_EMPTY, last + 1);
    if (!next) break;
    last = next.line;
  }
  return last;
}

async function lineAbove(opening: Opening, { title }: Layout, pattern: RegExp): Promise<Line> {
  const found = await opening.find(pattern);
  if (found) return found;
  throw new InputError(
    "BAD_HEADER",
    `It is read as a ${title}, but has no line that begins its table of samples.`,
    `Export or download it again, or set ${optionName("layout")} to "plain".`,
    { file: opening.file },
  );
}

export function toRow({ line, text }: Line, delimiter: DelimiterName): Row {
  const cells = splitCells(text, DELIMITERS[delimiter]);
  return {
    line,
    text,
    cells,
    width: cells.findLastIndex(Boolean) + 1,
    isComment: /^\s*#/.test(text),
  };
}

/** A line may hold half a million cells. */
async function toRows(lines: readonly Line[], delimiter: DelimiterName, run: Run): Promise<Row[]> {
  const rows: Row[] = [];
  for (const line of lines) {
    await run.checkpoint();
    rows.push(toRow(line, delimiter));
  }
  await run.checkpoint();
  return rows;
}

function upToEnd(rows: readonly Row[], layout?: Layout): readonly Row[] {
  const mark = layout?.end?.mark;
  const end = rows.findIndex(({ cells }) => mark && cells[0].startsWith(mark));
  return end < 0 ? rows : rows.slice(0, end);
}

/** A row of data has values in most of the columns where the last rows have them. */
function dataRowTest(rows: readonly Row[]): (row: Row) => boolean {
  const last = rows.filter((row) => !row.isComment && row.width > 1).slice(-9);
  const numeric = range(JUDGED_COLUMNS).filter(
    (j) => j > 0 && last.filter(({ cells }) => isNumber(cells[j] ?? "")).length > last.length / 3,
  );
  return ({ cells, width, isComment }) => {
    const judged =
      numeric.length > 0
        ? numeric.filter((j) => j < width).map((j) => cells[j])
        : cells.slice(1, Math.min(width, JUDGED_COLUMNS));
    return !isComment && shareOf(judged, isValue) >= 0.5;
  };
}

function median(values: readonly number[]): number {
  return values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)];
}

/** The first line above the numbers that is as wide as they are. Titles are narrower. */
function findHeader(rows: readonly Row[], isData: (row: Row) => boolean, file: string): Row {
  const data = rows.filter(isData);
  if (data.length === 0) {
    throw new InputError(
      "EMPTY_INPUT",
      "No rows of numbers were found at its start.",
      `Give a table with a header of sample IDs, then a feature ID and its values on each line; or set ${optionName("headerLine")}.`,
      { file },
    );
  }
  // Rows that end in empty cells look narrower than the table is, and a ragged one may be wider.
  const width = Math.min(
    Math.max(...data.map((row) => row.width)),
    median(data.map((row) => row.cells.length)),
  );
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
  const isShorter = data.every((row) => row === first || row.cells.length > first.cells.length);
  if (ID_NAME.test(first.cells[0]) || (isShorter && data.length > 1)) return first;
  throw new InputError(
    "BAD_HEADER",
    "The first row holds numbers where sample IDs are expected.",
    `Add a header of sample IDs; if these numbers are the IDs, set ${optionName("headerLine")} to ${first.line}.`,
    { file, line: first.line },
  );
}

/** R's write.table puts no cell above the IDs. */
function lacksCornerCell(
  header: Row,
  body: readonly Row[],
  delimiter: DelimiterName,
  place: Place,
): boolean {
  if (body.length === 0) return false;
  const [first] = header.cells;
  const hasFewerCells = median(body.map((row) => row.cells.length)) === header.cells.length + 1;
  const overhangs = body.filter((row) => row.width === header.width + 1).length;
  const isNamed = ID_NAME.test(first);
  // Between spaces, an empty corner and an empty last column both vanish.
  const hidesCells =
    delimiter === "space" &&
    header.text.startsWith(" ") &&
    body.every(({ text }) => / \r?$/.test(text));
  const isEven = !hasFewerCells && overhangs <= body.length / 2;
  if (isEven && (isNamed || !hidesCells)) return false;
  // A first name such as "probe" is right for the second column, if that is the one with text.
  const namesSecond =
    shareOf(
      body.map(({ cells }) => cells[1] ?? ""),
      isValue,
    ) < 0.5;
  if (hasFewerCells && overhangs > 0 && (!isNamed || namesSecond)) return true;
  if (hasFewerCells && overhangs === 0 && isNamed) return false;
  throw new InputError(
    "BAD_HEADER",
    `The header does not line up with the rows, so ${quoted(first)} could name the IDs or a sample.`,
    'Give every column a name, with "id" above the feature IDs.',
    place,
  );
}

/** A row that names the IDs again ends a header of several rows. */
function assertOneHeader(below: readonly Row[], file: string): void {
  const second = below
    .slice(0, 5)
    .find(
      ({ cells }) =>
        /^[a-z]+$|id$/i.test(cells[0]) &&
        ID_NAME.test(cells[0]) &&
        cells.every((cell, j) => j === 0 || /^\d*$/.test(cell)),
    );
  if (!second) return;
  throw new InputError(
    "BAD_HEADER",
    `The row ${quoted(second.cells[0])} looks like a further header.`,
    "Keep one header, the sample IDs; if this row is a feature, rename it.",
    { file, line: second.line },
  );
}
