/* result.json holds the CRC-32 of each file that is read back, so that a changed value cannot pass. */

import { open } from "node:fs/promises";
import { join } from "node:path";
import { crc32 } from "node:zlib";
import { ifPresent, reading } from "../core/files.js";
import type { Run } from "../core/run.js";
import { damaged } from "./manifest.js";

const PIECE_BYTES = 1 << 20;

/** By path within the folder. */
export async function checksumsOf(
  folder: string,
  files: readonly string[],
  run: Run,
): Promise<Record<string, number | undefined>> {
  const sums = await run
    .quiet()
    .map(files, (file) => reading(join(folder, file), () => checksumOf(join(folder, file), run)));
  return Object.fromEntries(files.map((file, i) => [file, sums[i]]));
}

export async function assertIntact(
  folder: string,
  files: readonly string[],
  stored: Readonly<Record<string, number>>,
  run: Run,
): Promise<void> {
  for (const [file, found] of Object.entries(await checksumsOf(folder, files, run))) {
    if (found === undefined) throw damaged(join(folder, file), "It is absent.");
    if (found !== stored[file])
      throw damaged(join(folder, file), "It has been changed or cut short since it was saved.");
  }
}

async function checksumOf(file: string, run: Run): Promise<number | undefined> {
  const handle = await ifPresent(open(file));
  if (!handle) return undefined;
  try {
    const piece = Buffer.allocUnsafeSlow(PIECE_BYTES);
    for (let checksum = 0; ; ) {
      run.signal?.throwIfAborted();
      const { bytesRead } = await handle.read(piece);
      if (bytesRead === 0) return checksum;
      checksum = crc32(piece.subarray(0, bytesRead), checksum);
    }
  } finally {
    await handle.close();
  }
}
