/* What a column's first cells say of it. */

import { isMissing, isNumber, shareOf } from "./dialect.js";

export interface Preview {
  readonly preview: readonly { readonly cells: readonly string[] }[];
}

const MISTYPED_NUMBER = /^[<>~]? ?[+-]?[.,]?\d[\d.,' ]*(e[+-]?\d+)?[*%]?$/i;

/** What people write where there is no measurement. */
const PLACEHOLDER = /^(-+|\?|n\.?d\.?|filtered|[<>]? ?b?lo[dq]|#[a-z/0]+[!?])$/i;

/** Those that are not missing. */
export function cellsIn({ preview }: Preview, j: number): string[] {
  return preview.map(({ cells }) => cells[j] ?? "").filter((cell) => !isMissing(cell));
}

/** A column of data with flaws, such as "0.77*" or "n.d.", is no text: it must be refused, and not passed over. */
export function holdsText(table: Preview, j: number): boolean {
  const cells = cellsIn(table, j);
  const couldBeData = (cell: string): boolean =>
    isNumber(cell) || MISTYPED_NUMBER.test(cell) || PLACEHOLDER.test(cell);
  return cells.length > 0 && shareOf(cells, couldBeData) < 0.5 && shareOf(cells, isFraction) < 0.1;
}

export function holdsIntegers(table: Preview, j: number): boolean {
  const cells = cellsIn(table, j);
  return cells.length > 0 && cells.every((cell) => /^-?\d+(\.0)?$/.test(cell));
}

export function isFraction(cell: string): boolean {
  return isNumber(cell) && !Number.isInteger(Number(cell.replace(",", ".")));
}

export function countsRows(table: Preview, j: number): boolean {
  const cells = cellsIn(table, j);
  return (
    cells.length > 4 &&
    /^[01]$/.test(cells[0]) &&
    cells.every((cell, i) => cell === `${Number(cells[0]) + i}`)
  );
}
