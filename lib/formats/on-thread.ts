/* Reads a file on a worker thread, for a library whose steps can take seconds and cannot be stopped. */

import { on, once } from "node:events";
import { Worker } from "node:worker_threads";
import { InputError, type Place, TensomicsError } from "../core/errors.js";
import { freeAddresses } from "../core/machine.js";
import { builtFile } from "../core/package.js";
import type { Run } from "../core/run.js";
import { inBytes } from "../core/words.js";
import { mapFile } from "../native/storage.js";
import { IdList } from "./id-list.js";
import type { LabeledMatrix, Labels } from "./labeled-matrix.js";
import type { Message, Request, SentLabels, SentMatrix } from "./on-thread-worker.js";
import type { ReadOptions } from "./read-options.js";
import { BINARY_FORMATS, type ThreadFormat } from "./registry.js";

/** V8 reserves 10 GiB for a WebAssembly memory, and ends the process if it cannot place a thread's heap. */
const ADDRESS_BYTES = { wasmMemory: 11e9, thread: 1e9 };

/** `format` is a key of `BINARY_FORMATS`. */
export async function readOnThread(
  format: string,
  file: string,
  options: ReadOptions,
  run: Run,
): Promise<LabeledMatrix[]> {
  const { signal, threads, budget } = run;
  signal?.throwIfAborted();
  const { wasmMemories } = BINARY_FORMATS[format] as ThreadFormat;
  const addresses = ADDRESS_BYTES.thread + wasmMemories * ADDRESS_BYTES.wasmMemory;
  if (freeAddresses() < addresses) {
    throw new InputError(
      "LIMIT_EXCEEDED",
      `This format's library reserves ${inBytes(addresses)} of addresses, more than \`ulimit -v\` leaves.`,
      "Raise that limit, or convert the file to .npy elsewhere.",
      { file },
    );
  }
  const workerData: Request = { format, file, options, controls: { threads, maxMemory: budget } };
  const worker = new Worker(builtFile("formats/on-thread-worker.js"), {
    workerData,
    execArgv: [],
  });
  let isLoaded = false;
  const loaded = once(worker, "message")
    .catch(() => {})
    .then(() => {
      isLoaded = true;
    });
  try {
    for await (const [message] of on(worker, "message", { signal }) as AsyncIterable<[Message]>) {
      if ("matrices" in message) return message.matrices.map((matrix) => received(matrix, file));
      if ("fraction" in message) run.report(message.fraction);
      else if ("code" in message) {
        const { code, problem, remedy, place, isOfInput } = message;
        throw new (isOfInput ? InputError : TensomicsError)(code, problem, remedy, place);
      }
    }
    return [];
  } catch (error) {
    signal?.throwIfAborted();
    throw error;
  } finally {
    // Its descriptors go with it, but one that it is still opening would be lost for good.
    const ended = loaded.then(() => worker.terminate());
    if (isLoaded) await ended;
  }
}

function received(
  { storage, features, samples, ...rest }: SentMatrix,
  file: string,
): LabeledMatrix {
  const labelsOf = ({ text, lines, columns }: SentLabels): Labels => ({
    ids: IdList.fromLines(text),
    locate: (i): Place => ({
      file,
      ...(lines[i] > 0 && { line: lines[i] }),
      ...(columns[i] > 0 && { column: columns[i] }),
    }),
  });
  return {
    ...rest,
    storage: "file" in storage ? { ...storage, file: mapFile(storage.file, file) } : storage,
    features: labelsOf(features),
    samples: labelsOf(samples),
  };
}
