import { type FileHandle, open, stat } from "node:fs/promises";
import * as v from "valibot";
import { reading } from "../core/files.js";
import { described, oneOf } from "../core/options.js";
import type { Run } from "../core/run.js";
import { matrixFileIn, ofTypes } from "./cell-ranger.js";
import { assertNotHdf5, HDF5_START_BYTES, isHdf5 } from "./hdf5/signature.js";
import type { LabeledMatrix } from "./labeled-matrix.js";
import { lineBatches, prepend } from "./line-batches.js";
import { isMatrixMarket, readMatrixMarket } from "./matrix-market.js";
import { NPY_MAGIC, readNpy } from "./npy.js";
import { assertNotRData } from "./r-data.js";
import { readTable } from "./table.js";

const TYPE_LIST = "a list of feature types";

export const readOptions = v.strictObject({
  decimal: described(
    v.optional(oneOf([".", ","])),
    "the decimal mark in tables (default: found from the numbers)",
  ),
  featureTypes: described(
    v.optional(v.array(v.string(TYPE_LIST), TYPE_LIST)),
    "the types to take from a 10x folder, such as gene-expression,antibody-capture (default: all)",
  ),
  layer: v.optional(v.string("the name of a layer")),
});

type ReadOptions = v.InferOutput<typeof readOptions>;

const ZIP_MAGIC = "PK\x03\x04";

/** The blocks in a file or a Cell Ranger folder. The format is told from the content, not the name. */
export async function readMatrices(
  path: string,
  options: ReadOptions,
  run: Run,
): Promise<LabeledMatrix[]> {
  const status = await reading(path, () => stat(path));
  const file = status.isDirectory() ? await reading(path, () => matrixFileIn(path)) : path;
  return reading(file, async () => {
    const handle = await open(file);
    try {
      const magic = Buffer.alloc(HDF5_START_BYTES);
      // A pipe can be read only once, and never mapped.
      if (status.isFile()) await handle.read(magic, { position: 0 });
      if (isHdf5(magic)) return await (await import("./hdf5/read.js")).readHdf5(file, options, run);
      if (magic.subarray(0, NPY_MAGIC.length).equals(NPY_MAGIC))
        return [await readNpy(handle, file)];
      if (!magic.toString("latin1").startsWith(ZIP_MAGIC))
        return await readText(handle, file, options, run);
      const { readNpz } = await import("./npz.js");
      return [await readNpz(handle, file, run)];
    } finally {
      await handle.close();
    }
  });
}

async function readText(
  handle: FileHandle,
  file: string,
  { decimal, featureTypes }: ReadOptions,
  run: Run,
): Promise<LabeledMatrix[]> {
  const batches = lineBatches(handle, file, run);
  try {
    let first = (await batches.next()).value ?? { bytes: Buffer.alloc(0), newline: "\n" };
    // R's first line feed is its second byte, and may be its last.
    const next = first.bytes.length < 32 ? (await batches.next()).value : undefined;
    if (next) first = { ...first, bytes: Buffer.concat([first.bytes, next.bytes]) };
    assertNotRData(first.bytes, file);
    assertNotHdf5(first.bytes, file);
    return isMatrixMarket(first)
      ? ofTypes(await readMatrixMarket(first, batches, file, run), featureTypes, file)
      : [await readTable(prepend(first, batches), file, decimal, run)];
  } finally {
    await batches.return(undefined);
  }
}
