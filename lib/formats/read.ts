import type { Stats } from "node:fs";
import { type FileHandle, open, stat } from "node:fs/promises";
import type { Readable } from "node:stream";
import { InputError } from "../core/errors.js";
import { reading } from "../core/files.js";
import type { Run } from "../core/run.js";
import { closeStorage } from "../native/storage.js";
import { matrixFileIn } from "./cell-ranger.js";
import type { LabeledMatrix } from "./labeled-matrix.js";
import { lineBatches, prepend } from "./line-batches.js";
import { readOnThread } from "./on-thread.js";
import type { ReadOption, ReadOptions } from "./read-options.js";
import { BINARY_FORMATS, type Format, START_BYTES, TABLE, TEXT_FORMATS } from "./registry.js";

export const STANDARD_INPUT = "-";

/** A block, and the options that its format has a use for. */
export type ReadMatrix = LabeledMatrix & { readonly takes: readonly ReadOption[] };

/** The blocks in a file or a Cell Ranger folder. The format is told from the content, not the name. */
export async function readMatrices(
  path: string,
  options: ReadOptions,
  run: Run,
): Promise<ReadMatrix[]> {
  if (path === STANDARD_INPUT) {
    return reading("standard input", () => readText(process.stdin, "standard input", options, run));
  }
  const status = await reading(path, () => stat(path));
  const file = status.isDirectory() ? await reading(path, () => matrixFileIn(path)) : path;
  return reading(file, async () => {
    const handle = await open(file);
    const before = await handle.stat();
    let matrices: ReadMatrix[] = [];
    try {
      // A pipe can be read only once, and never mapped.
      const binary = before.isFile() ? await readBinary(handle, file, options, run) : undefined;
      matrices = binary ?? (await readText(handle, file, options, run));
      await assertUnchanged(handle, before, file);
      return matrices;
    } catch (error) {
      for (const { storage } of matrices) closeStorage(storage);
      // A change on disk explains any fault in the content, and so is reported in its place.
      await assertUnchanged(handle, before, file);
      throw error;
    } finally {
      // Closing waits for a read, which on a silent pipe never ends.
      await (before.isFile() ? handle.close() : run.orAbort(handle.close()));
    }
  });
}

async function assertUnchanged(handle: FileHandle, before: Stats, file: string): Promise<void> {
  if (!before.isFile()) return;
  const { size, mtimeMs } = await handle.stat();
  if (size === before.size && mtimeMs === before.mtimeMs) return;
  throw new InputError(
    "INPUT_CHANGED",
    "It changed on disk while it was read.",
    "Wait until it is fully written, then open it again.",
    { file },
  );
}

/** Undefined if the file has none of the binary formats. */
async function readBinary(
  handle: FileHandle,
  file: string,
  options: ReadOptions,
  run: Run,
): Promise<ReadMatrix[] | undefined> {
  const { buffer, bytesRead } = await handle.read(Buffer.alloc(START_BYTES), { position: 0 });
  const name = recognize(BINARY_FORMATS, buffer.subarray(0, bytesRead), file);
  if (!name) return undefined;
  const format = BINARY_FORMATS[name];
  if ("read" in format) return taking(format.takes, await format.read(handle, file, options, run));
  return taking(format.takes, await readOnThread(name, file, options, run));
}

async function readText(
  input: FileHandle | Readable,
  file: string,
  options: ReadOptions,
  run: Run,
): Promise<ReadMatrix[]> {
  const batches = lineBatches(input, file, run);
  try {
    const first = (await batches.next()).value ?? { bytes: Buffer.alloc(0), newline: "\n" };
    const name = recognize(TEXT_FORMATS, first.bytes, file);
    const format = name ? TEXT_FORMATS[name] : TABLE;
    return taking(format.takes, await format.read(prepend(first, batches), file, options, run));
  } finally {
    await batches.return(undefined);
  }
}

/** The name of the first format that knows these bytes as its start. */
function recognize(
  formats: Readonly<Record<string, Format>>,
  bytes: Buffer,
  file: string,
): string | undefined {
  const start = bytes.toString("latin1", 0, START_BYTES);
  return Object.keys(formats).find((name) => formats[name].recognizes(start, file));
}

function taking(takes: Format["takes"], blocks: LabeledMatrix | LabeledMatrix[]): ReadMatrix[] {
  return [blocks].flat().map((block) => ({ ...block, takes }));
}
