/* The formats that a matrix file may have. To add one, write its reader and give it an entry here. */

import type { FileHandle } from "node:fs/promises";
import { InputError } from "../core/errors.js";
import type { Run } from "../core/run.js";
import type { LabeledMatrix } from "./labeled-matrix.js";
import type { LineBatch } from "./line-batches.js";
import { readMatrixMarket } from "./matrix-market.js";
import { readNpy } from "./npy.js";
import { isRData, refuseRData } from "./r-data.js";
import type { ReadOption, ReadOptions } from "./read-options.js";
import { readTable } from "./table/read.js";

/** How much of a file `recognizes` sees. */
export const START_BYTES = 1024;

type Blocks = Promise<LabeledMatrix | LabeledMatrix[]>;
type Reader<Input> = (input: Input, file: string, options: ReadOptions, run: Run) => Blocks;

export interface Format {
  /** `start` has a character for each byte. */
  readonly recognizes: (start: string, file: string) => boolean;
  /** The options that it has a use for. Every format takes an `orientation` that it agrees with. */
  readonly takes: readonly ReadOption[];
}

interface BinaryFormat extends Format {
  readonly read: Reader<FileHandle>;
}

/**
 * For a library that decodes in long steps. The thread may be ended at any moment, so its reader opens
 * and closes files only synchronously, and imports nothing once it is loaded.
 */
export interface ThreadFormat extends Format {
  readonly loadOnThread: () => Promise<(file: string, options: ReadOptions, run: Run) => Blocks>;
  /** How many WebAssembly memories its libraries make, each of which reserves addresses. */
  readonly wasmMemories: number;
}

interface TextFormat extends Format {
  readonly read: Reader<AsyncGenerator<LineBatch>>;
}

const COLUMN_OPTIONS = ["idColumn", "ignoreColumns", "dataColumns", "measure"] as const;

/** Tried first, in this order, on a regular file as it lies on disk. */
export const BINARY_FORMATS: Readonly<Record<string, BinaryFormat | ThreadFormat>> = {
  npy: {
    recognizes: (start) => start.startsWith("\x93NUMPY"),
    takes: [],
    read: (handle, file, { orientation }) => readNpy(handle, file, orientation),
  },
  npz: {
    recognizes: (start) => start.startsWith("PK\x03\x04"),
    takes: [],
    // No other file is to wait for its library.
    read: async (...args) => (await import("./npz.js")).readNpz(...args),
  },
  parquet: {
    recognizes: (start) => start.startsWith("PAR1"),
    takes: COLUMN_OPTIONS,
    loadOnThread: async () => (await import("./parquet/read.js")).readParquet,
    wasmMemories: 2,
  },
  hdf5: {
    recognizes: isHdf5,
    takes: ["featureTypes", "layer"],
    loadOnThread: async () => (await import("./hdf5/read.js")).readHdf5,
    wasmMemories: 1,
  },
};

/** Tried in this order on any other file or pipe, once it is gunzipped. What none recognises is a table. */
export const TEXT_FORMATS: Readonly<Record<string, TextFormat>> = {
  matrixMarket: {
    recognizes: (start) => /^(\xEF\xBB\xBF)?%%MatrixMarket/i.test(start),
    takes: ["featureTypes"],
    read: readMatrixMarket,
  },
  rData: {
    recognizes: isRData,
    takes: [],
    read: refuseRData,
  },
  streamedHdf5: { recognizes: isHdf5, takes: [], read: refuseStreamedHdf5 },
};

export const TABLE: Omit<TextFormat, "recognizes"> = {
  takes: [...COLUMN_OPTIONS, "layout", "delimiter", "decimal", "headerLine", "detectionP"],
  read: readTable,
};

/** MuData and MATLAB put 512 bytes of their own before the signature. */
function isHdf5(start: string): boolean {
  return [0, 512].some((offset) => start.startsWith("\x89HDF\r\n\x1a\n", offset));
}

/** HDF5 must seek, which a stream cannot. */
function refuseStreamedHdf5(_: unknown, file: string): never {
  throw new InputError(
    "UNSUPPORTED_FORMAT",
    "It is an HDF5 file that is gzipped or piped.",
    "Unzip or save it, and give the path of that file.",
    { file },
  );
}
