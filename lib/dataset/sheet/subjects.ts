import { InputError, type Warning } from "../../core/errors.js";
import type { Run } from "../../core/run.js";
import { counted, examples, optionName, quoted } from "../../core/words.js";
import { IdList } from "../../formats/id-list.js";
import { namesIds } from "../../formats/id-names.js";
import type { SampleSheet, SheetColumn } from "../../formats/sheet/read.js";
import { isTcgaSample } from "../id-rules.js";
import { describeSide, type Join, joinById, joinIfShared, NO_JOIN, type Side } from "../join.js";
import { keysOf, type Lookup, lookUp } from "./keys.js";
import { type Part, splitPart } from "./parts.js";
import { disagreements, phenotypesOf, withGapsFilled } from "./phenotypes.js";
import { findSubjects, renameToSubjects, usable } from "./subject-names.js";

interface PairingOptions {
  /** The column that tells whose each sample is. */
  readonly subject?: string;
  /** The column whose levels cut each block into several. */
  readonly splitBy?: string;
}

interface PairedSide {
  /** Which of the given sides it is taken from. */
  readonly source: number;
  /** Its level of `splitBy`, fit for a block's name. */
  readonly part?: string;
  /** The source's columns that it uses, rising; undefined for all. */
  readonly columns: Int32Array | undefined;
  readonly ids: IdList;
}

export interface Pairing {
  readonly sides: PairedSide[];
  /** Takes IDs from the join of `sides`, in any order. A column with a fault comes back empty. */
  phenotypes(joinedSampleIds: readonly string[]): SheetColumn[];
  /** The same for any samples of one side, whether or not the others have them. */
  phenotypesOfSide(side: number, sampleIds: readonly string[]): SheetColumn[];
  /** Why the sides cannot be joined, where the sheet still has the samples of each. */
  readonly unpaired?: InputError;
  /** Those of the sheet itself and of the join are not among them. */
  readonly warnings: Warning[];
}

/** Finds each block's samples in the sheet, and gives them IDs on which the blocks join. */
export async function pairBySheet(
  sides: readonly Side[],
  sheet: SampleSheet,
  options: PairingOptions,
  run: Run,
): Promise<Pairing> {
  const subject = columnFor("subject", options, sheet);
  const splitBy = columnFor("splitBy", options, sheet);
  const keys = keysOf(sheet);
  const lookups = await run
    .quiet()
    .mapSerial(sides, (side, quiet) => lookUp(side, keys, subject, sheet.file, quiet));
  const unlisted = sides.filter((_, t) => !lookups[t]);
  const unfound = (): InputError => notInSheet(unlisted, keys, sheet);
  const isHopeless = unlisted.length === sides.length || splitBy !== undefined;
  if (unlisted.some(({ ids }) => isHopeless || ids.isPositional)) throw unfound();

  const blocks = sides.map(({ name, ids }, source): Part => {
    const rows = lookups[source]?.rows;
    const samples = ids.toArray().map((id, column) => ({ column, id, rows: rows?.[column] ?? [] }));
    return { source, name, samples };
  });
  const given = splitBy ? blocks.flatMap((block) => splitPart(block, splitBy, sheet)) : blocks;
  const warnings = lookups.flatMap((lookup) => lookup?.warnings ?? []);

  const pair = async (): Promise<[Part[], Join]> => {
    const byId = await joinIfShared(sidesOf(given), "sample", run);
    if (byId && !subject && (unlisted.length > 0 || !sharesLittle(byId, given)))
      return [given, byId];
    if (unlisted.length > 0) throw unfound();
    const subjects = subject ?? findSubjects(given, sheet);
    const renamed = given.map((part) => renameToSubjects(part, subjects, sheet));
    const bySubject = await joinById(sidesOf(renamed), "sample", run);
    if (byId && !subject && byId.ids.length >= bySubject.ids.length) return [given, byId];
    warnings.push(pairedBy(subjects, sides, lookups, sheet));
    return [renamed, bySubject];
  };
  let unpaired: InputError | undefined;
  const [parts, join] = await pair().catch((error: InputError): [Part[], Join] => {
    const isOfPairing = error.code === "NO_COMMON_SAMPLES" || error.code === "AMBIGUOUS_SHEET";
    if (!isOfPairing || subject || unlisted.length > 0) throw error;
    unpaired = error;
    return [given, NO_JOIN];
  });
  return {
    sides: parts.map(({ source, level, samples }, t) => ({
      source,
      ...(level !== undefined && { part: level }),
      columns:
        samples.length === sides[source].ids.length
          ? undefined
          : Int32Array.from(samples, ({ column }) => column),
      ids: idsOf(parts[t]),
    })),
    phenotypes: (ids) => phenotypesOf(sheet, parts, join, ids),
    phenotypesOfSide(t, ids) {
      const own = phenotypesOf(sheet, [parts[t]], { ...NO_JOIN, ids: idsOf(parts[t]) }, ids);
      return parts.length > 1 ? withGapsFilled(own, phenotypesOf(sheet, parts, join, ids)) : own;
    },
    unpaired,
    warnings: [
      ...warnings,
      ...blocks.flatMap((block) => lossesOf(block, parts, sheet)),
      ...disagreements(sheet, parts),
    ],
  };
}

function columnFor(
  option: keyof PairingOptions,
  options: PairingOptions,
  sheet: SampleSheet,
): SheetColumn | undefined {
  const wanted = options[option];
  if (wanted === undefined) return undefined;
  const names = sheet.columns.map(({ name }) => name);
  const index = names.findIndex((name) => name.toLowerCase() === wanted.trim().toLowerCase());
  if (index >= 0) return usable(sheet.columns[index], sheet);
  throw new InputError(
    "INVALID_OPTION",
    `${optionName(option)} names ${quoted(wanted)}, which is no column of the sheet.`,
    `The columns are ${examples(names, 30)}.`,
    { file: sheet.file },
  );
}

function sidesOf(parts: readonly Part[]): Side[] {
  return parts.map((part) => ({ name: part.name, ids: idsOf(part) }));
}

function idsOf({ samples }: Part): IdList {
  return IdList.of(samples.map(({ id }) => id));
}

/**
 * A control array in both files does not make their IDs common. TCGA's always are, and pairing them
 * by patient would set tumours against normal tissue.
 */
function sharesLittle({ ids }: Join, parts: readonly Part[]): boolean {
  return !isTcgaSample(ids.at(0)) && parts.every(({ samples }) => 2 * ids.length < samples.length);
}

function pairedBy(
  subjects: SheetColumn,
  sides: readonly Side[],
  lookups: readonly (Lookup | undefined)[],
  { file }: SampleSheet,
): Warning {
  const keys = sides.map(({ name }, t) => `${name} in ${quoted(lookups[t]?.key.name ?? "")}`);
  const message = `Samples were paired and renamed by ${quoted(subjects.name)} of ${file}, which has the IDs of ${keys.join(", and of ")}.`;
  return { code: "PAIRED_BY_SHEET", message };
}

function lossesOf(block: Part, parts: readonly Part[], { file }: SampleSheet): Warning[] {
  const own = parts.filter(({ source }) => source === block.source);
  const kept = new Set(own.flatMap(({ samples }) => samples.map(({ column }) => column)));
  const lost = block.samples.filter(({ column, rows }) => rows.length === 0 || !kept.has(column));
  if (lost.length === 0) return [];
  const fate = kept.has(lost[0].column) ? "kept, without phenotypes" : "left out";
  const lack = lost.some(({ rows }) => rows.length > 0) ? "subject or level" : "row";
  const ids = examples(lost.map(({ id }) => id));
  const message = `${file} has no ${lack} for ${counted(lost.length, "sample")} of ${quoted(block.name)} (${ids}): ${fate}.`;
  return [{ code: "SAMPLES_NOT_IN_SHEET", message }];
}

function notInSheet(
  sides: readonly Side[],
  keys: readonly SheetColumn[],
  { file, columns }: SampleSheet,
): InputError {
  const likeIds = ({ name, kind, values }: SheetColumn): number =>
    new Set(values).size * (namesIds(name) ? 2 : 1) * (kind === "category" ? 1 : 0.1);
  const offered = keys
    .toSorted((a, b) => likeIds(b) - likeIds(a))
    .slice(0, 3)
    .map(({ name, values }) => `${quoted(name)} has ${examples(values.flatMap((id) => id ?? []))}`);
  const holdings = [...sides.map((side) => describeSide(side, "sample")), ...offered];
  const faults = columns.flatMap(({ fault }) => (fault ? ` ${fault}` : [])).join("");
  return new InputError(
    "NO_COMMON_SAMPLES",
    `No column of the sheet names a block's samples: ${holdings.join("; ")}.${faults}`,
    `Give the sheet a column with the block's sample IDs, formatted as text. If the block has samples in rows, set ${optionName("orientation")}.`,
    { file },
  );
}
