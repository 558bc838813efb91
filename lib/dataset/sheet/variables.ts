/* A column of the sample sheet, as a number or as groups. */

import type { Warning } from "../../core/errors.js";
import { range } from "../../core/vector.js";
import { counted, examples, optionName, quoted } from "../../core/words.js";
import { wordsOf } from "../../formats/id-names.js";
import type { SheetColumn } from "../../formats/sheet/columns.js";

export interface Variable {
  readonly name: string;
  /** Of a category, in their natural order. */
  readonly levels?: readonly string[];
  /** For each sample, its number or the index of its level. NaN is missing. */
  readonly values: Float64Array;
}

const TECHNICAL =
  /\b(batch|chip|slide|sentrix|array|plate|lane|flow ?cell|conversion|bisul(f|ph)ite|library size|rin|scan(ner)?|pool|n ?(count|feature|umi)s?)\d*\b|\b(well|run)( id| date| position)?$/;
const MEASURED =
  /\b(age|bmi|weight|height|years|yrs|months|weeks|days|score|counts?|dose|pressure|percent|pct|size|rin|n ?(feature|umi|gene)s?)\d*\b/;

/** So few whole numbers may be labels under any name. */
const FEW_LEVELS = 10;
const MOST_LEVELS = 100;

/** Whether its name speaks of how the samples were measured, not of whom they came from. */
export function soundsTechnical(name: string): boolean {
  return TECHNICAL.test(wordsOf(name));
}

/**
 * Whether a column of numbers is better taken as groups. For a covariate that is right whether they
 * are amounts or labels, and costs only degrees of freedom. A phenotype's test holds either way.
 */
export function suitsGroups(column: SheetColumn, isCovariate: boolean): boolean {
  const present = numbersIn(column).filter(Number.isFinite);
  const levels = new Set(present).size;
  if (levels <= 2) return true;
  const isTechnical = soundsTechnical(column.name);
  const mayBeLabels = present.every(Number.isInteger) && 2 * levels <= present.length;
  if (!mayBeLabels || !(isCovariate || isTechnical) || levels > MOST_LEVELS) return false;
  if (isCovariate && levels <= FEW_LEVELS) return true;
  return !MEASURED.test(wordsOf(column.name)) && (isTechnical || 3 * levels <= present.length);
}

export function numbersIn({ values }: SheetColumn): Float64Array {
  const toNumber = (cell: string | null): number => (cell === null ? Number.NaN : Number(cell));
  return Float64Array.from(values, toNumber).map((x) => (Number.isFinite(x) ? x : Number.NaN));
}

/** 1 and 1.0 are one level. */
export function asCategory({ name, kind, values }: SheetColumn): Required<Variable> {
  const keyOf = (cell: string): string => (kind === "number" ? `${Number(cell)}` : cell);
  const cells = [...new Set(values.flatMap((cell) => (cell === null ? [] : keyOf(cell))))];
  const levels = cells.sort(kind === "number" ? (a, b) => +a - +b : naturalOrder());
  const places = new Map(levels.map((level, i) => [level, i]));
  const toLevel = (cell: string | null): number =>
    cell === null ? Number.NaN : (places.get(keyOf(cell)) as number);
  return { name, levels, values: Float64Array.from(values, toLevel) };
}

function naturalOrder(): (a: string, b: string) => number {
  return new Intl.Collator("en", { numeric: true }).compare;
}

/** Why it cannot be tested. */
export function obstacleTo(
  { levels, values }: Variable,
  { name, values: cells }: SheetColumn,
  sampleIds: readonly string[],
): string | undefined {
  const present = values.filter((x) => !Number.isNaN(x));
  if (name === "row" || cells.every((cell, j) => cell === sampleIds[j]))
    return "It names the samples.";
  if (present.length < 3) return "Fewer than three samples have a value.";
  if (present.every((x) => x === present[0])) return "Every sample has the same value.";
  if (!levels || 4 * levels.length <= 3 * present.length) return undefined;
  return `Most samples are in a group of their own. If it holds numbers, name it in ${optionName("numeric")}.`;
}

export function textWarnings({ name, values: cells }: SheetColumn): Warning[] {
  const texts = cells.flatMap((cell) => (cell === null || Number.isFinite(+cell) ? [] : cell));
  const message = `In ${quoted(name)}, ${counted(texts.length, "cell")} with no plain number (${examples([...new Set(texts)])}) counted as missing.`;
  return texts.length > 0 ? [{ code: "TEXT_AS_MISSING", message }] : [];
}

/** For these samples, with the levels that they have. */
export function restricted({ name, levels, values }: Variable, samples: Int32Array): Variable {
  const own = Float64Array.from(samples, (j) => values[j]);
  if (!levels) return { name, values: own };
  const present = [...new Set(own)].sort((a, b) => a - b);
  const places = new Map(present.map((level, i) => [level, i]));
  return {
    name,
    levels: present.map((level) => levels[level]),
    values: own.map((level) => places.get(level) as number),
  };
}

/** A power of two near a number's largest size, so that its squares cannot overflow. */
export function unitOf({ levels, values }: Variable): number {
  const largest = levels ? 1 : values.reduce((most, x) => Math.max(most, Math.abs(x)), 0);
  return 2 ** Math.floor(Math.log2(largest || 1));
}

/** A number itself, or an indicator of each level from `first` on. */
export function predictorsOf(variable: Variable, first = 1): Float64Array[] {
  const { levels, values } = variable;
  const unit = unitOf(variable);
  if (!levels) return [values.map((x) => x / unit)];
  return range(levels.length)
    .slice(first)
    .map((l) => values.map((level) => +(level === l)));
}

/** "age (as a number)", "batch (as 4 groups)". */
export function howTaken({ name, levels }: Variable): string {
  return `${name} (as ${levels ? counted(levels.length, "group") : "a number"})`;
}
