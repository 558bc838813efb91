import { open } from "node:fs/promises";
import * as v from "valibot";
import { reading } from "../core/files.js";
import { described, oneOf } from "../core/options.js";
import type { Run } from "../core/run.js";
import type { LabeledMatrix } from "./labeled-matrix.js";
import { NPY_MAGIC, readNpy } from "./npy.js";
import { readTable } from "./table.js";

export const readOptions = v.strictObject({
  decimal: described(
    v.optional(oneOf([".", ","])),
    "the decimal mark in tables (default: found from the numbers)",
  ),
});

/** Tells the format from the content, so the file's name does not matter. */
export function readMatrixFile(
  file: string,
  { decimal }: v.InferOutput<typeof readOptions>,
  run: Run,
): Promise<LabeledMatrix> {
  return reading(file, async () => {
    const handle = await open(file);
    try {
      const magic = Buffer.alloc(NPY_MAGIC.length);
      // A pipe can be read only once, and never mapped.
      if ((await handle.stat()).isFile()) await handle.read(magic, { position: 0 });

      return magic.equals(NPY_MAGIC)
        ? await readNpy(handle, file)
        : await readTable(handle, file, decimal, run);
    } finally {
      await handle.close();
    }
  });
}
