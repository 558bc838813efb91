import { describePlace, InputError, type Place, type Warning } from "../core/errors.js";
import { counted, grouped, quoted } from "../core/words.js";
import type { Storage } from "../native/addon.js";

export type Axis = "feature" | "sample";

/** The most entries that a JavaScript Map holds is just above this. */
const MAX_IDS = 16_000_000;

/** The IDs along one axis of a matrix. */
export interface Labels {
  readonly ids: readonly string[];
  /** Where an ID was read. Absent if none were given, and the IDs are positions from 1. */
  readonly locate?: (index: number) => Place;
}

/** What every reader returns: features × samples. */
export interface LabeledMatrix {
  readonly storage: Storage;
  readonly features: Labels;
  readonly samples: Labels;
  /** How it was read, in words. */
  readonly format: string;
  readonly warnings: readonly Warning[];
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

export function positionalLabels(count: number): Labels {
  const ids = new Array<string>(count);
  for (let i = 0; i < count; i++) ids[i] = `${i + 1}`;
  return { ids };
}

export function assertIdCount(found: number, wanted: number, axis: Axis, place: Place): void {
  if (found === wanted) return;
  throw new InputError(
    "ID_COUNT_MISMATCH",
    `There are ${counted(found, `${axis} ID`)} for ${counted(wanted, axis === "feature" ? "row" : "column")}.`,
    "Give one ID for each, with no header. Features are rows and samples are columns.",
    place,
  );
}

export function sameIds(a: readonly string[], b: readonly string[]): boolean {
  return a === b || (a.length === b.length && a.every((id, i) => id === b[i]));
}

/** Refuses IDs that are empty, repeated, or would not survive being written one to a line. */
export function assertUsableIds({ ids, locate }: Labels, axis: Axis): void {
  if (!locate) return;
  const bad = ids.findIndex((id) => id === "" || /\p{Cc}/u.test(id));
  if (bad >= 0) {
    const problem = ids[bad] ? `${quoted(ids[bad])} holds a control character` : "is empty";
    throw new InputError("BAD_ID", `The ${axis} ID ${problem}.`, `Name each ${axis}.`, locate(bad));
  }
  const seen = new Set<string>();
  const repeat = ids.findIndex((id, i) => seen.add(id).size === i);
  if (repeat < 0) return;
  const { line, column } = locate(ids.indexOf(ids[repeat]));
  const first = describePlace({ line, column });
  throw new InputError(
    "DUPLICATE_ID",
    `The ${axis} ID ${quoted(ids[repeat])} occurs twice${first && `, first at ${first}`}.`,
    "Rename, merge or remove one of the two.",
    locate(repeat),
  );
}
