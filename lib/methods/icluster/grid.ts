/* The numbers of clusters and the thresholds to try, and the choice among them. */

import type { Run } from "../../core/run.js";
import { inverseRoot, range, sum } from "../../core/vector.js";
import type { StoppingRule } from "../../linalg/iteration.js";
import { sharingPasses } from "../../prepare/shared-passes.js";
import { PLAIN_STEPS } from "./latent.js";
import {
  factorsUnder,
  type IclusterTrial,
  type Outcome,
  type Point,
  type Problem,
  tryPoint,
} from "./trial.js";

const MOST_CLUSTERS = 6;
const SAMPLES_PER_CLUSTER = 4;
/** Of the threshold at which a factor or a block would lose its last feature. The second set is a fallback. */
const LAMBDA_SHARES = [
  [0.5, 0.25, 0.1],
  [0.03, 0.01, 0.001],
];
/** A factor of fewer features only copies them. Its clusters can be crisp, and say nothing of the rest. */
const FEW_FEATURES = 5;
/** What the weights of the fits that share their passes may take. */
const BATCH_BYTES = 200e6;

/** Numbers of factors, each with the numbers of clusters to look for in them. */
export type Grid = readonly Omit<Point, "lambdas">[];

/**
 * k clusters span k − 1 dimensions. Any single factor splits at 0 with a POD near 0, so two clusters
 * are tried only where there is no second dimension.
 */
export function papersPlan(dimension: number, given?: readonly number[]): Grid {
  const most = Math.min(dimension + 1, MOST_CLUSTERS);
  const counts = given ?? (most < 3 ? [2] : range(most + 1).slice(3));
  return counts.map((clusters) => ({ factors: clusters - 1, counts: [clusters] }));
}

/** The strongest factors are often gradients that all clusters share, so k − 1 of them would miss the clusters' own. */
export function mixturePlan(
  dimension: number,
  samples: number,
  given?: readonly number[],
  components?: number,
): Grid {
  const most = Math.max(2, Math.min(MOST_CLUSTERS, Math.floor(samples / SAMPLES_PER_CLUSTER)));
  const span = given ? Math.max(...given) - 1 : 0;
  const factors = components ?? Math.max(span, Math.min(dimension, MOST_CLUSTERS - 1));
  return [{ factors, counts: given ?? range(most + 1).slice(2) }];
}

/** Tries every pairing briefly, and takes the best to the end. Without `lambdas`, they come from the data. */
export async function searchGrid(
  problem: Problem,
  plan: Grid,
  lambdas: readonly (readonly number[])[] | undefined,
  rule: StoppingRule,
  run: Run,
): Promise<Outcome & { grid: IclusterTrial[] }> {
  const brief = { ...rule, maxIterations: Math.min(PLAIN_STEPS, rule.maxIterations) };
  const grids = lambdas
    ? [plan.flatMap((sizes) => lambdas.map((own) => ({ ...sizes, lambdas: own })))]
    : await gridsFromData(problem, plan, run.stage("thresholds"));
  const brieflyTried: Outcome[] = [];
  const isSingle = grids[0].length === 1 && plan[0].counts.length === 1;
  for (const points of isSingle ? [] : grids) {
    brieflyTried.push(...(await tryAll(problem, points, brief, run.stage("grid"))));
    if (brieflyTried.some(({ trial }) => factorsUnder(FEW_FEATURES, trial) === 0)) break;
  }
  const best = brieflyTried.toSorted((a, b) => compare(a.trial, b.trial)).at(0);
  const [outcome] = best?.trial.converged
    ? [best]
    : await tryAll(problem, [best?.point ?? grids[0][0]], rule, run.stage("fitting"));
  return { ...outcome, grid: brieflyTried.map(({ trial }) => trial) };
}

/** Fewer factors that the lasso has all but emptied come first, and then a lower criterion, or for k-means a lower POD. */
function compare(a: IclusterTrial, b: IclusterTrial): number {
  const fewer = (size: number): number => factorsUnder(size, a) - factorsUnder(size, b);
  return fewer(1) || fewer(FEW_FEATURES) || (a.criterion ?? a.pod) - (b.criterion ?? b.pod);
}

async function tryAll(
  problem: Problem,
  points: readonly Point[],
  rule: StoppingRule,
  run: Run,
): Promise<Outcome[]> {
  const tasks = run
    .sideBySide(points.length)
    .map((part, g) => tryPoint(problem, points[g], rule, part));
  const features = sum(problem.blocks.map(({ squares }) => squares.length));
  const bytes = 8 * features * problem.principal.vectors.columns;
  return (await sharingPasses(tasks, Math.ceil(BATCH_BYTES / bytes), run)).flat();
}

/** The weights start out near the principal components' unit loadings, whose largest entries set the scale. */
async function gridsFromData(
  { blocks, principal }: Problem,
  plan: Grid,
  run: Run,
): Promise<Point[][]> {
  const { values, vectors } = principal;
  const toUnitLoadings = vectors.copy().scaleColumns(values.map(inverseRoot));
  const peaks = await run.mapSerial(blocks, async ({ x }, part) =>
    (await x.times(toUnitLoadings, part)).columnPeaks(),
  );
  const limitsFor = (factors: number): number[] => {
    // The bracket's k − 2 shrinks a weak factor's weights, in the first step and in the later ones.
    const shrinkage = (square: number): number =>
      Math.min(Math.sqrt(square) / factors, square / (square + factors - 1));
    const reached = peaks.map((own) => range(factors).map((j) => own[j] * shrinkage(values[j])));
    const ofFactors = range(factors).map((j) => Math.max(...reached.map((own) => own[j])));
    return reached.map((own) => Math.min(Math.max(...own), ...ofFactors));
  };
  return LAMBDA_SHARES.map((shares) =>
    plan.flatMap((sizes) =>
      shares.map((share) => ({
        ...sizes,
        lambdas: limitsFor(sizes.factors).map((limit) => share * limit),
      })),
    ),
  );
}
