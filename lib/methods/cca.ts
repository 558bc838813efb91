import * as v from "valibot";
import type { Warning } from "../core/errors.js";
import { forEachBlock } from "../core/options.js";
import type { Run } from "../core/run.js";
import { inverseRoot, mean, range, sum } from "../core/vector.js";
import { counted, grouped, percent } from "../core/words.js";
import type { Dataset } from "../dataset/dataset.js";
import { assertFits, type Footprint, gramValues, type Shape } from "../dataset/footprint.js";
import type { Preparation } from "../dataset/options.js";
import { sharingPasses } from "../dataset/shared-passes.js";
import { Matrix } from "../linalg/matrix.js";
import { type Form, matchedFeatures, matchedSamples } from "./cca/forms.js";
import { type CcaOptions, type CcaSettings, ccaOptions } from "./cca/options.js";
import {
  BATCH_BYTES,
  mismatches,
  type PenaltyTrial,
  searchFor,
  TUNING_PERMUTATIONS,
  tune,
} from "./cca/permutations.js";
import {
  LEVEL,
  type Significance,
  significanceWarnings,
  testSignificance,
} from "./cca/significance.js";
import { type Canonical, canonicalVectors, startsOf } from "./cca/vectors.js";
import {
  blockFit,
  byName,
  componentNames,
  type Decomposition,
  predictorOf,
  provenanceOf,
  recordedOptions,
  signsOf,
} from "./decomposition.js";
import { byBlock, numberRows, numbers, rankEvidence } from "./details.js";
import { begin, type Method, TESCHENDORFF } from "./method.js";
import {
  assertSeveralBlocks,
  assertWithinRank,
  type PreparedBlocks,
  prepareBlocks,
  unconverged,
} from "./multiblock.js";
import { countOf } from "./rank/count.js";
import { dimensionRemarks, type RankEvidence } from "./rank/spectrum.js";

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

export type CcaDecomposition = Decomposition<CcaDetails>;

export const ccaMethod: Method<CcaDetails> = {
  name: "cca",
  summary: "canonical correlation analysis, plain or sparse, of two or more blocks",
  title: ({ penalty }) => `${penalty === 1 ? "" : "sparse "}canonical correlation analysis`,
  citations: [
    "Witten DM, Tibshirani R, Hastie T (2009). A penalized matrix decomposition, with applications to sparse principal components and canonical correlation analysis. Biostatistics 10:515.",
    TESCHENDORFF,
  ],
  examples: ["--penalty auto --components 3", "--penalty 0.3 --match features"],
  options: ccaOptions,
  details: v.object({
    covariances: numbers,
    correlations: numbers,
    nonZero: v.optional(byBlock(numbers)),
    significance: v.optional(
      v.object({
        pValues: numbers,
        significant: v.array(v.boolean()),
        permutedCovariances: numberRows,
      }),
    ),
    tuning: v.optional(
      v.array(
        v.object({
          penalty: v.number(),
          correlation: v.number(),
          z: v.number(),
          pValue: v.number(),
        }),
      ),
    ),
    ...rankEvidence,
  }),
  fit: cca,
  remarks,
  // A half's significance is of no interest.
  refitOptions: { permutations: 0 },
};

/** Canonical correlation analysis, plain or sparse: weights for each block whose variates covary the most. */
export async function cca(dataset: Dataset, options: CcaOptions = {}): Promise<CcaDecomposition> {
  const { settings, run } = begin(ccaOptions, dataset, options);
  assertSeveralBlocks(dataset, "CCA");

  const { penalty, permutations, seed } = settings;
  const given =
    penalty === "auto"
      ? undefined
      : forEachBlock("penalty", penalty, dataset.blockNames).map((own) => own ?? 1);
  const isPenalized = given?.some((own) => own < 1) ?? true;
  const bySamples = settings.match === "samples";
  const normalize = normalizationOf(settings);
  const footprint = footprintOf(isPenalized && bySamples);
  const prepared = await prepareBlocks(
    dataset,
    { ...settings, normalize },
    !bySamples,
    footprint,
    run,
  );
  const { blocks, sampleIds } = prepared;

  const form = await (bySamples
    ? matchedSamples(prepared, isPenalized, run)
    : matchedFeatures(prepared, run));
  const { evidence, ofBlocks } = await countOf(prepared, !settings.components, run);
  const components =
    settings.components ?? Math.max(1, Math.min(evidence.jointRmt?.dimension ?? 0, form.rank));
  assertWithinRank(components, form.rank);
  assertFits(prepared, footprint, components, run);

  const starting = run.stage("cross products");
  const { matching, crossProducts } = await form.arrange([], starting.part(0, 2));
  const cross = await crossProducts();
  const starts = await startsOf(cross, components, run.quiet());
  starting.report(1);
  const tuning = given
    ? undefined
    : await tune(
        form,
        starts,
        await mismatches(form, TUNING_PERMUTATIONS, seed, run),
        settings.tolerance,
        run.stage("tuning"),
      );
  const penalties = given ?? blocks.map(() => bestOf(tuning ?? []));
  const search = searchFor(form, penalties, settings);
  const keepsNoise = bySamples && settings.significanceRule === "largest";
  const spreads = keepsNoise
    ? ofBlocks?.map(({ sampleNoise }) => sampleNoise.map(Math.sqrt))
    : undefined;
  const draws = await mismatches(form, permutations, seed, run);
  const significance =
    permutations === 0
      ? undefined
      : await testSignificance(
          { form, cross, starts, search, draws, spreads },
          settings.significanceRule,
          run.stage("permutations"),
        );
  const [found] = await sharingPasses(
    [canonicalVectors(matching, starts, search, run.stage("components"))],
    1,
    run,
  );

  return {
    method: "cca",
    componentNames: componentNames("Canonical", components),
    sampleIds,
    ...(await factorsOf(prepared, form, found, bySamples, run.stage("loadings"))),
    options: {
      ...recordedOptions(settings),
      components,
      normalize,
      penalty: typeof penalty === "object" ? byName(blocks, (t) => penalties[t]) : penalties[0],
    },
    ...provenanceOf(prepared),
    convergence: {
      converged: found.every(({ converged }) => converged),
      iterations: sum(found.map(({ iterations }) => iterations)),
    },
    warnings: [
      ...prepared.warnings,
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

/** Under a penalty, a batch of permuted fits each holds weights over the features. */
function footprintOf(hasBatches: boolean): Footprint {
  const side = ({ blocks, samples }: Shape): number => (blocks > 2 ? blocks : 1) * samples;
  const values = (shape: Shape): number =>
    4 * gramValues(shape) +
    4 * side(shape) ** 2 +
    shape.features * shape.components * 1.5 +
    (hasBatches ? Math.min(BATCH_BYTES / 8, 100 * shape.features) : 0);
  return { name: "CCA", values, side };
}

/** A covariance over the samples centres each feature in any case. */
function normalizationOf({ match, normalize }: CcaSettings): Preparation["normalize"] {
  if (match === "features") return normalize ?? "none";
  return normalize === "none" ? "center" : (normalize ?? "standardize");
}

function bestOf(tuning: readonly PenaltyTrial[]): number {
  return tuning.reduce((best, trial) => (trial.z > best.z ? trial : best)).penalty;
}

/** The scores are the mean of the blocks' own, each scaled to mean square 1 so that no block dominates. */
async function factorsOf(
  { blocks, sampleIds }: PreparedBlocks,
  form: Form,
  found: readonly Canonical[],
  canPredict: boolean,
  run: Run,
): Promise<Pick<Decomposition, "scores" | "blocks" | "varianceExplained">> {
  const solutions = await run.inTurn(form.variables, (count, part, t) =>
    form.solutionOf(t, inColumns(found, t, count), part),
  );
  const factors = solutions.map(({ scores }) =>
    scores.columnSquares().map((own) => inverseRoot(own / (sampleIds.length - 1)) / blocks.length),
  );
  const scores = Matrix.sum(solutions.map((own, t) => own.scores.copy().scaleColumns(factors[t])));
  const signs = signsOf(scores);
  return {
    scores: scores.scaleColumns(signs),
    blocks: byName(blocks, (t) => {
      const { source, featureIds, statistics } = blocks[t];
      const toScores = Matrix.identity(found.length).scaleColumns(factors[t]).toRows();
      return blockFit(featureIds, {
        loadings: solutions[t].loadings.scaleColumns(signs),
        scores: solutions[t].scores.scaleColumns(signs),
        varianceExplained: Array.from(solutions[t].shares),
        ...(canPredict && { predictor: predictorOf(source, statistics, toScores) }),
      });
    }),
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

function remarks({ details, componentNames, options }: Decomposition<CcaDetails>): string[] {
  const { correlations, significance, tuning, nonZero } = details;
  const leading = correlations.slice(0, 5).map((correlation) => correlation.toFixed(3));
  const sentences = [
    ...dimensionRemarks(details),
    `The leading correlations are ${leading.join(", ")}.`,
  ];
  if (tuning)
    sentences.push(`Permutations chose the penalty ${Number(options.penalty).toFixed(3)}.`);
  for (const [name, counts] of Object.entries(nonZero ?? {})) {
    sentences.push(
      `In ${name}, a component has ${counted(Math.round(sum(counts) / counts.length), "weight")} on average.`,
    );
  }
  if (significance) {
    const passed = range(componentNames.length).filter((k) => significance.significant[k]);
    const which = passed.length > 0 ? passed.map((k) => k + 1).join(", ") : "none";
    const count = grouped(significance.permutedCovariances.length);
    sentences.push(
      options.significanceRule === "largest"
        ? `Components that are significant at ${percent(LEVEL)} over all components, by ${count} permutations: ${which}.`
        : `Components that covary more than in any permutation (of ${count}): ${which}.`,
    );
  }
  return sentences;
}
