import type { FileHandle } from "node:fs/promises";
import { InputError } from "../core/errors.js";
import { counted, quoted } from "../core/words.js";
import { mapFile, transposedLayout } from "../native/storage.js";
import { readIdLists } from "./id-files.js";
import type { LabeledMatrix, Orientation } from "./labeled-matrix.js";

const NPY_MAGIC = Buffer.from("\x93NUMPY", "latin1");
const LONGEST_HEADER = 65_536;
const ALIGNMENT = 64;

interface Header {
  readonly rows: number;
  readonly columns: number;
  readonly singlePrecision: boolean;
  readonly columnMajor: boolean;
  /** Of the first value. */
  readonly offset: number;
}

/** Maps the file, and reads the lists of IDs beside it. */
export async function readNpy(
  handle: FileHandle,
  file: string,
  orientation?: Orientation,
): Promise<LabeledMatrix> {
  const { size } = await handle.stat();
  const { buffer, bytesRead } = await handle.read(Buffer.alloc(LONGEST_HEADER), { position: 0 });
  const header = parseHeader(buffer.subarray(0, bytesRead), size, file);
  const layout = orientation === "samples-in-rows" ? transposedLayout(header) : header;
  const { features, samples } = await readIdLists(file, layout.rows, layout.columns);
  return {
    storage: { ...layout, file: mapFile(handle.fd, file) },
    features,
    samples,
    format: `NumPy float${header.singlePrecision ? 32 : 64}, ${header.columnMajor ? "Fortran" : "C"} order`,
    orientation,
    warnings: [],
  };
}

function unsupported(problem: string, file: string): InputError {
  const remedy = 'Write a features × samples array with numpy.save(path, x.astype("<f8")).';
  return new InputError("UNSUPPORTED_FORMAT", problem, remedy, { file });
}

function truncated(problem: string, file: string): InputError {
  return new InputError("TRUNCATED_FILE", problem, "Copy or write the file again.", { file });
}

/** Of any array. */
export function parseNpyHeader(
  start: Buffer,
  fileSize: number,
  file: string,
): { type: string; sizes: number[]; columnMajor: boolean; offset: number } {
  const version = start[NPY_MAGIC.length];
  const textStart = version === 1 ? 10 : 12;
  if (start.length < textStart) throw truncated("It ends inside its header.", file);
  if (version < 1 || version > 3) throw unsupported(`It is in .npy version ${version}.`, file);
  const offset = textStart + start.readUIntLE(8, textStart - 8);
  if (offset > fileSize) throw truncated("It ends inside its header.", file);

  const text = start.toString("latin1", textStart, offset);
  const field = (name: string, value: string): string | undefined =>
    new RegExp(`['"]${name}['"]\\s*:\\s*${value}`).exec(text)?.[1];
  const type = field("descr", `['"]([^'"]*)`);
  const order = field("fortran_order", "(True|False)");
  const shape = field("shape", "\\(([\\d\\s,L]*)\\)");
  if (!type || !order || shape === undefined)
    throw unsupported("Its header is not a plain array's.", file);
  const sizes = (shape.match(/\d+/g) ?? []).map(Number);
  return { type, sizes, columnMajor: order === "True", offset };
}

function parseHeader(start: Buffer, fileSize: number, file: string): Header {
  const { type, sizes, columnMajor, offset } = parseNpyHeader(start, fileSize, file);
  if (type !== "<f8" && type !== "<f4") {
    throw unsupported(
      `Its values are ${quoted(type)}, not little-endian float64 or float32.`,
      file,
    );
  }
  if (sizes.length !== 2)
    throw unsupported(`It has ${counted(sizes.length, "dimension")}, not 2.`, file);

  const [rows, columns] = sizes;
  const valueBytes = type === "<f4" ? 4 : 8;
  const found = fileSize - offset;
  const wanted = rows * columns * valueBytes;
  const holds = `${rows} × ${columns} values take ${counted(wanted, "byte")}, and it holds ${found}.`;
  if (wanted === 0) {
    throw new InputError("EMPTY_INPUT", `It is ${rows} × ${columns}.`, "Check the export.", {
      file,
    });
  }
  if (found < wanted) throw truncated(`Its ${holds}`, file);
  if (found > wanted) throw unsupported(`Its header does not cover its data: ${holds}`, file);
  if (offset % valueBytes !== 0) throw unsupported("Its values are not aligned.", file);
  return {
    rows,
    columns,
    offset,
    singlePrecision: valueBytes === 4,
    columnMajor,
  };
}

/** What precedes float64 values in C order. */
export function npyHeader(rows: number, columns: number): Buffer {
  const description = `{'descr': '<f8', 'fortran_order': False, 'shape': (${rows}, ${columns}), }`;
  const length = Math.ceil((description.length + 11) / ALIGNMENT) * ALIGNMENT - 10;
  return Buffer.concat([
    NPY_MAGIC,
    Uint8Array.of(1, 0, length, length >> 8),
    Buffer.from(`${description.padEnd(length - 1)}\n`),
  ]);
}
