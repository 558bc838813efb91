/* Numbers such as −9 and 999, which a sheet has in place of "unknown". */

import type { Warning } from "../../core/errors.js";
import { warningOf } from "../../core/errors.js";
import { counted, listed, optionName, quoted } from "../../core/words.js";
import { namesIds } from "../../formats/id-names.js";
import type { SheetColumn } from "../../formats/sheet/columns.js";
import { numbersIn, soundsTechnical } from "./variables.js";

const CODE = /^(-[1789]|9|-?(9+[6-9]|77+|88+|666+)(\.9+)?|-9\.9+)$/;

/** The column with its codes missing. Without `given` ones, they are found by how far out they lie. */
export function withoutCodes(
  column: SheetColumn,
  given: readonly number[] | undefined,
  isLabels: boolean,
): { column: SheetColumn; warning?: Warning } {
  const numbers = numbersIn(column);
  const codes = new Set(
    given ?? codesIn(column, numbers, isLabels || namesIds(column.name) || isBatch(column)),
  );
  const found = numbers.filter((x) => codes.has(x));
  if (found.length === 0) return { column };
  const shown = listed([...new Set(found.toSorted())].map(String));
  const message = `In ${quoted(column.name)}, a missing value was taken to be coded as ${shown}, in ${counted(found.length, "sample")}.`;
  const remedy = `If that is a true value, set ${optionName("missingCodes")} to "none".`;
  const values = column.values.map((cell, j) => (codes.has(numbers[j]) ? null : cell));
  return { column: { ...column, values }, warning: warningOf("CODE_AS_MISSING", message, remedy) };
}

function isBatch(column: SheetColumn): boolean {
  return soundsTechnical(column.name) && numbersIn(column).every((x) => !(x % 1));
}

/** A label may be any positive number. */
function codesIn({ values }: SheetColumn, numbers: Float64Array, isLabels: boolean): number[] {
  const distinct = [...new Set(numbers.filter(Number.isFinite))];
  const isSuspect = (x: number): boolean =>
    Math.abs(x) >= 1 && CODE.test(`${x}`) && !(isLabels && x > 0);
  const suspects = distinct.filter(isSuspect).sort((a, b) => Math.abs(a) - Math.abs(b));
  const ordinary = distinct.filter((x) => !isSuspect(x));
  if (ordinary.length === 0) {
    const isText = values.some((cell, j) => cell !== null && Number.isNaN(numbers[j]));
    return isText ? suspects.filter((x) => x <= -7 || x >= 99) : [];
  }
  const countOf = (x: number): number => numbers.filter((own) => own === x).length;
  const isPlausible = (x: number): boolean => {
    // A visit on day −7, a dose of 9 as common as the others, and one heavy smoker are values.
    if (x === -7 || x === -8) return suspects.includes(-9);
    if (x === 9) return 2 * countOf(x) * distinct.length <= numbers.length;
    return x < 0 || x >= 99 || countOf(x) > 1;
  };
  // A suspect that fits in widens the range for the next.
  const codes: number[] = [];
  for (const x of suspects) (isPlausible(x) && isFarFrom(x, ordinary) ? codes : ordinary).push(x);
  return codes;
}

function isFarFrom(x: number, others: readonly number[]): boolean {
  const sorted = Float64Array.from(others).sort();
  const [low, high] = [sorted[0], sorted[sorted.length - 1]];
  const width = high - low;
  // −1 is often a level beside 0 and 1, and 9 a grade or a dose.
  if (x === -1) return low >= 2 && low - x > width / 4;
  if (x === 9) return others.length > 1 && low >= 0 && high <= 4 && others.length === width + 1;
  if (x < 0) return low >= 0 || low - x > Math.max(width / 2, -low);
  return others.length > 1 && x > 2 * high && x - high > width;
}
