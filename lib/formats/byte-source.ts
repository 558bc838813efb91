/* A file or a pipe as UTF-8 bytes, whether it is plain, gzipped, or Excel's "Unicode text". */

import type { FileHandle } from "node:fs/promises";
import { pipeline, Readable } from "node:stream";
import { createGunzip } from "node:zlib";
import { codeOf, InputError } from "../core/errors.js";
import type { Run } from "../core/run.js";

const PIECE_BYTES = 1 << 20;
const GZIP_MAGIC = "1f8b";
const ENCODING_BY_MARK: Readonly<Record<string, string>> = { fffe: "utf-16le", feff: "utf-16be" };

interface ByteSource {
  /** Fills the buffer, and says how far. Less than all of it means the end. */
  fill(buffer: Buffer): Promise<number>;
  close(): Promise<unknown>;
}

export async function openBytes(
  input: FileHandle | Readable,
  file: string,
  run: Run,
): Promise<ByteSource> {
  const raw =
    "stat" in input ? await ofFile(input, run) : ofPieces(input[Symbol.asyncIterator](), run);
  const [outer, marked] = await peeked(raw);
  const [inner, unzipped] =
    outer === GZIP_MAGIC ? await peeked(ofPieces(gunzipped(marked, file), run)) : [outer, marked];
  const encoding = ENCODING_BY_MARK[inner];
  return encoding ? ofPieces(recoded(unzipped, encoding), run) : unzipped;
}

async function ofFile(handle: FileHandle, run: Run): Promise<ByteSource> {
  const { size } = await handle.stat();
  let done = 0;
  return {
    async fill(buffer) {
      let filled = 0;
      for (let got = -1; got !== 0 && filled < buffer.length; filled += got) {
        got = (await run.orAbort(handle.read(buffer, filled, buffer.length - filled))).bytesRead;
      }
      done += filled;
      if (size > 0) run.report(Math.min(1, done / size));
      return filled;
    },
    close: async () => {},
  };
}

function ofPieces(pieces: AsyncIterator<Buffer>, run: Run): ByteSource {
  let rest: Buffer = Buffer.alloc(0);
  return {
    async fill(buffer) {
      let filled = 0;
      while (filled < buffer.length) {
        run.signal?.throwIfAborted();
        const next =
          rest.length > 0 ? { value: rest, done: false } : await run.orAbort(pieces.next());
        if (next.done) break;
        const copied = next.value.copy(buffer, filled);
        rest = next.value.subarray(copied);
        filled += copied;
      }
      return filled;
    },
    // After an abort, a silent pipe would keep it waiting.
    close: async () => {
      const closed = pieces.return?.();
      if (run.signal?.aborted) closed?.catch(() => {});
      else await closed;
    },
  };
}

/** Its first two bytes in hexadecimal, and a source that still has them. */
async function peeked(source: ByteSource): Promise<[string, ByteSource]> {
  let start = Buffer.alloc(2);
  start = start.subarray(0, await source.fill(start));
  const fill = async (buffer: Buffer): Promise<number> => {
    const copied = start.copy(buffer);
    start = start.subarray(copied);
    return copied + (await source.fill(buffer.subarray(copied)));
  };
  return [start.toString("hex"), { ...source, fill }];
}

async function* piecesOf(source: ByteSource): AsyncGenerator<Buffer> {
  try {
    for (let filled = PIECE_BYTES; filled === PIECE_BYTES; ) {
      const piece = Buffer.allocUnsafe(PIECE_BYTES);
      filled = await source.fill(piece);
      yield piece.subarray(0, filled);
    }
  } finally {
    await source.close();
  }
}

async function* gunzipped(source: ByteSource, file: string): AsyncGenerator<Buffer> {
  // Room for a few pieces lets it unzip on while those before are parsed.
  const options = { chunkSize: PIECE_BYTES, highWaterMark: 3 * PIECE_BYTES };
  try {
    // A failure of either stream surfaces in the iteration.
    yield* pipeline(
      Readable.from(piecesOf(source), { highWaterMark: 1 }),
      createGunzip(options),
      () => {},
    );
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

async function* recoded(source: ByteSource, encoding: string): AsyncGenerator<Buffer> {
  const decoder = new TextDecoder(encoding);
  for await (const piece of piecesOf(source))
    yield Buffer.from(decoder.decode(piece, { stream: true }));
  yield Buffer.from(decoder.decode());
}
