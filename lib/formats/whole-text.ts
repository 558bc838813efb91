import type { Run } from "../core/run.js";
import { withLineBatches } from "./line-batches.js";
import { decodeText } from "./text.js";

/** A small text file, plain or gzipped, with every line end as a line feed. */
export function readWholeText(file: string, run: Run): Promise<string> {
  return withLineBatches(file, run.quiet(), async (batches) => {
    const pieces: Buffer[] = [];
    for await (const { bytes } of batches) pieces.push(bytes);
    return decodeText(Buffer.concat(pieces), { file }).replace(/\r\n?/g, "\n");
  });
}
