/* How many components the blocks have, by either rule. Every method asks here. */

import type { Run } from "../../core/run.js";
import { allIndices, dot, sum } from "../../core/vector.js";
import { type Normalization, normalizingMap, unnormalized } from "../../dataset/normalize.js";
import { once } from "../../dataset/pass-memory.js";
import {
  type BlockScatter,
  featureMoments,
  scatterOf,
  uncentred,
  wholeMeans,
} from "../../dataset/passes.js";
import type { SelectedBlock } from "../../dataset/selection.js";
import { scaled, summed } from "../../linalg/large.js";
import type { View } from "../../native/addon.js";
import { columnCount, pickRows, rowCount } from "../../native/storage.js";
import { quantile } from "../../stats/descriptive.js";
import { byName } from "../decomposition.js";
import { type BulkFit, fitBulk } from "./bulk.js";
import { fitBulkOfBlock } from "./feature-noise.js";
import { papersSpectrum, stacked } from "./paper.js";
import type { RankEvidence, RankRule, Spectrum } from "./spectrum.js";

/** A spectrum that only a figure needs takes a tenth of the features, in runs that are quick to read. */
const SAMPLING = { least: 20_000, share: 0.1, run: 1024 };

export interface Countable {
  /** Without missing values. If they are standardised, their views are used as they are. */
  readonly blocks: readonly SelectedBlock[];
  readonly normalize: Normalization;
  readonly rankRule: RankRule;
  /** Whether the fit subtracts each sample's mean over the features, and so cannot see a shift of them all. */
  readonly centersSamples?: boolean;
  /** Of each block. */
  scatters(normalize: Normalization): Promise<readonly BlockScatter[]>;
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
  const { blocks, normalize, rankRule, scatters } = data;
  if (rankRule === "paper") {
    const together = await stacked(await scatters("standardize"), run);
    const jointRmt = await papersSpectrum(together, run.quiet());
    const centred = { ...data, normalize: normalize === "none" ? "center" : normalize } as const;
    return { evidence: { ...(await spectraOf(centred, run)).evidence, jointRmt } };
  }
  const fits = await bulkFits(data, (view) => view, run);
  const joint = fits.length > 1 ? await jointFit(fits, run.quiet()) : fits[0];
  const rmt = byName(blocks, (t) => fits[t].spectrum);
  return { evidence: { rmt, jointRmt: joint.spectrum }, ofBlocks: fits, joint };
}

/** Each block's spectrum, for the report of a fit whose ranks were given. Of a large block it reads only a part again. */
export async function spectraOf(data: Countable, run: Run): Promise<Count> {
  const { blocks, normalize, rankRule, scatters } = data;
  if (rankRule === "paper") {
    const own = await scatters(normalize);
    const spectra = await run.stage("eigenvalues").map(own, papersSpectrum);
    return { evidence: { rmt: byName(blocks, (t) => spectra[t]) } };
  }
  const fits = await bulkFits(data, sampled, run);
  const spectrumOf = (t: number): Spectrum => {
    const sampledFeatures = rowCount(sampled(blocks[t].view));
    const isWhole = normalize === "standardize" || sampledFeatures === blocks[t].featureIds.length;
    return isWhole ? fits[t].spectrum : { ...fits[t].spectrum, sampledFeatures };
  };
  return { evidence: { rmt: byName(blocks, spectrumOf) }, ofBlocks: fits };
}

/** Where the fit has not standardised the blocks, the `part` of each is, for the count alone. */
async function bulkFits(
  { blocks, normalize, scatters, centersSamples }: Countable,
  part: (view: View) => View,
  run: Run,
): Promise<BulkFit[]> {
  const known = normalize === "standardize" ? await scatters(normalize) : undefined;
  return run.stage("counting components").map(blocks, async (block, stage, t) => {
    const view = known ? block.view : await standardized(part(block.view), stage.part(0, 3));
    const scatter = known?.[t] ?? (await scatterOf([view], stage.part(1, 3)));
    const quiet = stage.quiet();
    const means = wholeMeans(scatter.means[0]);
    // A feature that varies has squares that add up to n − 1, and a constant one is all zeros.
    const squares = sum(scatter.within[0].diagonal()) + scatter.features * dot(means, means);
    const varying = Math.max(1, Math.round(squares / (means.length - 1)));
    const seen = centersSamples && known ? { ...view, shift: means } : view;
    return once("bulk", [seen], async () => {
      const gram = seen.shift ? scatter.within[0] : await uncentred(scatter, quiet);
      return fitBulkOfBlock(seen, gram, varying, quiet);
    });
  });
}

async function standardized(view: View, run: Run): Promise<View> {
  const plain = unnormalized(view);
  const { means, squares } = await featureMoments(plain, run);
  const samples = columnCount(plain);
  return {
    ...plain,
    ...normalizingMap({ normalize: "standardize", samples, offset: 0, means, squares }),
  };
}

function sampled(view: View): View {
  const { least, share, run } = SAMPLING;
  const runs = Math.ceil(Math.max(least, share * rowCount(view)) / run);
  const step = Math.floor(rowCount(view) / runs);
  if (step <= run) return view;
  return pickRows(
    view,
    allIndices(runs * run).map((i) => Math.floor(i / run) * step + (i % run)),
  );
}

/** The blocks stacked, each scaled to the same noise in a feature. */
async function jointFit(fits: readonly BulkFit[], run: Run): Promise<BulkFit> {
  const factors = fits.map(({ features, sampleNoise }) => features / quantile(sampleNoise, 0.5));
  const grams = await run.inTurn(fits, ({ gram }, _, t) => scaled(gram, factors[t], run));
  const noise = fits[0].sampleNoise.map((_, j) =>
    sum(fits.map(({ sampleNoise }, t) => factors[t] * sampleNoise[j])),
  );
  return fitBulk(await summed(grams, run), sum(fits.map(({ features }) => features)), run, noise);
}
