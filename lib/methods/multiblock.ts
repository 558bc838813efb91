/* What JIVE, PARAFAC, iCluster and CCA start from: prepared blocks, and their Gram matrices. */

import * as v from "valibot";
import { InputError, type Warning } from "../core/errors.js";
import { described, oneOf } from "../core/options.js";
import type { Run } from "../core/run.js";
import { sum } from "../core/vector.js";
import { counted, optionName } from "../core/words.js";
import type { Dataset } from "../dataset/dataset.js";
import { assertFits, type Footprint } from "../dataset/footprint.js";
import { complete } from "../dataset/missing.js";
import { assertVaries, type NormalizedBlock, normalized } from "../dataset/normalize.js";
import type { Preparation } from "../dataset/options.js";
import { uncentred } from "../dataset/passes.js";
import { type BlockScatters, blockScatters } from "../dataset/prepare.js";
import { type Selection, select } from "../dataset/selection.js";
import type { Matrix } from "../linalg/matrix.js";
import { byName } from "./decomposition.js";
import { blockSpectra, edgeWarnings, jointSpectrum, type Spectrum, spectraFrom } from "./rmt.js";

export const centredByDefault = described(
  v.optional(oneOf(["none", "center", "standardize"]), "center"),
  "what to do to each feature first",
);

export interface PreparedBlocks extends Selection<NormalizedBlock> {
  readonly names: readonly string[];
  readonly normalize: Preparation["normalize"];
  readonly scatters: BlockScatters;
}

/** Joins, completes and normalises the blocks. With `sharesFeatures`, only the features of all blocks are kept. */
export async function prepareBlocks(
  dataset: Dataset,
  preparation: Preparation & { readonly components?: number },
  sharesFeatures: boolean,
  footprint: Footprint,
  run: Run,
): Promise<PreparedBlocks> {
  const selection = await select(dataset, sharesFeatures, run);
  assertFits(
    selection,
    footprint,
    Math.min(preparation.components ?? 1, selection.sampleIds.length),
    run,
  );
  const completed = await complete(selection, preparation, run);
  const { normalize } = preparation;
  const blocks = await run.inTurn(completed.blocks, (block) => normalized(block, normalize, run));
  for (const block of blocks) assertVaries(block, sum(block.squares));
  const scatters = blockScatters(completed.blocks, run);
  return { ...completed, blocks, names: dataset.blockNames, normalize, scatters };
}

/** For each normalised block X, XᵀX. */
export async function gramsOf(
  { scatters, normalize }: PreparedBlocks,
  run: Run,
): Promise<Matrix[]> {
  return run.inTurn(await scatters(normalize), uncentred);
}

export interface RankEvidence {
  /** By block. */
  readonly rmt: Readonly<Record<string, Spectrum>>;
  /** Where RMT gave the method a rank. */
  readonly jointRmt?: Spectrum;
}

/** Each block's spectrum, for the report of a fit whose ranks were given. It takes no pass beyond that of the Gram matrices. */
export async function spectraOf(
  { blocks, scatters, normalize }: PreparedBlocks,
  run: Run,
): Promise<RankEvidence> {
  const spectra = await spectraFrom(await scatters(normalize), run);
  return { rmt: byName(blocks, (t) => spectra[t]) };
}

interface Dimensions {
  readonly joint: number;
  readonly ofBlocks: readonly number[];
  readonly evidence: RankEvidence;
  readonly warnings: readonly Warning[];
}

/** RMT's dimensions of the blocks together and of each: dJ and dI in Teschendorff et al. 2018. */
export async function dimensionsOf(prepared: PreparedBlocks, run: Run): Promise<Dimensions> {
  const { blocks, names, scatters, normalize } = prepared;
  const jointRmt = await jointSpectrum(scatters, run);
  const spectra = await blockSpectra(scatters, normalize, run);
  return {
    joint: jointRmt.dimension,
    ofBlocks: spectra.map(({ dimension }) => dimension),
    evidence: { rmt: byName(blocks, (t) => spectra[t]), jointRmt },
    warnings: spectra.flatMap((own, t) => edgeWarnings(names[t], own, blocks[t].featureIds.length)),
  };
}

export function assertSeveralBlocks({ blockNames }: Dataset, method: string): void {
  if (blockNames.length > 1) return;
  throw new InputError(
    "TOO_FEW_BLOCKS",
    `${method} compares blocks, and there is only one.`,
    "Give two or more. For one block, use tpca or tica.",
  );
}

export function onlyNoise(test: string): InputError {
  return new InputError(
    "NO_COMPONENTS",
    `${test} finds no component above the noise.`,
    `To decompose the data all the same, set ${optionName("components")}.`,
  );
}

export function assertWithinRank(components: number, rank: number): void {
  if (components <= rank) return;
  throw new InputError(
    "RANK_EXCEEDED",
    `${components} components are more than the blocks have: at most ${rank}.`,
    `Set ${optionName("components")} to ${rank} or fewer.`,
  );
}

export function unconverged(what: string, steps: string): Warning {
  return {
    code: "NOT_CONVERGED",
    message: `${what} did not converge within ${steps}. Raise ${optionName("maxIterations")} or ${optionName("tolerance")}.`,
  };
}

export function dimensionRemarks({ rmt, jointRmt }: RankEvidence): string[] {
  if (!jointRmt) return [];
  const own = Object.entries(rmt).map(([name, { dimension }]) => `, ${dimension} in ${name}`);
  return [
    `RMT finds ${counted(jointRmt.dimension, "dimension")} in the blocks together${own.join("")}.`,
  ];
}
