/* A sparse matrix from scipy.sparse.save_npz: a zip archive of .npy arrays. */

import type { FileHandle } from "node:fs/promises";
import { pipeline } from "node:stream";
import { crc32, createInflateRaw } from "node:zlib";
import { type Entry, fromFdPromise, type ZipFile } from "yauzl";
import { InputError, TensomicsError } from "../core/errors.js";
import type { Run } from "../core/run.js";
import { quoted } from "../core/words.js";
import { allocate } from "../native/storage.js";
import { readIdLists } from "./id-files.js";
import type { LabeledMatrix } from "./labeled-matrix.js";
import { parseNpyHeader } from "./npy.js";
import type { ReadOptions } from "./read-options.js";
import {
  assertEntriesFit,
  describeSparse,
  fromCompressed,
  fromEntries,
  malformed,
  toIndices,
  toValues,
  ValueList,
  type Values,
} from "./sparse.js";

const PIECE_BYTES = 1 << 20;
const NUMBERS_AT_ONCE = 1 << 18;

const ARRAY_TYPES = {
  "<f8": Float64Array,
  "<f4": Float32Array,
  "<i8": BigInt64Array,
  "<u8": BigUint64Array,
  "<i4": Int32Array,
  "<u4": Uint32Array,
  "<i2": Int16Array,
  "<u2": Uint16Array,
  "|i1": Int8Array,
  "|u1": Uint8Array,
  "|b1": Uint8Array,
  "|S3": Uint8Array,
};

type NumericArray = InstanceType<(typeof ARRAY_TYPES)[keyof typeof ARRAY_TYPES]>;

export async function readNpz(
  handle: FileHandle,
  file: string,
  _options: ReadOptions,
  run: Run,
): Promise<LabeledMatrix> {
  const place = { file };
  const array = await openArchive(handle, file, run);
  const indices = async (name: string): Promise<Int32Array> => {
    const numbers = await array(name);
    return numbers instanceof Int32Array ? numbers : toIndices(numbers, place, run);
  };
  const values = async (): Promise<Values> => {
    const numbers = await array("data");
    const isFloat = numbers instanceof Float64Array || numbers instanceof Float32Array;
    if (isFloat) return numbers;
    const list = new ValueList(numbers.length, run);
    for (let at = 0; at < numbers.length; at += NUMBERS_AT_ONCE) {
      const piece = numbers.subarray(at, at + NUMBERS_AT_ONCE);
      const isBig = piece instanceof BigInt64Array || piece instanceof BigUint64Array;
      await list.set(isBig ? await toValues(piece, place, run) : piece, at);
      await run.checkpoint();
    }
    return list.values;
  };

  const format = String.fromCharCode(...(await indices("format")).subarray(0, 3));
  const [rows, columns, ...more] = await indices("shape");
  if (!(rows > 0 && columns > 0) || more.length > 0)
    throw malformed("Its shape is not a matrix's.", place);
  const { features, samples } = await readIdLists(file, rows, columns);

  const shape = [rows, columns] as const;
  if (format !== "csr" && format !== "csc" && format !== "coo") {
    throw unsupported(`Its matrix is in the format ${quoted(format)}.`, file);
  }
  const names = format === "coo" ? ["row", "col"] : ["indptr", "indices"];
  const [first, second, data] = await Promise.all([indices(names[0]), indices(names[1]), values()]);
  const storage = await (format === "coo"
    ? fromEntries({ rows: first, columns: second, values: data }, shape, place, run)
    : fromCompressed(
        { format, pointers: first, indices: second, values: data },
        shape,
        place,
        run,
      ));
  return {
    storage,
    features,
    samples,
    format: describeSparse(`SciPy ${format}`, storage),
    warnings: [],
  };
}

async function openArchive(
  handle: FileHandle,
  file: string,
  run: Run,
): Promise<(name: string) => Promise<NumericArray>> {
  const entries = new Map<string, Entry>();
  const zip = await unzipping(file, run, async () => {
    const archive = await fromFdPromise(handle.fd, { autoClose: false });
    for await (const entry of archive.eachEntry()) entries.set(entry.fileName, entry);
    return archive;
  });
  return async (name) => {
    const entry = entries.get(`${name}.npy`);
    if (!entry) throw unsupported(`It is a zip archive without ${name}.npy.`, file);
    assertEntriesFit(Math.floor(entry.uncompressedSize / 8), { file }, run);
    const bytes = await unzipping(file, run, () => readEntry(zip, entry, handle, run));
    const { type, sizes, offset } = parseNpyHeader(bytes, bytes.length, file);
    const Numbers = ARRAY_TYPES[type as keyof typeof ARRAY_TYPES];
    const length = sizes.reduce((product, size) => product * size, type === "|S3" ? 3 : 1);
    const fits = offset % 8 === 0 && offset + length * Numbers?.BYTES_PER_ELEMENT === bytes.length;
    if (!fits)
      throw unsupported(`Its ${name}.npy is not a whole array of numbers (${quoted(type)}).`, file);
    return new Numbers(bytes.buffer as ArrayBuffer, offset, length);
  };
}

async function readEntry(
  zip: ZipFile,
  entry: Entry,
  handle: FileHandle,
  run: Run,
): Promise<Buffer> {
  const bytes = Buffer.from(allocate(entry.uncompressedSize));
  let [filled, checksum] = [0, 0];
  const accept = (count: number): void => {
    run.signal?.throwIfAborted();
    checksum = crc32(bytes.subarray(filled, filled + count), checksum);
    filled += count;
  };
  // The library's own stream comes in pieces of 16 KB, and is several times slower.
  const { fileDataStart } = await zip.readLocalFileHeaderPromise(entry, { minimal: true });
  if (entry.isCompressed()) {
    const packed = piecesOf(handle, fileDataStart, entry.compressedSize);
    const inflate = createInflateRaw({ chunkSize: PIECE_BYTES });
    // A failure of either stream surfaces in the iteration.
    for await (const piece of pipeline(packed, inflate, () => {})) {
      if (filled + piece.length > bytes.length) throw new Error(`${entry.fileName} is too long`);
      accept(piece.copy(bytes, filled));
    }
  } else {
    for (let count = 1; count > 0 && filled < bytes.length; accept(count)) {
      const length = Math.min(8 * PIECE_BYTES, bytes.length - filled);
      count = (await handle.read(bytes, filled, length, fileDataStart + filled)).bytesRead;
    }
  }
  if (checksum !== entry.crc32) throw new Error(`wrong checksum of ${entry.fileName}`);
  return bytes;
}

async function* piecesOf(
  handle: FileHandle,
  start: number,
  length: number,
): AsyncGenerator<Buffer> {
  for (let at = 0; at < length; at += PIECE_BYTES) {
    const piece = Buffer.allocUnsafe(Math.min(PIECE_BYTES, length - at));
    yield piece.subarray(0, (await handle.read(piece, { position: start + at })).bytesRead);
  }
}

async function unzipping<T>(file: string, run: Run, action: () => Promise<T>): Promise<T> {
  try {
    return await action();
  } catch (error) {
    run.signal?.throwIfAborted();
    if (error instanceof TensomicsError || error instanceof RangeError) throw error;
    const problem = `Its zip archive is cut short or damaged (${(error as Error).message}).`;
    throw new InputError("TRUNCATED_FILE", problem, "Copy or write the file again.", { file });
  }
}

function unsupported(problem: string, file: string): InputError {
  const remedy = "Write a features × samples matrix with scipy.sparse.save_npz(path, x.tocsr()).";
  return new InputError("UNSUPPORTED_FORMAT", problem, remedy, { file });
}
