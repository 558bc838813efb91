/* Features or samples that occur more than once, merged by the rule that the user gives. */

import type { Run } from "../core/run.js";
import { counted, examples, quoted } from "../core/words.js";
import { IdList } from "../formats/id-list.js";
import type { Axis } from "../formats/labeled-matrix.js";
import { indicesWhere } from "../linalg/vector.js";
import { type Block, narrowed } from "./dataset.js";
import { tcgaSampleOf, withoutProbeSuffixes } from "./id-rules.js";
import { merged } from "./rewrite.js";

export const REPEAT_RULES = ["first", "mean", "sum"] as const;

export type RepeatRule = (typeof REPEAT_RULES)[number];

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
