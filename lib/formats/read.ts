import { type FileHandle, open, stat } from "node:fs/promises";
import type { Readable } from "node:stream";
import { InputError, type Place } from "../core/errors.js";
import { reading } from "../core/files.js";
import type { Run } from "../core/run.js";
import { optionName } from "../core/words.js";
import { closeStorage } from "../native/storage.js";
import { matrixFileIn, ofTypes } from "./cell-ranger.js";
import { assertNotHdf5, HDF5_START_BYTES, isHdf5 } from "./hdf5/signature.js";
import type { LabeledMatrix } from "./labeled-matrix.js";
import { lineBatches, prepend } from "./line-batches.js";
import { isMatrixMarket, readMatrixMarket } from "./matrix-market.js";
import { NPY_MAGIC, readNpy } from "./npy.js";
import { assertNotRData } from "./r-data.js";
import type { ReadOptions } from "./read-options.js";

export const STANDARD_INPUT = "-";

interface Format {
  readonly recognizes: (start: Buffer) => boolean;
  readonly read: (
    handle: FileHandle,
    file: string,
    options: ReadOptions,
    run: Run,
  ) => Promise<LabeledMatrix | LabeledMatrix[]>;
}

const startsWith =
  (magic: string) =>
  (start: Buffer): boolean =>
    start.toString("latin1").startsWith(magic);

/** Any other file is read as text. A format's libraries load only when a file needs them. */
const BINARY_FORMATS: readonly Format[] = [
  {
    recognizes: startsWith(NPY_MAGIC.toString("latin1")),
    read: (handle, file, { orientation }) => readNpy(handle, file, orientation),
  },
  {
    recognizes: startsWith("PK\x03\x04"),
    read: async (handle, file, _, run) => (await import("./npz.js")).readNpz(handle, file, run),
  },
  {
    recognizes: startsWith("PAR1"),
    read: async (...all) => (await import("./parquet.js")).readParquet(...all),
  },
  {
    recognizes: isHdf5,
    read: async (_, ...rest) => (await import("./hdf5/read.js")).readHdf5(...rest),
  },
];

/** The blocks in a file or a Cell Ranger folder. The format is told from the content, not the name. */
export async function readMatrices(
  path: string,
  options: ReadOptions,
  run: Run,
): Promise<LabeledMatrix[]> {
  const matrices = await (path === STANDARD_INPUT
    ? reading("standard input", () => readText(process.stdin, "standard input", options, run))
    : readFile(path, options, run));
  try {
    assertOriented(matrices[0], options, { file: path });
    return matrices;
  } catch (error) {
    for (const { storage } of matrices) closeStorage(storage);
    throw error;
  }
}

async function readFile(path: string, options: ReadOptions, run: Run): Promise<LabeledMatrix[]> {
  const status = await reading(path, () => stat(path));
  const file = status.isDirectory() ? await reading(path, () => matrixFileIn(path)) : path;
  return reading(file, async () => {
    const handle = await open(file);
    try {
      const start = Buffer.alloc(HDF5_START_BYTES);
      // A pipe can be read only once, and never mapped.
      if (status.isFile()) await handle.read(start, { position: 0 });
      const format = BINARY_FORMATS.find(({ recognizes }) => recognizes(start));
      return [await (format?.read ?? readText)(handle, file, options, run)].flat();
    } finally {
      await handle.close();
    }
  });
}

async function readText(
  input: FileHandle | Readable,
  file: string,
  options: ReadOptions,
  run: Run,
): Promise<LabeledMatrix[]> {
  const batches = lineBatches(input, file, run);
  try {
    const first = (await batches.next()).value ?? { bytes: Buffer.alloc(0), newline: "\n" };
    assertNotRData(first.bytes, file);
    assertNotHdf5(first.bytes, file);
    if (isMatrixMarket(first))
      return ofTypes(await readMatrixMarket(first, batches, file, run), options.featureTypes, file);
    const { readTable } = await import("./table/read.js");
    return [await readTable(prepend(first, batches), file, options, run)];
  } finally {
    await batches.return(undefined);
  }
}

export function assertOriented(
  { orientation, format }: LabeledMatrix,
  options: ReadOptions,
  place: Place,
): void {
  if (options.orientation !== "samples-in-rows" || orientation === "samples-in-rows") return;
  throw new InputError(
    "INVALID_OPTION",
    `This form (${format}) is read only with features in rows.`,
    `Transpose it, or give ${optionName("orientation")} only for the other blocks.`,
    place,
  );
}
