import * as v from "valibot";
import type { Warning } from "../core/errors.js";
import { anyOf, described, forEachBlock, fraction, oneOf, wholeNumber } from "../core/options.js";
import type { Run } from "../core/run.js";
import { inverseRoot, mean, range, sum } from "../core/vector.js";
import { counted, grouped } from "../core/words.js";
import type { Dataset } from "../dataset/dataset.js";
import { assertFits, type Footprint, gramValues, type Shape } from "../dataset/footprint.js";
import { type Preparation, preparationOptions } from "../dataset/options.js";
import { sharingPasses } from "../dataset/shared-passes.js";
import { Matrix } from "../linalg/matrix.js";
import { type Form, matchedFeatures, matchedSamples } from "./cca/forms.js";
import {
  BATCH_BYTES,
  mismatches,
  type PenaltyTrial,
  type Significance,
  searchFor,
  TUNING_PERMUTATIONS,
  testSignificance,
  tune,
} from "./cca/permutations.js";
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
import { begin, type Method, seedAndControls, TESCHENDORFF } from "./method.js";
import {
  assertSeveralBlocks,
  assertWithinRank,
  dimensionRemarks,
  type PreparedBlocks,
  prepareBlocks,
  type RankEvidence,
  spectraOf,
  unconverged,
} from "./multiblock.js";
import { jointSpectrum } from "./rmt.js";

const share = v.pipe(v.number(), v.gtValue(0), v.maxValue(1));

const ccaOptions = v.strictObject({
  components: described(
    v.optional(wholeNumber(1)),
    "how many to find (default: RMT's joint dimension)",
  ),
  penalty: described(
    v.optional(
      anyOf(
        [share, v.literal("auto"), v.record(v.string(), share)],
        'a number above 0 and up to 1, one for each named block, or "auto"',
        "C|A=C,B=C|auto",
      ),
      1,
    ),
    "1 is plain CCA, and less keeps fewer features; auto chooses by permutation",
  ),
  match: described(
    v.optional(oneOf(["samples", "features"]), "samples"),
    "what the blocks are correlated over",
  ),
  permutations: described(
    v.optional(wholeNumber(0, 100_000), 25),
    "how many for the test of significance; 0 for no test",
  ),
  ...preparationOptions.entries,
  normalize: described(
    v.optional(oneOf(["none", "center", "standardize"])),
    "what to do to each feature first (default: standardize, or none for matched features)",
  ),
  tolerance: described(
    v.optional(fraction(), 1e-6),
    "stop when a step moves the weights by less, in all",
  ),
  maxIterations: described(v.optional(wholeNumber(1), 1000), "the most steps for one component"),
  ...seedAndControls,
});

export type CcaOptions = v.InferInput<typeof ccaOptions>;
type Settings = v.InferOutput<typeof ccaOptions>;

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
  const jointRmt = settings.components ? undefined : await jointSpectrum(prepared.scatters, run);
  const components =
    settings.components ?? Math.max(1, Math.min(jointRmt?.dimension ?? 0, form.rank));
  assertWithinRank(components, form.rank);
  assertFits(prepared, footprint, components, run);

  const starting = run.stage("cross products");
  const { matching, crossProducts } = await form.arrange([], starting.part(0, 2));
  const starts = await startsOf(await crossProducts(), components, run.quiet());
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
  const significance =
    permutations === 0
      ? undefined
      : await testSignificance(
          form,
          components,
          search,
          await mismatches(form, permutations, seed, run),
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
    warnings: [...prepared.warnings, ...unconvergedOf(found)],
    details: {
      covariances: found.map(({ covariance }) => covariance),
      correlations: found.map(({ correlation }) => correlation),
      ...(isPenalized && {
        nonZero: byName(blocks, (t) => found.map(({ weights }) => weights[t].rows.length)),
      }),
      ...(significance && { significance }),
      ...(tuning && { tuning }),
      ...(await spectraOf(prepared, run)),
      ...(jointRmt && { jointRmt }),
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
function normalizationOf({ match, normalize }: Settings): Preparation["normalize"] {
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
    sentences.push(
      `Components that covary more than in any permutation (of ${grouped(significance.permutedCovariances.length)}): ${which}.`,
    );
  }
  return sentences;
}
