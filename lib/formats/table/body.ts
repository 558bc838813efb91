/* The rows below a header: their numbers, their text columns, and what is wrong with them. */

import { InputError, type Place } from "../../core/errors.js";
import type { Run } from "../../core/run.js";
import { counted, optionName, quoted } from "../../core/words.js";
import type { RowFault } from "../../native/addon.js";
import { DELIMITERS } from "../delimiter.js";
import { hasPlainLines, IdList } from "../id-list.js";
import { assertWithinLimit } from "../labeled-matrix.js";
import { parsedBatches } from "../parsed-batches.js";
import { bufferOver, decodeText, trimLines, unescapeFormula } from "../text.js";
import { type DecimalMark, MISSING_MARKS } from "./dialect.js";
import type { Header } from "./header.js";
import type { Layout } from "./layouts.js";
import type { Opening } from "./opening.js";

export type Above = Pick<Header, "delimiter" | "line" | "names" | "lastLine"> & Pick<Layout, "end">;

/** Which columns to read. Both lists rise. */
export interface Wanted {
  readonly numbers: readonly number[];
  readonly texts: readonly number[];
  readonly decimal: DecimalMark;
}

export interface Body {
  readonly rows: number;
  /** For each text column. */
  readonly texts: readonly IdList[];
  readonly lineOf: (row: number) => number;

  readonly isCutOff: boolean;
}

/** `take` gets the numbers of some rows at a time, and may overwrite them. */
export async function readBody(
  opening: Opening,
  header: Above,
  wanted: Wanted,
  take: (values: Float64Array) => unknown,
  run: Run,
): Promise<Body> {
  const { file } = opening;
  const roles = Buffer.alloc(header.names.length, "-");
  for (const j of wanted.numbers) roles[j] = "n".charCodeAt(0);
  for (const j of wanted.texts) roles[j] = "t".charCodeAt(0);
  const syntax = {
    delimiter: DELIMITERS[header.delimiter],
    decimal: wanted.decimal,
    columns: roles.toString(),
    missingMarks: MISSING_MARKS,
    endMark: header.end?.mark ?? "",
  };

  const texts = wanted.texts.map((): Uint8Array[] => []);
  const places: { firstRow: number; firstLine: number; rowLines: Int32Array }[] = [];
  const end = { rows: 0, lastLine: header.lastLine, hasEnded: false, isCutOff: false };
  let taking: Promise<unknown> | undefined;
  try {
    for await (const batch of parsedBatches(
      opening.below(header.lastLine),
      syntax,
      header.lastLine + 1,
      run,
    )) {
      const { rowLines, lines, fault, firstLine, hasEnded } = batch;
      if (fault) throw rowError(fault, header, wanted, { file, line: firstLine + lines });
      for (const [t, own] of batch.texts.entries()) texts[t].push(tidied(own, file));
      places.push({ firstRow: end.rows, firstLine, rowLines });
      Object.assign(end, {
        rows: end.rows + rowLines.length,
        lastLine: firstLine + lines - 1,
        hasEnded,
        isCutOff: batch.isCutOff && !hasEnded,
      });
      assertWithinLimit(end.rows, "feature", { file });
      // One batch is stored while the next is read.
      await taking;
      taking = Promise.resolve(take(batch.values));
      taking.catch(() => {});
      if (hasEnded) break;
    }
  } finally {
    await taking;
  }
  if (header.end?.isRequired && !end.hasEnded) {
    throw new InputError(
      "TRUNCATED_FILE",
      `It ends without its line ${header.end.mark}.`,
      "Copy or download the file again.",
      { file, line: end.lastLine },
    );
  }
  const lineOf = (row: number): number => {
    const { firstRow, firstLine, rowLines } =
      places.findLast((own) => own.firstRow <= row) ?? places[0];
    return firstLine + rowLines[row - firstRow];
  };
  return { ...end, lineOf, texts: texts.map((pieces) => IdList.fromLines(Buffer.concat(pieces))) };
}

function tidied(text: Uint8Array, file: string): Uint8Array {
  if (hasPlainLines(text) && !bufferOver(text).includes("'")) return text;
  return Buffer.from(unescapeFormula(trimLines(decodeText(text, { file }))));
}

function rowError(
  { kind, column, cell }: RowFault,
  { line, names }: Pick<Header, "line" | "names">,
  { numbers, decimal }: Wanted,
  row: Place,
): InputError {
  const place = { ...row, column: column + 1, sample: names[column] };
  switch (kind) {
    case "ragged": {
      const isPlain = numbers.length === names.length - 1;
      const [found, named] = isPlain
        ? [counted(column - 1, "value"), counted(numbers.length, "sample")]
        : [counted(column, "cell"), counted(names.length, "column")];
      return new InputError(
        "RAGGED_ROW",
        `The row has ${found}, but the header on line ${line} names ${named}.`,
        "Mend the row, writing NA for a missing value; if it is the last, the file may be cut short.",
        row,
      );
    }
    case "text":
      return new InputError(
        "NOT_A_NUMBER",
        `${quoted(cell)} is not a number (the header is line ${line}, and the decimal mark is ${quoted(decimal)}).`,
        /^[+-]?\d*[.,]\d+$/.test(cell)
          ? `Use one decimal mark throughout, and name it in ${optionName("decimal")}.`
          : `Write a plain number, or NA for a missing value. If the column is not data, name it in ${optionName("ignoreColumns")}; if this line is the header, in ${optionName("headerLine")}.`,
        place,
      );
    case "infinite":
      return new InputError(
        "INFINITE_VALUE",
        `${quoted(cell)} is infinite.`,
        `Write NA there, or give the values before their logarithm, with ${optionName("transform")}.`,
        place,
      );
    case "comment":
      return new InputError(
        "AMBIGUOUS_FORMAT",
        `The row ${quoted(cell)} could be a feature or commented out.`,
        "Put its ID in quotes, or remove the row.",
        row,
      );
    case "quote":
      return new InputError(
        "BAD_ID",
        "A quote opens and does not close on this line.",
        "Remove the quote, or the line break inside it.",
        row,
      );
  }
}
