/* What AnnData's and 10x's layouts share: a shape, its IDs, and a block for each type of feature. */

import { codeOf } from "../../core/errors.js";
import type { Run } from "../../core/run.js";
import { counted, quoted } from "../../core/words.js";
import type { SparseStorage } from "../../native/addon.js";
import { closeStorage } from "../../native/storage.js";
import { type Annotation, ofTypes, partNames, splitByType } from "../feature-types.js";
import { type Axis, assertWithinLimit, type LabeledMatrix } from "../labeled-matrix.js";
import { type Compressed, fromCompressed, type Shape, withRowsAt } from "../sparse.js";
import { type Hdf5File, WRITE_AGAIN } from "./file.js";
import { readCompressed } from "./slices.js";

export interface Hdf5Options {
  readonly layer?: string;
  readonly featureTypes?: readonly string[];
}

/** Features × samples, from what the matrix at `path` declares. */
export function checkedShape(file: Hdf5File, path: string, sizes: readonly number[]): Shape {
  if (sizes.length !== 2 || !sizes.every((size) => Number.isInteger(size) && size >= 0))
    throw file.fault("BAD_HEADER", `The shape of ${quoted(path)} is not a matrix's.`, WRITE_AGAIN);
  const [features, samples] = sizes;
  if (features === 0 || samples === 0) {
    const problem = `${quoted(path)} has ${counted(features, "feature")} and ${counted(samples, "sample")}.`;
    throw file.fault("EMPTY_INPUT", problem, "Check the export.");
  }
  assertWithinLimit(features, "feature", { file: file.name });
  assertWithinLimit(samples, "sample", { file: file.name });
  return [features, samples];
}

export function assertOneEach(
  file: Hdf5File,
  path: string,
  list: readonly string[] | undefined,
  count: number,
  axis: Axis,
): void {
  if (!list || list.length === count) return;
  const problem = `${quoted(path)} lists ${counted(list.length, axis)}, and its matrix has ${count}.`;
  throw file.fault("ID_COUNT_MISMATCH", problem, WRITE_AGAIN);
}

/** `format` is that of the features × samples matrix. */
export async function readSparseBlocks(
  file: Hdf5File,
  group: string,
  format: Compressed["format"],
  annotation: Annotation,
  kind: string,
  run: Run,
): Promise<Omit<LabeledMatrix, "warnings">[]> {
  const shape = [annotation.rowOf.length, annotation.samples.ids.length] as const;
  const arrays = await readCompressed(file, group, shape[format === "csr" ? 0 : 1], run);
  let whole: SparseStorage;
  try {
    whole = await fromCompressed({ format, ...arrays }, shape, { file: file.name }, run);
  } catch (error) {
    if (codeOf(error) !== "BAD_SPARSE_MATRIX") throw error;
    // Its own remedy is for a matrix that the user built.
    const problem = `The indptr or indices of ${quoted(group)} do not fit its shape.`;
    throw file.fault("BAD_SPARSE_MATRIX", problem, WRITE_AGAIN);
  }
  return splitByType(withRowsAt(whole, annotation.rowOf), annotation, kind);
}

/** Reads each part that is wanted. If one fails, those before it are closed. */
export async function readParts(
  types: readonly string[],
  { featureTypes }: Hdf5Options,
  file: Hdf5File,
  run: Run,
  read: (index: number, run: Run) => Promise<LabeledMatrix>,
): Promise<LabeledMatrix[]> {
  const parts = partNames(types).map((part, index) => ({ part, index }));
  const blocks: LabeledMatrix[] = [];
  try {
    await run.mapSerial(ofTypes(parts, featureTypes, file.name), async ({ part, index }, step) => {
      blocks.push({ ...(await read(index, step)), ...(parts.length > 1 && { part }) });
    });
    return blocks;
  } catch (error) {
    for (const { storage } of blocks) closeStorage(storage);
    throw error;
  }
}
