import { type FileHandle, open } from "node:fs/promises";
import type { Readable } from "node:stream";
import { InputError, type Warning } from "../core/errors.js";
import { reading } from "../core/files.js";
import type { Run } from "../core/run.js";
import { openBytes } from "./byte-source.js";

const BATCH_BYTES = 1 << 20;
const LONGEST_LINE_BYTES = 64 << 20;

/** Whole lines. Only the file's last batch can lack its final newline. */
export interface LineBatch {
  readonly bytes: Buffer;
  /** A line feed, or a carriage return in a file that has no other. */
  readonly newline: string;
  /** Says that its memory may be used again, which spares a large file most of its garbage collection. */
  readonly release?: () => void;
}

/** A text file or a pipe, in batches of about a megabyte, or of one line if that is longer. */
export async function* lineBatches(
  input: FileHandle | Readable,
  file: string,
  run: Run,
): AsyncGenerator<LineBatch> {
  const source = await openBytes(input, file, run);
  const spares: Buffer[] = [];
  let newline: string | undefined;
  let rest = Buffer.alloc(0);
  try {
    for (let size = BATCH_BYTES; ; ) {
      const spare = spares.pop();
      const buffer = spare?.length === size ? spare : Buffer.allocUnsafeSlow(size);
      const kept = rest.copy(buffer);
      const bytes = buffer.subarray(0, kept + (await source.fill(buffer.subarray(kept))));
      const isLast = bytes.length < size;
      if (bytes.includes("\n")) newline ??= "\n";
      else if (bytes.subarray(0, -1).includes("\r")) newline ??= "\r";

      const end = isLast ? bytes.length : bytes.lastIndexOf(newline ?? "\n") + 1;
      rest = Buffer.from(bytes.subarray(end));
      if (end > 0)
        yield {
          bytes: bytes.subarray(0, end),
          newline: newline ?? "\n",
          release: () => spares.push(buffer),
        };
      if (isLast) return;
      if (end > 0) continue;
      if (size >= LONGEST_LINE_BYTES) throw lineTooLong(file);
      size *= 2;
    }
  } finally {
    await source.close();
  }
}

/** Opens a file for `use`, and closes it however that ends. */
export function withLineBatches<T>(
  file: string,
  run: Run,
  use: (batches: AsyncGenerator<LineBatch>) => Promise<T>,
): Promise<T> {
  return reading(file, async () => {
    const handle = await open(file);
    const batches = lineBatches(handle, file, run);
    try {
      return await use(batches);
    } finally {
      await batches.return(undefined);
      await handle.close();
    }
  });
}

function lineTooLong(file: string): InputError {
  return new InputError(
    "LIMIT_EXCEEDED",
    `It has a line of over ${LONGEST_LINE_BYTES >> 20} MiB.`,
    "Check that it is a text table.",
    { file },
  );
}

export async function* prepend<T>(first: T, rest: AsyncIterable<T>): AsyncGenerator<T> {
  yield first;
  yield* rest;
}

export function noFinalNewline(file: string): Warning {
  return {
    code: "NO_FINAL_NEWLINE",
    message: `${file} does not end in a newline; check that its last value was not cut short.`,
  };
}
