/*
 * Standardising gives the features equal variance, but the bulk rule needs equal noise. Where the
 * difference could pass for a component, they are scaled again, which costs two more passes.
 */

import type { Run } from "../../core/run.js";
import { dot, inverseRoot, mean, range, sum } from "../../core/vector.js";
import { eigen, matrixPower } from "../../linalg/eigen.js";
import type { Matrix } from "../../linalg/matrix.js";
import type { DataMatrix } from "../../prepare/data-matrix.js";
import { gramOf } from "../../prepare/scatter.js";
import type { BulkProblem } from "./bulk.js";
import { type BulkFit, fitBulk } from "./bulk.js";
import { weightsOf } from "./whitening.js";

/** Each of these is a share of the distance from the noise's mean to its edge. */
const HARMLESS = { ofSamples: 0.03, ofOneFeature: 0.15 };
const MOST_RESCALINGS = 3;
/** A feature's noise is at least this share of its variance. */
const LEAST_NOISE = 1e-6;
const BAND_VALUES = 1 << 21;

/** From a standardised block, and its problem, which counts the features that vary. */
export async function fitBulkOfBlock(
  x: DataMatrix,
  problem: BulkProblem,
  run: Run,
): Promise<BulkFit> {
  const { gram, features } = problem;
  const refit = async (variances: Float64Array): Promise<BulkFit> =>
    fitBulk({ ...problem, gram: await gramOf(x.scaledRows(variances.map(inverseRoot)), run) }, run);

  let fit = await fitBulk(problem, run);
  let scales: Float64Array | undefined;
  let assumed: Float64Array = new Float64Array(gram.rows).fill(1);
  for (let round = 0; round < MOST_RESCALINGS && samplesDistort(fit, assumed); round++) {
    assumed = fit.sampleNoise;
    scales = await varianceOverSamples(x, assumed, fit.lost, run);
    fit = await refit(scales);
  }

  const { dimension, upperEdge, noise } = fit.spectrum;
  const harmless = HARMLESS.ofOneFeature * (upperEdge - noise.variance);
  const typical = (fit.gram.trace() / features) * mean(fit.sampleNoise.map((d) => 1 / d));
  if (dimension === 0 || noise.size === 0 || typical < harmless) return fit;
  const left = await noiseOfFeatures(scales ? x.scaledRows(scales.map(inverseRoot)) : x, fit, run);
  const excess = left.reduce((a, b) => Math.max(a, b)) - sum(left) / features;
  return excess < harmless ? fit : refit(left.map((own, i) => own * (scales?.[i] ?? 1)));
}

/** Each feature's sum of squares outside the `lost` directions, with each sample divided by the root of its noise. */
export async function varianceOverSamples(
  x: DataMatrix,
  sampleNoise: Float64Array,
  lost: Matrix,
  run: Run,
): Promise<Float64Array> {
  const w = weightsOf(sampleNoise);
  const b = lost.copy().scaleRows(w);
  const basis = b.times(matrixPower(await eigen(b.transposedTimes(b), run), -0.5)).scaleRows(w);
  const squares = await x.weightedSquares(
    w.map((weight) => weight ** 2),
    run,
  );
  await forEachProjection(x, basis, run, (i, taken) => {
    squares[i] = Math.max(0, squares[i] - sum(taken));
  });
  return squares;
}

/** Whether a variance over samples of this noise is less sure than one over half as many equal ones. */
export function fewSetTheScales(noise: Float64Array): boolean {
  return (2 * sum(noise) ** 2) / dot(noise, noise) < noise.length;
}

/**
 * A noisy sample has too much say in each feature's scale, and that bends the components into weak
 * copies of themselves, of about this size.
 */
function samplesDistort({ sampleNoise, spectrum }: BulkFit, assumed: Float64Array): boolean {
  const { dimension, eigenvalues, upperEdge, noise } = spectrum;
  if (noise.size === 0) return false;
  const ratios = sampleNoise.map((own, j) => own / assumed[j]);
  const total = sum(ratios);
  const shares = ratios.map((ratio) => ratio / total);
  const unevenness = mean(shares.map((share) => (share - 1 / shares.length) ** 2));
  const copy = dimension > 0 ? eigenvalues[0] * unevenness : 0;
  return fewSetTheScales(ratios) || copy > HARMLESS.ofSamples * (upperEdge - noise.variance);
}

/** What the components leave of each feature, were they fitted without it. One that it makes alone then takes nothing. */
async function noiseOfFeatures(x: DataMatrix, fit: BulkFit, run: Run): Promise<Float64Array> {
  const { sampleNoise, lost, vectors, spectrum } = fit;
  const dimensions = vectors.rows - lost.columns;
  const restored = dimensions / (dimensions - vectors.columns);
  const left = await varianceOverSamples(x, sampleNoise, lost, run);
  const basis = vectors.copy().scaleRows(weightsOf(sampleNoise));
  await forEachProjection(x, basis, run, (i, taken) => {
    let leverage = 0;
    for (let k = 0; k < taken.length; k++) leverage += taken[k] / spectrum.eigenvalues[k];
    const residual = (restored * (left[i] - sum(taken))) / (1 - leverage) ** 2;
    left[i] = Math.max(LEAST_NOISE * left[i], Math.min(left[i], residual || 0));
  });
  return left;
}

/** Visits the squares of each row of X·basis. */
async function forEachProjection(
  x: DataMatrix,
  basis: Matrix,
  run: Run,
  visit: (feature: number, squares: Float64Array) => void,
): Promise<void> {
  const height = Math.ceil(BAND_VALUES / Math.max(basis.columns, 32));
  for (const band of range(Math.ceil(x.rows / height))) {
    const projection = await x.rowRange(band * height, height).times(basis, run);
    await run.inPieces(projection.rows, 100 + 8 * basis.columns, (first, end) => {
      const part = projection.rowRange(first, end - first);
      const squares = part.hadamard(part);
      for (let i = 0; i < part.rows; i++) visit(band * height + first + i, squares.row(i));
    });
  }
}
