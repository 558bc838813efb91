/* How many components the blocks have, by either rule. Every method asks here. */

import type { Run } from "../../core/run.js";
import { allIndices, dot, sum, within } from "../../core/vector.js";
import { Matrix } from "../../linalg/matrix.js";
import type { DataMatrix } from "../../prepare/data-matrix.js";
import { LARGEST_SIDE } from "../../prepare/gram.js";
import type { PreparedBlock } from "../../prepare/normalize.js";
import { onSamples, renormalized, standardizedAnew } from "../../prepare/normalize.js";
import type { Prepared } from "../../prepare/pipeline.js";
import { scattersOf } from "../../prepare/pipeline.js";
import type { Scatter } from "../../prepare/scatter.js";
import { scatterOf, uncentred, wholeMeans } from "../../prepare/scatter.js";
import { quantile } from "../../stats/descriptive.js";
import { idOrder, permutation, seededRandom } from "../../stats/random.js";
import { byName } from "../decomposition.js";
import type { BulkFit } from "./bulk.js";
import { fitBulk } from "./bulk.js";
import { bulkSpectraByFeatures, papersSpectrumByFeatures } from "./by-features.js";
import { fitBulkOfBlock } from "./feature-noise.js";
import { papersSpectrum, stacked } from "./paper.js";
import type { RankEvidence, RankRule } from "./spectrum.js";
import { lostIn } from "./whitening.js";

/** A spectrum that only a figure needs takes a tenth of the features, in runs that are quick to read. */
const SAMPLING = { least: 20_000, share: 0.1, run: 1024 };

export interface Countable extends Pick<Prepared, "blocks" | "sampleIds" | "hasManySamples"> {
  readonly rankRule: RankRule;
  /** Whether the fit subtracts each sample's mean over the features, and so cannot see a shift of them all. */
  readonly centersSamples?: boolean;
}

export interface Count {
  readonly evidence: RankEvidence;
  /** These two under the bulk rule, unless the samples are many: of each block, and of the blocks together. */
  readonly ofBlocks?: readonly BulkFit[];
  readonly joint?: BulkFit;
}

/** Each block's spectrum and, if a rank `isNeeded`, that of all together. If not, it reads only a part of a large block again. */
export async function countOf(data: Countable, isNeeded: boolean, run: Run): Promise<Count> {
  if (data.hasManySamples) return { evidence: await countOfMany(data, isNeeded, run) };
  const { blocks, rankRule } = data;
  if (rankRule === "paper") return { evidence: await papersEvidence(blocks, isNeeded, run) };

  const part = (x: DataMatrix): DataMatrix => (isNeeded ? x : sampled(x));
  const fits = await bulkFits(data, part, run);
  const rmt = byName(blocks, (t) => {
    const { x, statistics } = blocks[t];
    const sampledFeatures = statistics.normalize === "standardize" ? x.rows : part(x).rows;
    return { ...fits[t].spectrum, ...(sampledFeatures < x.rows && { sampledFeatures }) };
  });
  if (!isNeeded) return { evidence: { rmt }, ofBlocks: fits };
  const joint = fits.length > 1 ? await jointFit(fits, lostIn(blocks), run.quiet()) : fits[0];
  return { evidence: { rmt, jointRmt: joint.spectrum }, ofBlocks: fits, joint };
}

/** The paper standardises the features for the joint count alone. */
async function papersEvidence(
  blocks: readonly PreparedBlock[],
  isNeeded: boolean,
  run: Run,
): Promise<RankEvidence> {
  const together =
    isNeeded && stacked(await scattersOf(blocks.map(standardized), run, "correlation"));
  const jointRmt =
    together && (await papersSpectrum(together, lostIn(blocks).columns, run.quiet()));
  const own = await scattersOf(isNeeded ? blocks.map(centred) : blocks, run);
  const spectra = await run
    .stage("eigenvalues")
    .map(own, (scatter, part, t) => papersSpectrum(scatter, lostIn([blocks[t]]).columns, part));
  return { rmt: byName(blocks, (t) => spectra[t]), ...(jointRmt && { jointRmt }) };
}

/** On the features' side if that is small, and else on a draw of the samples. */
async function countOfMany(data: Countable, isNeeded: boolean, run: Run): Promise<RankEvidence> {
  const { blocks, sampleIds, rankRule, centersSamples = false } = data;
  if (sum(blocks.map(({ x }) => x.rows)) > LARGEST_SIDE) {
    // A figure alone is worth fewer.
    const sampledSamples = isNeeded ? LARGEST_SIDE : LARGEST_SIDE / 3;
    const shuffled = permutation(allIndices(sampleIds.length), seededRandom(1)).subarray(
      0,
      sampledSamples,
    );
    const drawn = (within(idOrder(sampleIds), shuffled) as Int32Array).sort();
    const parts = await run
      .quiet()
      .mapSerial(blocks, (block, quiet) => onSamples(block, drawn, quiet));
    const { rmt, jointRmt } = (
      await countOf({ ...data, blocks: parts, hasManySamples: false }, isNeeded, run)
    ).evidence;
    return {
      rmt: byName(blocks, (t) => ({ ...rmt[blocks[t].source.name], sampledSamples })),
      ...(jointRmt && { jointRmt: { ...jointRmt, sampledSamples } }),
    };
  }
  const stage = run.stage("counting components");
  const lost = lostIn(blocks).columns;
  const xs = blocks.map((block) => standardized(block).x);
  const groups = [...blocks.map((block) => [centred(block).x]), xs];
  const spectra = await (rankRule === "paper"
    ? stage.mapSerial(groups, (own, part) => papersSpectrumByFeatures(own, lost, part))
    : bulkSpectraByFeatures(xs, sampleIds.length - lost, centersSamples, stage));
  return { rmt: byName(blocks, (t) => spectra[t]), ...(isNeeded && { jointRmt: spectra.at(-1) }) };
}

/** Where the fit has not standardised a block, its `part` is, for the count alone. */
async function bulkFits(
  { blocks, centersSamples }: Countable,
  part: (x: DataMatrix) => DataMatrix,
  run: Run,
): Promise<BulkFit[]> {
  const ready = blocks.filter(({ statistics }) => statistics.normalize === "standardize");
  const scatters = ready.length > 0 ? await scattersOf(ready, run) : [];
  return run.stage("counting components").map(blocks, async (block, stage) => {
    const known: Scatter | undefined = scatters[ready.indexOf(block)];
    const x = known ? block.x : await standardizedAnew(part(block.x), stage.part(0, 3));
    const scatter = known ?? (await scatterOf([x], stage.part(1, 3)));
    const means = wholeMeans(scatter.means[0]);
    // A feature that varies has squares that add up to n − 1, and a constant one is all zeros.
    const squares = scatter.within[0].trace() + scatter.features * dot(means, means);
    const features = Math.max(1, Math.round(squares / (means.length - 1)));
    const seen = centersSamples && known ? x.lessSampleLevels(means) : x;
    return seen.once("bulk", () => {
      const gram = seen === x ? uncentred(scatter) : scatter.within[0];
      return fitBulkOfBlock(seen, { gram, features, lost: lostIn([block]) }, stage.quiet());
    });
  });
}

function standardized(block: PreparedBlock): PreparedBlock {
  return renormalized(block, "standardize");
}

function centred(block: PreparedBlock): PreparedBlock {
  return block.statistics.normalize === "none" ? renormalized(block, "center") : block;
}

function sampled(x: DataMatrix): DataMatrix {
  const { least, share, run } = SAMPLING;
  const runs = Math.ceil(Math.max(least, share * x.rows) / run);
  const step = Math.floor(x.rows / runs);
  if (step <= run) return x;
  return x.pickRows(allIndices(runs * run).map((i) => Math.floor(i / run) * step + (i % run)));
}

/** The blocks stacked, each scaled to the same noise in a feature. */
async function jointFit(fits: readonly BulkFit[], lost: Matrix, run: Run): Promise<BulkFit> {
  const factors = fits.map(({ features, sampleNoise }) => features / quantile(sampleNoise, 0.5));
  const grams = await run.mapSerial(fits, ({ gram }, _, t) => gram.scaled(factors[t]));
  await run.checkpoint();
  const noise = fits[0].sampleNoise.map((_, j) =>
    sum(fits.map(({ sampleNoise }, t) => factors[t] * sampleNoise[j])),
  );
  return fitBulk(
    { gram: Matrix.sum(grams), features: sum(fits.map(({ features }) => features)), lost },
    run,
    noise,
  );
}
