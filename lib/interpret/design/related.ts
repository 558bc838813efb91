/* Which samples are one subject's, one family's or one pair's. */

import { InputError, type Warning, warningOf } from "../../core/errors.js";
import { repeatsOf } from "../../core/grouping.js";
import { allIndices, mean } from "../../core/vector.js";
import { counted, listed, optionName, quoted } from "../../core/words.js";
import { tcgaPatientOf } from "../../dataset/id-rules.js";
import { asCategory } from "../../dataset/sheet/variables.js";
import { mayNameKin, namesKin } from "../../formats/id-names.js";
import type { SheetColumn } from "../../formats/sheet/columns.js";
import { Subjects } from "../../stats/subjects.js";

export interface Related {
  /** Those that tell it. There is none where the samples' own barcodes do. */
  readonly columns: readonly string[];
  /** For each sample, a number that it shares with its relatives. */
  readonly labels: Int32Array;
}

/** Each list of the samples that have the same value. */
type Repeats = readonly (readonly number[])[];

/** With fewer values than this, they must look like IDs, and not like "treated" and "naive". */
const FEW_LEVELS = 4;
const LIKE_ID = /\d|^[a-e]$/i;
const NOBODY = /^(-+|none|no|unrelated|singletons?|single|unknown|unpaired)$/i;

/** From the column at `named`, or else from every one whose name says so. */
export function relatedOf(
  columns: readonly SheetColumn[],
  sampleIds: readonly string[],
  named: number | undefined,
  file: string | undefined,
): { related?: Related; warnings: Warning[] } {
  const samples = sampleIds.length;
  const countOf = (repeats: Repeats): number =>
    repeats.reduce((count, { length }) => count - length + 1, samples);
  const sizeOf = (repeats: Repeats): number => mean(repeats.map(({ length }) => length));
  const candidates = (named === undefined ? columns.filter(namesRelatives) : [columns[named]])
    .map((column) => ({ columns: [column.name], repeats: repeatsIn(column) }))
    .concat(
      named === undefined ? { columns: [], repeats: repeatsOf(sampleIds.map(tcgaPatientOf)) } : [],
    )
    .filter(({ repeats }) => repeats.length > 0)
    .sort((a, b) => sizeOf(a.repeats) - sizeOf(b.repeats));

  const labels = allIndices(samples);
  const used: (typeof candidates)[number][] = [];
  const warnings: Warning[] = [];
  for (const candidate of candidates) {
    const name = candidate.columns.map(quoted)[0] ?? "the barcodes";
    if (countOf(candidate.repeats) === 1) {
      const problem = `By ${name}, all samples are of one subject.`;
      const remedy = `Name a column with several in ${optionName("related")}, or set it to "none".`;
      if (named !== undefined) throw new InputError("INVALID_OPTION", problem, remedy, { file });
      const message = `${problem} The tests take them as independent, and speak of that subject alone.`;
      warnings.push({ code: "ONE_SUBJECT", message });
    } else if (merge(labels, candidate.repeats)) {
      used.push(candidate);
    } else {
      const problem = `The tests do not allow for ${name}, which cuts across the other groups of related samples.`;
      const remedy = `To choose, give ${optionName("related")}.`;
      warnings.push(warningOf("RELATED_CROSSED", problem, remedy));
    }
  }
  if (used.length > 0)
    return { related: { columns: used.flatMap((own) => own.columns), labels }, warnings };
  if (named === undefined) return { warnings };
  const message = `No two samples have the same ${quoted(columns[named].name)}, so the tests take them as independent.`;
  return { warnings: [{ code: "NO_RELATED_SAMPLES", message }] };
}

export function describeRelated({ columns, labels }: Related): string {
  const by = columns.length > 0 ? listed(columns) : "the patient in their barcodes";
  return `The tests allow for related samples: by ${by}, the ${counted(labels.length, "sample")} fall into ${counted(new Subjects(labels).count, "independent group")}.`;
}

function namesRelatives(column: SheetColumn): boolean {
  const isLoose = mayNameKin(column.name);
  if (!isLoose && !namesKin(column.name)) return false;
  const { levels } = asCategory(column);
  if (column.fault || levels.length >= FEW_LEVELS) return true;
  const named = levels.filter((level) => !NOBODY.test(level));
  return (
    !isLoose &&
    levels.join() !== "0,1" &&
    (levels.length === 1 || named.every((level) => LIKE_ID.test(level)))
  );
}

/** "Unrelated" is no family, and neither is a 0 that far more samples have than any other value. */
function repeatsIn(column: SheetColumn): Repeats {
  if (column.fault) return column.repeats ?? [];
  const { levels, values } = asCategory(column);
  const all = repeatsOf(
    Array.from(values, (level) => (NOBODY.test(levels[level] ?? "-") ? undefined : level)),
  );
  const others = all.filter(([j]) => levels[values[j]] !== "0");
  const isAlike = others.some(({ length }) => all.every((own) => own.length <= 2 * length));
  return isAlike ? all : others;
}

/**
 * Joins the groups so far into larger ones, as subjects into families. It refuses what would part
 * a group, such as a number that counts within each family.
 */
function merge(labels: Int32Array, repeats: Repeats): boolean {
  const joins = new Map<number, Repeats[number]>();
  for (const own of repeats) {
    for (const j of own) {
      if ((joins.get(labels[j]) ?? own) !== own) return false;
      joins.set(labels[j], own);
    }
  }
  labels.set(labels.map((label) => labels[joins.get(label)?.[0] ?? -1] ?? label));
  return true;
}
