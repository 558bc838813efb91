/* samples.tsv: the sample sheet, as it was joined to a fit's samples. */

import { readFile } from "node:fs/promises";
import { reading } from "../core/files.js";
import type { SheetColumn } from "../formats/sheet/read.js";
import { decodeText, unescapeFormula } from "../formats/text.js";
import { tableText } from "../formats/write.js";
import type { Decomposition } from "../methods/decomposition.js";
import { damaged } from "./manifest.js";

export function phenotypeTable({ sampleIds, phenotypes: all }: Decomposition): string {
  const phenotypes = all.filter(({ fault }) => !fault);
  const rows = sampleIds.map((id, j) => [id, ...phenotypes.map(({ values }) => values[j])]);
  return tableText([["sample", ...phenotypes.map(({ name }) => name)], ...rows]);
}

export async function readPhenotypeTable(
  file: string,
  columns: readonly Omit<SheetColumn, "values">[],
  sampleIds: readonly string[],
): Promise<SheetColumn[]> {
  if (columns.length === 0) return [];
  const { default: papa } = await import("papaparse");
  const text = decodeText(await reading(file, () => readFile(file)), { file });
  const [header = [], ...rows] = papa
    .parse<string[]>(text, { delimiter: "\t", newline: "\n", skipEmptyLines: true })
    .data.map((cells) => cells.map(unescapeFormula));
  const stored = columns.filter(({ fault }) => !fault);
  const isInPlace = (row: string[], j: number): boolean =>
    row.length === header.length && row[0] === sampleIds[j];
  if (
    header.slice(1).join() !== stored.map(({ name }) => name).join() ||
    rows.length !== sampleIds.length ||
    !rows.every(isInPlace)
  ) {
    throw damaged(file, "It does not hold the phenotypes that were saved.");
  }
  return columns.map((column) => {
    const c = stored.indexOf(column) + 1;
    return { ...column, values: rows.map((row) => (c === 0 || row[c] === "NA" ? null : row[c])) };
  });
}
