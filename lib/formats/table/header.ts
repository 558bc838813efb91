/* Reads what comes before a table's data: its vendor's marks, its delimiter and its header. */

import { InputError } from "../../core/errors.js";
import type { Run } from "../../core/run.js";
import { optionName } from "../../core/words.js";
import type { DelimiterName } from "../delimiter.js";
import { delimiterOf } from "../delimiter.js";
import type { ReadOptions } from "../read-options.js";
import { isNumber } from "./dialect.js";
import { assertOneHeader, dataRowTest, findHeader, lacksCornerCell } from "./header-rules.js";
import { type Declared, LAYOUTS, type Layout } from "./layouts.js";
import type { Line, Opening } from "./opening.js";
import { type Row, toRows } from "./rows.js";

/** A vendor's marker lies within this many lines of the start. */
const MARKER_LINES = 30;

const NOT_EMPTY = /[^\s",;]/;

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
  const delimiter = options.delimiter ?? delimiterOf(lines.map(({ text }) => text));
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

function upToEnd(rows: readonly Row[], layout?: Layout): readonly Row[] {
  const mark = layout?.end?.mark;
  const end = rows.findIndex(({ cells }) => mark && cells[0].startsWith(mark));
  return end < 0 ? rows : rows.slice(0, end);
}
