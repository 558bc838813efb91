/* The thread of on-thread.ts: reads one file, and sends its blocks. */

import { parentPort, workerData } from "node:worker_threads";
import { InputError, TensomicsError } from "../core/errors.js";
import { reading } from "../core/files.js";
import { Run, type RunOptions } from "../core/run.js";
import type { Storage } from "../native/addon.js";
import { addon } from "../native/load.js";
import type { LabeledMatrix, Labels } from "./labeled-matrix.js";
import type { ReadOptions } from "./read-options.js";
import { BINARY_FORMATS, type ThreadFormat } from "./registry.js";

export interface Request {
  readonly format: string;
  readonly file: string;
  readonly options: ReadOptions;
  readonly controls: RunOptions;
}

/** Each ID's place in the file; 0 where it has no line, or no column. */
export interface SentLabels {
  readonly text: Uint8Array;
  readonly lines: Int32Array;
  readonly columns: Int32Array;
}

export type SentMatrix = Omit<LabeledMatrix, "storage" | "features" | "samples"> & {
  /** A file goes by its descriptor. */
  readonly storage: Storage<number>;
  readonly features: SentLabels;
  readonly samples: SentLabels;
};

export type Message =
  | { readonly isLoaded: true }
  | { readonly fraction: number }
  | { readonly matrices: readonly SentMatrix[] }
  | (Pick<TensomicsError, "code" | "problem" | "remedy" | "place"> & {
      readonly isOfInput: boolean;
    });

// Node's types leave it out.
declare const WebAssembly: {
  Memory: { prototype: { buffer: ArrayBuffer; grow(pages: number): number } };
};
const WASM_PAGE_BYTES = 1 << 16;

const { format, file, options, controls }: Request = workerData;

function send(message: Message, moved: ArrayBuffer[] = []): void {
  parentPort?.postMessage(message, moved);
}

/** A damaged file can make its decoder ask for gigabytes. The patch reaches only this thread. */
function capWasmMemory(bytes: number): void {
  const { prototype } = WebAssembly.Memory;
  const { grow } = prototype;
  prototype.grow = function (pages: number): number {
    if (this.buffer.byteLength + pages * WASM_PAGE_BYTES > bytes)
      throw new RangeError("Out of memory");
    return grow.call(this, pages);
  };
}

function sentLabels({ ids, locate }: Labels): SentLabels {
  const [lines, columns] = [new Int32Array(ids.length), new Int32Array(ids.length)];
  for (let i = 0; i < ids.length; i++) ({ line: lines[i] = 0, column: columns[i] = 0 } = locate(i));
  return { text: ids.bytes, lines, columns };
}

function sent({ storage, features, samples, ...rest }: LabeledMatrix): SentMatrix {
  return {
    ...rest,
    storage:
      "file" in storage
        ? { ...storage, file: addon().descriptorOf({ file: storage.file }) }
        : storage,
    features: sentLabels(features),
    samples: sentLabels(samples),
  };
}

try {
  const run = Run.start({ ...controls, onProgress: ({ fraction }) => send({ fraction }) });
  capWasmMemory(run.budget / 2);
  const read = await reading(file, (BINARY_FORMATS[format] as ThreadFormat).loadOnThread);
  // Importing opens files asynchronously, so the thread is not ended before this message.
  send({ isLoaded: true });
  const matrices = [await reading(file, () => read(file, options, run.stage("reading")))].flat();
  const arrays = matrices.flatMap(({ storage }) =>
    Object.values(storage).filter(ArrayBuffer.isView),
  );
  send({ matrices: matrices.map(sent) }, [
    ...new Set(arrays.map(({ buffer }) => buffer as ArrayBuffer)),
  ]);
  // Holds the files open until the thread is ended.
  parentPort?.on("message", () => matrices);
} catch (error) {
  if (!(error instanceof TensomicsError)) throw error;
  const { code, problem, remedy, place } = error;
  send({ code, problem, remedy, place, isOfInput: error instanceof InputError });
}
