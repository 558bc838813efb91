/* What Cell Ranger puts beside a Matrix Market file: features.tsv or genes.tsv, and barcodes.tsv. */

import { readdir } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { InputError } from "../core/errors.js";

import type { Run } from "../core/run.js";
import { examples, optionName, quoted } from "../core/words.js";
import { allIndices, indicesWhere } from "../linalg/vector.js";
import type { SparseStorage } from "../native/addon.js";
import { readLabelsBeside } from "./id-files.js";
import {
  type Axis,
  assertIdCount,
  type LabeledMatrix,
  type Labels,
  labelsFrom,
} from "./labeled-matrix.js";

import { describeSparse, type Shape } from "./sparse.js";
import { readWholeText } from "./whole-text.js";

const MATRIX_NAME = /matrix\.mtx(\.gz)?$/i;
/** Leaves room in a block's name for that of its file. */
const LONGEST_PART = 32;

export interface Annotation {
  readonly samples: Labels;
  /** By type of feature, in the order of their first rows. */
  readonly groups: readonly { type: string; features: Labels; members: Int32Array }[];
  /** For each of the file's rows, its place once the rows are grouped by type. */
  readonly rowOf: Int32Array;
}

interface Listing {
  readonly labels: Labels;
  /** Each row's third cell. */
  readonly types?: readonly string[];
}

export async function matrixFileIn(folder: string): Promise<string> {
  const found = (await readdir(folder)).filter((name) => MATRIX_NAME.test(name) && name[0] !== ".");
  if (found.length === 1) return join(folder, found[0]);
  throw new InputError(
    "UNSUPPORTED_FORMAT",
    found.length === 0
      ? "It is a folder without a matrix.mtx."
      : `It holds several matrices: ${examples(found)}.`,
    "Give the path of one file, or of a Cell Ranger folder such as filtered_feature_bc_matrix.",
    { file: folder },
  );
}

/** Without Cell Ranger's files, the IDs come from the lists that a .npy would have. */
export async function readAnnotation(
  file: string,
  [rows, columns]: Shape,
  run: Run,
): Promise<Annotation> {
  const features = await readListing(file, /^(features|genes)\.tsv(\.gz)?$/i, "feature", rows, run);
  const { labels: samples } = await readListing(
    file,
    /^barcodes\.tsv(\.gz)?$/i,
    "sample",
    columns,
    run,
  );
  return { samples, ...groupByType(features.labels, features.types) };
}

/** `types` has each feature's. */
export function groupByType(
  labels: Labels,
  types: readonly string[] | undefined,
): Omit<Annotation, "samples"> {
  const rows = labels.ids.length;
  const rowOf = allIndices(rows);
  if (!types) return { groups: [{ type: "", features: labels, members: rowOf }], rowOf };

  let placed = 0;
  const groups = Array.from(new Set(types), (type) => {
    const members = indicesWhere(rows, (i) => types[i] === type);
    for (const i of members) rowOf[i] = placed++;
    return {
      type,
      members,
      features: { ids: labels.ids.pick(members), locate: (i: number) => labels.locate(members[i]) },
    };
  });
  return { groups, rowOf };
}

async function readListing(
  matrixFile: string,
  name: RegExp,
  axis: Axis,
  count: number,
  run: Run,
): Promise<Listing> {
  const prefix = basename(matrixFile).replace(MATRIX_NAME, "");
  const siblings = MATRIX_NAME.test(matrixFile) ? await readdir(dirname(matrixFile)) : [];
  const sibling = siblings.find(
    (own) => own.startsWith(prefix) && name.test(own.slice(prefix.length)),
  );
  if (!sibling) return { labels: await readLabelsBeside(matrixFile, axis, count) };

  const file = join(dirname(matrixFile), sibling);
  const rows = (await readWholeText(file, run))
    .split("\n")
    .map((text, i) => ({ line: i + 1, cells: text.split("\t").map((cell) => cell.trim()) }))
    .filter(({ cells }) => cells.some(Boolean));
  assertIdCount(rows.length, count, axis, { file });
  const ids = rows.map(({ cells }) => cells[0]);
  return {
    labels: labelsFrom(ids, axis, (i) => ({ file, line: rows[i].line })),
    types: rows.map(({ cells }) => cells[2] ?? ""),
  };
}

/** The blocks share the arrays of the whole, whose rows are grouped by type. */
export function splitByType(
  whole: SparseStorage,
  { groups, samples }: Annotation,
  kind: string,
): Omit<LabeledMatrix, "warnings">[] {
  const parts = partNames(groups.map(({ type }) => type));
  let end = 0;
  return groups.map(({ features }, g) => {
    const rows = features.ids.length;
    end += rows;
    const storage = { ...whole, rows, pointers: whole.pointers.subarray(end - rows, end + 1) };
    return {
      storage,
      features,
      samples,
      format: describeSparse(kind, storage),
      ...(groups.length > 1 && { part: parts[g] }),
    };
  });
}

function partName(type: string): string {
  const words = type.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? ["other"];
  return Array.from(words.join("-")).slice(0, LONGEST_PART).join("").replace(/-$/, "");
}

/** Types that would get the same name are numbered. */
export function partNames(types: readonly string[]): string[] {
  const names = new Set<string>();
  for (const type of types) {
    let name = partName(type);
    const stem = Array.from(name)
      .slice(0, LONGEST_PART - 4)
      .join("");
    for (let n = 2; names.has(name); n++) name = partName(`${stem}-${n}`);
    names.add(name);
  }
  return Array.from(names);
}

/** A file of one type is taken as it is. */
export function ofTypes<Part extends { readonly part?: string }>(
  matrices: Part[],
  types: readonly string[] | undefined,
  file: string,
): Part[] {
  if (!types?.length || matrices.length === 1) return matrices;
  const parts = matrices.map(({ part = "" }) => part);
  const wanted = types.map(partName);
  const unknown = wanted.find((part) => !parts.includes(part));
  if (!unknown) return matrices.filter((_, i) => wanted.includes(parts[i]));
  const remedy = `Set ${optionName("featureTypes")} to some of ${parts.join(",")}.`;
  throw new InputError("INVALID_OPTION", `It has no features of type ${quoted(unknown)}.`, remedy, {
    file,
  });
}
