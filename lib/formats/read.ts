import { type FileHandle, open, stat } from "node:fs/promises";
import type { Readable } from "node:stream";
import { InputError } from "../core/errors.js";
import { reading } from "../core/files.js";
import type { Run } from "../core/run.js";
import { closeStorage } from "../native/storage.js";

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
    read: async (_, ...rest) => (await import("./aside.js")).readAside("parquet", ...rest),
  },
  {
    recognizes: isHdf5,
    takes: ["featureTypes", "layer"],
    async read(_, file, options, run) {
      const matrices = await (await import("./aside.js")).readAside("hdf5", file, options, run);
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
    const before = await handle.stat();
    let matrices: ReadMatrix[] = [];
    try {
      const start = Buffer.alloc(HDF5_START_BYTES);
      // A pipe can be read only once, and never mapped.
      if (status.isFile()) await handle.read(start, { position: 0 });
      const format = BINARY_FORMATS.find(({ recognizes }) => recognizes(start));
      matrices = format
        ? [await format.read(handle, file, options, run)]
            .flat()
            .map((matrix) => ({ ...matrix, takes: format.takes }))
        : await readText(handle, file, options, run);
      await assertUnchanged(handle, before, file);
      return matrices;
    } catch (error) {
      for (const { storage } of matrices) closeStorage(storage);
      // That would be the cause of any fault in its content.
      await assertUnchanged(handle, before, file);
      throw error;
    } finally {
      // Closing waits for a read, which on a silent pipe never ends.
      await (before.isFile() ? handle.close() : run.orAbort(handle.close()));
    }
  });
}

async function assertUnchanged(
  handle: FileHandle,
  before: Awaited<ReturnType<typeof stat>>,
  file: string,
): Promise<void> {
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
