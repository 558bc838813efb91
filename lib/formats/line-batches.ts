import type { FileHandle } from "node:fs/promises";
import { pipeline, Readable } from "node:stream";
import { createGunzip } from "node:zlib";
import { codeOf, InputError, type Warning } from "../core/errors.js";
import type { Run } from "../core/run.js";

const BATCH_BYTES = 1 << 20;
const LONGEST_LINE_BYTES = 64 << 20;
const LINE_FEED = 0x0a;
const CARRIAGE_RETURN = 0x0d;

/** Whole lines. Only the file's last batch can lack its final newline. */
export interface LineBatch {
  readonly bytes: Buffer;
  /** A line feed, or a carriage return in a file that has no other. */
  readonly newline: string;
}

/** A plain or gzipped file, or a pipe, in batches of about a megabyte. */
export async function* lineBatches(
  handle: FileHandle,
  file: string,
  run: Run,
): AsyncGenerator<LineBatch> {
  let newline: number | undefined;
  let pending: Buffer[] = [];
  let pendingBytes = 0;
  const batchOf = (pieces: Buffer[]): LineBatch => ({
    bytes: Buffer.concat(pieces),
    newline: String.fromCharCode(newline ?? LINE_FEED),
  });

  for await (const chunk of unzipped(chunksOf(handle, run), file)) {
    if (chunk.includes(LINE_FEED)) newline ??= LINE_FEED;
    if (chunk.subarray(0, -1).includes(CARRIAGE_RETURN)) newline ??= CARRIAGE_RETURN;
    const end = chunk.lastIndexOf(newline ?? LINE_FEED) + 1;
    if (end > 0) {
      yield batchOf([...pending, chunk.subarray(0, end)]);
      [pending, pendingBytes] = [[], 0];
    }
    pending.push(chunk.subarray(end));
    pendingBytes += chunk.length - end;
    if (pendingBytes > LONGEST_LINE_BYTES) {
      throw new InputError(
        "LIMIT_EXCEEDED",
        `It has a line of over ${LONGEST_LINE_BYTES >> 20} MiB.`,
        "Check that it is a text table with features in rows.",
        { file },
      );
    }
  }
  if (pendingBytes > 0) yield batchOf(pending);
}

async function* chunksOf(handle: FileHandle, run: Run): AsyncGenerator<Buffer> {
  const { size } = await handle.stat();
  for (let done = 0; ; ) {
    run.signal?.throwIfAborted();
    const { buffer, bytesRead } = await handle.read(Buffer.allocUnsafe(BATCH_BYTES));
    if (bytesRead === 0) return;
    done += bytesRead;
    if (size > 0) run.report(Math.min(1, done / size));
    yield buffer.subarray(0, bytesRead);
  }
}

async function* unzipped(chunks: AsyncGenerator<Buffer>, file: string): AsyncGenerator<Buffer> {
  const { value: first } = await chunks.next();
  if (!first) return;
  async function* all(): AsyncGenerator<Buffer> {
    yield first;
    yield* chunks;
  }
  if (first[0] !== 0x1f || first[1] !== 0x8b) return yield* all();
  try {
    const source = Readable.from(all(), { highWaterMark: 1 });
    // A failure of either stream surfaces in the iteration.
    yield* pipeline(source, createGunzip({ chunkSize: BATCH_BYTES }), () => {});
  } catch (error) {
    if (!String(codeOf(error)).startsWith("Z_")) throw error;
    throw new InputError(
      "TRUNCATED_FILE",
      `Its gzip data is cut short or damaged (${(error as Error).message}).`,
      "Copy or download the file again.",
      { file },
    );
  }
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
