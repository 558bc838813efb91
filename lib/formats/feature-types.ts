/* A single-cell file may hold several types of feature, such as genes and antibodies. Each becomes a block. */

import { InputError } from "../core/errors.js";
import { allIndices, indicesWhere } from "../core/vector.js";
import { optionName, quoted } from "../core/words.js";
import type { SparseStorage } from "../native/addon.js";
import type { LabeledMatrix, Labels } from "./labeled-matrix.js";
import { describeSparse } from "./sparse.js";

/** Leaves room in a block's name for that of its file. */
const LONGEST_PART = 32;

export interface Annotation {
  readonly samples: Labels;
  /** By type of feature, in the order of their first rows. */
  readonly groups: readonly { type: string; features: Labels; members: Int32Array }[];
  /** For each of the file's rows, its place once the rows are grouped by type. */
  readonly rowOf: Int32Array;
}

/** `types` has one entry for each feature. Without it, they form one group. */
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

/** Those of the wanted types. A file of one type is taken as it is. */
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
