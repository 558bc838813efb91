import type { Warning } from "../../core/errors.js";
import { repeatsOf } from "../../core/grouping.js";
import { quoted } from "../../core/words.js";
import { namesIds } from "../id-names.js";
import { MISSING_MARKS } from "../table/dialect.js";

export interface SheetColumn {
  readonly name: string;
  /** One for each row, as typed, except that a number has a decimal point. Null is missing. */
  readonly values: (string | null)[];
  readonly kind: "number" | "category";
  /** Why its values must not be used. */
  readonly fault?: string;
  /** Of identifiers that were emptied: each list of the rows that had the same one. */
  readonly repeats?: readonly (readonly number[])[];
}

/** SAS's, the GDC's and TCGA's, besides those of any table. */
const CLINICAL_MISSING =
  /^(\.|'?--|\[(not (available|applicable|evaluated|reported)|unknown|discrepancy|pending)\])$/i;

const FORMULA_ERROR = /^#(DIV\/0|VALUE|REF|NUM|NULL|NAME)[!?]$/;

/** A leading zero makes a code, such as 007. */
const NUMBER = /^[+-]?((0|[1-9]\d*)([.,]\d*)?|[.,]\d+)(e[+-]?\d+)?$/i;
const THOUSANDS = /^[+-]?[1-9]\d{0,2}(,\d{3})+$/;
const EXPONENTIAL = /^\d(?:[.,](\d+))?e\+?(\d\d)(_R\d\dC\d\d)?$/i;

/**
 * Empties a column in which most samples have a text of their own, such as names or dates of birth.
 * It cannot be tested, and must not travel with a result that is shared. Which samples had the same
 * one is kept, since they may be one subject's.
 */
export function withoutIdentifiers(column: SheetColumn): SheetColumn {
  const { name, kind, values, fault } = column;
  const present = values.filter((value) => value !== null);
  const isMeasured = !namesIds(name) && 2 * present.filter(isNumber).length > present.length;
  if (fault || kind === "number" || isMeasured) return column;
  // Twins and other pairs have half as many levels as samples, and are worth a test.
  if (4 * new Set(present).size <= 3 * present.length || present.length === 0) return column;
  const reason = "It tells the samples apart, as a name or an ID does.";
  const repeats = repeatsOf(values);
  const emptied = { name, kind, values: values.map(() => null), fault: reason };
  return repeats.length > 0 ? { ...emptied, repeats } : emptied;
}

export function isNumber(cell: string): boolean {
  return NUMBER.test(cell);
}

export function isMissing(cell: string): boolean {
  return (
    MISSING_MARKS.includes(cell.toLowerCase()) ||
    CLINICAL_MISSING.test(cell) ||
    FORMULA_ERROR.test(cell)
  );
}

interface ColumnSource {
  readonly file: string;
  readonly lines: readonly number[];
  /** So that 1,234 cannot be over a thousand. */
  readonly hasDecimalCommas: boolean;
}

export function typeColumn(
  name: string,
  cells: readonly string[],
  { file, lines, hasDecimalCommas }: ColumnSource,
): { column: SheetColumn; warning?: Warning } {
  const values = cells.map((cell) =>
    isMissing(cell) ? null : cell.replace(/^−(?=[\d.,]+$)/, "-"),
  );
  const present = values.filter((value) => value !== null);
  const column: SheetColumn = { name, values, kind: "category" };
  const cite = (value: string): string =>
    `${quoted(value)} on line ${lines[values.indexOf(value)]}`;

  const holdsIds = namesIds(name);
  const rounded = present.find((value) => isRoundedId(value, holdsIds));
  if (rounded) {
    const fault = `A spreadsheet has rounded the IDs in column ${quoted(name)}, such as ${cite(rounded)}, so they cannot be used.`;
    const message = `${file}: ${fault} Enter them again, in a column formatted as text.`;
    return { column: { ...column, fault }, warning: { code: "IDS_ROUNDED", message } };
  }
  const numbers = present.filter(isNumber);
  if (holdsIds) return { column };
  if (2 * numbers.length <= present.length) return withOneSpelling(column, cite, file);

  const asCategory = (reason: string): { column: SheetColumn; warning: Warning } => {
    const message = `${file}: Column ${quoted(name)} is read as categories, because ${reason}.`;
    return { column, warning: { code: "READ_AS_CATEGORY", message } };
  };
  const text = present.find((value) => !isNumber(value));
  if (text) return /^\d+$/.test(text) ? { column } : asCategory(`${cite(text)} is not a number`);
  const withComma = numbers.filter((value) => value.includes(","));
  if (withComma.length > 0 && !hasDecimalCommas && withComma.every((x) => THOUSANDS.test(x)))
    return asCategory(`the comma of ${cite(withComma[0])} may mark decimals or thousands`);
  const withPoint = numbers.find((value) => value.includes("."));
  if (withComma.length > 0 && withPoint)
    return asCategory(`${cite(withComma[0])} and ${cite(withPoint)} differ in their decimal mark`);
  const pointed = values.map((value) => value?.replace(",", ".") ?? null);
  return { column: { name, values: pointed, kind: "number" } };
}

/** "Male", "male" and "MALE" are one category. Genotypes such as "Aa" and "aa" are two, as are IDs. */
function withOneSpelling(
  column: SheetColumn,
  cite: (value: string) => string,
  file: string,
): { column: SheetColumn; warning?: Warning } {
  const present = column.values.filter((value) => value !== null);
  const folded = (value: string): string => value.normalize("NFKC").toLowerCase();
  const spellings = new Map(present.toReversed().map((value) => [folded(value), value]));
  const usual = (value: string): string => spellings.get(folded(value)) ?? value;
  const odd = present.filter((value) => usual(value) !== value);
  // A warning is stored with the result, and so must not quote names.
  if (odd.length === 0 || withoutIdentifiers(column).fault) return { column };
  const isCode = (value: string): boolean => /^([^fmny]|((\w)\3)+)$/i.test(value);
  const isOne = 2 * spellings.size <= present.length && !odd.some(isCode);
  const message = `${file}: Column ${quoted(column.name)} has ${cite(usual(odd[0]))} and ${cite(odd[0])}, which count as ${isOne ? "one category" : "two categories"}.`;
  return {
    column: isOne
      ? { ...column, values: column.values.map((value) => value && usual(value)) }
      : column,
    warning: { code: "SIMILAR_CATEGORIES", message },
  };
}

/** Under another name, 2.5E+11 may be a measurement, such as platelets in a litre. */
function isRoundedId(value: string, holdsIds: boolean): boolean {
  const [, decimals = "", exponent, position] = EXPONENTIAL.exec(value) ?? [];
  return (holdsIds || Boolean(position)) && +exponent >= 9 && decimals.length < +exponent;
}
