/* The count of Teschendorff et al. 2018, which takes all features and samples to be equally noisy. */

import type { Run } from "../../core/run.js";
import { mean, sum } from "../../core/vector.js";
import { gramEigen } from "../../linalg/gram-eigen.js";
import { Matrix } from "../../linalg/matrix.js";
import { multiply } from "../../linalg/multiply.js";
import { type BlockScatter, wholeMeans } from "../../prepare/scatter.js";
import type { Spectrum } from "./spectrum.js";

type Centred = Omit<BlockScatter, "means">;

/** Centring leaves about this share of a variance as rounding error. */
const ROUNDING = 1e-13;

/** The spectrum of a block with its features centred and then its samples standardised. */
export async function papersSpectrum(
  { within, features }: Centred,
  lost: number,
  run: Run,
): Promise<Spectrum> {
  const correlations = await sampleCorrelations(within[0], (features - 1) / features, run.quiet());
  const { values } = await gramEigen(correlations, features, run, 0);
  return papersCount(values, features, correlations.rows, lost);
}

/** Batches that were regressed out leave the same variance in fewer dimensions: `lost` counts them, and the mean. */
export function papersCount(values: Float64Array, p: number, n: number, lost: number): Spectrum {
  const variance = (((p - 1) * n) / (p * n - 1)) * ((n - 1) / (n - lost));
  const upperEdge = variance * (1 + Math.sqrt((n - lost + 1) / p)) ** 2;
  return {
    dimension: values.filter((value) => value > upperEdge).length,
    upperEdge,
    eigenvalues: Array.from(values, (value) => Math.max(value, 0)),
  };
}

/** H·S·H, with H the centring matrix, is the scatter of centred features. Scales it to `diagonal`. */
async function sampleCorrelations(scatter: Matrix, diagonal: number, run: Run): Promise<Matrix> {
  const n = scatter.rows;
  const { data: means } = await multiply(
    scatter,
    Matrix.build(n, 1, () => 1 / n),
    run,
  );
  const overall = mean(means);
  const floor = ROUNDING * mean(scatter.diagonal());
  const scale = scatter.diagonal().map((x, i) => {
    const variance = x - 2 * means[i] + overall;
    return variance > floor ? Math.sqrt(diagonal / variance) : 0;
  });
  return scatter.map((x, i, j) => (x - means[i] - means[j] + overall) * scale[i] * scale[j]);
}

/** The scatter of single blocks placed one above the other. */
export function stacked(parts: readonly BlockScatter[]): Centred {
  const counts = parts.map((part) => part.features);
  const features = sum(counts);
  const means = Matrix.fromRows(parts.map((part) => wholeMeans(part.means[0])));
  const overall = Matrix.fromRows([counts])
    .scaled(1 / features)
    .times(means);
  const gaps = means.map((x, t, j) => (x - overall.get(0, j)) * Math.sqrt(counts[t]));
  const pooled = Matrix.sum(parts.map(({ within }) => within[0]));
  return { within: [pooled.addGram(gaps, 1)], features };
}
