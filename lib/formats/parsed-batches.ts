import type { Run } from "../core/run.js";
import type { JobRequests, ParsedRows } from "../native/addon.js";
import { runJob } from "../native/jobs.js";
import type { LineBatch } from "./line-batches.js";

const MOST_IN_FLIGHT = 16;

type RowSyntax = Omit<JobRequests["parseRows"], "text" | "newline" | "values">;

interface ParsedBatch extends ParsedRows {
  /** Row after row. Valid until the batch after the next is asked for. */
  readonly values: Float64Array;
  /** The file's line that the batch's lines count from. */
  readonly firstLine: number;
  readonly isCutOff: boolean;
}

/** Parses several batches at a time, and gives them in order. */
export async function* parsedBatches(
  batches: AsyncIterable<LineBatch>,
  syntax: RowSyntax,
  startLine: number,
  run: Run,
): AsyncGenerator<ParsedBatch> {
  const numbers = syntax.columns.replace(/[^n]+/g, "").length;
  const inFlight: { parsing: Promise<ParsedRows>; values: Float64Array; batch: LineBatch }[] = [];
  // Arrays that were yielded. All but the last may be filled again.
  const yielded: Float64Array[] = [];
  let nextLine = startLine;

  const oldest = async (): Promise<ParsedBatch> => {
    const [{ parsing, values, batch }] = inFlight.splice(0, 1);
    const parsed = await parsing;
    await run.checkpoint();
    const firstLine = nextLine;
    const isCutOff = batch.bytes.length > 0 && batch.bytes.at(-1) !== batch.newline.charCodeAt(0);
    batch.release?.();
    nextLine += parsed.lines;
    yielded.push(values);
    const filled = values.subarray(0, parsed.rowLines.length * numbers);
    return { ...parsed, values: filled, firstLine, isCutOff };
  };

  for await (const batch of batches) {
    if (inFlight.length > Math.min(run.threads, MOST_IN_FLIGHT)) yield await oldest();
    const { bytes: text, newline } = batch;
    const room = text.length + syntax.columns.length;
    const spare = yielded.length > 1 ? yielded.shift() : undefined;
    // Only the part that is written takes up memory.
    const values = spare && spare.length >= room ? spare : new Float64Array(Math.ceil(1.1 * room));

    const parsing = runJob("parseRows", { ...syntax, text, newline, values }, run.quiet());
    // An earlier batch's fault may end the reading before this one is awaited.
    parsing.catch(() => {});
    inFlight.push({ parsing, values, batch });
  }
  while (inFlight.length > 0) yield await oldest();
}
