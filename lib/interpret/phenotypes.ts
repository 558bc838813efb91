/* The columns of a sample sheet, as variables to test. */

import { InputError, type Warning } from "../core/errors.js";
import { counted, examples, optionName, quoted } from "../core/words.js";
import { namesIds, type SheetColumn, wordsOf } from "../formats/sheet/columns.js";
import { chosen } from "./inquiry.js";

export interface Phenotype {
  readonly name: string;
  /** Of a category, in their natural order. */
  readonly levels?: readonly string[];
  /** For each sample, its number or the index of its level. NaN is missing. */
  readonly values: Float64Array;
}

export interface Untested {
  readonly phenotype: string;
  readonly reason: string;
}

export interface PhenotypeChoices {
  readonly phenotypes?: readonly string[];
  readonly categorical?: readonly string[];
  readonly numeric?: readonly string[];
  readonly covariates?: readonly string[];
}

export interface Design {
  readonly phenotypes: readonly Phenotype[];
  readonly covariates: readonly Phenotype[];
  readonly untested: readonly Untested[];
  readonly warnings: readonly Warning[];
}

const TECHNICAL =
  /\b(batch|chip|slide|sentrix|array|plate|lane|flow ?cell|conversion|bisul(f|ph)ite|library size|rin|scan(ner)?|pool|n ?(count|feature|umi)s?)\d*\b|\b(well|run)( id| date| position)?$/;

/** Whether its name speaks of how the samples were measured, not of whom they came from. */
export function soundsTechnical(name: string): boolean {
  return TECHNICAL.test(wordsOf(name));
}

export function designOf(
  columns: readonly SheetColumn[],
  sampleIds: readonly string[],
  choices: PhenotypeChoices,
): Design {
  const names = columns.map(({ name }) => name);
  const named = (option: keyof PhenotypeChoices): number[] => {
    if (columns.length === 0 && choices[option]?.length) {
      const problem = `${optionName(option)} names columns of the sample sheet, and there is none.`;
      throw new InputError("INVALID_OPTION", problem, `Give it in ${optionName("samples")}.`);
    }
    return chosen(option, choices[option] ?? [], names, "column of the sample sheet");
  };
  const [wanted, categorical, numeric, adjusting] = (
    ["phenotypes", "categorical", "numeric", "covariates"] as const
  ).map(named);
  const both = categorical.find((c) => numeric.includes(c));
  if (both !== undefined) {
    const problem = `${quoted(names[both])} is in both ${optionName("categorical")} and ${optionName("numeric")}.`;
    throw new InputError("INVALID_OPTION", problem, "Keep it in one.");
  }

  const phenotypes: Phenotype[] = [];
  const covariates: Phenotype[] = [];
  const untested: Untested[] = [];
  const warnings: Warning[] = [];
  for (const [c, column] of columns.entries()) {
    const isAsked = wanted.includes(c) || adjusting.includes(c);
    if (choices.phenotypes && !isAsked) continue;
    const hasTwoValues = new Set(numbersIn(column).filter(Number.isFinite)).size <= 2;
    const isNumeric =
      numeric.includes(c) ||
      (column.kind === "number" && !categorical.includes(c) && !hasTwoValues);
    const phenotype = isNumeric
      ? { name: column.name, values: numbersIn(column) }
      : asCategory(column);
    const reason = column.fault ?? obstacleTo(phenotype, column, sampleIds);
    if (reason && (isAsked || numeric.includes(c))) {
      throw new InputError(
        "INVALID_OPTION",
        `${quoted(column.name)} cannot be used. ${reason}`,
        "Leave it out.",
      );
    }
    if (reason && !namesIds(column.name)) untested.push({ phenotype: column.name, reason });
    if (!reason) (adjusting.includes(c) ? covariates : phenotypes).push(phenotype);
    if (isNumeric) warnings.push(...textWarnings(column, phenotype));
  }
  return { phenotypes, covariates, untested, warnings };
}

function numbersIn({ values }: SheetColumn): Float64Array {
  const toNumber = (cell: string | null): number => (cell === null ? Number.NaN : Number(cell));
  return Float64Array.from(values, toNumber).map((x) => (Number.isFinite(x) ? x : Number.NaN));
}

/** 1 and 1.0 are one level. */
function asCategory({ name, kind, values }: SheetColumn): Phenotype {
  const keyOf = (cell: string): string => (kind === "number" ? `${Number(cell)}` : cell);
  const cells = [...new Set(values.flatMap((cell) => (cell === null ? [] : keyOf(cell))))];
  const collator = new Intl.Collator("en", { numeric: true });
  const levels = cells.sort(kind === "number" ? (a, b) => +a - +b : collator.compare);
  const places = new Map(levels.map((level, i) => [level, i]));
  const toLevel = (cell: string | null): number =>
    cell === null ? Number.NaN : (places.get(keyOf(cell)) as number);
  return { name, levels, values: Float64Array.from(values, toLevel) };
}

function obstacleTo(
  { levels, values }: Phenotype,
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

function textWarnings({ name, values: cells }: SheetColumn, { values }: Phenotype): Warning[] {
  const texts = cells.flatMap((cell, j) => (cell !== null && Number.isNaN(values[j]) ? cell : []));
  const message = `In ${quoted(name)}, ${counted(texts.length, "cell")} with no plain number (${examples([...new Set(texts)])}) counted as missing.`;
  return texts.length > 0 ? [{ code: "TEXT_AS_MISSING", message }] : [];
}
