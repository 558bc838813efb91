/* Tells a table's IDs, data and annotation apart, from its columns' names and first cells. */

import { InputError, type Place } from "../../core/errors.js";
import { examples, optionName, quoted } from "../../core/words.js";
import { range } from "../../linalg/vector.js";
import type { ReadOptions } from "../read-options.js";
import { ANNOTATION_NAME, ID_NAME, ROW_NUMBER_NAME, SUMMARY_NAME } from "./column-names.js";
import { isMissing, isNumber, shareOf } from "./dialect.js";
import type { Declared, Layout } from "./layouts.js";
import { chooseMeasure, type DataColumns } from "./measures.js";

/** Up to this many columns of numbers before a column of text are annotation too. */
const NUMBERS_AMONG_TEXT = 3;

export interface Columns {
  readonly names: readonly string[];
  /** If a second header says what each measures. */
  readonly measures?: readonly string[];
  readonly preview: readonly { readonly cells: readonly string[] }[];
  readonly layout?: Layout;
  readonly declared?: Declared;
  /** Of a column's name. */
  readonly locate: (column: number) => Place;
}

/** Columns count from 0. */
export interface ColumnPlan extends DataColumns {
  readonly id: number;
  readonly qualifier?: number;
  /** The names of the columns that are not used, without repeats. */
  readonly ignored: readonly string[];
}

export function planColumns(columns: Columns, options: ReadOptions): ColumnPlan {
  const { names, layout, declared } = columns;
  const id = idColumnOf(columns, options);
  const qualifier = names.findIndex((name, j) => j !== id && layout?.qualifier?.test(name));
  const [unwanted, wanted] = [options.ignoreColumns, options.dataColumns].map(
    (list) => new Set(list?.map((name) => name.toLowerCase())),
  );
  const isIn = (list: Set<string>, j: number): boolean =>
    list.size > 0 && list.has(names[j].toLowerCase());

  const candidates = range(names.length).filter(
    (j) => j !== id && j !== qualifier && !isIn(unwanted, j),
  );
  const isAnnotation = declared
    ? (j: number) => j <= declared.annotationColumns
    : annotationTest(columns, candidates, id);
  const { unused, ...plan } = chooseMeasure(
    columns,
    candidates.filter((j) => isIn(wanted, j) || !isAnnotation(j)),
    options,
  );
  if (plan.data.length === 0) {
    throw new InputError(
      "EMPTY_INPUT",
      `None of its columns holds data: ${examples(names)}.`,
      `Check that it is a matrix, or name columns in ${optionName("dataColumns")}.`,
      columns.locate(0),
    );
  }
  if (!declared) {
    for (const j of [plan.data[0], plan.data[plan.data.length - 1]])
      if (!isIn(wanted, j)) assertLikeOthers(columns, j, plan.data);
  }

  const used = new Uint8Array(names.length);
  for (const j of [id, qualifier].concat(plan.data, plan.detection ?? [])) used[j] = 1;
  const ignored = names.flatMap((name, j) =>
    used[j] ? [] : [unused.get(j) ?? (name || `column ${j + 1}`)],
  );
  return { ...plan, id, ...(qualifier >= 0 && { qualifier }), ignored: [...new Set(ignored)] };
}

function cellsIn({ preview }: Columns, j: number): string[] {
  return preview.map(({ cells }) => cells[j] ?? "").filter((cell) => !isMissing(cell));
}

/** A mistyped number, such as "0.77*" or "<0.1", leaves its column one of numbers. */
function holdsText(columns: Columns, j: number): boolean {
  const cells = cellsIn(columns, j);
  return (
    cells.length > 0 &&
    shareOf(
      cells,
      (cell) => /^[<>~]? ?[+-]?[.,]?\d[\d.,' ]*(e[+-]?\d+)?[*%]?$/i.test(cell) || isNumber(cell),
    ) < 0.5
  );
}

function holdsIntegers(columns: Columns, j: number): boolean {
  const cells = cellsIn(columns, j);
  return cells.length > 0 && cells.every((cell) => /^-?\d+$/.test(cell));
}

function countsRows(columns: Columns, j: number): boolean {
  const cells = cellsIn(columns, j);
  return (
    cells.length > 4 &&
    /^[01]$/.test(cells[0]) &&
    cells.every((cell, i) => cell === `${Number(cells[0]) + i}`)
  );
}

function idColumnOf(columns: Columns, { idColumn }: ReadOptions): number {
  const { names, layout, declared, locate } = columns;
  if (idColumn !== undefined) {
    const named = names.findIndex((name) => name.toLowerCase() === idColumn.toLowerCase());
    const j = named < 0 ? Number(idColumn) - 1 : named;
    if (j in names) return j;
    throw new InputError(
      "INVALID_OPTION",
      `It has no column ${quoted(idColumn)}.`,
      `Set ${optionName("idColumn")} to one of ${examples(names, 6)}.`,
      locate(0),
    );
  }
  const preferred = layout?.ids
    ?.map((pattern) => names.findIndex((name) => pattern.test(name)))
    .find((j) => j >= 0);
  if (preferred !== undefined || layout || declared) return preferred ?? 0;

  // The IDs may follow the rows' numbers, or a position as in a BED file.
  const numbersRows = (j: number): boolean =>
    (ROW_NUMBER_NAME.test(names[j]) && holdsIntegers(columns, j)) || countsRows(columns, j);
  const isPosition = (j: number): boolean =>
    ANNOTATION_NAME.test(names[j]) && !ID_NAME.test(names[j]);
  const next = names.findIndex((_, j) => !numbersRows(j) && !isPosition(j));
  if (
    next > 0 &&
    (holdsText(columns, next) || (ID_NAME.test(names[next]) && holdsIntegers(columns, next)))
  )
    return next;
  if (
    ID_NAME.test(names[0]) ||
    holdsText(columns, 0) ||
    !cellsIn(columns, 0).every(isNumber) ||
    columns.preview.length === 0
  )
    return 0;
  throw new InputError(
    "BAD_HEADER",
    `The first column, ${quoted(names[0])}, holds numbers where IDs are expected.`,
    `Add a first column of IDs, or say which has them in ${optionName("idColumn")}.`,
    locate(0),
  );
}

/** Annotation is known by its name anywhere, and by its cells only on either side of the data. */
function annotationTest(
  columns: Columns,
  candidates: readonly number[],
  id: number,
): (j: number) => boolean {
  const { names } = columns;
  const isNamed = (j: number): boolean =>
    ANNOTATION_NAME.test(names[j]) ||
    SUMMARY_NAME.test(names[j]) ||
    (names[j] === "" && cellsIn(columns, j).length === 0);
  // "S1" beside "S2" is a sample, whatever is wrong with its cells.

  const usual = candidates[candidates.length >> 1];
  const isSibling = (j: number): boolean =>
    j !== usual && stemOf(names[j]) === stemOf(names[usual]) && !holdsText(columns, usual);
  const isCode = (j: number): boolean =>
    (j < id || (names[j] !== "" && ID_NAME.test(names[j]))) && holdsIntegers(columns, j);
  const looksIt = (j: number): boolean =>
    isNamed(j) || (!isSibling(j) && (holdsText(columns, j) || countsRows(columns, j) || isCode(j)));
  // With a second header, a column's name is its sample's.
  if (columns.measures) return () => false;

  let first = 0;
  for (let at = 0; at < candidates.length && at - first <= NUMBERS_AMONG_TEXT; at++) {
    const isEarly = at - first < candidates.length - at - 1;
    if (
      at === first
        ? looksIt(candidates[at])
        : isEarly && holdsText(columns, candidates[at]) && looksIt(candidates[at])
    )
      first = at + 1;
  }
  const last = candidates.findLast((j) => !looksIt(j)) ?? -1;
  return (j) => j < (candidates[first] ?? Infinity) || j > last || isNamed(j);
}

/** Whole numbers beside columns of fractions are more likely a length or an ID than a sample. */
function assertLikeOthers(columns: Columns, j: number, data: readonly number[]): void {
  const cells = cellsIn(columns, j);
  const others = data.slice(0, 20).filter((other) => other !== j);
  const isOdd =
    !others.some((other) => stemOf(columns.names[other]) === stemOf(columns.names[j])) &&
    holdsIntegers(columns, j) &&
    new Set(cells).size >= 5 &&
    !cells.includes("0") &&
    shareOf(
      others.flatMap((other) => cellsIn(columns, other)),
      (cell) => /[.,]\d*[1-9]/.test(cell),
    ) > 0.5;
  if (!isOdd) return;
  throw new InputError(
    "AMBIGUOUS_FORMAT",
    `${quoted(columns.names[j])} holds whole numbers where the other columns hold fractions, so it could be annotation.`,
    `Name it in ${optionName("ignoreColumns")}, or in ${optionName("dataColumns")} if it is data.`,
    columns.locate(j),
  );
}

function stemOf(name: string): string {
  return name.replace(/\d+/g, "0");
}
