/* How a table's cells and numbers are written. */

import { InputError } from "../../core/errors.js";
import { optionName, quoted } from "../../core/words.js";
import { DELIMITERS } from "../read-options.js";
import { splitCells } from "../text.js";
import type { Line } from "./opening.js";

export type DecimalMark = "." | ",";
export type DelimiterName = keyof typeof DELIMITERS;

/** In lower case; they match in any case. */
export const MISSING_MARKS: readonly string[] = ["", "na", "nan", "n/a", "#n/a", "<na>", "null"];

const NUMBER = /^[+-]?((\d+([.,]\d*)?|[.,]\d+)(e[+-]?\d+)?|inf(inity)?)$/i;
const FRACTIONAL = /^[+-]?\d*[.,]\d+(e[+-]?\d+)?$/i;
/** In order of preference: a comma may also be a decimal mark. */
const CANDIDATES = Object.keys(DELIMITERS) as DelimiterName[];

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

/** Of a line that is known to be the header. Names may hold blanks, so those come last. */
export function delimiterOfHeader(text: string): DelimiterName {
  const count = (name: DelimiterName): number =>
    splitCells(text.slice(0, 4000), DELIMITERS[name]).length;
  const best = CANDIDATES.slice(0, -1).reduce((a, b) => (count(b) > count(a) ? b : a));
  return count(best) > 1 ? best : "space";
}

/** The one that cuts the last lines into the most numbers. */
export function delimiterOfRows(lines: readonly Line[]): DelimiterName {
  const starts = lines
    .filter(({ text }) => /\d/.test(text))
    .slice(-20)
    .map(({ text }) => text.slice(0, 4000));
  let best: { name: DelimiterName; share: number } = { name: "tab", share: 0 };
  for (const name of CANDIDATES) {
    const rows = starts.map((line) => splitCells(line, DELIMITERS[name]).slice(1));
    const share = shareOf(rows.flat(), isValue);
    const separates =
      starts.filter((line) => line.includes(DELIMITERS[name])).length > starts.length / 4;
    // Blanks also split a table of tabs, but lose its empty cells.
    if (!separates || share <= best.share || (name === "space" && best.share >= 0.5)) continue;
    best = { name, share };
    // A later one could cut more numbers out of "100;250;300", or out of decimal commas.
    const isEven = rows.every((cells) => cells.length === rows[0].length);
    const haveNumbers = rows.slice(1).every((cells) => cells.some(isNumber));
    if (rows.length > 1 && haveNumbers && (name === "tab" || (isEven && share >= 0.3))) break;
  }
  return best.name;
}

/** Refuses to guess where the mark could as well group thousands. */
export function decimalOf(
  rows: readonly { line: number; cells: readonly string[] }[],
  delimiter: DelimiterName,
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
