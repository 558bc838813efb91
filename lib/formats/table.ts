import { randomUUID } from "node:crypto";
import { type FileHandle, open, unlink } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { InputError, type Place } from "../core/errors.js";
import { writing } from "../core/files.js";
import type { Run } from "../core/run.js";
import { counted, optionName, quoted } from "../core/words.js";
import type { RowFault } from "../native/addon.js";

import { mapFile } from "../native/storage.js";
import { IdList } from "./id-list.js";
import { assertWithinLimit, type LabeledMatrix, labelsFrom } from "./labeled-matrix.js";
import { type LineBatch, noFinalNewline, prepend } from "./line-batches.js";
import { parsedBatches } from "./parsed-batches.js";
import {
  assertNotSummary,
  DELIMITERS,
  type DecimalMark,
  detectLayout,
  MISSING_MARKS,
  type TableLayout,
} from "./table-layout.js";
import { decodeText, fromCells, trimLines } from "./text.js";

/** The layout is judged from the first lines: this many, or fewer if they are very long. */
const HEAD = { lines: 200, leastLines: 8, bytes: 1 << 18 };

interface Body {
  /** The feature IDs of each batch, a line each. */
  readonly ids: string[];
  /** The line of each feature. */
  readonly lines: number[];
  isCutOff: boolean;
}

/** Streams a delimited table's numbers into a mapped temporary file. */
export async function readTable(
  batches: AsyncGenerator<LineBatch>,
  file: string,
  decimal: DecimalMark | undefined,
  run: Run,
): Promise<LabeledMatrix> {
  const scratch = await openScratchFile();
  try {
    const { layout, rest } = await readHead(batches, file, decimal);
    const { sampleIds, headerLine, firstSampleColumn } = layout;
    const samples = labelsFrom(sampleIds, "sample", (j) => ({
      file,
      line: headerLine,
      column: firstSampleColumn + j,
    }));
    const body = await readBody(prepend(rest, batches), layout, file, scratch, run);
    const ids = IdList.fromLines(Buffer.from(body.ids.join("")));
    assertNotSummary(ids.at(ids.length - 1), { file, line: body.lines.at(-1) });
    return {
      storage: {
        rows: body.lines.length,
        columns: sampleIds.length,
        singlePrecision: false,
        columnMajor: false,
        offset: 0,
        file: mapFile(scratch.fd, file),
      },
      features: {
        ids,
        locate: (i) => ({ file, line: body.lines[i] }),
      },
      samples,
      format: describeLayout(layout),
      warnings: body.isCutOff ? [noFinalNewline(file)] : [],
    };
  } finally {
    await scratch.close();
  }
}

/** Unlinked at once, so that it goes with the process however that ends. */
function openScratchFile(): Promise<FileHandle> {
  return inScratchFolder(async () => {
    const path = join(tmpdir(), `tensomics-${randomUUID()}`);
    const handle = await open(path, "wx+", 0o600);
    await unlink(path);
    return handle;
  });
}

function inScratchFolder<T>(action: () => Promise<T>): Promise<T> {
  return writing(tmpdir(), action, "Set TMPDIR to a folder with room for 8 bytes a value.");
}

async function readHead(
  batches: AsyncGenerator<LineBatch>,
  file: string,
  decimal: DecimalMark | undefined,
): Promise<{ layout: TableLayout; rest: LineBatch }> {
  let head: LineBatch = { bytes: Buffer.alloc(0), newline: "\n" };
  const lineEnds = [0];
  const wantsMore = (): boolean =>
    lineEnds.length <= (lineEnds[lineEnds.length - 1] < HEAD.bytes ? HEAD.lines : HEAD.leastLines);
  while (wantsMore()) {
    const start = lineEnds[lineEnds.length - 1];
    if (start < head.bytes.length) {
      lineEnds.push(head.bytes.indexOf(head.newline, start) + 1 || head.bytes.length);
      continue;
    }
    const { value: next } = await batches.next();
    if (!next) break;
    head = { ...next, bytes: Buffer.concat([head.bytes, next.bytes]) };
  }
  const text = decodeText(head.bytes.subarray(0, lineEnds.at(-1)), { file });
  const layout = detectLayout(text.split(head.newline), file, decimal);
  return { layout, rest: { ...head, bytes: head.bytes.subarray(lineEnds[layout.headerLine]) } };
}

async function readBody(
  batches: AsyncIterable<LineBatch>,
  layout: TableLayout,
  file: string,
  scratch: FileHandle,
  run: Run,
): Promise<Body> {
  const { delimiter, decimal, sampleIds, headerLine } = layout;
  const syntax = {
    delimiter,
    decimal,
    hasIds: true,
    columns: sampleIds.length,
    missingMarks: MISSING_MARKS,
  };
  const body: Body = { ids: [], lines: [], isCutOff: false };
  for await (const batch of parsedBatches(batches, syntax, headerLine + 1, run)) {
    const { ids, rowLines, lines, fault, firstLine, values } = batch;
    if (fault) throw rowError(fault, layout, { file, line: firstLine + lines });
    body.ids.push(fromCells(trimLines(decodeText(ids, { file }))));
    for (const line of rowLines) body.lines.push(firstLine + line);
    body.isCutOff = batch.isCutOff;
    assertWithinLimit(body.lines.length, "feature", { file });
    await inScratchFolder(() => appendValues(scratch, values));
  }

  if (body.lines.length > 0) return body;
  throw new InputError("EMPTY_INPUT", "It has a header but no rows.", "Check the export.", {
    file,
  });
}

async function appendValues(scratch: FileHandle, values: Float64Array): Promise<void> {
  for (let done = 0; done < values.byteLength; ) {
    done += (await scratch.write(values, done)).bytesWritten;
  }
}

function rowError({ kind, column, cell }: RowFault, layout: TableLayout, row: Place): InputError {
  const place = { ...row, column: column + 2, sample: layout.sampleIds[column] };
  switch (kind) {
    case "ragged":
      return new InputError(
        "RAGGED_ROW",
        `The row has ${counted(column, "value")}, but the header on line ${layout.headerLine} names ${counted(layout.sampleIds.length, "sample")}.`,
        "Mend the row, writing NA for a missing value; if it is the last, the file may be cut short.",
        row,
      );
    case "text":
      return new InputError(
        "NOT_A_NUMBER",
        `${quoted(cell)} is not a number (the header is line ${layout.headerLine}, and the decimal mark is ${quoted(layout.decimal)}).`,
        /^[+-]?\d*[.,]\d+$/.test(cell)
          ? `Use one decimal mark throughout, and name it in ${optionName("decimal")}.`
          : "Write a plain number, or NA for a missing value; remove rows and columns of annotation.",
        place,
      );
    case "infinite":
      return new InputError(
        "INFINITE_VALUE",
        `${quoted(cell)} is infinite.`,
        "Write NA there, or add an offset before taking logarithms.",
        place,
      );
    case "id":
      return new InputError(
        "BAD_ID",
        "The row has no feature ID.",
        "Put one in its first column, or remove the row.",
        row,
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

function describeLayout({ delimiter, decimal, headerLine }: TableLayout): string {
  const parts = [
    `${DELIMITERS[delimiter]}-separated table`,
    decimal === "," && "decimal commas",
    headerLine > 1 && `header on line ${headerLine}`,
  ];
  return parts.filter(Boolean).join(", ");
}
