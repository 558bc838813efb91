import { type FileHandle, open, stat } from "node:fs/promises";
import type { Readable } from "node:stream";

import { reading } from "../core/files.js";
import type { Run } from "../core/run.js";

import { matrixFileIn, ofTypes } from "./cell-ranger.js";
import { assertNotHdf5, HDF5_START_BYTES, isHdf5 } from "./hdf5/signature.js";
import type { LabeledMatrix } from "./labeled-matrix.js";
import { lineBatches, prepend } from "./line-batches.js";
import { isMatrixMarket, readMatrixMarket } from "./matrix-market.js";
import { NPY_MAGIC, readNpy } from "./npy.js";
import { assertNotRData } from "./r-data.js";
import type { ReadOption, ReadOptions } from "./read-options.js";

export const STANDARD_INPUT = "-";

/** A block, and the options that its format has a use for. */
export type ReadMatrix = LabeledMatrix & { readonly takes: readonly ReadOption[] };

interface Format {
  readonly recognizes: (start: Buffer) => boolean;
  /** Every format takes an `orientation` that it agrees with. */
  readonly takes: readonly ReadOption[];
  readonly read: (
    handle: FileHandle,
    file: string,
    options: ReadOptions,
    run: Run,
  ) => Promise<LabeledMatrix | LabeledMatrix[]>;
}

const OF_COLUMNS: readonly ReadOption[] = ["idColumn", "ignoreColumns", "dataColumns", "measure"];
const OF_TABLES: readonly ReadOption[] = [
  ...OF_COLUMNS,
  "layout",
  "delimiter",
  "decimal",
  "headerLine",
  "detectionP",
];

const startsWith =
  (magic: string) =>
  (start: Buffer): boolean =>
    start.toString("latin1").startsWith(magic);

/** Any other file is read as text. A format's libraries load only when a file needs them. */
const BINARY_FORMATS: readonly Format[] = [
  {
    recognizes: startsWith(NPY_MAGIC.toString("latin1")),
    takes: [],
    read: (handle, file, { orientation }) => readNpy(handle, file, orientation),
  },
  {
    recognizes: startsWith("PK\x03\x04"),
    takes: [],
    read: async (handle, file, _, run) => (await import("./npz.js")).readNpz(handle, file, run),
  },
  {
    recognizes: startsWith("PAR1"),
    takes: OF_COLUMNS,
    read: async (...all) => (await import("./parquet.js")).readParquet(...all),
  },
  {
    recognizes: isHdf5,
    takes: ["featureTypes", "layer"],
    async read(_, file, options, run) {
      const matrices = await (await import("./hdf5/read.js")).readHdf5(file, options, run);
      return matrices.map((matrix) => ({ ...matrix, choices: { layer: options.layer ?? "X" } }));
    },
  },
];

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
    try {
      const start = Buffer.alloc(HDF5_START_BYTES);
      // A pipe can be read only once, and never mapped.
      if (status.isFile()) await handle.read(start, { position: 0 });
      const format = BINARY_FORMATS.find(({ recognizes }) => recognizes(start));
      if (!format) return await readText(handle, file, options, run);
      const matrices = [await format.read(handle, file, options, run)].flat();
      return matrices.map((matrix) => ({ ...matrix, takes: format.takes }));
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
): Promise<ReadMatrix[]> {
  const batches = lineBatches(input, file, run);
  try {
    const first = (await batches.next()).value ?? { bytes: Buffer.alloc(0), newline: "\n" };
    assertNotRData(first.bytes, file);
    assertNotHdf5(first.bytes, file);
    if (isMatrixMarket(first)) {
      const matrices = ofTypes(
        await readMatrixMarket(first, batches, file, run),
        options.featureTypes,
        file,
      );
      return matrices.map((matrix) => ({ ...matrix, takes: ["featureTypes"] }));
    }
    const { readTable } = await import("./table/read.js");
    return [
      { ...(await readTable(prepend(first, batches), file, options, run)), takes: OF_TABLES },
    ];
  } finally {
    await batches.return(undefined);
  }
}
