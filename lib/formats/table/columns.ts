/* Tells a table's IDs, data and annotation apart, from its columns' names and first cells. */

import { InputError } from "../../core/errors.js";
import type { Run } from "../../core/run.js";
import { range } from "../../core/vector.js";
import { examples, optionName, quoted } from "../../core/words.js";
import { ID_NAME } from "../id-names.js";
import type { ReadOptions } from "../read-options.js";
import { assertAlike, withoutAnnotation } from "./annotation.js";
import { cellsIn, countsRows, holdsIntegers, holdsText } from "./cell-kinds.js";
import { CODE_NAME, findColumn, ROW_NUMBER_NAME } from "./column-names.js";
import { isNumber } from "./dialect.js";
import type { Columns } from "./measures.js";
import { chooseMeasure, type DataColumns } from "./measures.js";

/** Columns count from 0. */
export interface ColumnPlan extends DataColumns {
  readonly id: number;
  /** The column of second IDs, for rows whose first is absent or repeated. */
  readonly qualifier?: number;
  /** The names of the columns that are not used, without repeats. */
  readonly ignored: readonly string[];
  /** Of the columns that the options name, those that are there, in lower case. */
  readonly named: readonly string[];
}

export async function planColumns(
  columns: Columns,
  options: ReadOptions,
  run: Run,
): Promise<ColumnPlan> {
  const { names, layout, declared, measures } = columns;
  const id = idColumnOf(columns, options);
  const qualifier = names.findIndex((name, j) => j !== id && layout?.qualifier?.test(name));
  const [unwanted, wanted] = [options.ignoreColumns, options.dataColumns].map((list) =>
    columnsNamed(names, list),
  );
  const undecided = await columnsWhere(
    columns,
    run,
    (j) => j !== id && j !== qualifier && !unwanted.has(j) && !wanted.has(j),
  );

  // A second header, or a count of annotation columns, leaves nothing to find out.
  const isDeclared = measures !== undefined || declared !== undefined;
  const candidates = isDeclared
    ? undecided.filter((j) => j > (declared?.annotationColumns ?? 0))
    : await withoutAnnotation(columns, undecided, id, run);
  await run.checkpoint();
  const { unused, ...plan } = chooseMeasure(columns, candidates, wanted, options);
  if (plan.data.length === 0) {
    throw new InputError(
      "EMPTY_INPUT",
      `None of its columns holds data: ${examples(names)}.`,
      `Check that it is a matrix, or name columns in ${optionName("dataColumns")}.`,
      columns.locate(0),
    );
  }
  await run.checkpoint();
  if (!isDeclared) assertAlike(columns, plan.data, (j) => wanted.has(j));

  const used = new Uint8Array(names.length);
  for (const j of [id, qualifier].concat(plan.data, plan.detection ?? [])) used[j] = 1;
  const ignored = (await columnsWhere(columns, run, (j) => !used[j])).map(
    (j) => unused.get(j) ?? (names[j] || `column ${j + 1}`),
  );
  const named = [...unwanted, ...wanted].map((j) => names[j].toLowerCase());
  return {
    ...plan,
    id,
    ...(qualifier >= 0 && { qualifier }),
    ignored: [...new Set(ignored)],
    named,
  };
}

async function columnsWhere(
  { names }: Columns,
  run: Run,
  test: (j: number) => boolean,
): Promise<number[]> {
  const found: number[] = [];
  await run.inPieces(names.length, 50, (first, end) => {
    for (let j = first; j < end; j++) if (test(j)) found.push(j);
  });
  return found;
}

function columnsNamed(names: readonly string[], list: readonly string[] = []): Set<number> {
  const sought = new Set(list.map((name) => name.toLowerCase()));
  return new Set(
    sought.size > 0 ? range(names.length).filter((j) => sought.has(names[j].toLowerCase())) : [],
  );
}

function idColumnOf(columns: Columns, { idColumn }: ReadOptions): number {
  const { names, layout, locate } = columns;
  if (idColumn !== undefined) {
    const [j = Number(idColumn) - 1] = columnsNamed(names, [idColumn]);
    if (j in names) return j;
    throw new InputError(
      "INVALID_OPTION",
      `It has no column ${quoted(idColumn)}.`,
      `Set ${optionName("idColumn")} to one of ${examples(names, 6)}.`,
      locate(0),
    );
  }
  const preferred = findColumn(names, layout?.ids ?? []);
  if (preferred >= 0) return preferred;

  // The IDs may follow the rows' numbers, or a position as in a BED file.
  const numbersRows = (j: number): boolean =>
    (ROW_NUMBER_NAME.test(names[j]) && holdsIntegers(columns, j)) || countsRows(columns, j);
  const isPosition = (j: number): boolean => CODE_NAME.test(names[j]) && !ID_NAME.test(names[j]);
  const next = names.findIndex((_, j) => !numbersRows(j) && !isPosition(j));
  if (
    next > 0 &&
    (holdsText(columns, next) || (ID_NAME.test(names[next]) && holdsIntegers(columns, next)))
  )
    return next;

  const cells = cellsIn(columns, 0);
  const couldBeIds = ID_NAME.test(names[0]) || cells.length === 0 || !cells.every(isNumber);
  if (layout || (couldBeIds && !isPosition(0))) return 0;
  const last = names.length - 1;
  if (ID_NAME.test(names[last]) && holdsText(columns, last)) return last;
  throw new InputError(
    "BAD_HEADER",
    `The first column, ${quoted(names[0])}, holds ${couldBeIds ? "annotation" : "numbers"} where IDs are expected.`,
    `Add a first column of IDs, or say which has them in ${optionName("idColumn")}.`,
    locate(0),
  );
}
