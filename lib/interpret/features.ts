/* The features that carry each component. */

import { InputError } from "../core/errors.js";
import { groupedBy } from "../core/grouping.js";
import { pairsOf } from "../core/vector.js";
import { examples } from "../core/words.js";
import { findListed } from "../dataset/match-ids.js";
import type { Locus } from "../formats/probe-manifest.js";
import type { Sign } from "../results/ranking.js";
import type { BlockLoadings } from "./block-loadings.js";
import {
  assertComparesBlocks,
  type ComponentLoadings,
  type FitContext,
  mayShareFeatures,
  type Table,
  USUAL_TOP,
} from "./context.js";
import { NOWHERE } from "./loci.js";

interface InBlock {
  readonly component: string;
  readonly block: string;
}

/** It has a locus where a manifest was given. */
export interface RankedFeature extends InBlock, Partial<Locus> {
  readonly rank: number;
  readonly feature: string;
  readonly loading: number;
}

export interface Kurtosis extends InBlock {
  /** Excess kurtosis, which is 0 for normal loadings. Null where they do not vary. */
  readonly kurtosis: number | null;
}

export interface DriverCount extends Kurtosis {
  /** Null where the loadings are sparse, and the count only ran out of those that are not 0. */
  readonly drivers: number | null;
  /** The kurtosis of the other features. */
  readonly remaining: number | null;
}

export interface Drivers extends Table<RankedFeature> {
  readonly counts: readonly DriverCount[];
}

/** A driver of one component in two blocks: the same feature, or features of the same gene. */
export interface CommonDriver extends InBlock {
  readonly feature: string;
  readonly loading: number;
  readonly otherBlock: string;
  readonly otherFeature: string;
  readonly otherLoading: number;
  /** The ID or the gene that they share. */
  readonly shared: string;
}

interface DriverRule {
  readonly kurtosis: number;
  readonly maxDrivers: number;
}

export const PAPERS_RULE: DriverRule = { kurtosis: 1, maxDrivers: USUAL_TOP };

export async function kurtosesOf(context: FitContext): Promise<Table<Kurtosis>> {
  return context.table((await context.profiles(1)).map(kurtosisOf));
}

export async function topFeaturesOf(
  context: FitContext,
  { top, sign }: { top: number; sign?: Sign },
): Promise<Table<RankedFeature>> {
  const profiles = await context.profiles(top, sign);
  return context.table(profiles.flatMap((profile) => describeLeaders(context, profile, top)));
}

/** The largest loadings are removed until the rest look normal. */
export async function driversOf(context: FitContext, rule: DriverRule): Promise<Drivers> {
  const profiles = await context.profiles(rule.maxDrivers);
  const counts = profiles.map((profile) => countDrivers(profile, rule));
  const rows = profiles.flatMap((profile, i) =>
    describeLeaders(context, profile, counts[i].drivers ?? 0),
  );
  const sparse = counts.filter(({ drivers }) => drivers === null);
  const where = examples(sparse.map(({ component, block }) => `${component} in ${block}`));
  const message = `Drivers cannot be counted in ${where}, since the loadings stay far from normal until all that are not 0 are gone. \`features\` lists those.`;
  const warnings = sparse.length > 0 ? [{ code: "SPARSE_LOADINGS", message }] : [];
  return { ...context.table(rows, warnings), counts };
}

export function countDrivers(
  profile: ComponentLoadings,
  { kurtosis, maxDrivers }: DriverRule,
): DriverCount {
  const { rows, kurtoses } = profile.ranking;
  const most = Math.min(maxDrivers, rows.length);
  let drivers = 0;
  while (drivers < most && (kurtoses[drivers] ?? -Infinity) >= kurtosis) drivers++;
  const ranOut = drivers > 0 && kurtoses[drivers] === null;
  return { ...kurtosisOf(profile), drivers: ranOut ? null : drivers, remaining: kurtoses[drivers] };
}

export async function commonDriversOf(
  context: FitContext,
  rule: DriverRule,
): Promise<Table<CommonDriver>> {
  const { blocks, components, fit, run } = context;
  assertComparesBlocks(context, "Finding common drivers");
  const { rows: drivers, warnings } = await driversOf(context, rule);
  const byBlock = blocks.map(({ name }) => drivers.filter(({ block }) => block === name));
  const rows: CommonDriver[] = [];
  let isComparable = false;
  for (const [t, u] of pairsOf(blocks.length)) {
    const byId = await sharesIds(blocks[t], blocks[u], context);
    if (!(byId || blocks[t].loci || blocks[u].loci)) continue;
    isComparable = true;
    for (const k of components) {
      const [own, others] = [t, u].map((b) =>
        byBlock[b]
          .filter(({ component }) => component === fit.componentNames[k])
          .flatMap((driver) => namesOf(driver, byId).map((name) => ({ name, driver }))),
      );
      const othersNamed = groupedBy(others, ({ name }) => name.toLowerCase());
      for (const { name, driver } of own) {
        for (const { driver: other } of othersNamed.get(name.toLowerCase()) ?? [])
          rows.push(paired(driver, other, name));
      }
      await run.checkpoint();
    }
  }
  if (isComparable) return { rows, warnings };
  throw new InputError(
    "NO_COMMON_FEATURES",
    "No two blocks have a feature in common.",
    "Give a `manifest` (--manifest) that names each feature's gene.",
  );
}

async function sharesIds(
  a: BlockLoadings,
  b: BlockLoadings,
  { run }: FitContext,
): Promise<boolean> {
  if (!mayShareFeatures(a, b)) return false;
  let isShared = a.ids.equals(b.ids);
  if (!isShared)
    await findListed(
      a.ids,
      b.ids,
      "feature",
      () => {
        isShared = true;
      },
      run,
    );
  return isShared;
}

/** A feature that the manifest gives no gene may itself be one. */
function namesOf({ feature, genes = [] }: RankedFeature, byId: boolean): readonly string[] {
  return byId || genes.length === 0 ? [feature] : genes;
}

function paired(
  { component, block, feature, loading }: RankedFeature,
  other: RankedFeature,
  shared: string,
): CommonDriver {
  const { block: otherBlock, feature: otherFeature, loading: otherLoading } = other;
  return { component, shared, block, feature, loading, otherBlock, otherFeature, otherLoading };
}

function kurtosisOf({ component, block, ranking }: ComponentLoadings): Kurtosis {
  return { component, block: block.name, kurtosis: ranking.kurtoses[0] };
}

export function describeLeaders(
  { blocks }: FitContext,
  { component, block, ranking }: ComponentLoadings,
  count: number,
): RankedFeature[] {
  const isLocated = blocks.some(({ loci }) => loci);
  return ranking.rows.slice(0, count).map((row, i) => ({
    component,
    block: block.name,
    rank: i + 1,
    feature: block.ids.at(row),
    loading: ranking.loadings[i],
    ...(isLocated && (block.loci?.at(row) ?? NOWHERE)),
  }));
}
