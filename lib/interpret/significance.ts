import type { Warning } from "../core/errors.js";
import { benjaminiHochberg } from "../stats/adjust.js";
import { increasingOrder } from "../stats/ranks.js";
import type { FitContext, Table } from "./context.js";

/** A q-value at or below this counts as a finding. */
export const SIGNIFICANT = 0.05;

export interface Tested {
  readonly pValue: number;
  /** By Benjamini and Hochberg, over every test of the same analysis. */
  readonly qValue: number;
}

/** Tests of components against labels. */
export interface Tests<Row> extends Table<Row> {
  /** How many were made, whatever `maxQ` keeps. */
  readonly tests: number;
  /** Near 1 where each label goes with one component, and each component with one label. */
  readonly selectivity: number | null;
}

/** The table of an analysis's tests. `labelOf` gives what a component was tested against. */
export function testsOf<Row extends Tested & { readonly component: string }>(
  context: Pick<FitContext, "table">,
  rows: readonly Row[],
  labelOf: (row: Row) => string,
  { maxQ, warnings }: { maxQ?: number; warnings?: readonly Warning[] },
): Tests<Row> {
  return {
    ...context.table(withQValues(rows, maxQ), warnings),
    tests: rows.length,
    selectivity: selectivityOf(rows, labelOf),
  };
}

/** Fills in their q-values, and gives those up to `maxQ`, the smallest p-value first. */
export function withQValues<Row extends Tested>(rows: readonly Row[], maxQ = 1): Row[] {
  const qValues = benjaminiHochberg(rows.map(({ pValue }) => pValue));
  for (let i = 0; i < rows.length; i++) (rows[i] as { qValue: number }).qValue = qValues[i];
  const kept = rows.filter(({ qValue }) => qValue <= maxQ);
  return Array.from(
    increasingOrder(new Float64Array(kept.map(({ pValue }) => pValue))),
    (i) => kept[i],
  );
}

/** Of tests in the order that `testsOf` gives. */
export function significantOf<Row extends Tested>(rows: readonly Row[] = []): readonly Row[] {
  const end = rows.findIndex((row) => !isSignificant(row));
  return end < 0 ? rows : rows.slice(0, end);
}

/** Thousands of sets would fill a result with tests that found nothing. */
export function worthKeeping<Row extends Tested>(rows: readonly Row[]): Row[] {
  return rows.slice(0, Math.max(1000, significantOf(rows).length));
}

export function isSignificant({ qValue }: Tested): boolean {
  return qValue <= SIGNIFICANT;
}

/**
 * (components + labels) / (2 × pairs), over the significant pairs of a component and a set or phenotype.
 * It is 1 where they pair one to one, and null where there is no such pair.
 */
function selectivityOf<Row extends Tested & { readonly component: string }>(
  rows: readonly Row[],
  labelOf: (row: Row) => string,
): number | null {
  const found = rows.filter(isSignificant);
  const distinct = (keyOf: (row: Row) => string): number => new Set(found.map(keyOf)).size;
  const pairs = distinct((row) => `${row.component}\n${labelOf(row)}`);
  return pairs > 0
    ? (distinct(({ component }) => component) + distinct(labelOf)) / (2 * pairs)
    : null;
}
