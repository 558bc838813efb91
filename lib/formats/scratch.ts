import { randomUUID } from "node:crypto";
import { closeSync, ftruncate, openSync, unlinkSync, write } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { writing } from "../core/files.js";
import type { FileHandle } from "../native/addon.js";
import { mapFile } from "../native/storage.js";

/** Adds values at the end. They may be reused once it resolves. */
export type Append = (values: Float64Array | Float32Array) => Promise<void>;

/**
 * Holds values that are too many for memory, in a temporary file that `fill` writes. It is unlinked at
 * once, so that it goes with the process however that ends. Errors about it speak of `name`.
 */
export async function scratchFile(
  name: string,
  fill: (append: Append) => Promise<void>,
): Promise<FileHandle> {
  const descriptor = await inScratchFolder(async () => {
    const path = join(tmpdir(), `tensomics-${randomUUID()}`);
    // Without a pause, in which the thread could be ended.
    const created = openSync(path, "wx+", 0o600);
    unlinkSync(path);
    return created;
  });
  try {
    await fill((values) =>
      inScratchFolder(async () => {
        for (let done = 0; done < values.byteLength; ) {
          done += (await promisify(write)(descriptor, values, done)).bytesWritten;
        }
      }),
    );
    return mapFile(descriptor, name);
  } catch (error) {
    // Closing would free the pages too, but stall the event loop for 0.1 s a gigabyte.
    await promisify(ftruncate)(descriptor);
    throw error;
  } finally {
    // An asynchronous close is lost if the thread is ended meanwhile.
    closeSync(descriptor);
  }
}

function inScratchFolder<T>(action: () => Promise<T>): Promise<T> {
  return writing(tmpdir(), action, "Set TMPDIR to a folder with room for 8 bytes a value.");
}
