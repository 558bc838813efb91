import type { Run } from "../core/run.js";
import type { JobRequests, ParsedRows } from "../native/addon.js";
import { runJob } from "../native/jobs.js";
import type { LineBatch } from "./line-batches.js";

const MOST_IN_FLIGHT = 16;

export type RowSyntax = Omit<JobRequests["parseRows"], "text" | "newline" | "values">;

export interface ParsedBatch extends ParsedRows {
  /** Row after row. Valid only until the next batch is asked for. */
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
  const inFlight: { parsing: Promise<ParsedRows>; values: Float64Array; isCutOff: boolean }[] = [];
  let spare: Float64Array | undefined;
  let nextLine = startLine;

  const oldest = async (): Promise<ParsedBatch> => {
    const [{ parsing, values, isCutOff }] = inFlight.splice(0, 1);
    const parsed = await parsing;
    const firstLine = nextLine;
    nextLine += parsed.lines;
    spare = values;
    const filled = values.subarray(0, parsed.rowLines.length * syntax.columns);
    return { ...parsed, values: filled, firstLine, isCutOff };
  };

  for await (const { bytes: text, newline } of batches) {
    if (inFlight.length > Math.min(run.threads, MOST_IN_FLIGHT)) yield await oldest();
    const room = text.length + syntax.columns;
    const values = spare && spare.length >= room ? spare : new Float64Array(2 * room);
    spare = undefined;
    const parsing = runJob("parseRows", { ...syntax, text, newline, values }, run.quiet());
    // An earlier batch's fault may end the reading before this one is awaited.
    parsing.catch(() => {});
    const isCutOff = text.length > 0 && text.at(-1) !== newline.charCodeAt(0);
    inFlight.push({ parsing, values, isCutOff });
  }
  while (inFlight.length > 0) yield await oldest();
}
