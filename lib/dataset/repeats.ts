/* Features or samples that occur more than once, merged by the rule that the user gives. */

import type { Run } from "../core/run.js";
import { allIndices, indicesWhere } from "../core/vector.js";
import { counted, examples, quoted } from "../core/words.js";
import { IdList } from "../formats/id-list.js";
import type { Axis } from "../formats/labeled-matrix.js";
import type { View } from "../native/addon.js";
import { isSparse, pickRows, readView } from "../native/storage.js";
import { type Block, narrowed, viewOfBlock } from "./dataset.js";
import { tcgaSampleOf, withoutProbeSuffixes } from "./id-rules.js";
import { denseFrom, type Grouping, sparseFrom, withStorage } from "./rewrite.js";

export const REPEAT_RULES = ["first", "mean", "sum"] as const;

type RepeatRule = (typeof REPEAT_RULES)[number];

/** EPICv2's replicate probes count as repeats, and so do a TCGA sample's aliquots. */
export async function withoutRepeats(
  block: Block,
  axis: Axis,
  rule: RepeatRule | undefined,
  run: Run,
): Promise<Block> {
  const key = `${axis}s` as const;
  const { ids: given, locate } = block[key];
  if (!rule || given.isPositional) return block;
  const ids =
    axis === "feature" ? withoutProbeSuffixes(given) : IdList.of(given.toArray().map(tcgaSampleOf));
  const shortened = { ...block, [key]: { ids, locate } };
  const firsts = await ids.positionsIn(ids, run);
  const leaders = indicesWhere(ids.length, (i) => firsts[i] === i);
  if (leaders.length === ids.length) return shortened;

  const [groupOf, sizes] = [new Int32Array(ids.length), new Int32Array(leaders.length)];
  for (const [group, leader] of leaders.entries()) groupOf[leader] = group;
  for (const [i, leader] of firsts.entries()) {
    groupOf[i] = groupOf[leader];
    sizes[groupOf[i]]++;
  }
  const ofLeaders = narrowed(shortened, axis, leaders);
  const result =
    rule === "first"
      ? ofLeaders
      : { ...(await merged(block, axis, { groupOf, sizes }, rule, run)), [key]: ofLeaders[key] };
  const repeated = leaders.filter((_, group) => sizes[group] > 1);
  const message = `${quoted(block.name)} has ${counted(repeated.length, `${axis} ID`)} more than once, and the ${rule} of each was taken: ${examples(ids.pick(repeated).first(4))}.`;
  return { ...result, warnings: [...block.warnings, { code: "REPEATS_MERGED", message }] };
}

/** The sum or mean of each group, over the values that are present. The labels are left to the caller. */
export async function merged(
  block: Block,
  axis: Axis,
  { groupOf, sizes }: Grouping,
  rule: "sum" | "mean",
  run: Run,
  view: View = viewOfBlock(block),
): Promise<Block> {
  const byRows = axis === "feature";
  if (isSparse(block.storage)) {
    const share = (x: number, i: number, j: number): number =>
      rule === "sum" ? x : x / sizes[groupOf[byRows ? i : j]];
    const grouping = { groupOf, sizes };
    return withStorage(
      block,
      await sparseFrom(
        block,
        byRows ? grouping : undefined,
        byRows ? undefined : grouping,
        run,
        share,
      ),
    );
  }
  const width = block.samples.ids.length;
  const [rows, columns] = byRows
    ? [sizes.length, width]
    : [block.features.ids.length, sizes.length];
  const rowGroups = byRows ? groupOf : allIndices(rows);
  const columnGroups = byRows ? allIndices(width) : groupOf;
  const inOrder = allIndices(rowGroups.length).sort((a, b) => rowGroups[a] - rowGroups[b] || a - b);

  let taken = 0;
  const storage = await denseFrom(block, rows, columns, run, async (first, count) => {
    const start = taken;
    while (taken < inOrder.length && rowGroups[inOrder[taken]] < first + count) taken++;
    const members = inOrder.subarray(start, taken);
    const { data } = await readView(pickRows(view, members), run.quiet());
    const [sums, present] = [new Float64Array(count * columns), new Int32Array(count * columns)];
    for (let i = 0, at = 0; i < members.length; i++) {
      const row = (rowGroups[members[i]] - first) * columns;
      for (let j = 0; j < width; j++, at++) {
        if (Number.isNaN(data[at])) continue;
        sums[row + columnGroups[j]] += data[at];
        present[row + columnGroups[j]]++;
      }
    }
    for (let at = 0; at < sums.length; at++)
      if (rule === "mean" || present[at] === 0) sums[at] /= present[at];
    return sums;
  });
  return withStorage(block, storage);
}
