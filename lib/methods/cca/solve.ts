/* CCA: the penalty, the canonical vectors, and their test. */

import type { Warning } from "../../core/errors.js";
import type { Run } from "../../core/run.js";
import { inverseRoot, mean, range, sum } from "../../core/vector.js";
import { counted } from "../../core/words.js";
import { Matrix } from "../../linalg/matrix.js";
import { sharingPasses } from "../../prepare/shared-passes.js";
import { byName, componentNames, signsOf } from "../decomposition.js";
import { assertWithinRank, unconverged } from "../messages.js";
import type { PreparedBlocks, Solution } from "../method.js";
import { countOf } from "../rank/count.js";
import type { RankEvidence } from "../rank/spectrum.js";
import { largestDimension } from "../rank/spectrum.js";
import type { CcaSettings } from "./options.js";
import { type CcaOrientation, matchedFeatures, matchedSamples } from "./orientations.js";
import {
  drawPermutations,
  type PenaltyTrial,
  searchFor,
  TUNING_PERMUTATIONS,
  tune,
} from "./permutations.js";
import { type Significance, significanceWarnings, testSignificance } from "./significance.js";
import { type Canonical, canonicalVectors, startsOf } from "./vectors.js";

export interface CcaDetails extends RankEvidence {
  /** For each component, d: the inner product of its variates after deflation, summed over pairs of blocks. */
  readonly covariances: readonly number[];
  /** For each component, that of its variates, averaged over pairs of blocks. */
  readonly correlations: readonly number[];
  /** By block: for each component, its weights that are not 0. Only under a penalty. */
  readonly nonZero?: Readonly<Record<string, readonly number[]>>;
  /** Unless `permutations` is 0. */
  readonly significance?: Significance;
  /** For `penalty: "auto"`. */
  readonly tuning?: readonly PenaltyTrial[];
}

/** Of each block's penalty, or of none where it is to be tuned. */
export function isPenalizedBy(penalties: readonly number[] | undefined): boolean {
  return penalties?.some((own) => own < 1) ?? true;
}

export async function solveCca(
  prepared: PreparedBlocks,
  settings: CcaSettings,
  given: readonly number[] | undefined,
  run: Run,
): Promise<Solution<CcaDetails>> {
  const { penalty, permutations, seed } = settings;
  const isPenalized = isPenalizedBy(given);
  const bySamples = settings.match === "samples";
  const { blocks } = prepared;

  const { evidence, ofBlocks } = await countOf(prepared, !settings.components, run);
  const needed = settings.components ?? largestDimension(evidence);
  const orientation = await (bySamples
    ? matchedSamples(prepared, isPenalized, needed, ofBlocks, run)
    : matchedFeatures(prepared, run));
  const components =
    settings.components ??
    Math.max(1, Math.min(evidence.jointRmt?.dimension ?? 0, orientation.rank));
  assertWithinRank(components, orientation.rank);
  prepared.assertFits(components);

  const starting = run.stage("cross products");
  const { matching, crossProducts } = await orientation.arrange(undefined, starting.part(0, 2));
  const cross = await crossProducts();
  const starts = await startsOf(cross, components, run.quiet());
  starting.report(1);
  const tuning = given
    ? undefined
    : await tune(
        orientation,
        starts,
        drawPermutations(TUNING_PERMUTATIONS, seed),
        settings.tolerance,
        run.stage("tuning"),
      );
  const penalties = given ?? blocks.map(() => bestOf(tuning ?? []));
  const search = searchFor(orientation, penalties, settings);
  const keepsNoise = bySamples && settings.significanceRule === "largest";
  const draws = drawPermutations(permutations, seed);
  const significance =
    permutations === 0
      ? undefined
      : await testSignificance(
          { orientation, cross, starts, search, draws, keepsNoise },
          settings.significanceRule,
          run.stage("permutations"),
        );
  const [found] = await sharingPasses(
    [canonicalVectors(matching, starts, search, run.stage("components"))],
    1,
    run,
  );

  return {
    componentNames: componentNames("Canonical", components),
    ...(await factorsOf(prepared, orientation, found, bySamples, run.stage("loadings"))),
    options: {
      penalty: typeof penalty === "object" ? byName(blocks, (t) => penalties[t]) : penalties[0],
    },
    convergence: {
      converged: found.every(({ converged }) => converged),
      iterations: sum(found.map(({ iterations }) => iterations)),
    },
    warnings: [
      ...unconvergedOf(found),
      ...significanceWarnings(permutations, settings.significanceRule),
    ],
    details: {
      covariances: found.map(({ covariance }) => covariance),
      correlations: found.map(({ correlation }) => correlation),
      ...(isPenalized && {
        nonZero: byName(blocks, (t) => found.map(({ weights }) => weights[t].rows.length)),
      }),
      ...(significance && { significance }),
      ...(tuning && { tuning }),
      ...evidence,
    },
  };
}

function bestOf(tuning: readonly PenaltyTrial[]): number {
  return tuning.reduce((best, trial) => (trial.z > best.z ? trial : best)).penalty;
}

/** The scores are the mean of the blocks' own, each scaled to mean square 1 so that no block dominates. */
async function factorsOf(
  { blocks, sampleIds }: PreparedBlocks,
  orientation: CcaOrientation,
  found: readonly Canonical[],
  canPredict: boolean,
  run: Run,
): Promise<Pick<Solution<CcaDetails>, "scores" | "blocks" | "varianceExplained">> {
  const solutions = await run.mapSerial(orientation.variables, (count, part, t) =>
    orientation.solutionOf(t, inColumns(found, t, count), part),
  );
  const factors = solutions.map(({ scores }) =>
    scores.columnSquares().map((own) => inverseRoot(own / (sampleIds.length - 1)) / blocks.length),
  );
  const scores = Matrix.sum(solutions.map((own, t) => own.scores.copy().scaleColumns(factors[t])));
  const signs = signsOf(scores);
  return {
    scores: scores.scaleColumns(signs),
    blocks: solutions.map(({ loadings, scores, shares }, t) => ({
      loadings: loadings.scaleColumns(signs),
      scores: scores.scaleColumns(signs),
      varianceExplained: Array.from(shares),
      toScores: canPredict ? Matrix.identity(found.length).scaleColumns(factors[t]) : undefined,
    })),
    varianceExplained: range(found.length).map((k) =>
      mean(solutions.map(({ shares }) => shares[k])),
    ),
  };
}

function inColumns(found: readonly Canonical[], t: number, variables: number): Matrix {
  const columns = new Matrix(variables, found.length);
  for (const [k, { weights }] of found.entries()) {
    const { rows, values } = weights[t];
    for (let i = 0; i < rows.length; i++) columns.data[rows[i] * found.length + k] = values.data[i];
  }
  return columns;
}

function unconvergedOf(found: readonly Canonical[]): Warning[] {
  const k = found.findIndex(({ converged }) => !converged);
  return k < 0 ? [] : [unconverged(`Component ${k + 1}`, counted(found[k].iterations, "step"))];
}
