import { InputError, type Place } from "../core/errors.js";
import { addon } from "../native/load.js";

/** Drops a leading byte-order mark. */
export function decodeText(bytes: Uint8Array, place: Place): string {
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  } catch {
    throw new InputError(
      "UNSUPPORTED_FORMAT",
      "It is not UTF-8 text.",
      'Save it as UTF-8 (in Excel: "CSV UTF-8"), or give a NumPy .npy file.',
      place,
    );
  }
}

/** Unquoted and trimmed. A space as the delimiter stands for any run of blanks. */
export function splitCells(line: string, delimiter: string): string[] {
  return addon().splitCells({ line, delimiter });
}

/** A spreadsheet would run such a cell, even in quotes. An apostrophe in front keeps it text. */
const FORMULA = /^'*[=+\-@]/;

/** Text as a cell of a table. `fromCell` undoes it. */
export function toCell(text: string): string {
  const inert = FORMULA.test(text) ? `'${text}` : text;
  return /[",;]/.test(inert) ? `"${inert.replaceAll('"', '""')}"` : inert;
}

export function fromCell(cell: string): string {
  return cell.startsWith("'") && FORMULA.test(cell) ? cell.slice(1) : cell;
}
