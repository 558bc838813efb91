import { InputError } from "../../core/errors.js";
import { examples, optionName, quoted } from "../../core/words.js";
import { namesSubjects } from "../../formats/id-names.js";
import type { SampleSheet, SheetColumn } from "../../formats/sheet/read.js";
import { asTcgaPatient } from "../id-rules.js";
import { type Part, type Sample, soleValue } from "./parts.js";

/** The column that tells whose each sample is, where the caller has named none. */
export function findSubjects(parts: readonly Part[], sheet: SampleSheet): SheetColumn {
  const named = sheet.columns.filter(({ name }) => namesSubjects(name));
  if (isWide(parts, named.length > 0)) return rowIds(parts, named, sheet);
  if (named.length === 1) return usable(named[0], sheet);
  const candidates = (named.length > 0 ? named : sheet.columns).map(({ name }) => name);
  throw new InputError(
    "AMBIGUOUS_SHEET",
    "The blocks' samples are on different rows, and it is not clear which column names their subjects.",
    `Give ${optionName("subject")} one of ${examples(candidates, 30)}.`,
    { file: sheet.file },
  );
}

export function usable(column: SheetColumn, { file }: SampleSheet): SheetColumn {
  if (!column.fault) return column;
  const remedy = "Enter them again, in a column formatted as text.";
  throw new InputError("BAD_ID", column.fault, remedy, { file });
}

/** In a wide sheet the blocks meet on its rows. In a long one, a control array or two may too. */
function isWide(parts: readonly Part[], hasSubjects: boolean): boolean {
  if (parts.some(({ samples }) => samples.some(({ rows }) => rows.length > 1))) return false;
  const used = parts.map(({ samples }) => new Set(samples.flatMap(({ rows }) => rows)));
  const shared = [...used[0]].filter((row) => used.every((rows) => rows.has(row))).length;
  return shared > 0 && (!hasSubjects || used.some(({ size }) => 2 * shared > size));
}

/** Any column that tells the rows apart pairs the same samples, so this only chooses their names. */
function rowIds(
  parts: readonly Part[],
  named: readonly SheetColumn[],
  { columns }: SampleSheet,
): SheetColumn {
  const samples = parts.flatMap((part) => part.samples);
  const rows = [...new Set(samples.flatMap((sample) => sample.rows))];
  const tellsApart = ({ values, fault }: SheetColumn): boolean =>
    !fault && new Set(rows.flatMap((row) => values[row] ?? [])).size === rows.length;
  const categories = columns.filter(({ kind }) => kind === "category");
  const values = columns[0].values.map((_, row) => `row${row + 1}`);
  return [...named, ...categories].find(tellsApart) ?? { name: "row", values, kind: "category" };
}

/** Samples without a subject are left out. */
export function renameToSubjects(part: Part, subjects: SheetColumn, sheet: SampleSheet): Part {
  const owners = new Map<string, Sample>();
  for (const sample of part.samples) {
    const value = soleValue(subjects, sample, sheet);
    if (value === undefined) continue;
    const subject = asTcgaPatient(value) ?? value;
    const place = { file: sheet.file, line: sheet.lines[sample.rows[0]] };
    if (/\p{Cc}/u.test(subject)) {
      const problem = `The subject ${quoted(subject)} holds a control character.`;
      throw new InputError("BAD_ID", problem, "Remove it.", place);
    }
    const rival = owners.get(subject);
    if (rival) {
      throw new InputError(
        "DUPLICATE_ID",
        `The samples ${quoted(rival.id)} and ${quoted(sample.id)} of ${quoted(part.name)} both belong to the subject ${quoted(subject)}.`,
        `Leave one out with ${optionName("dropSamples")}. If they are different tissues, name that column with ${optionName("splitBy")}.`,
        place,
      );
    }
    owners.set(subject, sample);
  }
  return { ...part, samples: Array.from(owners, ([id, sample]) => ({ ...sample, id })) };
}
