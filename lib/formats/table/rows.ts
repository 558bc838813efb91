import type { Run } from "../../core/run.js";
import type { DelimiterName } from "../delimiter.js";
import { DELIMITERS } from "../delimiter.js";
import { splitCells } from "../text.js";
import type { Line } from "./opening.js";

export interface Row extends Line {
  readonly cells: readonly string[];
  /** Without the empty cells at its end. */
  readonly width: number;
  readonly isComment: boolean;
}

export function toRow({ line, text }: Line, delimiter: DelimiterName): Row {
  const cells = splitCells(text, DELIMITERS[delimiter]);
  return {
    line,
    text,
    cells,
    width: cells.findLastIndex(Boolean) + 1,
    isComment: /^\s*#/.test(text),
  };
}

/** A line may hold half a million cells. */
export async function toRows(
  lines: readonly Line[],
  delimiter: DelimiterName,
  run: Run,
): Promise<Row[]> {
  const rows: Row[] = [];
  for (const line of lines) {
    await run.checkpoint();
    rows.push(toRow(line, delimiter));
  }
  await run.checkpoint();
  return rows;
}
