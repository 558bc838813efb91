/* MCIA: each component is the leading eigenvector of the blocks' scaled Gram matrices, which are then deflated. */

import { InputError, type Warning, warningOf } from "../../core/errors.js";
import type { Run } from "../../core/run.js";
import { dot, sum } from "../../core/vector.js";
import { counted, optionName, quoted } from "../../core/words.js";
import { krylov } from "../../linalg/krylov.js";
import { Matrix } from "../../linalg/matrix.js";
import type { OperatorSum, Solver } from "../../linalg/operator-sum.js";
import { powerIteration } from "../../linalg/power-iteration.js";
import { Gram } from "../../prepare/gram.js";
import type { PreparedBlock } from "../../prepare/normalize.js";
import { assertVaries } from "../../prepare/normalize.js";
import { type Random, seededRandom } from "../../stats/random.js";
import { byName, componentNames } from "../decomposition.js";
import type { BlockSolution, PreparedBlocks, Solution } from "../method.js";
import { countOf } from "../rank/count.js";
import type { Spectrum } from "../rank/spectrum.js";
import {
  type Component,
  extractComponents,
  projectedSolver,
  RESOLUTION,
  withoutEarlierShares,
} from "./components.js";
import { blockSize, scaledSum } from "./grams.js";
import type { MciaSettings } from "./options.js";

const SCALE_HINT = `Less than ${RESOLUTION} of a block's variance counts as none; where scales differ that much, set ${optionName("normalize")} to "standardize".`;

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

/** With `explicit`, the Gram matrices are held; otherwise each product is a pass. */
export async function solveMcia(
  data: PreparedBlocks,
  settings: MciaSettings,
  wanted: number,
  explicit: boolean,
  run: Run,
): Promise<Solution<MciaDetails>> {
  const { blocks } = data;
  const samples = data.sampleIds.length;
  const grams = await run
    .stage("covariance")
    .mapSerial(blocks, ({ x }, part) => Gram.of(x, explicit, part));
  for (const [k, { trace }] of grams.entries()) assertVaries(blocks[k], trace);

  const random = startingValues(settings.seed);
  const solverFor = (operator: OperatorSum): Solver =>
    settings.solver === "nipals"
      ? powerIteration(operator, settings, random)
      : krylov(operator, settings, random, projectedSolver(operator, settings.deflation));
  const sizes = await run.mapSerial(grams, (gram, _, k) =>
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
    .mapSerial(blocks, (block, part, k) =>
      fitOf(block, k, components, unmixing, factors[k], operator.traces[k], part),
    );
  const count = explicit ? await countOf(data, false, run) : undefined;
  const squares = components.map(({ score }) => dot(score, score));
  const converged = [...sizes, ...components].every((step) => step.converged);
  return {
    componentNames: componentNames("Factor", components.length),
    scores: Matrix.fromColumns(components.map(({ score }) => score)),
    blocks: fits,
    varianceExplained: squares.map((x) => x / sum(operator.traces)),
    convergence: { converged, iterations: sum(components.map(({ history }) => history.length)) },
    warnings: [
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

async function fitOf(
  { x }: PreparedBlock,
  k: number,
  components: readonly Component[],
  unmixing: Matrix,
  factor: number,
  trace: number,
  run: Run,
): Promise<BlockSolution> {
  const parts = components.map((component) => component.parts[k]);
  const coefficients = Matrix.fromColumns(parts.map((part) => part.coefficients)).scaled(factor);
  const toScores = unmixing.map((entry, j) => entry * factor * parts[j].weight);
  return {
    loadings: await x.times(coefficients, run),
    scores: Matrix.fromColumns(parts.map(({ score }) => score)),
    varianceExplained: parts.map(({ squares }) => squares / trace),
    toScores,
  };
}

/** Seeded on first use, since a small problem is solved without any. */
function startingValues(seed: number): () => number {
  let generator: Random | undefined;
  return () => {
    generator ??= seededRandom(seed);
    return generator.uniform() - 0.5;
  };
}

export function pastRank(components: number, rank: number): InputError {
  return new InputError(
    "RANK_EXCEEDED",
    `${components} components are more than the blocks have: at most ${rank}.`,
    `Set ${optionName("components")} to ${rank} or fewer. ${SCALE_HINT}`,
  );
}

function rankReached(rank: number): Warning {
  return warningOf(
    "RANK_REACHED",
    `The blocks have only ${counted(rank, "component")}.`,
    SCALE_HINT,
  );
}

function exhaustion(
  { source }: PreparedBlock,
  k: number,
  components: readonly Component[],
): Warning[] {
  const empty = components.filter(({ parts }) => parts[k].weight === 0).length;
  const message = `${quoted(source.name)} has no variance left for ${counted(empty, "component")}, where its weight, scores and loadings are 0.`;
  return empty > 0 ? [{ code: "BLOCK_EXHAUSTED", message }] : [];
}

function unconverged(components: readonly Component[], { maxIterations }: MciaSettings): Warning {
  const first = components.findIndex(({ converged }) => !converged);
  const what = first < 0 ? "A block's largest singular value" : `Component ${first + 1}`;
  return warningOf(
    "NOT_CONVERGED",
    `${what} did not converge within ${counted(maxIterations, "step")}, and all that follows rests on it.`,
    `Raise ${optionName("maxIterations")} or ${optionName("tolerance")}, or leave ${optionName("solver")} at "auto".`,
  );
}
