/* The step that tensor PCA and ICA share. The features are the observations. */

import { InputError, type Warning } from "../../core/errors.js";
import type { Run } from "../../core/run.js";
import { range, sum } from "../../core/vector.js";
import { counted, optionName, percent, quoted } from "../../core/words.js";
import type { Dataset } from "../../dataset/dataset.js";
import { assertFits, type Footprint, gramValues } from "../../dataset/footprint.js";
import { sameBlockTwice } from "../../dataset/open.js";
import { project, type Scatter } from "../../dataset/passes.js";
import { type PreparedBlock, prepareWithScatter } from "../../dataset/prepare.js";
import { type SelectedBlock, type Selection, select } from "../../dataset/selection.js";
import { type Eigen, eigen, numericalRank } from "../../linalg/eigen.js";
import { gramEigen } from "../../linalg/gram-eigen.js";
import { summed } from "../../linalg/large.js";
import type { Matrix } from "../../linalg/matrix.js";
import { withSigns } from "../decomposition.js";
import { edgeWarnings, type Spectrum, spectrumOf } from "../rmt.js";
import { type Axis, blocksOf, gridOf, ranksOf, scatterAlong } from "./grid.js";
import type { TensorSettings } from "./options.js";

export interface ReducedMode {
  /** Of the mode's covariance; decreasing. */
  readonly eigenvalues: Float64Array;
  /** Size × rank: the leading eigenvectors. */
  readonly basis: Matrix;
}

/** Its blocks are in the grid's order. */
export interface Reduction extends Selection<PreparedBlock> {
  readonly scatter: Scatter;
  readonly spectra: readonly Spectrum[];
  readonly axes: readonly Axis[];
  /** One for each axis, and last the sample mode. */
  readonly modes: readonly ReducedMode[];
}

/** So many leading vectors cost little more than none. */
const USUAL_COMPONENTS = 32;
const DOMINANT_SHARE = 0.95;
const CENTER_HINT = `If the features' levels dwarf their variation over samples, set ${optionName("normalize")} to "center".`;

export const tensorFootprint: Footprint = {
  name: "A tensor method",
  values: (shape) => gramValues(shape) + shape.features * shape.components,
};

/** Every mode's covariance and leading eigenvectors, from one pass. */
export async function reduce(
  dataset: Dataset,
  settings: TensorSettings,
  run: Run,
  footprint: Footprint = tensorFootprint,
): Promise<Reduction> {
  const axes = gridOf(dataset.blockNames, settings.modes);
  const ranks = ranksOf(axes, settings.ranks);
  const selection = await select(dataset, true, run);
  assertFits(
    selection,
    footprint,
    Math.min(settings.components ?? 1, selection.sampleIds.length),
    run,
  );
  const names = [...blocksOf(axes)];
  const inGridOrder = selection.blocks.toSorted(
    (a, b) => names.indexOf(a.source.name) - names.indexOf(b.source.name),
  );
  const prepared = await prepareWithScatter({ ...selection, blocks: inGridOrder }, settings, run);
  const { blocks, scatter } = prepared;
  assertDistinctAndVarying(blocks, scatter.between);

  const { features, within } = scatter;
  const samples = within[0].rows;
  const pooled = await summed(within, run);
  const usual = Math.min(USUAL_COMPONENTS, samples >> 2);
  const sampleEigen = (count: number, part: Run): Promise<Eigen> =>
    gramEigen(pooled, blocks.length * features, part, Math.min(Math.max(count, usual), samples));
  // Side by side, since each takes one thread. So the vectors are found before RMT has counted them.
  const [early, ...spectra] = (await run
    .stage("eigenvectors")
    .map(
      [pooled, ...within],
      (own, part): Promise<Eigen | Spectrum> =>
        own === pooled
          ? sampleEigen(settings.components ?? 1, part)
          : spectrumOf(own, features, part),
    )) as [Eigen, ...Spectrum[]];
  const components = settings.components ?? dimensionFrom(spectra);
  assertWithinRank(components, early.values);
  assertFits(prepared, footprint, components, run);

  const eigens = [
    ...(await run.map(axes, (_, quiet, m) => eigen(scatterAlong(axes, m, scatter.between), quiet))),
    components <= early.vectors.columns ? early : await sampleEigen(components, run),
  ];
  const kept = [...ranks, components];
  const modes = eigens.map(({ values, vectors }, m) => {
    const count = (features * blocks.length * samples) / values.length;
    const basis = withSigns(vectors.pickColumns(range(kept[m])));
    return { eigenvalues: values.map((x) => Math.max(x, 0) / count), basis };
  });

  const decisive = settings.components
    ? -1
    : spectra.findIndex(({ dimension }) => dimension === components);
  const warnings = [
    ...prepared.warnings,
    ...warningsFor(blocks, scatter),
    ...(decisive < 0 ? [] : edgeWarnings(names[decisive], spectra[decisive], scatter.features)),
  ];
  return { ...prepared, warnings, spectra, axes, modes };
}

/** For each block, its centred values on the sample mode's basis: features × components. */
export function projectSamples(reduction: Reduction, run: Run): ReturnType<typeof project> {
  const { blocks, scatter, modes, axes } = reduction;
  const { basis } = modes[axes.length];

  const views = blocks.map(({ view }) => view);
  return project(views, scatter.means, basis, run.stage("projection"));
}

function assertDistinctAndVarying(blocks: readonly SelectedBlock[], between: Matrix): void {
  blocks.forEach(({ source }, t) => {
    const variance = between.get(t, t);
    if (variance <= 0) {
      const problem = "It has no variation left to analyse.";
      throw new InputError(
        "NO_VARIANCE",
        problem,
        "Check its values, or leave it out.",
        source.place,
      );
    }
    const distanceTo = (u: number): number => variance + between.get(u, u) - 2 * between.get(t, u);
    const twin = range(t).find((u) => distanceTo(u) < 1e-13 * variance);
    if (twin !== undefined) {
      throw sameBlockTwice(blocks[twin].source.name, source.name, source.place.file);
    }
  });
}

function dimensionFrom(spectra: readonly Spectrum[]): number {
  const dimension = Math.max(...spectra.map((spectrum) => spectrum.dimension));
  if (dimension > 0) return dimension;
  throw new InputError(
    "NO_COMPONENTS",
    "RMT finds no component above the noise in any block.",
    `To decompose the data all the same, set ${optionName("components")}. ${CENTER_HINT}`,
  );
}

function assertWithinRank(components: number, eigenvalues: Float64Array): void {
  const rank = numericalRank(eigenvalues);
  if (components <= rank) return;
  throw new InputError(
    "RANK_EXCEEDED",
    `${components} components are more than the data's rank, which is ${rank} for these ${counted(eigenvalues.length, "sample")}.`,
    `Set ${optionName("components")} to ${rank} or fewer. ${CENTER_HINT}`,
  );
}

function warningsFor(
  blocks: readonly SelectedBlock[],
  { between, features, within }: Scatter,
): Warning[] {
  const warnings: Warning[] = [];
  const variances = between.diagonal();
  const largest = Math.max(...variances);
  const share = largest / sum(variances);
  if (blocks.length > 1 && share > DOMINANT_SHARE) {
    const { name } = blocks[variances.indexOf(largest)].source;
    warnings.push({
      code: "UNEQUAL_SCALES",
      message: `${quoted(name)} holds ${percent(share)} of the variance, so it sets the components. To weigh the blocks equally, set ${optionName("normalize")} to "standardize".`,
    });
  }
  if (features < within[0].rows && blocks.every(({ report }) => report.deselectedFeatures === 0)) {
    warnings.push({
      code: "FEWER_FEATURES_THAN_SAMPLES",
      message: `Rows were read as ${counted(features, "feature")} and columns as ${counted(within[0].rows, "sample")}. If your samples are in rows, transpose the input.`,
    });
  }
  return warnings;
}
