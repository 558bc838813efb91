import { InputError } from "../../core/errors.js";
import { optionName, quoted } from "../../core/words.js";
import type { SampleSheet, SheetColumn } from "../../formats/sheet/read.js";

/** A column of a block, and the sheet's rows for it. */
export interface Sample {
  readonly column: number;
  readonly id: string;
  readonly rows: readonly number[];
}

/** A block, or those of its samples that have one level of `splitBy`. */
export interface Part {
  readonly source: number;
  readonly level?: string;
  readonly name: string;
  readonly samples: readonly Sample[];
}

const LONGEST_BLOCK_NAME = 60;

/** What these rows hold, without gaps and repeats. */
export function valuesAt({ values }: SheetColumn, rows: readonly number[]): string[] {
  return [...new Set(rows.flatMap((row) => values[row] ?? []))];
}

/** The sample's value in a column that decides its pairing, where its rows must agree. */
export function soleValue(
  column: SheetColumn,
  { id, rows }: Sample,
  { file, lines }: SampleSheet,
): string | undefined {
  const values = valuesAt(column, rows);
  if (values.length < 2) return values[0];
  const [first, second] = values.map(
    (value) => lines[rows.find((r) => column.values[r] === value) ?? 0],
  );
  throw new InputError(
    "DUPLICATE_ID",
    `The sample ${quoted(id)} has ${quoted(column.name)} ${quoted(values[1])} here, and ${quoted(values[0])} on line ${first}.`,
    "Correct or remove one of the two rows.",
    { file, line: second },
  );
}

/** A part for each level, in the order of the block's samples. Samples without one are left out. */
export function splitPart(block: Part, by: SheetColumn, sheet: SampleSheet): Part[] {
  const room = Math.max(1, LONGEST_BLOCK_NAME - block.name.length - 1);
  const parts = new Map<string, { value: string; level: string; samples: Sample[] }>();
  for (const sample of block.samples) {
    const value = soleValue(by, sample, sheet);
    if (value === undefined) continue;
    const words = value.normalize().match(/[\p{L}\p{N}][\p{L}\p{N}_.+-]*/gu) ?? ["level"];
    const level = [...words.join("-")].slice(0, room).join("");
    const part = parts.get(level.toLowerCase()) ?? { value, level, samples: [] };
    if (part.value !== value) {
      throw new InputError(
        "AMBIGUOUS_SHEET",
        `The levels ${quoted(part.value)} and ${quoted(value)} of ${quoted(by.name)} would give their blocks one name.`,
        "Spell them alike if they are one level, and further apart if they are two.",
        { file: sheet.file, line: sheet.lines[sample.rows[0]] },
      );
    }
    part.samples.push(sample);
    parts.set(level.toLowerCase(), part);
  }
  if (parts.size === 0) {
    throw new InputError(
      "INVALID_OPTION",
      `Column ${quoted(by.name)} is empty for every sample of ${quoted(block.name)}.`,
      `Fill it in, or give ${optionName("splitBy")} another column.`,
      { file: sheet.file },
    );
  }
  return Array.from(parts.values(), ({ level, samples }) => ({
    source: block.source,
    level,
    name: `${block.name}.${level}`,
    samples,
  }));
}
