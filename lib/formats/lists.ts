import { basename } from "node:path";
import { InputError } from "../core/errors.js";
import { resolveOptions } from "../core/options.js";
import { Run, type RunOptions, runOptions } from "../core/run.js";
import { examples, quoted } from "../core/words.js";
import { LIST_HEADER } from "./id-names.js";
import type { Line } from "./table/opening.js";
import { splitCells, unescapeFormula } from "./text.js";
import { readWholeText } from "./whole-text.js";

export interface GeneSet {
  readonly name: string;
  readonly description: string;
  /** Without repeats. */
  readonly members: string[];
}

/** Reads a GMT file: a name, a description and the members on each line, between tabs. */
export async function readGeneSets(file: string, options: RunOptions = {}): Promise<GeneSet[]> {
  return parseGeneSets(await readLines(file, options, "gene sets"), file);
}

/** Reads a file named .gmt as that, and any other as a list: one set, named after its file. */
export async function readSets(file: string, options: RunOptions = {}): Promise<GeneSet[]> {
  const lines = await readLines(file, options, "sets or IDs");
  if (/\.gmt(\.txt)?(\.gz)?$/i.test(file)) return parseGeneSets(lines, file);
  const name = basename(file).replace(/(?<=.)\.\w+(\.gz)?$/i, "");
  return [{ name, description: "", members: parseIdList(lines, file) }];
}

function parseGeneSets(lines: readonly Line[], file: string): GeneSet[] {
  const seen = new Map<string, number>();
  return lines.map(({ line, text }) => {
    const [name, description, ...members] = splitCells(text, "\t");
    if (!name || description === undefined) {
      throw new InputError(
        "UNSUPPORTED_FORMAT",
        "The line is not a gene set in GMT format.",
        "Give a name, a description and the members, with tabs between them. Start a comment with #.",
        { file, line },
      );
    }
    if (seen.has(name)) {
      const problem = `The set ${quoted(name)} occurs twice, first at line ${seen.get(name)}.`;
      throw new InputError("DUPLICATE_ID", problem, "Rename or remove one.", { file, line });
    }
    seen.set(name, line);
    return { name, description, members: [...new Set(members.filter(Boolean))] };
  });
}

/** Reads IDs, one on each line or between commas, without repeats. */
export async function readIdList(file: string, options: RunOptions = {}): Promise<string[]> {
  return parseIdList(await readLines(file, options, "IDs"), file);
}

function parseIdList(lines: readonly Line[], file: string): string[] {
  const texts = lines.map(({ text }) => text.replace(/(?<=\s)#\s[^"]*$/, ""));
  const has = (mark: string): boolean => texts.some((text) => text.includes(mark));
  // Blanks may be part of an ID, except after the row numbers of R's write.table.
  const isSpaced = has('" "') || (texts[0] === "x" && texts[1]?.startsWith("1 "));
  const delimiter = ["\t", ";", ","].find(has) ?? (isSpaced ? " " : "\t");
  const rows = texts.map((text) =>
    text.includes(delimiter) || text.includes('"') ? splitCells(text, delimiter) : [text.trim()],
  );

  const [header, ...body] = rows;
  const hasName = header.some((cell) => LIST_HEADER.test(cell));
  const hasRowNames =
    body.length > 0 &&
    body.every((cells) => cells.length === 2 && cells[0] && cells[1]) &&
    (header.length === 2 ? !header[0] : header.length === 1 && (hasName || body[0][0] === "1"));
  const names = header.filter(Boolean);
  const widths = rows.map((cells) => cells.filter(Boolean).length);
  const isTabular =
    delimiter === "\t"
      ? 2 * widths.filter((width) => width > 1).length > rows.length
      : rows.length > 3 && widths.every((width) => width > 1 && width === widths[0]);
  if (body.length > 0 && ((hasName && names.length > 1) || (isTabular && !hasRowNames))) {
    throw new InputError(
      "AMBIGUOUS_FORMAT",
      `It is a table with the columns ${examples(names)}, not a list.`,
      "Keep only the column of IDs. If each line is a gene set, end the name in .gmt.",
      { file, line: lines[0].line },
    );
  }
  const listed = hasName && names.length === 1 ? body : rows;
  const ids = (hasRowNames ? body.map((cells) => cells[1]) : listed.flat()).filter(Boolean);
  if (ids.length === 0) throw holdsNone(file, "IDs");
  return [...new Set(ids.map(unescapeFormula))];
}

/** Those that are neither empty nor comments. */
async function readLines(file: string, options: RunOptions, what: string): Promise<Line[]> {
  const whole = await readWholeText(file, Run.start(resolveOptions(runOptions, options)));
  const lines = whole
    .split("\n")
    .map((text, i) => ({ line: i + 1, text }))
    .filter(({ text }) => !/^\s*#|^[\s,;"]*$/.test(text));
  if (lines.length === 0) throw holdsNone(file, what);
  return lines;
}

function holdsNone(file: string, what: string): InputError {
  return new InputError("EMPTY_INPUT", `It holds no ${what}.`, "Give one on each line.", { file });
}
