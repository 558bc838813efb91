import * as v from "valibot";
import { InputError, type Warning } from "../core/errors.js";
import { described, fraction, oneOf, wholeNumber } from "../core/options.js";
import type { Run } from "../core/run.js";
import { dot, sum } from "../core/vector.js";
import { counted, optionName, quoted } from "../core/words.js";
import type { Dataset } from "../dataset/dataset.js";
import { assertFits, type Footprint, gramValues, type Shape } from "../dataset/footprint.js";
import { complete } from "../dataset/missing.js";
import { type NormalizedBlock, normalized } from "../dataset/normalize.js";
import { type BlockScatter, times } from "../dataset/passes.js";
import { select } from "../dataset/selection.js";
import { krylov } from "../linalg/krylov.js";
import { Matrix } from "../linalg/matrix.js";
import type { OperatorSum, Solver } from "../linalg/operator-sum.js";
import { powerIteration } from "../linalg/power-iteration.js";
import { type Random, seededRandom } from "../stats/random.js";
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
import { byBlock, numberRows, numbers, rankEvidence } from "./details.js";
import {
  type Component,
  extractComponents,
  foresight,
  RESOLUTION,
  withoutEarlierShares,
} from "./mcia/components.js";
import { BLOCK_SCALINGS, blockGram, blockSize, scaledSum } from "./mcia/grams.js";
import { begin, dataOptions, type Method, seedAndControls } from "./method.js";
import { spectraOf } from "./rank/count.js";
import type { Spectrum } from "./rank/spectrum.js";

const DEFAULT_COMPONENTS = 10;
/** Up to here, one pass to the Gram matrices costs less than a Krylov method's many passes. */
const FEW_SAMPLES = 600;
const SCALE_HINT = `Less than ${RESOLUTION} of a block's variance counts as none; where scales differ that much, set ${optionName("normalize")} to "standardize".`;

const mciaOptions = v.strictObject({
  components: described(
    v.optional(wholeNumber(1)),
    `how many to find (default: ${DEFAULT_COMPONENTS}, or the data's rank if that is less)`,
  ),
  ...dataOptions,
  normalize: described(
    v.optional(oneOf(["colprofile", "center", "standardize"]), "colprofile"),
    "what to do to each feature first",
  ),
  blockScaling: described(
    v.optional(oneOf(BLOCK_SCALINGS), "unit-variance"),
    "what to divide each block by",
  ),
  deflation: described(
    v.optional(oneOf(["block", "global"]), "block"),
    "block for MCIA, global for CPCA",
  ),
  solver: described(
    v.optional(oneOf(["auto", "gram", "krylov", "nipals"]), "auto"),
    "nipals is the paper's iteration; the others reach its result sooner",
  ),
  tolerance: described(
    v.optional(fraction(), 1e-9),
    "stop when a step would turn the scores by less",
  ),
  maxIterations: described(v.optional(wholeNumber(1), 10_000), "the most steps for one component"),
  ...seedAndControls,
});

export type MciaOptions = v.InferInput<typeof mciaOptions>;
type Settings = v.InferOutput<typeof mciaOptions>;

export interface MciaDetails {
  /** The variance of each global score. */
  readonly eigenvalues: readonly number[];
  /** By block: its weight in each global score. The squares add up to 1 over the blocks. */
  readonly blockWeights: Readonly<Record<string, readonly number[]>>;
  /** By block: its variance once normalised and scaled. */
  readonly blockVariances: Readonly<Record<string, number>>;
  /** For each component, the relative residual of each iteration. */
  readonly history: readonly (readonly number[])[];
  /** By block, where the solver formed its Gram matrix. */
  readonly rmt?: Readonly<Record<string, Spectrum>>;
}

export type MciaDecomposition = Decomposition<MciaDetails>;

export const mciaMethod: Method<MciaDetails> = {
  name: "mcia",
  summary: "multiple co-inertia analysis, or consensus PCA: blocks with different features",
  title: ({ deflation }) =>
    deflation === "global" ? "consensus PCA" : "multiple co-inertia analysis",
  variant: ({ deflation }) => `${deflation} deflation`,
  citations: [
    "Mattessich M, Reyna J, Aron E, Ay F, Kilmer M, Kleinstein SH, Konstorum A. nipalsMCIA: flexible multi-block dimensionality reduction in R via non-linear iterative partial least squares.",
    "Hanafi M, Kohler A, Qannari EM (2011). Connections between multiple co-inertia analysis and consensus principal component analysis. Chemometrics and Intelligent Laboratory Systems 106:37.",
  ],
  examples: ["--deflation global --normalize standardize", "--components 20 --block-scaling none"],
  options: mciaOptions,
  details: v.object({
    eigenvalues: numbers,
    blockWeights: byBlock(numbers),
    blockVariances: byBlock(v.number()),
    history: numberRows,
    rmt: v.optional(rankEvidence.rmt),
  }),
  fit: mcia,
  whyNoSpectrum:
    "With this many samples, only the leading eigenvalues are computed, so there is no spectrum to set against noise.",
};

/** Multiple co-inertia analysis, or consensus PCA, of blocks with any features, dense or sparse. */
export async function mcia(
  dataset: Dataset,
  options: MciaOptions = {},
): Promise<MciaDecomposition> {
  const { settings, run } = begin(mciaOptions, dataset, options);
  const selection = await select(dataset, false, run);
  const { sampleIds } = selection;
  const samples = sampleIds.length;
  const wanted = settings.components ?? Math.min(DEFAULT_COMPONENTS, samples - 1);
  const explicit =
    settings.solver === "gram" || (settings.solver !== "krylov" && samples <= FEW_SAMPLES);
  if (wanted >= samples) throw pastRank(wanted, samples - 1);
  assertFits(selection, footprintOf(explicit), wanted, run);

  const completed = await complete(selection, settings, run);
  const blocks = await run.inTurn(completed.blocks, (block) =>
    normalized(block, settings.normalize, run),
  );
  const grams = await run
    .stage("covariance")
    .inTurn(blocks, (block, part) => blockGram(block, explicit, part));

  const random = startingValues(settings.seed);
  const solverFor = (operator: OperatorSum): Solver =>
    settings.solver === "nipals"
      ? powerIteration(operator, settings, random)
      : krylov(operator, settings, random, foresight(operator, settings.deflation));
  const sizes = await run.inTurn(grams, (gram, _, k) =>
    blockSize(settings.blockScaling, gram, blocks[k], solverFor, run),
  );
  const factors = sizes.map(({ size }) => 1 / size);
  const operator = scaledSum(grams, factors, samples);
  const components = await extractComponents(
    operator,
    solverFor(operator),
    wanted,
    settings.deflation,
    run.stage("components"),
  );
  if (components.length < (settings.components ?? 1)) throw pastRank(wanted, components.length);

  const unmixing = withoutEarlierShares(components, settings.deflation);
  const fits = await run
    .stage("loadings")
    .inTurn(blocks, (block, part, k) =>
      fitOf(block, k, components, unmixing, factors[k], operator.traces[k], part),
    );
  const scatters = (): Promise<BlockScatter[]> =>
    Promise.all(grams.flatMap(({ scatter }) => scatter?.(run.quiet()) ?? []));
  const count = explicit ? await spectraOf({ ...settings, blocks, scatters }, run) : undefined;
  const squares = components.map(({ score }) => dot(score, score));
  const converged = [...sizes, ...components].every((step) => step.converged);
  return {
    method: "mcia",
    componentNames: componentNames("Factor", components.length),
    sampleIds,
    scores: Matrix.fromColumns(components.map(({ score }) => score)),
    blocks: byName(blocks, (k) => fits[k]),
    varianceExplained: squares.map((x) => x / sum(operator.traces)),
    options: { ...recordedOptions(settings), components: components.length },
    ...provenanceOf(completed),
    convergence: { converged, iterations: sum(components.map(({ history }) => history.length)) },
    warnings: [
      ...completed.warnings,
      ...blocks.flatMap((block, k) => exhaustion(block, k, components)),
      ...(components.length < wanted ? [rankReached(components.length)] : []),
      ...(converged ? [] : [unconverged(components, settings)]),
    ],
    details: {
      eigenvalues: squares.map((x) => x / (samples - 1)),
      blockWeights: byName(blocks, (k) => components.map(({ parts }) => parts[k].weight)),
      blockVariances: byName(blocks, (k) => operator.traces[k] / (samples - 1)),
      history: components.map(({ history }) => history),
      ...count?.evidence,
    },
  };
}

/** By block: its loadings times its weights. Stacked, each component's have unit length. */
export function globalLoadings({ blocks, details }: MciaDecomposition): Record<string, Matrix> {
  return Object.fromEntries(
    Object.entries(blocks).map(([name, { loadings }]) => [
      name,
      loadings.map((x, _, j) => x * details.blockWeights[name][j]),
    ]),
  );
}

async function fitOf(
  { source, view, featureIds, statistics }: NormalizedBlock,
  k: number,
  components: readonly Component[],
  unmixing: Matrix,
  factor: number,
  trace: number,
  run: Run,
): Promise<BlockFit> {
  const parts = components.map((component) => component.parts[k]);
  const coefficients = Matrix.fromColumns(parts.map((part) => part.coefficients)).scaled(factor);
  const toScores = unmixing.map((x, j) => x * factor * parts[j].weight);
  return blockFit(featureIds, {
    loadings: await times(view, coefficients, run),
    scores: Matrix.fromColumns(parts.map(({ score }) => score)),
    varianceExplained: parts.map(({ squares }) => squares / trace),
    predictor: predictorOf(source, statistics, toScores.toRows()),
  });
}

/** Seeded on first use, since a small problem is solved without any. */
function startingValues(seed: number): () => number {
  let generator: Random | undefined;
  return () => {
    generator ??= seededRandom(seed);
    return generator.uniform() - 0.5;
  };
}

function footprintOf(explicit: boolean): Footprint {
  // For each block, a component takes about ten vectors over the samples, and the solver a hundred.
  const values = (shape: Shape): number =>
    (explicit ? 1.3 * gramValues(shape) : 0) +
    shape.features * shape.components +
    shape.samples * (shape.blocks + 1) * (10 * shape.components + 100);
  return { name: "MCIA", values, side: ({ samples }) => (explicit ? samples : 0) };
}

function pastRank(components: number, rank: number): InputError {
  return new InputError(
    "RANK_EXCEEDED",
    `${components} components are more than the blocks have: at most ${rank}.`,
    `Set ${optionName("components")} to ${rank} or fewer. ${SCALE_HINT}`,
  );
}

function rankReached(rank: number): Warning {
  return {
    code: "RANK_REACHED",
    message: `The blocks have only ${counted(rank, "component")}. ${SCALE_HINT}`,
  };
}

function exhaustion(
  { source }: NormalizedBlock,
  k: number,
  components: readonly Component[],
): Warning[] {
  const empty = components.filter(({ parts }) => parts[k].weight === 0).length;
  const message = `${quoted(source.name)} has no variance left for ${counted(empty, "component")}, where its weight, scores and loadings are 0.`;
  return empty > 0 ? [{ code: "BLOCK_EXHAUSTED", message }] : [];
}

function unconverged(components: readonly Component[], { maxIterations }: Settings): Warning {
  const first = components.findIndex(({ converged }) => !converged);
  const what = first < 0 ? "A block's largest singular value" : `Component ${first + 1}`;
  return {
    code: "NOT_CONVERGED",
    message: `${what} did not converge within ${counted(maxIterations, "step")}, and all that follows rests on it. Raise ${optionName("maxIterations")} or ${optionName("tolerance")}, or leave ${optionName("solver")} at "auto".`,
  };
}
