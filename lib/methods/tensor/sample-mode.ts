/* The sample mode of a tensor: how many components it keeps, and their basis. */

import { InputError } from "../../core/errors.js";
import type { Run } from "../../core/run.js";
import { range, sum } from "../../core/vector.js";
import { counted, optionName } from "../../core/words.js";
import { type Eigen, eigen, numericalRank } from "../../linalg/eigen.js";
import { gramEigen } from "../../linalg/gram-eigen.js";
import { Matrix } from "../../linalg/matrix.js";
import { gram, multiply } from "../../linalg/multiply.js";
import { type Scatter, scatterOf } from "../../prepare/scatter.js";
import { signsOf, withSigns } from "../decomposition.js";
import type { PreparedBlocks } from "../method.js";
import { type Count, countOf } from "../rank/count.js";
import { canWeigh, SampleWeights } from "../rank/sample-weights.js";
import { largestDimension, onlyNoise, type RankEvidence } from "../rank/spectrum.js";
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
}

export interface SampleReduction extends Scattered {
  readonly evidence: RankEvidence;
  readonly sampleWeights?: readonly number[];
  /** Its eigenvalues are sums of squares. */
  readonly mode: ReducedMode;
}

/** So many leading vectors cost little more than none. */
const USUAL_COMPONENTS = 32;

export async function reduceSamples(
  prepared: Scattered,
  settings: TensorSettings,
  run: Run,
): Promise<SampleReduction> {
  const { blocks, scatter, sampleIds } = prepared;
  const pooled = Matrix.sum(scatter.within);
  const usual = Math.min(USUAL_COMPONENTS, sampleIds.length >> 2);
  const leading = (matrix: Matrix, count: number): Promise<Eigen> =>
    gramEigen(
      matrix,
      blocks.length * scatter.features,
      run.quiet(),
      Math.min(Math.max(count, usual), sampleIds.length),
    );
  // Side by side, since each takes one thread. So the vectors are found before they are counted.
  const steps = [
    () => count(prepared, settings, run),
    () => leading(pooled, settings.components ?? 1),
  ];
  const [{ evidence, joint }, early] = (await run.map(
    steps,
    (step): Promise<Count | Eigen> => step(),
  )) as [Count, Eigen];
  const components = settings.components ?? countedComponents(evidence, pooled, early, settings);
  assertWithinRank(components, early.values);

  const weights = canWeigh(settings) ? SampleWeights.of(joint, components) : undefined;
  if (!weights) {
    const found = components <= early.vectors.columns ? early : await leading(pooled, components);
    return { ...prepared, evidence, mode: leadingOf(found, components) };
  }
  const ready = await restandardized(prepared, weights, run.stage("weighing samples"));
  const weighted = await weights.gram(Matrix.sum(ready.scatter.within), run);
  const mode = await weightedMode(await leading(weighted, components), components, weights, run);
  return { ...ready, evidence, sampleWeights: weights.toArray(), mode };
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

/** The count is of centred features. In others their mean profile is one more direction, which the paper overlooks. */
function countedComponents(
  evidence: RankEvidence,
  pooled: Matrix,
  { values }: Eigen,
  { normalize, rankRule }: TensorSettings,
): number {
  const sources = largestDimension(evidence);
  if (sources === 0) throw onlyNoise("RMT");
  const mayHaveProfile = normalize === "none" && rankRule === "bulk";
  const hasProfile = mayHaveProfile && sum(pooled.data) / pooled.rows > values[sources];
  return Math.min(sources + +hasProfile, numericalRank(values));
}

async function restandardized(
  prepared: Scattered,
  weights: SampleWeights,
  run: Run,
): Promise<Scattered> {
  const blocks = await weights.restandardized(prepared.blocks, run.part(0, 2));
  if (!blocks) return prepared;
  const xs = blocks.map(({ x }) => x);
  return { ...prepared, blocks, scatter: await scatterOf(xs, run.part(1, 2)) };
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

function assertWithinRank(components: number, eigenvalues: Float64Array): void {
  const rank = numericalRank(eigenvalues);
  if (components <= rank) return;
  throw new InputError(
    "RANK_EXCEEDED",
    `${components} components are more than the data's rank, which is ${rank} for these ${counted(eigenvalues.length, "sample")}.`,
    `Set ${optionName("components")} to ${rank} or fewer. If the features' levels dwarf their variation over samples, set ${optionName("normalize")} to "center".`,
  );
}
