/* How many components the blocks have, by either rule. Every method asks here. */

import type { Run } from "../../core/run.js";
import { allIndices, dot, sum } from "../../core/vector.js";
import { Matrix } from "../../linalg/matrix.js";
import type { DataMatrix } from "../../prepare/data-matrix.js";
import type { Normalization, PreparedBlock } from "../../prepare/normalize.js";
import { standardizedAnew } from "../../prepare/normalize.js";
import { scattersOf } from "../../prepare/pipeline.js";
import { scatterOf, uncentred, wholeMeans } from "../../prepare/scatter.js";
import { quantile } from "../../stats/descriptive.js";
import { byName } from "../decomposition.js";
import { type BulkFit, fitBulk } from "./bulk.js";
import { fitBulkOfBlock } from "./feature-noise.js";
import { papersSpectrum, stacked } from "./paper.js";
import type { RankEvidence, RankRule, Spectrum } from "./spectrum.js";

/** A spectrum that only a figure needs takes a tenth of the features, in runs that are quick to read. */
const SAMPLING = { least: 20_000, share: 0.1, run: 1024 };

export interface Countable {
  readonly blocks: readonly PreparedBlock[];
  readonly normalize: Normalization;
  readonly rankRule: RankRule;
  /** Whether the fit subtracts each sample's mean over the features, and so cannot see a shift of them all. */
  readonly centersSamples?: boolean;
}

export interface Count<Evidence = RankEvidence> {
  readonly evidence: Evidence;
  /** These two under the bulk rule: of each block, and of the blocks together. */
  readonly ofBlocks?: readonly BulkFit[];
  readonly joint?: BulkFit;
}

/** The dimensions if the fit needs them, and otherwise only the spectra. */
export function countOf(data: Countable, isNeeded: boolean, run: Run): Promise<Count> {
  return (isNeeded ? dimensionsOf : spectraOf)(data, run);
}

/** Of each block, and of all together. */
export async function dimensionsOf(
  data: Countable,
  run: Run,
): Promise<Count<Required<RankEvidence>>> {
  const { blocks, normalize, rankRule } = data;
  if (rankRule === "paper") {
    const together = stacked(await scattersOf(blocks, run, "standardize"));
    const jointRmt = await papersSpectrum(together, run.quiet());
    const centred = { ...data, normalize: normalize === "none" ? "center" : normalize } as const;
    return { evidence: { ...(await spectraOf(centred, run)).evidence, jointRmt } };
  }
  const fits = await bulkFits(data, (x) => x, run);
  const joint = fits.length > 1 ? await jointFit(fits, run.quiet()) : fits[0];
  const rmt = byName(blocks, (t) => fits[t].spectrum);
  return { evidence: { rmt, jointRmt: joint.spectrum }, ofBlocks: fits, joint };
}

/** Each block's spectrum, for the report of a fit whose ranks were given. Of a large block it reads only a part again. */
export async function spectraOf(data: Countable, run: Run): Promise<Count> {
  const { blocks, normalize, rankRule } = data;
  if (rankRule === "paper") {
    const own = await scattersOf(blocks, run, normalize);
    const spectra = await run.stage("eigenvalues").map(own, papersSpectrum);
    return { evidence: { rmt: byName(blocks, (t) => spectra[t]) } };
  }
  const fits = await bulkFits(data, sampled, run);
  const spectrumOf = (t: number): Spectrum => {
    const sampledFeatures = sampled(blocks[t].x).rows;
    const isWhole = normalize === "standardize" || sampledFeatures === blocks[t].featureIds.length;
    return isWhole ? fits[t].spectrum : { ...fits[t].spectrum, sampledFeatures };
  };
  return { evidence: { rmt: byName(blocks, spectrumOf) }, ofBlocks: fits };
}

/** Where the fit has not standardised the blocks, the `part` of each is, for the count alone. */
async function bulkFits(
  { blocks, normalize, centersSamples }: Countable,
  part: (x: DataMatrix) => DataMatrix,
  run: Run,
): Promise<BulkFit[]> {
  const known = normalize === "standardize" ? await scattersOf(blocks, run) : undefined;
  return run.stage("counting components").map(blocks, async (block, stage, t) => {
    const x = known ? block.x : await standardizedAnew(part(block.x), stage.part(0, 3));
    const scatter = known?.[t] ?? (await scatterOf([x], stage.part(1, 3)));
    const quiet = stage.quiet();
    const means = wholeMeans(scatter.means[0]);
    // A feature that varies has squares that add up to n − 1, and a constant one is all zeros.
    const squares = scatter.within[0].trace() + scatter.features * dot(means, means);
    const varying = Math.max(1, Math.round(squares / (means.length - 1)));
    const seen = centersSamples && known ? x.lessSampleLevels(means) : x;
    return seen.once("bulk", async () => {
      const gram = seen === x ? uncentred(scatter) : scatter.within[0];
      return fitBulkOfBlock(seen, gram, varying, quiet);
    });
  });
}

function sampled(x: DataMatrix): DataMatrix {
  const { least, share, run } = SAMPLING;
  const runs = Math.ceil(Math.max(least, share * x.rows) / run);
  const step = Math.floor(x.rows / runs);
  if (step <= run) return x;
  return x.pickRows(allIndices(runs * run).map((i) => Math.floor(i / run) * step + (i % run)));
}

/** The blocks stacked, each scaled to the same noise in a feature. */
async function jointFit(fits: readonly BulkFit[], run: Run): Promise<BulkFit> {
  const factors = fits.map(({ features, sampleNoise }) => features / quantile(sampleNoise, 0.5));
  const grams = fits.map(({ gram }, t) => gram.scaled(factors[t]));
  const noise = fits[0].sampleNoise.map((_, j) =>
    sum(fits.map(({ sampleNoise }, t) => factors[t] * sampleNoise[j])),
  );
  return fitBulk(Matrix.sum(grams), sum(fits.map(({ features }) => features)), run, noise);
}
