import * as v from "valibot";
import type { Warning } from "../core/errors.js";
import { type Run, runOptions } from "../core/run.js";
import { mean, sum } from "../core/vector.js";
import { optionName, quoted } from "../core/words.js";
import type { Dataset } from "../dataset/dataset.js";
import { assertFits, gramValues } from "../dataset/footprint.js";
import { complete } from "../dataset/missing.js";
import { type Preparation, preparationOptions } from "../dataset/options.js";
import { type Scatter, wholeMeans } from "../dataset/passes.js";
import { type BlockScatters, blockScatters } from "../dataset/prepare.js";
import { assertEnoughData, type InputReport, select } from "../dataset/selection.js";
import { gramEigen } from "../linalg/gram-eigen.js";
import { plusGram, summed } from "../linalg/large.js";
import { Matrix } from "../linalg/matrix.js";
import { multiply } from "../linalg/multiply.js";
import { readView, transposedLayout, viewOf } from "../native/storage.js";
import { byName, recordedOptions } from "./decomposition.js";
import { begin } from "./method.js";

export const rmtOptions = v.strictObject({ ...preparationOptions.entries, ...runOptions.entries });

export type RmtOptions = v.InferInput<typeof rmtOptions>;

export interface Spectrum {
  /** How many eigenvalues lie above the edge. */
  readonly dimension: number;
  /** The largest eigenvalue that pure noise would give (Marchenko–Pastur). */
  readonly upperEdge: number;
  /** Decreasing; one for each sample. */
  readonly eigenvalues: readonly number[];
}

export interface RmtResult {
  /** The largest of the blocks' dimensions. */
  readonly dimension: number;
  readonly blocks: Readonly<Record<string, Spectrum>>;
  /** Of all blocks stacked, with each feature standardised. */
  readonly joint: Spectrum;
  readonly options: Readonly<Record<string, unknown>>;
  readonly inputs: readonly InputReport[];
  readonly warnings: readonly Warning[];
}

/** Centring leaves about this share of a variance as rounding error. */
const ROUNDING = 1e-13;

/** How many components stand out from noise, by random matrix theory. Blocks may differ in features. */
export async function rmt(dataset: Dataset, options: RmtOptions = {}): Promise<RmtResult> {
  const { settings, run } = begin(rmtOptions, dataset, options);
  const selection = await select(dataset, false, run);
  assertFits(selection, { name: "RMT", values: (shape) => 2 * gramValues(shape) }, 0, run);
  for (const { featureIds, source } of selection.blocks)
    assertEnoughData(featureIds.length, selection.sampleIds.length, source, true);
  const { blocks, warnings } = await complete(selection, settings, run);

  const scatters = blockScatters(blocks, run);
  const joint = await jointSpectrum(scatters, run);
  const spectra = await blockSpectra(scatters, settings.normalize, run);
  return {
    dimension: Math.max(...spectra.map(({ dimension }) => dimension)),
    blocks: byName(blocks, (t) => spectra[t]),
    joint,
    options: recordedOptions(settings),
    inputs: blocks.map(({ report }) => report),
    warnings: [
      ...warnings,
      ...blocks.flatMap(({ source, featureIds }, t) =>
        edgeWarnings(source.name, spectra[t], featureIds.length),
      ),
    ],
  };
}

/** Of all blocks stacked, with each feature standardised. */
export async function jointSpectrum(scatters: BlockScatters, run: Run): Promise<Spectrum> {
  const { within, features } = await stacked(await scatters("standardize"), run);
  return spectrumOf(within[0], features, run.quiet());
}

/** Of each block, as it is normalised, but at least centred. */
export async function blockSpectra(
  scatters: BlockScatters,
  normalize: Preparation["normalize"],
  run: Run,
): Promise<Spectrum[]> {
  return spectraFrom(await scatters(normalize === "none" ? "center" : normalize), run);
}

export function spectraFrom(
  scatters: readonly Pick<Scatter, "within" | "features">[],
  run: Run,
): Promise<Spectrum[]> {
  return run
    .stage("eigenvalues")
    .map(scatters, ({ within, features }, part) => spectrumOf(within[0], features, part));
}

/** The spectrum of a block with its features centred and then its samples standardised. */
export async function spectrumOf(scatter: Matrix, features: number, run: Run): Promise<Spectrum> {
  const [p, n] = [features, scatter.rows];
  const correlations = await sampleCorrelations(scatter, (p - 1) / p, run.quiet());
  const { values } = await gramEigen(correlations, p, run, 0);
  const variance = ((p - 1) * n) / (p * n - 1);
  const upperEdge = variance * (1 + Math.sqrt(n / p)) ** 2;
  return {
    dimension: values.filter((value) => value > upperEdge).length,
    upperEdge,
    eigenvalues: Array.from(values, (value) => Math.max(value, 0)),
  };
}

/**
 * The published edge ignores that centring leaves n − 1 dimensions to share the variance. With many
 * features, few samples and little signal, it therefore counts noise.
 */
export function edgeWarnings(
  block: string,
  { dimension, eigenvalues }: Spectrum,
  features: number,
): Warning[] {
  const n = eigenvalues.length;
  const edge = (n / (n - 1)) * (1 + Math.sqrt((n - 1) / features)) ** 2;
  const clear = eigenvalues.filter((value) => value > edge).length;
  if (dimension - clear <= 1) return [];
  const message = `RMT counts ${dimension} components in ${quoted(block)}, but only ${clear} stay above an edge that allows for centring. The rest may be noise; ${optionName("components")} sets the number.`;
  return [{ code: "NEAR_NOISE", message }];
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
  const center = means.map((own) => own - overall);
  const half = await readView(
    { ...viewOf(scatter), center, scale, weight: scale, shift: means },
    run,
  );
  // That has scaled its rows. Its columns are the rows of its transpose.
  const { storage } = viewOf(half);
  return new Matrix(
    n,
    n,
    (await readView({ storage: transposedLayout(storage), scale }, run)).data,
  );
}

/** The scatter of single blocks placed one above the other. */
async function stacked(
  parts: readonly Scatter[],
  run: Run,
): Promise<Pick<Scatter, "within" | "features">> {
  const counts = parts.map((part) => part.features);
  const features = sum(counts);
  const means = Matrix.fromRows(parts.map((part) => wholeMeans(part.means[0])));
  const overall = Matrix.fromRows([counts])
    .scaled(1 / features)
    .times(means);
  const gaps = means.map((x, t, j) => (x - overall.get(0, j)) * Math.sqrt(counts[t]));
  const pooled = await summed(
    parts.map(({ within }) => within[0]),
    run,
  );
  return { within: [await plusGram(pooled, gaps, 1, run)], features };
}
