import { types } from "node:util";
import { InputError, type Place } from "../core/errors.js";
import type { Run } from "../core/run.js";
import { Matrix } from "./matrix.js";

export type Numbers = ArrayLike<number> | ArrayLike<bigint>;

/**
 * Fills `copy` from an array that a caller owns, between checkpoints. Jobs read only such copies, since
 * the caller could detach its own under a thread.
 */
export async function copyInto<Copy extends Float64Array | Float32Array | Int32Array>(
  copy: Copy,
  numbers: Numbers,
  place: Place,
  run: Run,
  map?: (value: number) => number,
): Promise<Copy> {
  const isDirect = !map && types.isTypedArray(numbers) && typeof numbers[0] === "number";
  await run.inPieces(copy.length, isDirect ? 4 : 16, (first, end) => {
    if (numbers.length !== copy.length) throw detached(place);
    if (isDirect) copy.set((numbers as Float64Array).subarray(first, end), first);
    else
      for (let k = first; k < end; k++)
        copy[k] = map ? map(Number(numbers[k])) : Number(numbers[k]);
  });
  return copy;
}

export function detached(place: Place): InputError {
  return new InputError(
    "INPUT_CHANGED",
    "An array was detached or resized while it was in use.",
    "Transfer it only once the call has ended.",
    place,
  );
}

/** Of a matrix that a caller owns. */
export async function copied({ rows, columns, data }: Matrix, run: Run): Promise<Matrix> {
  const copy = new Matrix(rows, columns);
  await copyInto(copy.data, data, {}, run);
  return copy;
}
