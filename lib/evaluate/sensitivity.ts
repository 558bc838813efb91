/* How many known features a fit finds, by the rules of the paper's smoking and mQTL studies. */

import type { RunOptions } from "../core/run.js";
import { range } from "../core/vector.js";
import { findListed } from "../dataset/match-ids.js";
import type { IdList } from "../formats/id-list.js";
import type { BlockLoadings } from "../interpret/block-loadings.js";
import { FitContext } from "../interpret/context.js";
import { oncePerIdList } from "../interpret/locate.js";
import { SIGNIFICANT } from "../interpret/significance.js";
import type { Decomposition } from "../methods/decomposition.js";
import { keptComponents } from "../methods/presets.js";
import { methods } from "../methods/registry.js";
import { binomialUpperTail } from "../stats/distributions.js";

/** The paper's step, for its 22,245 mQTLs. A shorter list gets about as many points. */
const STEP = 500;
const POINTS = 45;

export interface Sensitivity {
  /** From each component in each block. */
  readonly selected: number;
  /** The share of the known features that the best of those holds. */
  readonly max: number;
  /** The share in any that is enriched, by the binomial test with Bonferroni's correction. */
  readonly union: number;
  /** The same two counts, over the features that were selected for them. */
  readonly maxNormalized: number;
  readonly unionNormalized: number;
}

export interface Recovery {
  /** Of the known features, those that any block has. It is the same for every method, whichever of them it could use. */
  readonly known: number;
  /** That of `max` at the last point. */
  readonly best: { readonly component: string; readonly block: string };
  /** Its last point selects as many features as are known. */
  readonly curve: readonly Sensitivity[];
}

export async function recoveryOf(
  fit: Decomposition,
  truth: IdList,
  { known, sources, ...controls }: RunOptions & { known: number; sources: boolean },
): Promise<Recovery> {
  const { sourceTensor, hasProportionalLoadings } = methods[fit.method];
  const context = await FitContext.open(fit, {
    only: keptComponents(fit),
    sources: sources && sourceTensor !== undefined,
    // Such blocks rank the features alike, so one stands for all.
    blocks: hasProportionalLoadings ? Object.keys(fit.blocks).slice(0, 1) : undefined,
    ...controls,
  });
  const listed = await oncePerIdList(context.blocks, async ({ ids }) => {
    const entries = new Map<number, number>();
    await findListed(truth, ids, "feature", (row, entry) => entries.set(row, entry), context.run);
    return { entries, isSelected: new Int32Array(ids.length) };
  });

  const listOf = (block: BlockLoadings): (typeof listed)[number] =>
    listed[context.blocks.indexOf(block)];
  const profiles = (await context.profiles(Math.max(1, known))).filter(
    ({ ranking }) => ranking.rows.length > 0,
  );
  const hits = profiles.map(({ block, ranking }) =>
    ranking.rows.flatMap((row, rank) =>
      listOf(block).entries.has(row) ? { rank, entry: listOf(block).entries.get(row) } : [],
    ),
  );

  const step = Math.min(STEP, Math.ceil(known / POINTS)) || 1;
  const counts = range(Math.max(1, Math.ceil(known / step))).map((i) =>
    Math.min((i + 1) * step, known),
  );
  let best = 0;
  const curve = await context.run.mapSerial(
    counts,
    async (selected, run, point): Promise<Sensitivity> => {
      const union = new Set<number | undefined>();
      let [most, chosen] = [0, 0];
      for (const [i, { block, ranking }] of profiles.entries()) {
        await run.checkpoint();
        const { entries, isSelected } = listOf(block);
        const found = hits[i].filter(({ rank }) => rank < selected);
        const distinct = new Set(found.map(({ entry }) => entry)).size;
        if (distinct > most) [most, best] = [distinct, i];
        const taken = Math.min(selected, ranking.rows.length);
        if (
          binomialUpperTail(found.length, taken, entries.size / block.ids.length) >=
          SIGNIFICANT / profiles.length
        )
          continue;
        for (const { entry } of found) union.add(entry);
        for (let rank = 0; rank < taken; rank++) {
          if (isSelected[ranking.rows[rank]] <= point) chosen++;
          isSelected[ranking.rows[rank]] = point + 1;
        }
      }
      return {
        selected,
        max: most / known || 0,
        union: union.size / known || 0,
        maxNormalized: most / selected || 0,
        unionNormalized: union.size / chosen || 0,
      };
    },
  );
  return {
    known,
    best: { component: profiles[best].component, block: profiles[best].block.name },
    curve,
  };
}
