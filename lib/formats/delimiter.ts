/* What parts the cells of a text table: a matrix, a sample sheet or a manifest. */

import { isValue, shareOf } from "./table/dialect.js";
import { splitCells } from "./text.js";

/** In order of preference: a comma may also be a decimal mark, and blanks stand between words. */
export const DELIMITERS = { tab: "\t", semicolon: ";", comma: ",", bar: "|", space: " " } as const;

export type DelimiterName = keyof typeof DELIMITERS;

/** Of a very long line, only the start is cut into cells. */
const JUDGED_LENGTH = 4000;

/** The one that cuts the most lines alike or, where the lines hold numbers, that sets those free. */
export function delimiterOf(lines: readonly string[]): DelimiterName {
  const filled = lines.filter((line) => /^[^#]/.test(line.trim()));
  const isCut = filled.some(({ length }) => length > JUDGED_LENGTH);
  const readings = (Object.keys(DELIMITERS) as DelimiterName[]).map((name) => {
    const rows = filled.map((line) => splitCells(line.slice(0, JUDGED_LENGTH), DELIMITERS[name]));
    const split = rows.filter(({ length }) => length > 1);
    const cells = split.slice(-20).flatMap((row) => row.slice(1));
    const evenness = isCut ? split.length : evennessOf(rows.map(({ length }) => length));
    return { name, evenness, splits: split.length / rows.length, values: shareOf(cells, isValue) };
  });
  const [space] = readings.splice(-1);
  const best = readings.reduce((a, b) => {
    const freesNumbers = b.splits > 0.5 && b.values >= 0.5 && a.values < 0.3;
    const locksNumbers = a.splits > 0.5 && a.values >= 0.3;
    return !locksNumbers && (b.evenness > a.evenness || (freesNumbers && a.name !== "tab")) ? b : a;
  });
  const isSpaced =
    best.splits > 0.5
      ? best.values < 0.5 && space.values > Math.max(0.5, best.values) && best.name !== "tab"
      : space.evenness > best.evenness;
  return isSpaced ? "space" : best.name;
}

/** How many rows have the usual number of cells. R's short header counts as half. */
export function evennessOf(widths: readonly number[]): number {
  const usual = commonest(widths.filter((width) => width > 1));
  const hasShortHeader = widths[widths.indexOf(usual) - 1] === usual - 1;
  return widths.filter((width) => width === usual).length + (hasShortHeader ? 0.5 : 0);
}

/** The larger one, in a tie; 0 if there are none. */
export function commonest(counts: readonly number[]): number {
  const tally = new Map<number, number>();
  for (const count of counts) tally.set(count, (tally.get(count) ?? 0) + 1);
  return [...tally].sort(([a, timesA], [b, timesB]) => timesB - timesA || b - a)[0]?.[0] ?? 0;
}
