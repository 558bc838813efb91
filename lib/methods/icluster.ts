import * as v from "valibot";
import { InputError, type Warning } from "../core/errors.js";
import type { Run } from "../core/run.js";
import { dot, inverseRoot, mean, range, sum } from "../core/vector.js";
import { counted, grouped, optionName } from "../core/words.js";
import type { Dataset } from "../dataset/dataset.js";
import { assertFits, type Footprint, gramValues } from "../dataset/footprint.js";
import type { NormalizedBlock } from "../dataset/normalize.js";
import { heldIfSmall, sharingPasses } from "../dataset/shared-passes.js";
import { numericalRank } from "../linalg/eigen.js";
import { gramEigen } from "../linalg/gram-eigen.js";
import { scaled, summed } from "../linalg/large.js";
import { Matrix } from "../linalg/matrix.js";
import { testClusters } from "../stats/cluster-test.js";
import { idOrder, seededRandom } from "../stats/random.js";
import { type Clustering, clusterEvidence, clusterSizes, clusterWarnings } from "./clustering.js";
import {
  type BlockFit,
  blockFit,
  byName,
  componentNames,
  type Decomposition,
  predictorOf,
  provenanceOf,
  recordedOptions,
} from "./decomposition.js";
import { byBlock, numbers, rankEvidence } from "./details.js";
import { mixturePlan, papersPlan, searchGrid } from "./icluster/grid.js";
import { type CentredBlock, maximization, spreadOf, type Weights } from "./icluster/latent.js";
import {
  countsGiven,
  type IclusterOptions,
  iclusterOptions,
  lambdasGiven,
} from "./icluster/options.js";
import { factorsUnder, type IclusterTrial } from "./icluster/trial.js";
import { begin, type Method, TESCHENDORFF } from "./method.js";
import { gramsOf, prepareBlocks, unconverged } from "./multiblock.js";
import { countOf } from "./rank/count.js";
import {
  dimensionRemarks,
  largestDimension,
  onlyNoise,
  type RankEvidence,
} from "./rank/spectrum.js";

export interface IclusterDetails extends IclusterTrial, RankEvidence {
  /** Where there was a choice: each fit that was tried, after at most 50 steps. */
  readonly grid: readonly IclusterTrial[];
  /** With a mixture: of the test that the samples are one cloud. */
  readonly pValue?: number;
}

export type IclusterDecomposition = Decomposition<IclusterDetails> & {
  readonly clustering: Clustering;
};

const trialEntries = {
  clusters: v.number(),
  lambda: byBlock(v.number()),
  pod: v.number(),
  criterion: v.optional(v.number()),
  nonZero: byBlock(numbers),
  converged: v.boolean(),
};

export const iclusterMethod: Method<IclusterDetails> = {
  name: "icluster",
  summary: "iCluster: clusters of samples, from sparse factors that the blocks share",
  title: () => "iCluster",
  citations: [
    "Shen R, Olshen AB, Ladanyi M (2009). Integrative clustering of multiple genomic data types using a joint latent variable model with application to breast and lung cancer subtype analysis. Bioinformatics 25:2906.",
    TESCHENDORFF,
  ],
  examples: ["--clusters 4", "--clusters 2,3,4,5 --lambda 0.05,0.1,0.2"],
  options: iclusterOptions,
  details: v.object({
    ...trialEntries,
    grid: v.array(v.object(trialEntries)),
    pValue: v.optional(v.number()),
    ...rankEvidence,
  }),
  fit: icluster,
  remarks,
};

const FOOTPRINT: Footprint = {
  name: "iCluster",
  values: (shape) => 2 * gramValues(shape) + shape.features * (10 + 18 * shape.components),
};

/** iCluster: sparse factors that all blocks share, and the clusters of samples in them. */
export async function icluster(
  dataset: Dataset,
  options: IclusterOptions = {},
): Promise<IclusterDecomposition> {
  const { settings, run } = begin(iclusterOptions, dataset, options);
  const givenLambdas = lambdasGiven(settings, dataset.blockNames);
  const algorithm = settings.clustering ?? (givenLambdas ? "kmeans" : "mixture");
  const isMixture = algorithm === "mixture";
  const givenCounts = countsGiven(settings, isMixture);
  const prepared = await prepareBlocks(dataset, settings, false, FOOTPRINT, run);
  const { blocks, sampleIds } = prepared;

  assertEnoughSamples(Math.max(...(givenCounts ?? [0])), sampleIds.length);
  const isEstimated = isMixture ? !settings.components : !givenCounts;
  const { evidence } = await countOf(prepared, isEstimated, run);
  const dimension = largestDimension(evidence);
  if (isMixture && isEstimated && !givenCounts && dimension === 0) throw onlyNoise("RMT");
  const plan = isMixture
    ? mixturePlan(dimension, sampleIds.length, givenCounts, settings.components)
    : papersPlan(dimension, givenCounts);
  const mostFactors = Math.max(...plan.map(({ factors }) => factors));
  // The model depends on the data's units. A given λ is meant for those, as in R.
  const blockScaling = settings.blockScaling ?? (givenLambdas ? "none" : "unit-variance");
  const unscaled = await gramsOf(prepared, run);
  const factors = unscaled.map((gram, t) =>
    blockScaling === "none" ? 1 : inverseRoot(mean(gram.diagonal()) / blocks[t].featureIds.length),
  );
  const grams = await run.inTurn(unscaled, (gram, _, t) => scaled(gram, factors[t] ** 2, run));
  const principal = await gramEigen(
    await summed(grams, run),
    sum(blocks.map(({ featureIds }) => featureIds.length)),
    run.quiet(),
    Math.min(mostFactors, sampleIds.length),
  );
  assertEnoughDimensions(mostFactors, numericalRank(principal.values));
  assertFits(prepared, FOOTPRINT, mostFactors, run);

  const centred = await run
    .quiet()
    .inTurn(blocks, (block, quiet, t) => centredBlock(block, factors[t], quiet));
  const problem = {
    prepared,
    blocks: centred,
    principal,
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
  const totals = grams.map((gram) => sum(gram.diagonal()));
  const spread = await spreadOf(weights, run.quiet());
  const blockFits = await run.inTurn(blocks, (block, _, t) =>
    fitOf(block, centred[t], weights[t], scores, spread.scaled(factors[t]).toRows(), grams[t], run),
  );
  const inIdOrder = scores.pickRows(idOrder(sampleIds));
  const pValue = isMixture
    ? await testClusters(inIdOrder, seededRandom(settings.seed), run.quiet())
    : undefined;
  const tried = givenCounts ? undefined : plan.flatMap(({ counts }) => counts);
  return {
    method: "icluster",
    componentNames: componentNames("Factor", scores.columns),
    sampleIds,
    scores,
    clustering,
    blocks: byName(blocks, (t) => blockFits[t]),
    varianceExplained: range(scores.columns).map(
      (j) =>
        dot(
          blockFits.map((own) => own.varianceExplained[j]),
          totals,
        ) / sum(totals),
    ),
    options: {
      ...recordedOptions(settings),
      clusters: trial.clusters,
      components: scores.columns,
      lambda: trial.lambda,
      clustering: algorithm,
      blockScaling,
    },
    ...provenanceOf(prepared),
    convergence: { converged, iterations },
    warnings: [
      ...prepared.warnings,
      ...(pValue ? clusterWarnings(pValue, sampleIds.length, trial.clusters, tried) : []),
      ...(empty > 0 ? [someEmpty(empty, scores.columns)] : []),
      ...(converged ? [] : [unconverged("iCluster", counted(iterations, "step"))]),
    ],
    details: { ...trial, grid, ...(pValue && { pValue }), ...evidence },
  };
}

async function centredBlock(
  { view, squares, statistics }: NormalizedBlock,
  factor: number,
  run: Run,
): Promise<CentredBlock> {
  await run.checkpoint();
  const isStandardized = statistics.normalize === "standardize";
  const scale =
    view.scale?.map((own) => own * factor) ?? new Float64Array(squares.length).fill(factor);
  return {
    view: await heldIfSmall({ ...view, scale }, run),
    squares: squares.map(
      (own) => factor ** 2 * (isStandardized && own > 0 ? statistics.samples - 1 : own),
    ),
  };
}

async function fitOf(
  { source, featureIds, statistics }: NormalizedBlock,
  { squares }: CentredBlock,
  weights: Weights,
  scores: Matrix,
  toScores: number[][],
  gram: Matrix,
  run: Run,
): Promise<BlockFit> {
  const loadings = new Matrix(featureIds.length, scores.columns);
  const noise = squares.map((own) => own / scores.rows);
  await run.inPieces(weights.rows.length, 100, (first, end) => {
    for (let i = first; i < end; i++) {
      loadings.data.set(weights.values.row(i), weights.rows[i] * loadings.columns);
      noise[weights.rows[i]] = weights.noise[i];
    }
  });
  // W's columns have unit length whatever the data's scale, so WZ is no measure of what is explained.
  const directions = scores
    .copy()
    .scaleColumns(scores.columnSquares().map(inverseRoot))
    .transposed();
  const total = sum(gram.diagonal());
  return blockFit(featureIds, {
    loadings,
    varianceExplained: Array.from(
      directions.times(gram).rowProducts(directions),
      (own) => own / total,
    ),
    predictor: { ...predictorOf(source, statistics, toScores), noise },
  });
}

function assertEnoughSamples(clusters: number, samples: number): void {
  if (clusters <= samples) return;
  throw new InputError(
    "RANK_EXCEEDED",
    `${counted(samples, "sample")} cannot make ${clusters} clusters.`,
    `Lower ${optionName("clusters")}.`,
  );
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
  const message = `The lasso leaves no feature in ${empty} of the ${factors} factors, whose scores and loadings are 0. ${LAMBDA_HINT}`;
  return { code: "EMPTY_FACTORS", message };
}

function remarks({ details, clustering }: Decomposition<IclusterDetails>): string[] {
  const { pod, grid, nonZero, lambda, pValue } = details;
  const sizes = clustering ? clusterSizes(clustering) : [];
  const choice = grid.length > 0 ? `, chosen from ${grid.length} fits` : "";
  return [
    ...dimensionRemarks(details),
    `The clusters have ${sizes.map(grouped).join(", ")} samples${choice}. Their POD is ${pod.toFixed(3)}, where 0 is wholly apart.`,
    ...(pValue === undefined ? [] : [clusterEvidence(pValue, sum(sizes))]),
    ...Object.entries(nonZero).map(
      ([name, counts]) =>
        `In ${name}, λ = ${lambda[name].toPrecision(3)} leaves the factors ${counts.map(grouped).join(" / ")} features.`,
    ),
  ];
}
