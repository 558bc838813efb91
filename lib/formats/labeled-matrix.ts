import { describePlace, InputError, type Place, type Warning } from "../core/errors.js";
import type { Run } from "../core/run.js";
import { firstDisplaced } from "../core/vector.js";
import { counted, grouped, optionName, quoted } from "../core/words.js";
import type { Storage } from "../native/addon.js";
import { hasPlainLines, IdList } from "./id-list.js";

export type Axis = "feature" | "sample";

export const ORIENTATIONS = ["features-in-rows", "samples-in-rows"] as const;

export type Orientation = (typeof ORIENTATIONS)[number];

/** A list of IDs is one string, and Node's longest has 512 MiB. */
const MAX_IDS = 30_000_000;

/** The IDs along one axis of a matrix. */
export interface Labels {
  readonly ids: IdList;
  /** Where an ID was read. */
  readonly locate: (index: number) => Place;
}

/** Where a file holds several sets of values, the options that give the one that was read. */
export interface Choices {
  readonly measure?: string;
  /** The limit on detection p-values: 1 if the file has them and they were not used. */
  readonly detectionP?: number;
  readonly layer?: string;
}

/** What every reader returns: features × samples. */
export interface LabeledMatrix {
  readonly storage: Storage;
  readonly features: Labels;
  readonly samples: Labels;
  /** How it was read, in words. */
  readonly format: string;
  /** How the file holds it, where that is not with features in rows. */
  readonly orientation?: Orientation;
  /** The file's columns that are neither IDs nor values. */
  readonly ignoredColumns?: readonly string[];
  /** Of the columns that options name, those that the file has, in lower case. */
  readonly namedColumns?: readonly string[];
  readonly choices?: Choices;
  readonly warnings: readonly Warning[];
  /** Tells it from the other blocks of its file, if there are any. */
  readonly part?: string;
}

export function assertWithinLimit(count: number, axis: Axis, place: Place): void {
  if (count <= MAX_IDS) return;
  throw new InputError(
    "LIMIT_EXCEEDED",
    `It has more than the ${grouped(MAX_IDS)} ${axis}s that one block may have.`,
    `Keep fewer ${axis}s.`,
    place,
  );
}

export function positionalLabels(count: number, place: Place): Labels {
  return { ids: IdList.positions(count), locate: () => place };
}

/** Labels from separate strings, which are trimmed. */
export function labelsFrom(ids: readonly string[], axis: Axis, locate: Labels["locate"]): Labels {
  const trimmed = ids.map((id) => id.trim());
  const broken = trimmed.findIndex((id) => id.includes("\n"));
  if (broken >= 0) throw badId(trimmed[broken], axis, locate(broken));
  return { ids: IdList.of(trimmed), locate };
}

export function assertIdCount(found: number, wanted: number, axis: Axis, place: Place): void {
  if (found === wanted) return;
  const unit = axis === "feature" ? "row" : "column";
  throw new InputError(
    "ID_COUNT_MISMATCH",
    `It has ${counted(found, `${axis} ID`)} for ${counted(wanted, unit)}.`,
    `Give one ID for each, with no header. Features are rows, unless ${optionName("orientation")} says otherwise.`,
    place,
  );
}

/** Refuses IDs that are empty, repeated, or hold what a terminal or a table would act on. */
export async function assertUsableIds(
  { ids, locate }: Labels,
  axis: Axis,
  run: Run,
): Promise<void> {
  if (ids.isPositional) return;
  const bad = hasPlainLines(ids.bytes)
    ? -1
    : ids.toArray().findIndex((id) => /^$|\p{Cc}/u.test(id));
  if (bad >= 0) throw badId(ids.at(bad), axis, locate(bad));
  const firsts = await ids.positionsIn(ids, run);
  const repeat = firstDisplaced(firsts);
  if (repeat < 0) return;
  const { line, column } = locate(firsts[repeat]);
  throw new InputError(
    "DUPLICATE_ID",
    `The ${axis} ID ${quoted(ids.at(repeat))} occurs twice, first at ${describePlace({ line, column })}.`,
    `Rename or remove one of the two, or set ${optionName(axis === "feature" ? "duplicates" : "replicates")} to a rule: "first", "mean" or "sum".`,
    locate(repeat),
  );
}

function badId(id: string, axis: Axis, place: Place): InputError {
  const problem = id ? `${quoted(id)} holds a control character` : "is empty";
  return new InputError("BAD_ID", `The ${axis} ID ${problem}.`, `Name each ${axis}.`, place);
}
