import { open } from "node:fs/promises";
import { reading } from "../core/files.js";
import type { Run } from "../core/run.js";
import { lineBatches } from "./line-batches.js";
import { decodeText } from "./text.js";

/** A small text file, plain or gzipped, with every line end as a line feed. */
export function readWholeText(file: string, run: Run): Promise<string> {
  return reading(file, async () => {
    const handle = await open(file);
    try {
      const pieces: Buffer[] = [];
      for await (const { bytes } of lineBatches(handle, file, run.quiet())) pieces.push(bytes);
      return decodeText(Buffer.concat(pieces), { file }).replace(/\r\n?/g, "\n");
    } finally {
      await handle.close();
    }
  });
}
