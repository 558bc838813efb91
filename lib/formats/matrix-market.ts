import { InputError, type Place, type Warning } from "../core/errors.js";
import type { Run } from "../core/run.js";
import { grouped, quoted } from "../core/words.js";
import { readAnnotation } from "./cell-ranger.js";
import { ofTypes, splitByType } from "./feature-types.js";
import type { LabeledMatrix } from "./labeled-matrix.js";
import { type LineBatch, noFinalNewline, prepend } from "./line-batches.js";
import { parsedBatches } from "./parsed-batches.js";
import type { ReadOptions } from "./read-options.js";
import {
  assertEntriesFit,
  type Entries,
  fromEntries,
  integers,
  type Shape,
  ValueList,
} from "./sparse.js";

interface Header {
  readonly shape: Shape;
  readonly entries: number;
  /** A pattern lists places only, and each holds a 1. */
  readonly isPattern: boolean;
  readonly lines: number;
  readonly bytes: number;
}

/** One block for each type of feature, if Cell Ranger's lists lie beside the file. */
export async function readMatrixMarket(
  batches: AsyncGenerator<LineBatch>,
  file: string,
  { featureTypes }: ReadOptions,
  run: Run,
): Promise<LabeledMatrix[]> {
  const first: LineBatch = (await batches.next()).value;
  const header = parseHeader(first, file);
  assertEntriesFit(header.entries, { file }, run);
  const annotation = await readAnnotation(file, header.shape, run);
  const body = prepend({ ...first, bytes: first.bytes.subarray(header.bytes) }, batches);
  const { warnings, ...entries } = await readEntries(body, header, annotation.rowOf, file, run);
  const storage = await fromEntries(entries, header.shape, { file }, run);
  const blocks = splitByType(storage, annotation, "Matrix Market").map((part, i) => ({
    ...part,
    warnings: i > 0 ? [] : warnings,
  }));
  return ofTypes(blocks, featureTypes, file);
}

function parseHeader({ bytes, newline }: LineBatch, file: string): Header {
  const lines = bytes.toString("latin1").split(newline);
  const [, , layout, field, symmetry] = lines[0].toLowerCase().trim().split(/\s+/);
  const isReadable = ["real", "double", "integer", "unsigned-integer", "pattern"].includes(field);
  if (layout !== "coordinate" || !isReadable || symmetry !== "general") {
    throw new InputError(
      "UNSUPPORTED_FORMAT",
      `Its matrix is ${quoted([layout, field, symmetry].join(" "))}.`,
      'Write it as "coordinate real general", features × samples.',
      { file, line: 1 },
    );
  }
  const at = lines.findIndex((line, i) => i > 0 && !/^\s*(%|$)/.test(line));
  const sizes = /^\s*([1-9]\d*)\s+([1-9]\d*)\s+(\d+)\s*$/.exec(lines[at] ?? "");
  if (!sizes) {
    const problem = "The counts of rows, columns and entries are expected here.";
    throw new InputError("BAD_HEADER", problem, "Write the file again.", { file, line: at + 1 });
  }
  const [rows, columns, entries] = sizes.slice(1).map(Number);

  return {
    shape: [rows, columns],
    entries,
    isPattern: field === "pattern",
    lines: at + 1,
    bytes: lines.slice(0, at + 1).join(newline).length + 1,
  };
}

/** `rowOf` says where each of the file's rows goes. */
async function readEntries(
  batches: AsyncIterable<LineBatch>,
  { shape: [height, width], entries: declared, isPattern, lines: headerLines }: Header,
  rowOf: Int32Array,
  file: string,
  run: Run,
): Promise<Entries & { warnings: Warning[] }> {
  const [rows, columns] = [integers(declared), integers(declared)];
  const list = new ValueList(declared, run);
  const step = isPattern ? 2 : 3;
  const syntax = {
    delimiter: " ",
    decimal: ".",
    columns: "n".repeat(step),
    endMark: "",
    missingMarks: ["na", "nan"],
  };
  let [count, isCutOff] = [0, false];

  for await (const batch of parsedBatches(batches, syntax, headerLines + 1, run)) {
    const { values: numbers, rowLines, firstLine, fault } = batch;
    await run.inPieces(rowLines.length, 50, (first, end) => {
      for (let k = first; k < end; k++) {
        const i = numbers[k * step] - 1;
        const j = numbers[k * step + 1] - 1;
        if (!(i >>> 0 === i && i < height && j >>> 0 === j && j < width)) {
          const problem = `Entry (${i + 1}, ${j + 1}) is outside the ${height} × ${width} matrix.`;
          throw badEntry(problem, { file, line: firstLine + rowLines[k] });
        }
        rows[count + k] = rowOf[i];
        columns[count + k] = j;
        // Over what has been read already.
        numbers[k] = isPattern ? 1 : numbers[k * step + 2];
      }
    });
    const room = Math.min(rowLines.length, declared - count);
    if (room > 0) await list.set(numbers.subarray(0, room), count);
    count += rowLines.length;
    if (fault) {
      const problem = fault.cell
        ? `${quoted(fault.cell)} is not a finite number.`
        : `It is not ${step} numbers.`;
      throw badEntry(problem, { file, line: firstLine + batch.lines });
    }
    isCutOff = batch.isCutOff;
  }
  if (count !== declared) {
    throw new InputError(
      count < declared ? "TRUNCATED_FILE" : "BAD_SPARSE_MATRIX",
      `It declares ${grouped(declared)} entries and holds ${grouped(count)}.`,
      "Copy or write the file again.",
      { file, line: headerLines },
    );
  }
  return { rows, columns, values: list.values, warnings: isCutOff ? [noFinalNewline(file)] : [] };
}

function badEntry(problem: string, place: Place): InputError {
  const remedy = "Each line is a row and a column, from 1, and a value; the last may be cut short.";
  return new InputError("BAD_SPARSE_MATRIX", problem, remedy, place);
}
