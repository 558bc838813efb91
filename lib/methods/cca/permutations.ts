/* Refits with the observations mismatched, and the choice of the penalty by them. */

import type { Run } from "../../core/run.js";
import { mean, range, sum } from "../../core/vector.js";
import type { StoppingRule } from "../../linalg/iteration.js";
import type { Matrix } from "../../linalg/matrix.js";
import { sharingPasses, type Task } from "../../prepare/shared-passes.js";
import { standardDeviation } from "../../stats/descriptive.js";
import type { Chooser } from "../../stats/random.js";
import { seededRandom } from "../../stats/random.js";
import { UNMOVED } from "../../stats/shuffle.js";
import type { CcaOrientation } from "./orientations.js";
import { Thresholder } from "./threshold.js";
import { canonicalVectors, type Search } from "./vectors.js";

/** PMA's settings. */
export const TUNING_PERMUTATIONS = 25;
const TUNING_STEPS = 3;
const PENALTIES = range(10).map((i) => 0.1 + (0.6 * i) / 9);
/** Keeps a null distribution that is very tight from deciding alone. */
const SPREAD_FLOOR = 0.05;

/** What the fits that share their passes may hold between them. */
export const BATCH_BYTES = 480e6;
const MOST_AT_ONCE = 64;

export interface PenaltyTrial {
  readonly penalty: number;
  /** Of the first component. */
  readonly correlation: number;
  /** How far that stands above the permutations'. The largest is chosen. */
  readonly z: number;
  readonly pValue: number;
}

/** Gives the same random numbers at each call. */
export type Draw = () => Chooser;

export function drawPermutations(count: number, seed: number): Draw[] {
  const seeds = seededRandom(seed);
  return range(count)
    .map(() => seeds.below(2 ** 31))
    .map((own) => () => seededRandom(own));
}

/** The matched blocks too are tested without what a protected column kept of the batches, where noise is magnified. */
export function matchedFirst(draws: readonly Draw[]): Draw[] {
  return [() => UNMOVED, ...draws];
}

/** A penalty c bounds the L1 norm of p unit weights by c√p, so 1 is no bound. */
export function searchFor(
  orientation: CcaOrientation,
  penalties: readonly number[],
  rule: StoppingRule,
  thresholder = new Thresholder(Math.max(...orientation.variables)),
): Search {
  const bounds = penalties.map((penalty, t) =>
    penalty < 1 ? penalty * Math.sqrt(orientation.variables[t]) : Infinity,
  );
  return {
    tolerance: rule.tolerance,
    maxIterations: rule.maxIterations,
    bounds,
    thresholder,
    projects: orientation.projects,
  };
}

/** Every fit begins from `starts`, the observed data's. */
export async function tune(
  orientation: CcaOrientation,
  starts: readonly Matrix[],
  draws: readonly Draw[],
  tolerance: number,
  run: Run,
): Promise<PenaltyTrial[]> {
  const first = starts.map((own) => own.rowRange(0, 1));
  const thresholder = new Thresholder(Math.max(...orientation.variables));
  const rule = { tolerance, maxIterations: TUNING_STEPS };
  const searches = PENALTIES.map((penalty) =>
    searchFor(
      orientation,
      starts.map(() => penalty),
      rule,
      thresholder,
    ),
  );
  const arrangements = await run
    .part(0, 2)
    .mapSerial(matchedFirst(draws), (draw, part) => orientation.arrange(draw(), part));

  const parts = run.part(1, 2).sideBySide(searches.length * arrangements.length);
  const tasks = searches.flatMap((search, s) =>
    arrangements.map(async function* ({ matching }, a): Task<number> {
      const [{ correlation }] = yield* canonicalVectors(
        matching,
        first,
        search,
        parts[s * arrangements.length + a],
      );
      return correlation;
    }),
  );
  const correlations = await sharingPasses(
    tasks,
    batchSize(orientation, searches[searches.length - 1], 2),
    run,
  );
  return PENALTIES.map((penalty, s) => {
    const [correlation, ...nulls] = correlations.slice(
      s * arrangements.length,
      (s + 1) * arrangements.length,
    );
    const z =
      (fisher(correlation) - mean(nulls.map(fisher))) /
      (standardDeviation(nulls.map(fisher)) + SPREAD_FLOOR);
    return { penalty, correlation, z, pValue: pValueOf(correlation, nulls) };
  });
}

/** How many fits may share their passes at once. */
export function batchSize(
  { variables }: CcaOrientation,
  { bounds }: Search,
  vectors: number,
): number {
  // A bound b leaves up to about 2b² weights, each a value and an index.
  const weights = sum(variables.map((count, t) => Math.min(count, 2 * bounds[t] ** 2)));
  const bytes = 8 * Math.max(...variables) + 12 * weights * vectors;
  return Math.min(Math.ceil(BATCH_BYTES / bytes), MOST_AT_ONCE);
}

/** Rounding must not break a tie. */
export function pValueOf(observed: number, nulls: readonly number[]): number {
  const asLarge = nulls.filter((value) => value >= observed - 1e-12 * Math.abs(observed));
  return (1 + asLarge.length) / (1 + nulls.length);
}

/** Fisher's z, finite even for a perfect correlation. */
function fisher(correlation: number): number {
  const limit = 1 - 1e-12;
  return Math.atanh(Math.max(-limit, Math.min(limit, correlation)));
}
