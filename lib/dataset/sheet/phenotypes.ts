import type { Warning } from "../../core/errors.js";
import { counted, examples, quoted } from "../../core/words.js";
import type { SampleSheet, SheetColumn } from "../../formats/sheet/read.js";
import type { Join } from "../join.js";
import { type Part, valuesAt } from "./parts.js";

/** The sheet's columns for these joined samples. A gap contradicts no value. */
export function phenotypesOf(
  sheet: SampleSheet,
  parts: readonly Part[],
  join: Join,
  sampleIds: readonly string[],
): SheetColumn[] {
  const positions = new Map(join.ids.toArray().map((id, i) => [id, i]));
  const rowsByPart = parts.map(({ samples }, t) =>
    sampleIds.map((id) => {
      const i = positions.get(id);
      return i === undefined ? [] : samples[join.indices[t]?.[i] ?? i].rows;
    }),
  );
  return sheet.columns.flatMap((column): SheetColumn[] => {
    if (column.fault) return [{ ...column, values: sampleIds.map(() => null) }];
    const byPart = rowsByPart.map((all) =>
      all.map((rows) => {
        const values = valuesAt(column, rows);
        return values.length === 1 ? values[0] : null;
      }),
    );
    const values = sampleIds.map((_, j) => byPart.find((own) => own[j] !== null)?.[j] ?? null);
    if (byPart.every((own) => own.every((value, j) => value === null || value === values[j])))
      return [{ ...column, values }];
    return parts.map(({ name }, t) => ({
      ...column,
      name: `${column.name}.${name}`,
      values: byPart[t],
    }));
  });
}

/** A subject's age may stand in the row of one tissue alone. */
export function withGapsFilled(
  own: readonly SheetColumn[],
  joined: readonly SheetColumn[],
): SheetColumn[] {
  const byName = new Map(joined.map(({ name, values }) => [name, values]));
  return own.map((column) => ({
    ...column,
    values: column.values.map((value, j) => value ?? byName.get(column.name)?.[j] ?? null),
  }));
}

/** Reports samples that have several rows with different values. */
export function disagreements(sheet: SampleSheet, parts: readonly Part[]): Warning[] {
  return parts.flatMap(({ name, samples }) => {
    const repeated = samples.filter(({ rows }) => rows.length > 1);
    const columns = sheet.columns.filter((column) =>
      repeated.some(({ rows }) => valuesAt(column, rows).length > 1),
    );
    if (columns.length === 0) return [];
    const [ids, names] = [repeated.map(({ id }) => id), columns.map((column) => column.name)];
    const message = `${sheet.file} has several rows for ${counted(ids.length, "sample")} of ${quoted(name)} (${examples(ids)}). Where they disagree, in ${examples(names)}, the value counts as missing.`;
    return [{ code: "SHEET_ROWS_DISAGREE", message }];
  });
}
