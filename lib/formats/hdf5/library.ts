/*
 * An instance of h5wasm for one file. Its usual entry point shares one instance with the host, and an
 * error unwinds through C without cleaning up, which would leave that one holding files and stale state.
 */

import { createContext, runInContext } from "node:vm";
import type { ready } from "h5wasm/node";

export type Library = Awaited<typeof ready>;

const STANDARD_STREAMS = 3;
const DEADLINE_MS = 30_000;

const guarded = createContext();
const factory = new URL("hdf5_util.js", import.meta.resolve("h5wasm/node"));
const create: (settings: object) => Promise<Library> = (await import(factory.href)).default;

export async function withLibrary<T>(use: (library: Library) => Promise<T>): Promise<T> {
  const library = await create({ noInitialRun: true, print() {}, printErr() {} });
  // Without it, a failed read prints to stderr and returns whatever was in memory.
  library.activate_throwing_error_handler();
  try {
    return await use(library);
  } finally {
    // Nothing was written, and HDF5 itself would keep open a file in which a call failed.
    const { streams } = library.FS as unknown as { streams: (FS.FSStream | null)[] };
    for (const stream of streams.slice(STANDARD_STREAMS)) if (stream) library.FS.close(stream);
  }
}

/** For reads of strings: HDF5 loops forever on some damage to their heap, and nothing else can stop it. */
export function withDeadline(call: () => number): number {
  guarded.call = call;
  try {
    return runInContext("call()", guarded, { timeout: DEADLINE_MS });
  } finally {
    guarded.call = undefined;
  }
}
