/* Reads arrays a slice at a time, so that memory stays small and progress can be reported. */

import type { Run } from "../../core/run.js";
import { quoted } from "../../core/words.js";
import type { Storage } from "../../native/addon.js";
import { allocate } from "../../native/storage.js";
import { type Axis, assertWithinLimit } from "../labeled-matrix.js";
import { scratchFile } from "../scratch.js";
import {
  assertEntriesFit,
  type Compressed,
  integers,
  toIndices,
  ValueList,
  type Values,
} from "../sparse.js";
import { type Hdf5File, type StoredArray, WRITE_AGAIN } from "./file.js";

const SLICE_NUMBERS = 1 << 18;
const SLICE_TEXTS = 1 << 14;
/** The most values of a dense matrix in memory at once, unless one row has more. */
const BAND_NUMBERS = 1 << 23;

/** As many whole chunks as fit in `wanted`, and at least one: a part of one costs as much. */
function wholeChunks(wanted: number, chunk: number): number {
  return Math.max(1, Math.floor(wanted / chunk)) * chunk;
}

async function inSlices(
  { shape: [length], chunk }: StoredArray,
  wanted: number,
  run: Run,
  read: (start: number, count: number) => unknown,
): Promise<void> {
  const step = wholeChunks(wanted, chunk[0]);
  for (let start = 0; start < length; start += step) {
    await run.checkpoint();
    await read(start, Math.min(step, length - start));
    run.report(Math.min(1, (start + step) / length));
  }
}

/** A list with an entry for each feature or sample. */
export async function readTexts(
  file: Hdf5File,
  path: string,
  axis: Axis,
  run: Run,
  field?: string,
): Promise<string[]> {
  const array = file.array(path, 1);
  assertWithinLimit(array.shape[0], axis, { file: file.name });
  const texts: string[] = [];
  await inSlices(array, SLICE_TEXTS, run.quiet(), (start, count) => {
    for (const text of array.texts(start, count, field)) texts.push(text);
  });
  return texts;
}

function isSingle({ numberType }: StoredArray): boolean {
  return numberType === "float32" || numberType === "float16";
}

function valuesFor(array: StoredArray, length: number): Values {
  return isSingle(array)
    ? new Float32Array(allocate(4 * length))
    : new Float64Array(allocate(8 * length));
}

/** SciPy's three arrays, for a matrix with this many compressed rows or columns. */
export async function readCompressed(
  file: Hdf5File,
  group: string,
  lines: number,
  run: Run,
): Promise<Omit<Compressed, "format">> {
  const [indptr, indices, data] = ["indptr", "indices", "data"].map((name) =>
    file.array(`${group}/${name}`, 1),
  );
  const [count] = data.shape;
  assertEntriesFit(count, { file: file.name }, run);
  if (indptr.shape[0] !== lines + 1 || indices.shape[0] !== count) {
    const problem = `The lengths of indptr, indices and data in ${quoted(group)} do not fit its shape.`;
    throw file.fault("BAD_SPARSE_MATRIX", problem, WRITE_AGAIN);
  }
  const list = new ValueList(count, run);
  await inSlices(data, SLICE_NUMBERS, run.part(0, 2), (start, length) =>
    list.set(data.numbers([start], [length]), start),
  );
  return {
    values: list.values,
    indices: await readIndices(indices, run.part(1, 2)),
    pointers: await readIndices(indptr, run.quiet()),
  };
}

async function readIndices(array: StoredArray, run: Run): Promise<Int32Array> {
  const indices = integers(array.shape[0]);
  await inSlices(array, SLICE_NUMBERS, run, async (start, count) =>
    indices.set(await toIndices(array.numbers([start], [count]), {}, run), start),
  );
  return indices;
}

/** These features, in rising order, of a samples × features array. */
export async function readDense(
  file: Hdf5File,
  array: StoredArray,
  features: Int32Array,
  run: Run,
): Promise<Storage> {
  const [samples, width] = [array.shape[0], features.length];
  const chunkHeight = Math.min(array.chunk[0], samples);
  const stripe = wholeChunks(SLICE_NUMBERS / array.shape[1], chunkHeight);
  // Chunks too tall for a band are unzipped once for each band that they cross.
  const height = Math.min(stripe, samples, Math.max(1, Math.floor(BAND_NUMBERS / width)));
  const band = valuesFor(array, height * width);
  const handle = await scratchFile(file.name, async (append) => {
    for (let top = 0; top < samples; ) {
      const rows = Math.min(height, samples - top, stripe - (top % stripe));
      await fillBand(band, array, top, rows, features, run);
      await append(band.subarray(0, rows * width));
      top += rows;
      run.report(top / samples);
    }
  });
  return {
    file: handle,
    offset: 0,
    rows: width,
    columns: samples,
    singlePrecision: isSingle(array),
    columnMajor: true,
  };
}

async function fillBand(
  band: Values,
  array: StoredArray,
  top: number,
  rows: number,
  features: Int32Array,
  run: Run,
): Promise<void> {
  const width = features.length;
  const step = wholeChunks(SLICE_NUMBERS / Math.max(rows, array.chunk[0]), array.chunk[1]);
  for (let first = 0, end = 0; first < width; first = end) {
    await run.checkpoint();
    const left = features[first];
    while (end < width && features[end] < left - (left % step) + step) end++;
    const span = features[end - 1] + 1 - left;
    const tile = array.numbers([top, left], [rows, span]);
    for (let i = 0; i < rows; i++) {
      if (span === end - first)
        band.set(tile.subarray(i * span, (i + 1) * span), i * width + first);
      else
        for (let k = first; k < end; k++) band[i * width + k] = tile[i * span + features[k] - left];
    }
  }
}
