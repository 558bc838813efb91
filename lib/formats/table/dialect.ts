/* How a table's cells and numbers are written. */

import { InputError } from "../../core/errors.js";
import { optionName, quoted } from "../../core/words.js";

export type DecimalMark = "." | ",";

/** In lower case; they match in any case. */
export const MISSING_MARKS: readonly string[] = ["", "na", "nan", "n/a", "#n/a", "<na>", "null"];

const NUMBER = /^[+-]?((\d+([.,]\d*)?|[.,]\d+)(e[+-]?\d+)?|inf(inity)?)$/i;
const FRACTIONAL = /^[+-]?\d*[.,]\d+(e[+-]?\d+)?$/i;

export function isMissing(cell: string): boolean {
  return MISSING_MARKS.includes(cell.toLowerCase());
}

export function isNumber(cell: string): boolean {
  return NUMBER.test(cell);
}

export function isValue(cell: string): boolean {
  return isNumber(cell) || isMissing(cell);
}

export function shareOf(cells: readonly string[], test: (cell: string) => boolean): number {
  return cells.length === 0 ? 0 : cells.filter(test).length / cells.length;
}

/** Refuses to guess where the mark could as well group thousands. */
export function decimalOf(
  rows: readonly { line: number; cells: readonly string[] }[],
  delimiter: string,
  file: string,
): DecimalMark {
  const marked = rows.flatMap(({ line, cells }) =>
    cells.filter((cell) => FRACTIONAL.test(cell)).map((cell) => ({ line, cell })),
  );
  const usual = delimiter === "semicolon" ? "," : ".";
  const commas = marked.filter(({ cell }) => cell.includes(","));
  if (marked.length === 0) return usual;
  const mark = commas.length > marked.length / 2 ? "," : ".";
  const couldGroup = marked.every(({ cell }) => /^[+-]?[1-9]\d{0,2}[.,]\d{3}$/.test(cell));
  // Where the comma is usual for decimals, whole numbers beside these suggest counts.
  const hasCounts =
    delimiter === "semicolon" &&
    rows.some(({ cells }) => cells.some((cell) => /^[1-9]\d{0,2}$/.test(cell)));
  if (!couldGroup || (mark === usual && !hasCounts)) return mark;
  throw new InputError(
    "AMBIGUOUS_FORMAT",
    `In ${quoted(marked[0].cell)}, the ${quoted(mark)} could mark decimals or thousands.`,
    `For decimals, set ${optionName("decimal")} to ${quoted(mark)}; otherwise save the table without thousands separators.`,
    { file, line: marked[0].line },
  );
}
