/* The sample mode of a tensor: how many components it keeps, and their basis. */

import type { Warning } from "../../core/errors.js";
import { InputError, warningOf } from "../../core/errors.js";
import type { Run } from "../../core/run.js";
import { mean, range } from "../../core/vector.js";
import { counted, optionName } from "../../core/words.js";
import { type Eigen, eigen, numericalRank } from "../../linalg/eigen.js";
import type { LeadingEigen } from "../../linalg/lanczos.js";
import type { Matrix } from "../../linalg/matrix.js";
import { gram, multiply } from "../../linalg/multiply.js";
import { Gram } from "../../prepare/gram.js";
import { type Scatter, scatterBetween, scatterOf, wholeMeans } from "../../prepare/scatter.js";
import { signsOf, withSigns } from "../decomposition.js";
import type { PreparedBlocks } from "../method.js";
import { type Count, countOf } from "../rank/count.js";
import { canWeigh, SampleWeights } from "../rank/sample-weights.js";
import { largestDimension, onlyNoise, type RankEvidence } from "../rank/spectrum.js";
import { meanDirection } from "../rank/whitening.js";
import type { TensorSettings } from "./options.js";

export interface ReducedMode {
  /** Of the mode's covariance; decreasing. */
  readonly eigenvalues: Float64Array;
  /** Size × rank: the leading eigenvectors. */
  readonly basis: Matrix;
  /** What the data is multiplied by for its coordinates on the basis. Without weights, the basis itself. */
  readonly dual: Matrix;
}

interface Scattered extends PreparedBlocks {
  readonly scatter: Scatter;
  /** Of each block, with its samples centred. */
  readonly grams: readonly Gram[];
}

export async function scattered(data: PreparedBlocks, run: Run): Promise<Scattered> {
  const xs = data.blocks.map(({ x }) => x);
  const scatter = await (data.hasManySamples ? scatterBetween : scatterOf)(xs, run);
  const grams = xs.map((x, t) =>
    data.hasManySamples
      ? Gram.implicit(x.lessSampleLevels(wholeMeans(scatter.means[t])), scatter.between.get(t, t))
      : Gram.held(scatter.within[t], x.rows),
  );
  return { ...data, scatter, grams };
}

export interface SampleReduction extends Scattered {
  readonly evidence: RankEvidence;
  readonly sampleWeights?: readonly number[];
  /** Its eigenvalues are sums of squares. */
  readonly mode: ReducedMode;
}

/** So many leading vectors cost little more than none. */
const USUAL_COMPONENTS = 32;

/** Its warnings are those of the reduction alone. */
export async function reduceSamples(
  prepared: Scattered,
  settings: TensorSettings,
  run: Run,
): Promise<SampleReduction> {
  const { blocks, sampleIds, hasManySamples } = prepared;
  const pooled = Gram.sum(prepared.grams);
  const usual = Math.max(
    Math.min(USUAL_COMPONENTS, sampleIds.length >> 2),
    settings.components ?? 1,
  );
  // Side by side, since each takes one thread. So a few vectors are found before they are counted.
  const steps = [
    () => count(prepared, settings, run),
    async () => (hasManySamples ? undefined : pooled.eigen(usual, run.quiet())),
  ];
  const [{ evidence, joint }, early] = (await run.map(
    steps,
    (step): Promise<unknown> => step(),
  )) as [Count, LeadingEigen?];
  const sources = settings.components ?? largestDimension(evidence);
  if (sources === 0) throw onlyNoise("RMT");
  prepared.assertFits(Math.min(sources, sampleIds.length));

  // The count is of centred features. In others their mean profile is one more direction, which the paper overlooks.
  const isUncentred = blocks.some(({ statistics }) => statistics.normalize === "none");
  const mayHaveProfile = isUncentred && !settings.components && settings.rankRule === "bulk";
  const most = sources + +mayHaveProfile;
  const stage = hasManySamples ? run.stage("eigenvectors") : run.quiet();
  const found = early && most <= usual ? early : await pooled.eigen(most, stage);
  const hasProfile =
    mayHaveProfile &&
    (await alongMean(pooled, sampleIds.length, run.quiet())) > found.values[sources];
  const rank = numericalRank(found.values);
  const components = settings.components ?? Math.min(sources + +hasProfile, rank);
  if (components > rank) throw pastRank(components, rank, sampleIds.length);

  const weights = canWeigh(settings) ? SampleWeights.of(joint, blocks, components) : undefined;
  if (!weights) {
    const warnings = unresolvedWarnings(found.resolved, components);
    return { ...prepared, evidence, warnings, mode: leadingOf(found, components) };
  }
  const weighing = run.stage("weighing samples");
  const rescaled = await weights.restandardized(blocks, weighing.part(0, 2));
  const ready = rescaled
    ? await scattered({ ...prepared, blocks: rescaled }, weighing.part(1, 2))
    : prepared;
  const weighted = await (await weights.gram(Gram.sum(ready.grams), run)).eigen(
    components,
    run.quiet(),
  );
  const mode = await weightedMode(weighted, components, weights, run);
  return { ...ready, evidence, warnings: [], sampleWeights: weights.toArray(), mode };
}

async function alongMean(gram: Gram, samples: number, run: Run): Promise<number> {
  return mean((await gram.times(meanDirection(samples), run)).data);
}

export function leadingOf({ values, vectors }: Eigen, rank: number): ReducedMode {
  const basis = withSigns(vectors.pickColumns(range(rank)));
  return { eigenvalues: values, basis, dual: basis };
}

/** The paper counts each block alone. Weights need the blocks together even where the count is given. */
function count(data: Scattered, settings: TensorSettings, run: Run): Promise<Count> {
  const isJoint = (settings.rankRule === "bulk" && !settings.components) || canWeigh(settings);
  return countOf({ ...data, centersSamples: true }, isJoint, run);
}

/** The weights choose the subspace. Within it, the axes are again orthonormal and in the order of their variance. */
async function weightedMode(
  { values, vectors }: Eigen,
  rank: number,
  weights: SampleWeights,
  run: Run,
): Promise<ReducedMode> {
  const quiet = run.quiet();
  const kept = vectors.pickColumns(range(rank));
  const lengths = values.map(Math.sqrt);
  const scores = weights.scores(kept).scaleColumns(lengths);
  const coefficients = weights.coefficients(kept).scaleColumns(lengths.map((x) => 1 / x));
  const axes = await eigen(await gram(scores, quiet), quiet);
  const basis = (await multiply(scores, axes.vectors, quiet)).scaleColumns(
    axes.values.map((x) => x ** -0.5),
  );
  const dual = (await multiply(coefficients, axes.vectors, quiet)).scaleColumns(
    axes.values.map(Math.sqrt),
  );
  const signs = signsOf(basis);
  return {
    eigenvalues: values.map((x, k) => axes.values[k] ?? x),
    basis: withSigns(basis, signs),
    dual: withSigns(dual, signs),
  };
}

function pastRank(components: number, rank: number, samples: number): InputError {
  return new InputError(
    "RANK_EXCEEDED",
    `${components} components are more than the data's rank, which is ${rank} for these ${counted(samples, "sample")}.`,
    `Set ${optionName("components")} to ${rank} or fewer. If the features' levels dwarf their variation over samples, set ${optionName("normalize")} to "center".`,
  );
}

function unresolvedWarnings(resolved: number, components: number): Warning[] {
  const problem = `Beyond the first ${resolved}, the sample mode's eigenvalues are nearly equal, as those of noise are, and their vectors were found only roughly.`;
  return resolved < components
    ? [warningOf("NOT_CONVERGED", problem, `Lower ${optionName("components")}.`)]
    : [];
}
