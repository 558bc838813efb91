/* Turns the usual sparse layouts into compressed rows. Entries that repeat a cell are added up. */

import { types } from "node:util";
import { assertFitsBudget } from "../core/budget.js";
import { codeOf, InputError, type Place } from "../core/errors.js";
import type { Run } from "../core/run.js";
import { counted, grouped } from "../core/words.js";
import { copyInto, type Numbers } from "../linalg/copy.js";
import type { SparseStorage } from "../native/addon.js";
import { runJob } from "../native/jobs.js";
import { allocate } from "../native/storage.js";

/** Node 20's largest buffer holds about this many doubles. */
const MAX_ENTRIES = 500_000_000;

/** Float32 holds every whole number up to here. */
const LARGEST_COUNT = 2 ** 24 - 1;

export type Values = Float64Array | Float32Array;
export type Shape = readonly [rows: number, columns: number];

/** The arrays become the storage's own, and may be overwritten. */
export interface Compressed {
  readonly format: "csr" | "csc";
  readonly pointers: Int32Array;
  readonly indices: Int32Array;
  readonly values: Values;
}

export interface Entries {
  readonly rows: Int32Array;
  readonly columns: Int32Array;
  readonly values: Values;
}

export function assertEntriesFit(count: number, place: Place, run: Run): void {
  const remedy = "Keep fewer features or samples.";
  if (count > MAX_ENTRIES) {
    const problem = `It has ${grouped(count)} entries, and the limit is ${grouped(MAX_ENTRIES)}.`;
    throw new InputError("LIMIT_EXCEEDED", problem, remedy, place);
  }
  // Sorting by row holds them twice.
  assertFitsBudget(
    run,
    "Reading it",
    { "stored value": count },
    (sizes) => 28 * sizes["stored value"],
    { remedy, place },
  );
}

export function integers(length: number): Int32Array {
  return new Int32Array(allocate(4 * length));
}

/** Values as they are read. While all are counts, which is usual, they take half the memory. */
export class ValueList {
  values: Values;

  constructor(
    length: number,
    private readonly run: Run,
  ) {
    this.values = new Float32Array(allocate(4 * length));
  }

  /** Those before `at` have been set. */
  async set(numbers: ArrayLike<number>, at: number): Promise<void> {
    if (
      this.values instanceof Float32Array &&
      !(types.isFloat32Array(numbers) || areCounts(numbers))
    ) {
      const doubles = new Float64Array(allocate(8 * this.values.length));
      const held = this.values.subarray(0, at);
      await copyInto(doubles.subarray(0, at), held, {}, this.run);
      this.values = doubles;
    }
    this.values.set(numbers, at);
  }
}

function areCounts(numbers: ArrayLike<number>): boolean {
  for (let k = 0; k < numbers.length; k++)
    if ((numbers[k] & LARGEST_COUNT) !== numbers[k]) return false;
  return true;
}

export async function fromCompressed(
  { format, pointers, indices, values }: Compressed,
  shape: Shape,
  place: Place,
  run: Run,
): Promise<SparseStorage> {
  const lines = format === "csr" ? shape[0] : shape[1];
  const rises = pointers.every((start, i) => start >= (i > 0 ? pointers[i - 1] : 0));
  if (
    pointers.length !== lines + 1 ||
    pointers[0] !== 0 ||
    !rises ||
    pointers[lines] !== indices.length
  ) {
    throw malformed(
      `Its indptr does not rise from 0 to ${indices.length} in ${lines} steps.`,
      place,
    );
  }
  if (format === "csr") return merged(pointers, indices, values, shape, place, run);
  const columns = integers(indices.length);
  await run.inPieces(lines, 20 + (3 * indices.length) / lines, (first, end) => {
    for (let j = first; j < end; j++) columns.fill(j, pointers[j], pointers[j + 1]);
  });
  return fromEntries({ rows: indices, columns, values }, shape, place, run);
}

export async function fromEntries(
  { rows, columns, values }: Entries,
  shape: Shape,
  place: Place,
  run: Run,
): Promise<SparseStorage> {
  const singlePrecision = types.isFloat32Array(values);
  const out = {
    pointers: new Int32Array(shape[0] + 1),
    indices: integers(rows.length),
    values: new (singlePrecision ? Float32Array : Float64Array)(allocate(values.byteLength)),
  };
  const request = { rowOfEntry: rows, entries: { indices: columns, values }, out, singlePrecision };
  await atPlace(runJob("groupByRow", request, run.quiet()), place);
  return merged(out.pointers, out.indices, out.values, shape, place, run);
}

async function merged(
  pointers: Int32Array,
  indices: Int32Array,
  values: Values,
  [rows, columns]: Shape,
  place: Place,
  run: Run,
): Promise<SparseStorage> {
  const arrays = {
    pointers,
    indices,
    values,
    columns,
    singlePrecision: types.isFloat32Array(values),
  };
  const unmerged = new Int32Array(1);
  await atPlace(runJob("mergeRepeats", { ...arrays, unmerged }, run.quiet()), place);
  if (unmerged[0] === 0) return { ...arrays, rows, columnMajor: false };
  // Some sums need doubles.
  const count = pointers[rows];
  const doubles = await copyInto(
    new Float64Array(allocate(8 * count)),
    values.subarray(0, count),
    place,
    run,
  );
  return merged(pointers, indices.subarray(0, count), doubles, [rows, columns], place, run);
}

/** Moves row i to `rowOf[i]`, in a copy if any moves. */
export function withRowsAt(storage: SparseStorage, rowOf: Int32Array): SparseStorage {
  if (rowOf.every((row, i) => row === i)) return storage;
  const { rows, pointers: from } = storage;
  const pointers = new Int32Array(rows + 1);
  for (let i = 0; i < rows; i++) pointers[rowOf[i] + 1] = from[i + 1] - from[i];
  for (let i = 0; i < rows; i++) pointers[i + 1] += pointers[i];
  const [indices, values] = [storage.indices.slice(), storage.values.slice()];
  for (let i = 0; i < rows; i++) {
    indices.set(storage.indices.subarray(from[i], from[i + 1]), pointers[rowOf[i]]);
    values.set(storage.values.subarray(from[i], from[i + 1]), pointers[rowOf[i]]);
  }
  return { ...storage, pointers, indices, values };
}

async function atPlace(job: Promise<unknown>, place: Place): Promise<void> {
  try {
    await job;
  } catch (error) {
    if (codeOf(error) !== "INVALID_ARGUMENT") throw error;
    throw malformed("Its indices do not fit its shape, or are not as many as its values.", place);
  }
}

export function malformed(problem: string, place: Place): InputError {
  const remedy = "Give a features × samples matrix as SciPy holds it, with indices from 0.";
  return new InputError("BAD_SPARSE_MATRIX", problem, remedy, place);
}

export function describeSparse(kind: string, { pointers, rows }: SparseStorage): string {
  return `${kind}, ${counted(pointers[rows] - pointers[0], "stored value")}`;
}

/** A copy. What is not a valid index becomes −1, and is refused later. */
export async function toIndices(numbers: Numbers, place: Place, run: Run): Promise<Int32Array> {
  if (types.isInt32Array(numbers)) return copyInto(integers(numbers.length), numbers, place, run);
  const toIndex = (index: number): number => ((index | 0) === index ? index : -1);
  return copyInto(integers(numbers.length), numbers, place, run, toIndex);
}

/** A copy: float32 stays so, and all else becomes float64. */
export function toValues(numbers: Numbers, place: Place, run: Run): Promise<Values> {
  const values = types.isFloat32Array(numbers)
    ? new Float32Array(allocate(4 * numbers.length))
    : new Float64Array(allocate(8 * numbers.length));
  return copyInto(values, numbers, place, run);
}
