/* A sample sheet that is given after the fit. */

import { InputError, type Warning, withoutFolder } from "../core/errors.js";
import type { Run } from "../core/run.js";
import { quoted } from "../core/words.js";
import { pairBySheet } from "../dataset/sheet/subjects.js";
import { IdList } from "../formats/id-list.js";
import { namesIds } from "../formats/id-names.js";
import { type SheetColumn, typeColumn, withoutIdentifiers } from "../formats/sheet/columns.js";
import { readSampleSheet, type SampleSheet } from "../formats/sheet/read.js";
import type { Decomposition } from "../methods/decomposition.js";
import type { SheetInput } from "./options.js";

/** Its columns, joined to the fit's samples by ID. */
export async function joinSheet(
  { sampleIds }: Decomposition,
  given: SheetInput,
  run: Run,
): Promise<{ columns: SheetColumn[]; warnings: Warning[] }> {
  const sheet =
    typeof given === "string"
      ? await readSampleSheet(given, { signal: run.signal })
      : "columns" in given
        ? given
        : sheetOf(given);
  assertNamesPositions(sampleIds, sheet);
  const pairing = await pairBySheet(
    [{ name: "the fit", ids: IdList.of(sampleIds) }],
    sheet,
    {},
    run,
  );
  return {
    columns: pairing.phenotypes(sampleIds).map(withoutIdentifiers),
    warnings: [...sheet.warnings, ...pairing.warnings].map((warning) =>
      withoutFolder(warning, sheet.file),
    ),
  };
}

function sheetOf(records: readonly Readonly<Record<string, unknown>>[]): SampleSheet {
  const source = {
    file: "The sample sheet",
    lines: records.map((_, r) => r + 1),
    hasDecimalCommas: false,
  };
  const typed = [...new Set(records.flatMap(Object.keys))].map((name) =>
    typeColumn(
      name,
      records.map((record) => String(record[name] ?? "").trim()),
      source,
    ),
  );
  return {
    ...source,
    format: "records",
    columns: typed.map(({ column }) => column),
    warnings: typed.flatMap(({ warning }) => warning ?? []),
  };
}

/** Samples without IDs are 1, 2, 3, …, which row numbers or ages would meet by chance. */
function assertNamesPositions(sampleIds: readonly string[], { columns, file }: SampleSheet): void {
  if (!sampleIds.every((id, j) => id === `${j + 1}`)) return;
  const ids = new Set(sampleIds);
  const isKey = ({ name, values }: SheetColumn): boolean =>
    namesIds(name) && values.some((value) => ids.has(value ?? ""));
  if (columns.some(isKey)) return;
  throw new InputError(
    "NO_COMMON_SAMPLES",
    "The fit's samples are numbered from 1, and no column of IDs has those numbers.",
    `Give the blocks sample IDs, or the sheet a column ${quoted("sample")} with each sample's number.`,
    { file },
  );
}
