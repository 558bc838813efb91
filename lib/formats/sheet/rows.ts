import { InputError } from "../../core/errors.js";
import type { DelimiterName } from "../delimiter.js";
import { DELIMITERS, delimiterOf, evennessOf } from "../delimiter.js";
import { trimLines } from "../text.js";

/** A row of a sheet that is not empty. Its cells are trimmed. */
export interface SheetRow {
  readonly line: number;
  readonly cells: readonly string[];
}

export async function splitRows(
  text: string,
  file: string,
): Promise<{ delimiter: DelimiterName; rows: SheetRow[] }> {
  const { default: papa } = await import("papaparse");
  const name = delimiterOf(text.split("\n", 1000));
  const delimiter = DELIMITERS[name];
  // A run of blanks is one delimiter, unless pandas has written a missing value there as nothing.
  const readings = (name === "space" ? [true, false] : [false]).map((joinsBlanks) => {
    const { data, errors } = papa.parse<string[]>(tidied(text, delimiter, joinsBlanks), {
      delimiter,
      newline: "\n",
    });
    const widths = data.filter(([first]) => !first.startsWith("#")).map(({ length }) => length);
    return { data, errors, evenness: evennessOf(widths) };
  });
  const { data, errors } = readings.reduce((a, b) => (b.evenness > a.evenness ? b : a));
  let next = 1;
  const rows = data.map((cells) => {
    const line = next;
    next += cells.join("").split("\n").length;
    return { line, cells: cells.map((cell) => cell.trim().replaceAll('\\"', '"')) };
  });
  // R writes an inner quote as \", which is reported as a fault and loses nothing.
  const bad = errors.find(
    ({ code, row = 0 }) => code === "MissingQuotes" || !data[row].join("").includes('\\"'),
  );
  if (!bad) return { delimiter: name, rows: rows.filter(filled) };
  throw new InputError(
    "RAGGED_ROW",
    "A quote is opened and not closed at the end of its cell.",
    'Close the quote, and write a quote within a cell as "".',
    { file, line: rows[bad.row ?? 0].line },
  );
}

/** A quote opens a cell only if it follows the delimiter directly. */
function tidied(text: string, delimiter: string, joinsBlanks: boolean): string {
  const plain = text.replace(/^#[^\n]*/gm, (comment) => comment.replaceAll('"', ""));
  if (joinsBlanks)
    return trimLines(plain).replace(
      /("(?:\\"|[^"])*")|[ \t]+/g,
      (_, cell) => cell?.replaceAll('\\"', '""') ?? " ",
    );
  return delimiter === " "
    ? plain
    : plain.replace(new RegExp(`(^|[${delimiter}]) +"`, "gm"), '$1"');
}

/** How many of its cells hold something. */
export function filled({ cells }: SheetRow): number {
  return cells.filter(Boolean).length;
}

export function startsWithHash({ cells }: SheetRow): boolean {
  return cells[0].startsWith("#");
}
