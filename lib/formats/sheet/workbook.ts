import { InputError } from "../../core/errors.js";
import { quoted } from "../../core/words.js";
import { filled } from "./rows.js";
import { findTable, type SheetTable } from "./table.js";

/** The first worksheet that has a table. */
export async function readWorkbook(
  file: string,
): Promise<{ table: SheetTable; container: string } | undefined> {
  const { default: readXlsx } = await import("read-excel-file/node");
  const sheets = await readXlsx(file).catch((error: Error) => {
    throw new InputError(
      "UNSUPPORTED_FORMAT",
      `It is a zip archive, but cannot be read as an Excel workbook (${error.message}).`,
      'Save the sheet as .xlsx or as "CSV UTF-8".',
      { file },
    );
  });
  for (const { sheet, data } of sheets) {
    const rows = data.map((cells, i) => ({ line: i + 1, cells: cells.map(textOf) }));
    const table = findTable(rows.filter(filled), file);
    if (table) return { table, container: `Excel worksheet ${quoted(sheet)}` };
  }
  return undefined;
}

function textOf(cell: unknown): string {
  if (cell instanceof Date) return (cell.toJSON() ?? "").replace("T00:00:00.000Z", "");
  if (typeof cell === "boolean") return cell ? "TRUE" : "FALSE";
  // Excel keeps 15 digits, so a longer ID shows as rounded.
  if (typeof cell === "number" && Math.abs(cell) >= 1e15) return cell.toExponential(14);
  return String(cell ?? "").trim();
}
