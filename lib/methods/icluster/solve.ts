/* iCluster: the sparse factors of the best point of a grid, and the clusters in them. */

import { InputError, type Warning, warningOf } from "../../core/errors.js";
import type { Run } from "../../core/run.js";
import { dot, inverseRoot, range, sum } from "../../core/vector.js";
import { counted, optionName } from "../../core/words.js";
import type { Eigen } from "../../linalg/eigen.js";
import { numericalRank } from "../../linalg/eigen.js";
import { Matrix, unitColumns } from "../../linalg/matrix.js";
import { Gram } from "../../prepare/gram.js";
import type { PreparedBlock } from "../../prepare/normalize.js";
import { gramsOf } from "../../prepare/pipeline.js";
import { sharingPasses } from "../../prepare/shared-passes.js";
import { testClusters } from "../../stats/cluster-test.js";
import { idOrder, seededRandom } from "../../stats/random.js";
import { clusterWarnings } from "../clustering.js";
import { componentNames } from "../decomposition.js";
import { unconverged } from "../messages.js";
import type { BlockSolution, PreparedBlocks, Solution } from "../method.js";
import { countOf } from "../rank/count.js";
import { largestDimension, onlyNoise, type RankEvidence } from "../rank/spectrum.js";
import { mixturePlan, papersPlan, searchGrid } from "./grid.js";
import { type CentredBlock, maximization, posteriorCovariance, type Weights } from "./latent.js";
import type { countsGiven, IclusterSettings, lambdasGiven } from "./options.js";
import { factorsUnder, type IclusterTrial } from "./trial.js";

export interface IclusterDetails extends IclusterTrial, RankEvidence {
  /** Where there was a choice: each fit that was tried, after at most 50 steps. */
  readonly grid: readonly IclusterTrial[];
  /** With a mixture: of the test that the samples are one cloud. */
  readonly pValue?: number;
}

export async function solveIcluster(
  prepared: PreparedBlocks,
  settings: IclusterSettings,
  givenCounts: ReturnType<typeof countsGiven>,
  givenLambdas: ReturnType<typeof lambdasGiven>,
  run: Run,
): Promise<Solution<IclusterDetails>> {
  const { blocks, sampleIds } = prepared;
  const isMixture = settings.clustering === "mixture";
  const isEstimated = isMixture ? !settings.components : !givenCounts;
  const { evidence } = await countOf(prepared, isEstimated, run);
  const dimension = largestDimension(evidence);
  if (isMixture && isEstimated && !givenCounts && dimension === 0) throw onlyNoise("RMT");
  const plan = isMixture
    ? mixturePlan(dimension, sampleIds.length, givenCounts, settings.components)
    : papersPlan(dimension, givenCounts);
  const mostFactors = Math.max(...plan.map(({ factors }) => factors));
  const unscaled = await gramsOf(prepared, run);
  const factors = unscaled.map((gram) =>
    settings.blockScaling === "none"
      ? 1
      : inverseRoot(gram.trace / sampleIds.length / gram.features),
  );
  const grams = unscaled.map((gram, t) => gram.scaled(factors[t] ** 2));
  const pooled = Gram.sum(grams);
  const principal = await pooled.eigen(mostFactors, run.quiet());
  assertEnoughDimensions(mostFactors, numericalRank(principal.values));
  prepared.assertFits(mostFactors);

  const centred = await run
    .quiet()
    .mapSerial(blocks, (block, quiet, t) => centredBlock(block, factors[t], quiet));
  const problem = {
    prepared,
    blocks: centred,
    principal: withWholeSpectrum(principal, pooled),
    isMixture,
    starts: settings.starts,
    seed: settings.seed,
  };
  const { point, trial, posterior, clustering, iterations, grid } = await searchGrid(
    problem,
    plan,
    givenLambdas,
    settings,
    run,
  );
  const { converged } = trial;
  const scores = posterior.z.transposed();
  const empty = factorsUnder(1, trial);
  if (empty === scores.columns) throw allEmpty();

  const [weights] = await sharingPasses(
    [maximization(centred, posterior, point.lambdas, true, run.quiet())],
    1,
    run,
  );
  const totals = grams.map((gram) => gram.trace);
  const covariance = await posteriorCovariance(weights, run.quiet());
  const blockFits = await run.mapSerial(blocks, (_block, _, t) =>
    fitOf(centred[t], weights[t], scores, covariance.scaled(factors[t]), grams[t], run),
  );
  const inIdOrder = scores.pickRows(idOrder(sampleIds));
  const pValue = isMixture
    ? await testClusters(inIdOrder, seededRandom(settings.seed), run.quiet())
    : undefined;
  const tried = givenCounts ? undefined : plan.flatMap(({ counts }) => counts);
  return {
    componentNames: componentNames("Factor", scores.columns),
    scores,
    clustering,
    blocks: blockFits,
    varianceExplained: range(scores.columns).map(
      (j) =>
        dot(
          blockFits.map((own) => own.varianceExplained[j]),
          totals,
        ) / sum(totals),
    ),
    options: { clusters: trial.clusters, lambda: trial.lambda },
    convergence: { converged, iterations },
    warnings: [
      ...(pValue ? clusterWarnings(pValue, sampleIds.length, trial.clusters, tried) : []),
      ...(empty > 0 ? [someEmpty(empty, scores.columns)] : []),
      ...(converged ? [] : [unconverged("iCluster", counted(iterations, "step"))]),
    ],
    details: { ...trial, grid, ...(pValue && { pValue }), ...evidence },
  };
}

/** With a value for each sample. Those that were not found share what is left of the trace. */
function withWholeSpectrum({ values, vectors }: Eigen, { trace, features }: Gram): Eigen {
  const rank = Math.min(features, vectors.rows);
  const whole = new Float64Array(vectors.rows).fill(
    (trace - sum(values)) / (rank - values.length),
    values.length,
    rank,
  );
  whole.set(values.subarray(0, whole.length));
  return { values: whole, vectors };
}

async function centredBlock(
  { x, statistics }: PreparedBlock,
  factor: number,
  run: Run,
): Promise<CentredBlock> {
  await run.checkpoint();
  const { normalize, squares = new Float64Array(0) } = statistics;
  const isStandardized = normalize === "standardize";
  return {
    x: await x.scaledRows(new Float64Array(x.rows).fill(factor)).heldIfSmall(run),
    squares: squares.map(
      (own) => factor ** 2 * (isStandardized && own > 0 ? statistics.samples - 1 : own),
    ),
  };
}

async function fitOf(
  { squares }: CentredBlock,
  weights: Weights,
  scores: Matrix,
  toScores: Matrix,
  gram: Gram,
  run: Run,
): Promise<BlockSolution> {
  const loadings = new Matrix(squares.length, scores.columns);
  const noise = squares.map((own) => own / scores.rows);
  await run.inPieces(weights.rows.length, 100, (first, end) => {
    for (let i = first; i < end; i++) {
      loadings.data.set(weights.values.row(i), weights.rows[i] * loadings.columns);
      noise[weights.rows[i]] = weights.noise[i];
    }
  });
  // W's columns have unit length whatever the data's scale, so WZ is no measure of what is explained.
  const directions = unitColumns(scores.copy());
  const along = (await gram.times(directions, run.quiet()))
    .transposed()
    .rowProducts(directions.transposed());
  return {
    loadings,
    varianceExplained: Array.from(along, (own) => own / gram.trace),
    toScores,
    noise,
  };
}

function assertEnoughDimensions(factors: number, rank: number): void {
  if (factors <= rank) return;
  throw new InputError(
    "RANK_EXCEEDED",
    `The fit needs ${factors} factors, and the blocks have ${counted(rank, "dimension")}.`,
    `Set ${optionName("clusters")} to ${rank + 1} or fewer, and ${optionName("components")} to ${rank} or fewer.`,
  );
}

const LAMBDA_HINT = `Lower ${optionName("lambda")}, or leave it out to have it suit the data.`;

function allEmpty(): InputError {
  return new InputError("NO_COMPONENTS", "The lasso leaves no feature in any factor.", LAMBDA_HINT);
}

function someEmpty(empty: number, factors: number): Warning {
  const problem = `The lasso leaves no feature in ${empty} of the ${factors} factors, whose scores and loadings are 0.`;
  const remedy = LAMBDA_HINT;
  return warningOf("EMPTY_FACTORS", problem, remedy);
}
