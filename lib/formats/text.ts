import { InputError, type Place } from "../core/errors.js";
import { addon } from "../native/load.js";

/** Shares their memory. Signatures say Uint8Array, so that our types need none of Node's. */
export function bufferOver({ buffer, byteOffset, byteLength }: ArrayBufferView): Buffer {
  return Buffer.from(buffer, byteOffset, byteLength);
}

/** Drops a leading byte-order mark. */
export function decodeText(bytes: Uint8Array, place: Place): string {
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  } catch {
    throw new InputError(
      "UNSUPPORTED_FORMAT",
      "It is not UTF-8 text.",
      'Give a table in UTF-8 (from Excel: "CSV UTF-8"), plain or gzipped. Binary formats cannot be gzipped or piped.',
      place,
    );
  }
}

/** Unquoted and trimmed. A space as the delimiter stands for any run of blanks. */
export function splitCells(line: string, delimiter: string): string[] {
  return addon().splitCells({ line, delimiter }).slice(0, -1).split("\n");
}

/** A spreadsheet would run such a cell, even in quotes. An apostrophe in front keeps it text. */
const FORMULA = /^(?![+-][\d.]+(e[+-]?\d+)?$)'*[=+\-@]/;

/** Text as a cell of a table. `fromCells` undoes it. */
export function toCell(text: string): string {
  const inert = FORMULA.test(text) ? `'${text}` : text;
  return /^#|[",;\t\r\n]/.test(inert) ? `"${inert.replaceAll('"', '""')}"` : inert;
}

/** Takes one unquoted cell, or one on each line. */
export function unescapeFormula(cells: string): string {
  return cells.replace(/^'(?='*[=+\-@])/gm, "");
}

/** Without the blanks at either end of each line. */
export function trimLines(text: string): string {
  return text.replace(/(?<![^\n])[^\S\n]+|(?<![^\S\n])[^\S\n]+(?![^\n])/g, "");
}
