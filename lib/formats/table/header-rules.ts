/* Tells a header from titles and data by the look of the rows, and refuses to guess between two readings. */

import { InputError, type Place } from "../../core/errors.js";
import { range } from "../../core/vector.js";
import { optionName, quoted } from "../../core/words.js";
import type { DelimiterName } from "../delimiter.js";
import { ID_NAME } from "../id-names.js";
import { isNumber, isValue, shareOf } from "./dialect.js";
import type { Row } from "./rows.js";

/** Of a wider table, only this many columns are looked at to tell rows of numbers. */
const JUDGED_COLUMNS = 100;

/** A row of data has values in most of the columns where the last rows have them. */
export function dataRowTest(rows: readonly Row[]): (row: Row) => boolean {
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
export function findHeader(rows: readonly Row[], isData: (row: Row) => boolean, file: string): Row {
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
export function lacksCornerCell(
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
export function assertOneHeader(below: readonly Row[], file: string): void {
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
