import { types } from "node:util";
import { assertFitsBudget } from "../core/budget.js";
import { InputError, type Place } from "../core/errors.js";
import type { Run } from "../core/run.js";
import { counted } from "../core/words.js";
import { allocate } from "../native/storage.js";
import {
  type Axis,
  assertIdCount,
  assertWithinLimit,
  type LabeledMatrix,
  type Labels,
  labelsFrom,
  positionalLabels,
} from "./labeled-matrix.js";
import {
  assertEntriesFit,
  describeSparse,
  fromCompressed,
  malformed,
  toIndices,
  toValues,
  type Values,
} from "./sparse.js";

/** One array for each feature. NaN and null are missing values. */
export type Rows = readonly ArrayLike<number | null>[];

/** A features × samples matrix in memory. */
export interface MatrixInput {
  /** Rows, or all values row after row. */
  readonly values: Rows | Float64Array | Float32Array;
  /** Features, then samples. Needed only for a flat array without IDs. */
  readonly shape?: readonly [number, number];
  readonly featureIds?: readonly string[];
  readonly sampleIds?: readonly string[];
}

/** A sparse features × samples matrix in memory, with SciPy's names for its arrays. */
export interface SparseInput extends Omit<MatrixInput, "values"> {
  readonly format: "csr" | "csc";
  readonly data: ArrayLike<number>;
  /** From 0. */
  readonly indices: ArrayLike<number> | ArrayLike<bigint>;
  readonly indptr: ArrayLike<number> | ArrayLike<bigint>;
}

const FIELDS: readonly string[] = ["values", "shape", "featureIds", "sampleIds"];
const VALUES_PER_STEP = 1 << 18;

export async function readMemory(
  input: MatrixInput | SparseInput | Rows,
  block: string,
  run: Run,
): Promise<LabeledMatrix> {
  if (Object.hasOwn(input ?? {}, "indptr")) return readSparse(input as SparseInput, { block }, run);
  const matrix = (Array.isArray(input) ? { values: input } : input) as MatrixInput;
  const [rows, columns] = shapeOf(matrix, { block });
  const features = labelsOf(matrix.featureIds, rows, "feature", { block });
  const samples = labelsOf(matrix.sampleIds, columns, "sample", { block });
  const isShared = isFlat(matrix.values) && types.isSharedArrayBuffer(matrix.values.buffer);
  const valueBytes = isShared ? 0 : types.isFloat32Array(matrix.values) ? 4 : 8;
  assertFitsBudget(
    run,
    "Copying it",
    { feature: rows, sample: columns },
    ({ feature, sample }) => valueBytes * feature * sample,
    { remedy: "A .npy file, or an array on a SharedArrayBuffer, is not copied.", place: { block } },
  );
  const values = isFlat(matrix.values)
    ? await safeToShare(matrix.values, { block }, run)
    : await flatten(matrix.values, features, samples, block, run);
  const singlePrecision = types.isFloat32Array(values);
  return {
    storage: { rows, columns, values, singlePrecision, columnMajor: false },
    features,
    samples,
    format: `float${singlePrecision ? 32 : 64} in memory`,
    warnings: [],
  };
}

async function readSparse(input: SparseInput, place: Place, run: Run): Promise<LabeledMatrix> {
  const { format, data, indices, indptr, shape, featureIds, sampleIds, ...others } = input;
  const [rows, columns] = [shape?.[0] ?? featureIds?.length, shape?.[1] ?? sampleIds?.length];
  const isList = (list: unknown): boolean =>
    types.isTypedArray(list) || (Array.isArray(list) && list.every((x) => typeof x === "number"));
  const isWhole =
    ["csr", "csc"].includes(format) &&
    [data, indices, indptr].every(isList) &&
    Object.keys(others).length === 0;
  if (!isWhole || !isCount(rows) || !isCount(columns)) {
    throw malformed(
      'It is not { format: "csr" or "csc", data, indices, indptr } with a shape or IDs.',
      place,
    );
  }
  const features = labelsOf(featureIds, rows, "feature", place);
  const samples = labelsOf(sampleIds, columns, "sample", place);
  assertEntriesFit(data.length, place, run);
  const arrays = {
    format,
    pointers: await toIndices(indptr, place, run),
    indices: await toIndices(indices, place, run),
    values: await toValues(data, place, run),
  };
  const storage = await fromCompressed(arrays, [rows, columns], place, run);
  return {
    storage,
    features,
    samples,
    format: describeSparse(`${format} in memory`, storage),
    warnings: [],
  };
}

function isFlat(values: unknown): values is Float64Array | Float32Array {
  return types.isFloat64Array(values) || types.isFloat32Array(values);
}

function invalid(problem: string, place: Place): InputError {
  const remedy =
    "Give a path, or { values, featureIds, sampleIds }, where values is an array of rows, " +
    "a Float64Array or a Float32Array. A flat array without IDs needs shape: [features, samples].";
  return new InputError("INVALID_ARGUMENT", problem, remedy, place);
}

function shapeOf(matrix: MatrixInput, place: Place): readonly [number, number] {
  const values = matrix?.values;
  if (!isFlat(values) && !Array.isArray(values)) throw invalid("It has no values.", place);
  const stray = Object.keys(matrix).find((key) => !FIELDS.includes(key));
  if (stray) throw invalid(`It has an unknown field, ${stray}.`, place);

  const { shape, featureIds, sampleIds } = matrix;
  const [rows, columns] = isFlat(values)
    ? [shape?.[0] ?? featureIds?.length, shape?.[1] ?? sampleIds?.length]
    : [values.length, values[0]?.length];
  if (values.length === 0 || columns === 0) {
    throw new InputError("EMPTY_INPUT", "It is empty.", "Give at least one value.", place);
  }
  if (!isCount(rows) || !isCount(columns)) throw invalid("Its shape is unknown.", place);
  if (isFlat(values) && values.length !== rows * columns) {
    throw invalid(`It has ${counted(values.length, "value")}, not ${rows} × ${columns}.`, place);
  }
  return [rows, columns];
}

function isCount(size: number | undefined): size is number {
  return Number.isInteger(size) && Number(size) > 0;
}

function labelsOf(
  given: readonly string[] | undefined,
  count: number,
  axis: Axis,
  place: Place,
): Labels {
  assertWithinLimit(count, axis, place);
  if (given === undefined) return positionalLabels(count, place);
  if (!Array.isArray(given) || given.findIndex((id) => typeof id !== "string") >= 0) {
    throw invalid(`Its ${axis}Ids are not an array of strings.`, place);
  }
  assertIdCount(given.length, count, axis, place);
  const position = axis === "feature" ? "line" : "column";
  return labelsFrom(given, axis, (i) => ({ ...place, [position]: i + 1 }));
}

/** Native jobs may read only what the caller cannot detach: a shared buffer, or our own copy. */
function safeToShare(values: Values, place: Place, run: Run): Values | Promise<Values> {
  return types.isSharedArrayBuffer(values.buffer) ? values : toValues(values, place, run);
}

async function flatten(
  rows: Rows,
  features: Labels,
  samples: Labels,
  block: string,
  run: Run,
): Promise<Float64Array> {
  const columns = samples.ids.length;
  const flat = new Float64Array(allocate(8 * rows.length * columns));
  const rowsPerStep = Math.ceil(VALUES_PER_STEP / columns);
  for (let i = 0; i < rows.length; i++) {
    const row = rows[i];
    if (row?.length !== columns) {
      const problem = `The row has ${counted(row?.length ?? 0, "value")}, and the first has ${columns}.`;
      throw new InputError("RAGGED_ROW", problem, "Use NaN for a missing value.", {
        block,
        feature: features.ids.at(i),
      });
    }
    for (let j = 0; j < columns; j++) {
      const value = row[j];
      if (typeof value !== "number" && value !== null) {
        const place = { block, feature: features.ids.at(i), sample: samples.ids.at(j) };
        const problem = `The value is of type ${typeof value}.`;
        throw new InputError("NOT_A_NUMBER", problem, "Give a number, or NaN or null.", place);
      }
      flat[i * columns + j] = value ?? Number.NaN;
    }
    if (i % rowsPerStep === 0) await run.checkpoint();
  }
  return flat;
}
