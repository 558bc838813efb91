import { InputError } from "../../core/errors.js";
import type { Run } from "../../core/run.js";
import { counted } from "../../core/words.js";
import { withLineBatches } from "../line-batches.js";
import { decodeText, splitCells } from "../text.js";
import type { SheetTable } from "./table.js";

const TABLE_BEGIN = "!series_matrix_table_begin";

export function isSeriesMatrix(text: string): boolean {
  return /^\W*!(Series|Sample)_(title|geo_accession)"?\t/m.test(text);
}

/** The text above a series matrix's values, which may run to gigabytes; undefined for other files. */
export function readSeriesHead(file: string, run: Run): Promise<string | undefined> {
  return withLineBatches(file, run.quiet(), async (batches) => {
    const pieces: Uint8Array[] = [];
    for await (const { bytes } of batches) {
      if (pieces.length === 0 && !isSeriesMatrix(bytes.toString())) return undefined;
      const end = bytes.indexOf(TABLE_BEGIN);
      pieces.push(end < 0 ? bytes : bytes.subarray(0, end));
      if (end >= 0) break;
    }
    return decodeText(Buffer.concat(pieces), { file });
  });
}

/** A sample that lacks a characteristic has its later ones a line higher, so they go by key. */
export function seriesTable(text: string, file: string): SheetTable | undefined {
  const fields = text
    .split(TABLE_BEGIN, 1)[0]
    .split(/\r\n?|\n/)
    .flatMap((row, i) => {
      if (!/^\s*"?!Sample_/.test(row)) return [];
      const [tag, ...cells] = splitCells(row, "\t");
      return [{ tag: tag.slice("!Sample_".length), cells, line: i + 1 }];
    });
  const accessions = fields.find(({ tag }) => tag === "geo_accession");
  if (!accessions) return undefined;
  const count = accessions.cells.findLastIndex(Boolean) + 1;

  const columns = new Map<string, { name: string; cells: string[] }>();
  const put = (name: string, sample: number, value: string, group = ""): void => {
    const key = group + name.toLowerCase();
    const column = columns.get(key) ?? { name, cells: Array<string>(count).fill("") };
    columns.set(key, column);
    const earlier = column.cells[sample];
    column.cells[sample] = earlier && earlier !== value ? `${earlier}; ${value}` : value;
  };
  for (const { tag, cells, line } of new Set([accessions, ...fields])) {
    const [, field, channel = ""] = /^(.*?)(?:_ch1|(_ch\d))?$/.exec(tag) ?? [];
    if (!["geo_accession", "title", "source_name", "characteristics"].includes(field)) continue;
    if (cells.length < count || cells.slice(count).some(Boolean)) {
      throw new InputError(
        "RAGGED_ROW",
        `The row has ${counted(cells.length, "value")} for ${counted(count, "sample")}.`,
        "Download the series matrix again.",
        { file, line },
      );
    }
    for (const [sample, cell] of cells.entries()) {
      const pair = field === "characteristics" && /^([^:]+):(.*)$/.exec(cell);
      if (pair) put(pair[1].trim() + channel, sample, pair[2].trim(), ":");
      else if (cell) put(field + channel, sample, cell);
    }
  }
  const all = [...columns.values()];
  return {
    layout: "GEO series matrix",
    names: all.map(({ name }) => name),
    rows: Array.from({ length: count }, (_, j) => ({
      line: accessions.line,
      cells: all.map(({ cells }) => cells[j]),
    })),
    warnings: [],
  };
}
