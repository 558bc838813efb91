/* The paper's rules for how well a method recovers the features of the simulation's joint source. */

import { groupedBy } from "../core/grouping.js";
import type { RunOptions } from "../core/run.js";
import { sum } from "../core/vector.js";
import { type ComponentLoadings, FitContext } from "../interpret/context.js";
import type { Decomposition } from "../methods/decomposition.js";
import { keptComponents } from "../methods/presets.js";
import { methods } from "../methods/registry.js";
import type { Simulation } from "./simulation.js";

export interface Score {
  readonly sensitivity: number;
  readonly specificity: number;
}

interface Tally {
  readonly selected: number;
  readonly found: number;
}

export async function scoreOf(
  fit: Decomposition,
  { model, truth: [joint] }: Simulation,
  controls: RunOptions,
): Promise<Score> {
  const context = await FitContext.open(fit, { only: keptComponents(fit), ...controls });
  const profiles = await context.profiles(2 * model.drivers, "absolute", 2 * model.drivers);
  const planted = new Map(
    Object.entries(joint.blocks).map(([name, { features }]) => [name, new Set(features)]),
  );
  const isPlanted = ({ block }: ComponentLoadings, row: number): boolean =>
    planted.get(block.name)?.has(block.ids.at(row)) ?? false;
  const tally = (profile: ComponentLoadings): Tally => {
    const rows = profile.ranking.rows.slice(0, model.drivers);
    return { selected: rows.length, found: rows.filter((row) => isPlanted(profile, row)).length };
  };
  const best = (tallies: readonly Tally[]): Tally =>
    tallies.reduce((a, b) => (b.found > a.found ? b : a));
  const groups = (keyOf: (profile: ComponentLoadings) => string): Tally[][] =>
    [...groupedBy(profiles, keyOf).values()].map((own) => own.map(tally));

  const method = methods[fit.method];
  const pooled = method.jointComponent?.(fit);
  const { selected, found } = pooled
    ? stacked(profiles, pooled, 2 * model.drivers, isPlanted)
    : method.hasProportionalLoadings
      ? // One factor over the features serves both blocks, so each block's features may have a component of their own.
        total(groups(({ block }) => block.name).map(best))
      : best(groups(({ component }) => component).map(total));
  const [positives, negatives] = [2 * model.drivers, 2 * (model.features - model.drivers)];
  return { sensitivity: found / positives, specificity: 1 - (selected - found) / negatives };
}

function total(tallies: readonly Tally[]): Tally {
  return {
    selected: sum(tallies.map(({ selected }) => selected)),
    found: sum(tallies.map(({ found }) => found)),
  };
}

/** JIVE ranks both blocks' features together, in the joint component and on the scale that it was fitted on. */
function stacked(
  profiles: readonly ComponentLoadings[],
  { index, scales }: { index: number; scales: Readonly<Record<string, number>> },
  count: number,
  isPlanted: (profile: ComponentLoadings, row: number) => boolean,
): Tally {
  const leading = profiles
    .filter(({ k }) => k === index)
    .flatMap((profile) =>
      profile.ranking.rows.map((row, rank) => ({
        size: Math.abs(profile.ranking.loadings[rank]) / scales[profile.block.name],
        isFound: isPlanted(profile, row),
      })),
    )
    .sort((a, b) => b.size - a.size)
    .slice(0, count);
  return { selected: leading.length, found: leading.filter(({ isFound }) => isFound).length };
}
