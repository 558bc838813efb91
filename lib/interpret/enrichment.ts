/* Whether a component's leading features, or their genes, gather in a set. */

import type { Run } from "../core/run.js";
import type { Sign } from "../results/ranking.js";
import { conditionalOddsRatio, type FourfoldTable, fisherPValue, oddsOf } from "../stats/fisher.js";
import type { Strata } from "../stats/strata.js";
import { chancesOf, sumOver } from "../stats/strata.js";
import type { BlockFeatures } from "./block-loadings.js";
import { type FitContext, leadingRows } from "./context.js";
import type { TestRule } from "./options.js";
import { forEachSet, type NamedSet, placeSets } from "./sets.js";
import { type Tested, type Tests, testsOf } from "./significance.js";
import type { Universe } from "./universe.js";
import { strataOf } from "./variability.js";

const NONE: readonly string[] = Object.freeze([]);

export interface Overlap extends Tested {
  readonly component: string;
  readonly block: string;
  /** The leading units that are in the set or on the chromosome, and how many chance would put there. */
  readonly overlap: number;
  readonly expected: number;
  /** The counts of leading units, of the set's, and of all that were analysed. */
  readonly top: number;
  readonly size: number;
  readonly universe: number;
}

export interface Enrichment extends Overlap {
  readonly set: string;
  /** The conditional maximum-likelihood estimate, over the odds ratio that chance would give. */
  readonly oddsRatio: number;
  /** The leading features of the overlap, largest loading first. */
  readonly features: readonly string[];
  /** What was counted. A gene leads if any of its features does. */
  readonly unit: "feature" | "gene";
  /** Those of the overlap, where a manifest names them. */
  readonly genes: readonly string[];
}

export interface Leading {
  readonly top?: number;
  readonly sign?: Sign;
  readonly maxQ?: number;
  readonly testRule?: TestRule;
}

type Settings = Leading & { readonly alternative?: "greater" | "two-sided" };

/** Features that were picked from a block, under a name. */
export interface Picked {
  readonly component: string;
  readonly block: BlockFeatures;
  /** The strongest first. */
  readonly rows: readonly number[];
  /** What made its features, or with `rowsOf` its genes, likely to be picked. */
  readonly strata: (rowsOf: Universe["rowsOf"]) => Strata[];
}

export async function enrichmentOf(
  context: FitContext,
  sets: readonly NamedSet[],
  settings: Settings,
): Promise<Tests<Enrichment>> {
  const { top, sign, maxQ, testRule } = settings;
  const { universes, warnings } = await placeSets(context, sets, testRule);
  const picks = (await context.profiles(top ?? 1, sign)).map(
    (profile): Picked => ({
      ...profile,
      rows: leadingRows(profile, top),
      strata: (rowsOf) => (testRule === "paper" ? [] : strataOf(context.fit, profile, rowsOf)),
    }),
  );
  const rows = await overlapsOf(picks, universes, settings, context.run);
  return testsOf(context, rows, ({ set }) => set, { maxQ, warnings });
}

/** Fisher's exact test, against what units of the same strata would give. The q-values are left to the caller. */
export async function overlapsOf(
  picks: readonly Picked[],
  universes: ReadonlyMap<BlockFeatures, readonly Universe[]>,
  settings: Settings,
  run: Run,
): Promise<Enrichment[]> {
  const tasks = [...new Set([...universes.values()].flat())].map((universe) => ({
    universe,
    own: picks.filter(({ block }) => universes.get(block)?.includes(universe)),
  }));
  const rows = await run.stage("enrichment").mapSerial(tasks, async ({ universe, own }, part) => {
    const genesOf = settings.testRule === "paper" ? undefined : universe.genesOf;
    const unitsOf = genesOf ?? ((row: number): number[] => [row]);
    const wanted = own.flatMap(({ rows }) => rows.flatMap(unitsOf));
    const count = genesOf ? universe.names.length : own[0].block.ids.length;
    const counted = genesOf ? { ...universe, rowsOf: undefined } : universe;
    const placed = {
      ...(await setsByUnit(counted, wanted, count, part)),
      count,
      unitsOf,
      genesOf,
    };
    const test = tester(settings);
    return part.mapSerial(own, async (picked, step) => {
      await step.checkpoint();
      step.report(1);
      return overlapsWith(picked, universe, placed, test);
    });
  });
  return rows.flat(2);
}

interface PlacedSets {
  /** Each set's count of units. */
  readonly sizes: readonly number[];
  /** For each unit that was asked for, the sets that hold it. */
  readonly setsOf: ReadonlyMap<number, readonly number[]>;
}

interface Units extends PlacedSets {
  readonly count: number;
  readonly unitsOf: (row: number) => readonly number[];
  /** Where the units are genes. */
  readonly genesOf: Universe["genesOf"];
}

function overlapsWith(
  { block, component, rows, strata: strataFor }: Picked,
  universe: Universe,
  { count, sizes, setsOf, unitsOf, genesOf }: Units,
  test: ReturnType<typeof tester>,
): Enrichment[] {
  const leading = new Set(rows.flatMap(unitsOf));
  const top = leading.size;
  if (top === 0) return [];

  const [features, genes] = [0, 1].map(() => sizes.map((): readonly string[] => NONE));
  const add = (lists: (readonly string[])[], s: number, name: string): void => {
    if (lists[s] === NONE) lists[s] = [name];
    else if (!lists[s].includes(name)) (lists[s] as string[]).push(name);
  };
  for (const row of rows) {
    const id = block.ids.at(row);
    for (const unit of unitsOf(row)) {
      const names = genesOf ? [universe.names.at(unit)] : (block.loci?.at(row).genes ?? []);
      for (const s of setsOf.get(unit) ?? []) {
        if (features[s] === NONE) features[s] = [id];
        else if (features[s].at(-1) !== id) (features[s] as string[]).push(id);
        for (const name of names) add(genes, s, name);
      }
    }
  }

  const strata = strataFor(universe.rowsOf);
  const chances = strata.length > 0 ? chancesOf(leading, strata) : undefined;
  return universe.sets.map(({ name, members }, s): Enrichment => {
    const [overlap, size] = [(genesOf ? genes : features)[s].length, sizes[s]];
    const stratified = chances && sumOver(members, chances);
    const { oddsRatio, pValue } = test(overlap, top, size, count, stratified);
    return {
      component,
      block: block.name,
      set: name,
      overlap,
      expected: stratified ?? (top * size) / count,
      top,
      size,
      universe: count,
      oddsRatio,
      pValue,
      qValue: 1,
      features: features[s],
      unit: genesOf ? "gene" : "feature",
      genes: genes[s],
    };
  });
}

/** Without `expected`, every unit is as likely to lead. */
function tester({ alternative = "greater" }: Settings) {
  // Thousands of sets make only a few different tables.
  const known = new Map<number, { oddsRatio: number; pValue?: number }[][]>();
  return (
    overlap: number,
    top: number,
    size: number,
    universe: number,
    expected: number | undefined,
  ): { oddsRatio: number; pValue: number } => {
    const tableAt = (a: number): FourfoldTable => [a, top - a, size - a, universe - top - size + a];
    const table = tableAt(overlap);
    const bySize = known.get(top) ?? known.set(top, []).get(top) ?? [];
    bySize[size] ??= [];
    bySize[size][overlap] ??= { oddsRatio: conditionalOddsRatio(table) };
    const plain = bySize[size][overlap];
    if (expected === undefined) {
      plain.pValue ??= fisherPValue(table, alternative);
      return { oddsRatio: plain.oddsRatio, pValue: plain.pValue };
    }
    const odds = oddsOf(tableAt(expected));
    // The strata alone then decide the overlap.
    if (!(odds > 0 && odds < Infinity)) return { oddsRatio: 1, pValue: 1 };
    return { oddsRatio: plain.oddsRatio / odds, pValue: fisherPValue(table, alternative, odds) };
  };
}

async function setsByUnit(
  universe: Universe,
  units: readonly number[],
  count: number,
  run: Run,
): Promise<PlacedSets> {
  const isWanted = new Uint8Array(count);
  for (const unit of units) isWanted[unit] = 1;
  const setsOf = new Map(units.map((unit): [number, number[]] => [unit, []]));
  const sizes: number[] = [];
  await forEachSet([universe], count, run, (_, members) => {
    for (let i = 0; i < members.length; i++)
      if (isWanted[members[i]]) setsOf.get(members[i])?.push(sizes.length);
    sizes.push(members.length);
  });
  return { sizes, setsOf };
}
