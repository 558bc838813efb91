/* Gene sets and lists of known features, as they fall on each block. */

import { InputError, type Warning } from "../core/errors.js";
import type { Run } from "../core/run.js";
import { counted, examples, optionName, quoted } from "../core/words.js";
import { findListed } from "../dataset/match-ids.js";
import { IdList, tidyId } from "../formats/id-list.js";
import { readSets } from "../formats/lists.js";
import type { BlockFeatures } from "./block-loadings.js";
import { required } from "./context.js";
import { noneShared, oncePerIdList } from "./locate.js";
import type { SetInput, TestRule } from "./options.js";
import type { Universe } from "./universe.js";
import { genesByRow, withoutSharedProbes } from "./universe.js";

export type NamedSet = Exclude<SetInput, string>;

export async function loadSets(
  given: SetInput | readonly SetInput[] | undefined,
  { signal }: Run,
): Promise<NamedSet[]> {
  const sets = new Map<string, NamedSet>();
  for (const input of [required("sets", given, "sets of features")].flat()) {
    const file = typeof input === "string" ? input : undefined;
    for (const set of typeof input === "string" ? await readSets(input, { signal }) : [input]) {
      if (sets.has(set.name)) {
        const problem = `The set ${quoted(set.name)} occurs twice.`;
        throw new InputError("DUPLICATE_ID", problem, "Rename or remove one.", { file });
      }
      sets.set(set.name, set);
    }
  }
  return [...sets.values()];
}

/** For each block, its sets of features, and then its sets of genes. A set is of the kind that finds more of it. */
export async function placeSets(
  { blocks, run }: { blocks: readonly BlockFeatures[]; run: Run },
  sets: readonly NamedSet[],
  testRule: TestRule = "design",
): Promise<{ universes: Map<BlockFeatures, Universe[]>; warnings: Warning[] }> {
  const places = new Map<string, number>();
  const coded = sets.map(
    ({ members }) =>
      new Int32Array(members.map((id) => places.get(id) ?? places.set(id, places.size).size - 1)),
  );
  const vocabulary = IdList.of([...places.keys()].map(tidyId));

  const membersIn = async (names: IdList): Promise<Int32Array[]> => {
    const named = Array.from<number[] | undefined>({ length: vocabulary.length });
    const visit = (place: number, entry: number): void => {
      if (!named[entry]?.push(place)) named[entry] = [place];
    };
    await findListed(vocabulary, names, "feature", visit, run);
    const union = unionOf(named, names.length);
    return coded.map((members) => union(members).slice());
  };
  const all = await oncePerIdList(blocks, async ({ ids, loci, isUnnamed }): Promise<Universe[]> => {
    if (isUnnamed) return [];
    const byId = await membersIn(ids);
    const needsGenes = byId.some(({ length }, s) => 2 * length < coded[s].length);
    const genes = (needsGenes && loci?.genes()) || new Map<string, number[]>();
    const geneNames = IdList.of([...genes.keys()]);
    const byGene = await membersIn(geneNames);
    const kept = (members: Int32Array[], suits: (s: number) => boolean): Universe["sets"] =>
      sets.flatMap(({ name }, s) =>
        members[s].length > 0 && suits(s) ? { name, members: members[s] } : [],
      );
    const rowsOf = [...genes.values()];
    const ofGenes = {
      names: geneNames,
      rowsOf,
      genesOf: genesByRow(rowsOf, ids.length),
      sets: kept(byGene, (s) => byId[s].length < byGene[s].length),
    };
    return [
      { names: ids, sets: kept(byId, (s) => byId[s].length >= byGene[s].length) },
      testRule === "paper" ? ofGenes : withoutSharedProbes(ofGenes),
    ].filter((universe) => universe.sets.length > 0);
  });

  const strangers = blocks.filter((_, t) => all[t].length === 0);
  if (strangers.length === blocks.length) {
    const remedy = `Use the features' IDs in ${optionName("sets")}, or give a ${optionName("manifest")} that names their genes.`;
    throw noneShared(blocks, vocabulary, remedy);
  }
  const placed = new Set(all.flat().flatMap((universe) => universe.sets.map(({ name }) => name)));
  const unplaced = sets.map(({ name }) => name).filter((name) => !placed.has(name));
  return {
    universes: new Map(blocks.map((block, t) => [block, all[t]])),
    warnings: [
      ...strangers.map(
        ({ name }) => `No set has a feature of ${quoted(name)}, so that block was not tested.`,
      ),
      ...(unplaced.length > 0
        ? [
            `${counted(unplaced.length, "set")} with no feature of the data went untested: ${examples(unplaced)}.`,
          ]
        : []),
    ].map((message) => ({ code: "SETS_SKIPPED", message })),
  };
}

/** Visits each set as rows of the block, whatever its members name. The rows are valid during the visit. */
export async function forEachSet(
  universes: readonly Universe[],
  features: number,
  run: Run,
  visit: (name: string, rows: Int32Array) => void,
): Promise<void> {
  for (const { sets, rowsOf } of universes) {
    const union = rowsOf && unionOf(rowsOf, features);
    await run.inPieces(sets.length, 20_000, (first, end) => {
      for (const { name, members } of sets.slice(first, end))
        visit(name, union?.(members) ?? members);
    });
  }
}

/** Joins any choice of these lists of numbers under `size`, without repeats. Each result overwrites the last. */
function unionOf(
  lists: readonly (readonly number[] | undefined)[],
  size: number,
): (chosen: Int32Array) => Int32Array {
  const starts = new Int32Array(lists.length + 1);
  for (let i = 0; i < lists.length; i++) starts[i + 1] = starts[i] + (lists[i]?.length ?? 0);
  const all = new Int32Array(starts[lists.length]);
  for (const [i, list] of lists.entries()) if (list) all.set(list, starts[i]);
  const [lastSeen, found] = [new Int32Array(size), new Int32Array(size)];
  let turns = 0;
  return (chosen) => {
    const turn = ++turns;
    let count = 0;
    for (let i = 0; i < chosen.length; i++) {
      for (let at = starts[chosen[i]], end = starts[chosen[i] + 1]; at < end; at++) {
        const member = all[at];
        if (lastSeen[member] !== turn) found[count++] = member;
        lastSeen[member] = turn;
      }
    }
    return found.subarray(0, count);
  };
}
