/* The bytes that HDF5 reads, as numbers or strings. */

import type { Metadata } from "h5wasm/node";
import { bufferOver } from "../text.js";
import type { Library } from "./library.js";

const [INTEGER, FLOAT, STRING, ENUM] = [0, 1, 3, 8];

const ARRAY_TYPES = {
  float64: Float64Array,
  float32: Float32Array,
  float16: Uint16Array,
  int64: BigInt64Array,
  int32: Int32Array,
  int16: Int16Array,
  int8: Int8Array,
  uint64: BigUint64Array,
  uint32: Uint32Array,
  uint16: Uint16Array,
  uint8: Uint8Array,
};

export type NumberType = keyof typeof ARRAY_TYPES;
export type Numbers = ArrayLike<number> &
  Iterable<number> & { subarray(start: number, end: number): Numbers };

/** NumPy's name for it, if it is a number that we read. Booleans are stored as an enum. */
export function numberTypeOf({ type, size, signed }: Metadata): NumberType | undefined {
  if (type !== FLOAT && type !== INTEGER && type !== ENUM) return undefined;
  const name = `${type === FLOAT ? "float" : signed ? "int" : "uint"}${8 * size}`;
  return name in ARRAY_TYPES ? (name as NumberType) : undefined;
}

export function isText({ type }: Metadata): boolean {
  return type === STRING;
}

/** `bytes` must fill its buffer. */
export function decodeNumbers(bytes: Uint8Array, type: NumberType): Numbers {
  const stored = new ARRAY_TYPES[type](bytes.buffer as ArrayBuffer);
  if (stored instanceof BigInt64Array || stored instanceof BigUint64Array) {
    const halves = new Uint32Array(stored.buffer);
    const highs = type === "int64" ? new Int32Array(stored.buffer) : halves;
    // By halves, as a BigInt for each would be many times slower.
    return new Float64Array(stored.length).map(
      (_, k) => highs[2 * k + 1] * 2 ** 32 + halves[2 * k],
    );
  }
  return type === "float16" ? new Float32Array(stored).map(fromHalf) : stored;
}

function fromHalf(bits: number): number {
  const [sign, exponent, fraction] = [bits >> 15 ? -1 : 1, (bits >> 10) & 31, bits & 1023];
  if (exponent === 31) return fraction ? NaN : sign * Infinity;
  return sign * (exponent ? 1024 + fraction : 2 * fraction) * 2 ** (exponent - 25);
}

/** One field of records that are `stride` bytes long. */
export function fieldOf(bytes: Uint8Array, stride: number, at: number, size: number): Uint8Array {
  const field = new Uint8Array((bytes.length / stride) * size);
  for (let k = 0; k < field.length; k++)
    field[k] = bytes[Math.floor(k / size) * stride + at + (k % size)];
  return field;
}

/** Strings or numbers. Text is UTF-8 whatever it declares, since h5py declares bytes as ASCII. */
export function decodeTexts(bytes: Uint8Array, element: Metadata, library: Library): string[] {
  const type = numberTypeOf(element);
  if (type) return Array.from(decodeNumbers(bytes, type), String);
  if (element.vlen)
    return Array.from(new Uint32Array(bytes.buffer), (address) => library.UTF8ToString(address));
  const [buffer, { size }] = [bufferOver(bytes), element];
  return Array.from({ length: bytes.length / size }, (_, k) => {
    let end = k * size;
    while (end < (k + 1) * size && buffer[end] !== 0) end++;
    return buffer.toString("utf8", k * size, end);
  });
}
