import { InputError } from "../../core/errors.js";
import { trimLines } from "../text.js";

/** A row of a sheet that is not empty. Its cells are trimmed. */
export interface SheetRow {
  readonly line: number;
  readonly cells: readonly string[];
}

export interface Dialect {
  readonly name: string;
  readonly delimiter: string;
  /** A run of blanks is one delimiter. */
  readonly joinsBlanks?: boolean;
}

/** In order of preference. */
const MARKED: readonly Dialect[] = [
  { name: "tab-separated", delimiter: "\t" },
  { name: "semicolon-separated", delimiter: ";" },
  { name: "comma-separated", delimiter: "," },
  { name: "bar-separated", delimiter: "|" },
];

/** pandas writes a missing value between single spaces as nothing. */
const SPACED: readonly Dialect[] = [
  { name: "space-separated", delimiter: " ", joinsBlanks: true },
  { name: "space-separated", delimiter: " " },
];

interface SplitText {
  readonly dialect: Dialect;
  readonly rows: readonly SheetRow[];
}

interface Attempt extends SplitText {
  /** The first line whose quotes swallow other cells. */
  readonly badLine?: number;
}

/** Splits by the dialect that makes the most rows alike. */
export async function splitRows(text: string, file: string): Promise<SplitText> {
  const bestOf = async (dialects: readonly Dialect[]): Promise<Attempt> => {
    const attempts = await Promise.all(dialects.map((dialect) => attempt(text, dialect)));
    return attempts.reduce((best, next) => (evenness(next) > evenness(best) ? next : best));
  };
  let best = await bestOf(MARKED);
  // Blanks also stand between words, so they delimit only where nothing else does.
  const rows = best.rows.filter((row) => !startsWithHash(row));
  const unsplit = rows.filter(({ cells }) => cells.length < 2).length;
  if (2 * unsplit >= rows.length) best = await bestOf([best.dialect, ...SPACED]);
  if (best.badLine === undefined) return best;
  throw new InputError(
    "RAGGED_ROW",
    "A quote is opened and not closed at the end of its cell.",
    'Close the quote, and write a quote within a cell as "".',
    { file, line: best.badLine },
  );
}

async function attempt(text: string, dialect: Dialect): Promise<Attempt> {
  const { default: papa } = await import("papaparse");
  const { delimiter } = dialect;
  const { data, errors } = papa.parse<string[]>(tidied(text, dialect), {
    delimiter,
    newline: "\n",
  });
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
  return { dialect, rows: rows.filter(filled), badLine: bad && rows[bad.row ?? 0].line };
}

/** A quote opens a cell only if it follows the delimiter directly. */
function tidied(text: string, { delimiter, joinsBlanks }: Dialect): string {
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

/** How many rows have the usual number of cells. R's short header counts as half. */
function evenness({ rows }: SplitText): number {
  const widths = rows.filter((row) => !startsWithHash(row)).map(({ cells }) => cells.length);
  const usual = commonest(widths.filter((width) => width > 1));
  const hasShortHeader = widths[widths.indexOf(usual) - 1] === usual - 1;
  return widths.filter((width) => width === usual).length + (hasShortHeader ? 0.5 : 0);
}

/** The larger one, in a tie; 0 if there are none. */
export function commonest(counts: readonly number[]): number {
  const tally = new Map<number, number>();
  for (const count of counts) tally.set(count, (tally.get(count) ?? 0) + 1);
  return [...tally].sort(([a, timesA], [b, timesB]) => timesB - timesA || b - a)[0]?.[0] ?? 0;
}

/** How many of its cells hold something. */
export function filled({ cells }: SheetRow): number {
  return cells.filter(Boolean).length;
}

export function startsWithHash({ cells }: SheetRow): boolean {
  return cells[0].startsWith("#");
}
