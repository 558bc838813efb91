import * as v from "valibot";
import { InputError, type Warning } from "../core/errors.js";
import { anyOf, described, forEachBlock, fraction, oneOf, wholeNumber } from "../core/options.js";
import type { Run } from "../core/run.js";
import { dot, inverseRoot, mean, range, sum } from "../core/vector.js";
import { counted, grouped, optionName, quoted } from "../core/words.js";
import type { Dataset } from "../dataset/dataset.js";
import { assertFits, type Footprint, gramValues } from "../dataset/footprint.js";
import type { NormalizedBlock } from "../dataset/normalize.js";
import { preparationOptions } from "../dataset/options.js";
import { heldIfSmall, sharingPasses } from "../dataset/shared-passes.js";
import { numericalRank } from "../linalg/eigen.js";
import { gramEigen } from "../linalg/gram-eigen.js";
import { scaled, summed } from "../linalg/large.js";
import { Matrix } from "../linalg/matrix.js";
import {
  type BlockFit,
  blockFit,
  byName,
  type Clustering,
  clusterSizes,
  componentNames,
  type Decomposition,
  predictorOf,
  provenanceOf,
  recordedOptions,
} from "./decomposition.js";
import { byBlock, numbers, rankEvidence } from "./details.js";
import { clusterCounts, searchGrid } from "./icluster/grid.js";
import { type CentredBlock, maximization, spreadOf, type Weights } from "./icluster/latent.js";
import { factorsUnder, type IclusterTrial } from "./icluster/trial.js";
import { begin, type Method, seedAndControls, TESCHENDORFF } from "./method.js";
import {
  dimensionRemarks,
  dimensionsOf,
  gramsOf,
  prepareBlocks,
  type RankEvidence,
  spectraOf,
  unconverged,
} from "./multiblock.js";

const threshold = v.pipe(v.number(), v.finite(), v.minValue(0));
const listOf = (item: v.GenericSchema<number>): v.GenericSchema<number[]> =>
  v.pipe(v.array(item), v.nonEmpty(), v.maxLength(100));

const iclusterOptions = v.strictObject({
  clusters: described(
    v.optional(
      anyOf(
        [wholeNumber(2), listOf(wholeNumber(2))],
        "a whole number from 2 up, or a list of them",
        "K|K,K,K",
      ),
    ),
    "how many, or a list to choose from by POD (default: up to 6, as RMT allows)",
  ),
  components: described(v.optional(wholeNumber(1)), "how many factors: one less than the clusters"),
  lambda: described(
    v.optional(
      anyOf(
        [threshold, listOf(threshold), v.record(v.string(), threshold)],
        "a number from 0 up, a list of them, or one for each block",
        "L|L,L,L|A=L,B=L",
      ),
    ),
    "the lasso's threshold, or a list to choose from by POD (default: three that suit the data)",
  ),
  ...preparationOptions.entries,
  normalize: described(
    v.optional(oneOf(["center", "standardize"]), "center"),
    "what to do to each feature first",
  ),
  blockScaling: described(
    v.optional(oneOf(["unit-variance", "none"])),
    "what to divide each block by (default: to a mean variance of 1, or none if lambda is given)",
  ),
  starts: described(v.optional(wholeNumber(1, 100_000), 100), "random starts of k-means"),
  tolerance: described(
    v.optional(fraction(), 1e-3),
    "stop when a step moves no score by more, or by more of the largest if that is under 1",
  ),
  maxIterations: described(v.optional(wholeNumber(2), 500), "the most steps"),
  ...seedAndControls,
});

export type IclusterOptions = v.InferInput<typeof iclusterOptions>;
type Settings = v.InferOutput<typeof iclusterOptions>;

export interface IclusterDetails extends IclusterTrial, RankEvidence {
  /** Where there was a choice: each fit that was tried, after at most 50 steps. */
  readonly grid: readonly IclusterTrial[];
}

export type IclusterDecomposition = Decomposition<IclusterDetails> & {
  readonly clustering: Clustering;
};

const trialEntries = {
  clusters: v.number(),
  lambda: byBlock(v.number()),
  pod: v.number(),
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
  details: v.object({ ...trialEntries, grid: v.array(v.object(trialEntries)), ...rankEvidence }),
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
  const [givenCounts, givenLambdas] = [
    countsGiven(settings),
    lambdasGiven(settings, dataset.blockNames),
  ];
  const prepared = await prepareBlocks(dataset, settings, false, FOOTPRINT, run);
  const { blocks, sampleIds } = prepared;

  const dimensions = givenCounts ? undefined : await dimensionsOf(prepared, run);
  const counts =
    givenCounts ?? clusterCounts(Math.max(dimensions?.joint ?? 0, ...(dimensions?.ofBlocks ?? [])));
  const mostFactors = Math.max(...counts) - 1;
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
    starts: settings.starts,
    seed: settings.seed,
  };
  const { point, trial, posterior, clustering, iterations, grid } = await searchGrid(
    problem,
    counts,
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
      blockScaling,
    },
    ...provenanceOf(prepared),
    convergence: { converged, iterations },
    warnings: [
      ...prepared.warnings,
      ...(empty > 0 ? [someEmpty(empty, scores.columns)] : []),
      ...(converged ? [] : [unconverged("iCluster", counted(iterations, "step"))]),
    ],
    details: { ...trial, grid, ...(dimensions?.evidence ?? (await spectraOf(prepared, run))) },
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

function countsGiven({ clusters, components }: Settings): number[] | undefined {
  const counts = clusters === undefined ? undefined : [clusters].flat();
  if (components === undefined) return counts;
  if (!counts || counts.every((k) => k === components + 1)) return [components + 1];
  throw new InputError(
    "INVALID_OPTION",
    `${counted(components, "component")} make ${components + 1} clusters, not ${counts.join(" or ")}.`,
    `Give only one of ${optionName("components")} and ${optionName("clusters")}.`,
  );
}

function lambdasGiven({ lambda }: Settings, names: readonly string[]): number[][] | undefined {
  if (lambda === undefined) return undefined;
  return [lambda].flat().map((point) =>
    forEachBlock("lambda", point, names).map((own, t) => {
      if (own !== undefined) return own;
      throw new InputError(
        "INVALID_OPTION",
        `${optionName("lambda")} has no value for ${quoted(names[t])}.`,
        "Name every block, or give one number for all.",
      );
    }),
  );
}

function assertEnoughDimensions(factors: number, rank: number): void {
  if (factors <= rank) return;
  throw new InputError(
    "RANK_EXCEEDED",
    `${factors + 1} clusters need ${factors} factors, and the blocks have ${counted(rank, "dimension")}.`,
    `Set ${optionName("clusters")} to ${rank + 1} or fewer.`,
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
  const { pod, grid, nonZero, lambda } = details;
  const sizes = clustering ? clusterSizes(clustering) : [];
  const choice = grid.length > 0 ? `, chosen from ${grid.length} fits` : "";
  return [
    ...dimensionRemarks(details),
    `The clusters have ${sizes.map(grouped).join(", ")} samples${choice}. Their POD is ${pod.toFixed(3)}, where 0 is wholly apart.`,
    ...Object.entries(nonZero).map(
      ([name, counts]) =>
        `In ${name}, λ = ${lambda[name].toPrecision(3)} leaves the factors ${counts.map(grouped).join(" / ")} features.`,
    ),
  ];
}
