/* The paper's classes of features: independent of cell type, or specific to some. */

import { InputError } from "../core/errors.js";
import { range } from "../core/vector.js";
import { joinById } from "../dataset/join.js";
import { ABSENT } from "../formats/id-list.js";
import type { Locus } from "../formats/probe-manifest.js";
import { quantile } from "../stats/descriptive.js";
import {
  assertComparesBlocks,
  type FitContext,
  leadingRows,
  mayShareFeatures,
  type Table,
} from "./context.js";
import { forEachSet, type NamedSet, placeSets } from "./sets.js";

/** Quantiles of a component's absolute loadings in one block. */
const STRONG = 0.9;
const WEAK = 0.5;

export interface Specificity extends Partial<Locus> {
  readonly component: string;
  readonly feature: string;
  /** Strong in every block; strong in some and weak in others; or neither. */
  readonly class: "independent" | "specific" | "intermediate";
  readonly strongIn: readonly string[];
  readonly weakIn: readonly string[];
}

/** Classes the features that lead a component in any block and, if there are sets, belong to one. */
export async function specificityOf(
  context: FitContext,
  sets: readonly NamedSet[] | undefined,
  top: number | undefined,
): Promise<Table<Specificity>> {
  const { blocks, components, run } = context;
  assertComparesBlocks(context, "Specificity");
  if (!blocks.every((block) => mayShareFeatures(block, blocks[0]))) {
    throw new InputError(
      "NO_COMMON_FEATURES",
      "The blocks' features have no IDs in common.",
      "Give every block its features' IDs.",
    );
  }
  const join = await joinById(blocks, "feature", run);
  const rowOf = (t: number, shared: number): number => join.indices[t]?.[shared] ?? shared;
  const sharedOf = blocks.map(({ ids }, t) => {
    const places = new Int32Array(ids.length).fill(ABSENT);
    for (let shared = 0; shared < join.ids.length; shared++) places[rowOf(t, shared)] = shared;
    return places;
  });
  const isWanted = sets && (await membership(context, sets));
  const profiles = await context.profiles(top ?? 1);

  const rows = await run.stage("classing").mapSerial(components, async (k, part) => {
    const own = profiles.filter((profile) => profile.k === k);
    const bounds = await part.mapSerial(blocks, async ({ loadings }) => {
      await part.checkpoint();
      const sizes = loadings.column(k);
      for (let i = 0; i < sizes.length; i++) sizes[i] = Math.abs(sizes[i]);
      return { strong: quantile(sizes, STRONG), weak: quantile(sizes, WEAK) };
    });
    part.report(1);
    const leading = own.flatMap((profile, t) =>
      leadingRows(profile, top).map((row) => sharedOf[t][row]),
    );
    return [...new Set(leading)]
      .filter((shared) => shared !== ABSENT && (isWanted?.[rowOf(0, shared)] ?? true))
      .map((shared): Specificity => {
        const where = (test: (size: number, t: number) => boolean): string[] =>
          range(blocks.length)
            .filter((t) => test(Math.abs(blocks[t].loadings.get(rowOf(t, shared), k)), t))
            .map((t) => blocks[t].name);
        const strongIn = where((size, t) => size > bounds[t].strong);
        const weakIn = where((size, t) => size <= bounds[t].weak);
        const isSpecific = strongIn.length > 0 && weakIn.length > 0;
        return {
          component: own[0].component,
          feature: join.ids.at(shared),
          class:
            strongIn.length === blocks.length
              ? "independent"
              : isSpecific
                ? "specific"
                : "intermediate",
          strongIn,
          weakIn,
          ...blocks[0].loci?.at(rowOf(0, shared)),
        };
      });
  });
  return context.table(rows.flat(), join.warnings);
}

/** For each feature of the first block, whether any set holds it. */
async function membership(context: FitContext, sets: readonly NamedSet[]): Promise<Uint8Array> {
  const [first] = context.blocks;
  const { universes } = await placeSets(context, sets, "paper");
  const isMember = new Uint8Array(first.ids.length);
  await forEachSet(universes.get(first) ?? [], isMember.length, context.run, (_, rows) => {
    for (const row of rows) isMember[row] = 1;
  });
  return isMember;
}
