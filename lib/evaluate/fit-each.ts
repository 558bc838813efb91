/* Fits each method that suits a dataset. They share their passes. */

import { codeOf, describePlace, InputError } from "../core/errors.js";
import { pickOptions } from "../core/options.js";
import { Run, type RunOptions } from "../core/run.js";
import { contentsOf, type Dataset } from "../dataset/dataset.js";
import { joinById } from "../dataset/join.js";
import type { Side } from "../dataset/match-ids.js";
import type { Preparation } from "../dataset/options.js";
import { preparationOptions } from "../dataset/options.js";
import type { Decomposition } from "../methods/decomposition.js";
import type { MethodName } from "../methods/presets.js";
import { fitPreset, methodPresets } from "../methods/presets.js";
import type { RankRule } from "../methods/rank/spectrum.js";
import { type RmtResult, rmt } from "../methods/rmt.js";
import { withSharedCache } from "../prepare/cache.js";

/** Faults of one method on this data. Any other is the data's own, and ends the comparison. */
const UNSUITED: readonly unknown[] = [
  "NO_COMPONENTS",
  "RANK_EXCEEDED",
  "LIMIT_EXCEEDED",
  "EMPTY_INPUT",
  "NO_VARIANCE",
];

export interface Skipped {
  readonly method: MethodName;
  readonly reason: string;
}

export interface ComparisonSettings extends Partial<Preparation>, RunOptions {
  readonly rankRule: RankRule;
  readonly match?: "features" | "samples";
  readonly seed: number;
}

interface ComparisonRun<Result> {
  readonly rmt: RmtResult;
  /** Of RMT, whose passes the methods use again. */
  readonly seconds: number;
  readonly results: readonly Result[];
  readonly skipped: readonly Skipped[];
  readonly sparedPasses: number;
}

/** Only what `use` makes of a fit is kept, since all their loadings together might not fit into memory. */
export function fitEach<Result>(
  dataset: Dataset,
  names: readonly MethodName[],
  settings: ComparisonSettings,
  use: (name: MethodName, fit: Decomposition, seconds: number) => Promise<Result>,
): Promise<ComparisonRun<Result>> {
  const { rankRule, seed, onProgress } = settings;
  const common = { ...pickOptions(settings, preparationOptions), rankRule };
  const isPublished = rankRule === "paper";
  const run = Run.start(settings);
  /** Announces a method, and gives it controls that report its stages under its name. */
  const enter = (name: string): RunOptions => ({
    ...run.stage(name).controls,
    onProgress:
      onProgress && (({ stage, fraction }) => onProgress({ stage: `${name}: ${stage}`, fraction })),
  });
  return withSharedCache(dataset, async (cache) => {
    const began = performance.now();
    const dimensions = await rmt(dataset, { ...common, ...enter("rmt") });
    const seconds = (performance.now() - began) / 1000;
    const isShared = await sharesFeatures(dataset, run);
    const match = settings.match ?? (isPublished && isShared ? "features" : "samples");

    const [results, skipped]: [Result[], Skipped[]] = [[], []];
    for (const name of names) {
      const { needs, estimatedRanks } = methodPresets[name];
      const lack =
        (needs.twoBlocks && dataset.blockNames.length < 2 && "It needs two blocks.") ||
        ((needs.sharedFeatures === true || (needs.sharedFeatures && match === "features")) &&
          !isShared &&
          "It needs blocks that share most of their features.");
      if (lack) {
        skipped.push({ method: name, reason: lack });
        continue;
      }
      const start = performance.now();
      try {
        const fit = await fitPreset(name, dataset, {
          ...common,
          ...(isPublished && estimatedRanks?.(dimensions.dimension)),
          match,
          seed,
          ...enter(name),
        });
        results.push(await use(name, fit, (performance.now() - start) / 1000));
      } catch (error) {
        if (!UNSUITED.includes(codeOf(error))) throw error;
        // Its remedy would name options that a comparison does not have.
        const { place, problem } = error as InputError;
        const reason = [describePlace(place), problem].filter(Boolean).join(": ");
        skipped.push({ method: name, reason });
      }
    }
    return { rmt: dimensions, seconds, results, skipped, sparedPasses: cache.spared };
  });
}

/** A few IDs in common, as genes and antibodies have, make no tensor. */
export async function sharesFeatures(dataset: Dataset, run: Run): Promise<boolean> {
  const sides = featureSides(dataset);
  const join = await joinById(sides, "feature", run).catch((error: unknown) => {
    if (!(error instanceof InputError)) throw error;
  });
  const sizes = sides.map(({ ids }) => ids.length);
  return (
    join !== undefined &&
    2 * join.ids.length >= Math.min(...sizes) &&
    10 * join.ids.length >= Math.max(...sizes)
  );
}

/** Each block's name and feature IDs. */
export function featureSides(dataset: Dataset): Side[] {
  return contentsOf(dataset).blocks.map(({ name, features: { ids } }) => ({ name, ids }));
}
