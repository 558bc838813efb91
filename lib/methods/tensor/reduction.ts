/* The step that tensor PCA and ICA share. The features are the observations. */

import { InputError, type Warning, warningOf } from "../../core/errors.js";
import type { Run } from "../../core/run.js";
import { range, sum } from "../../core/vector.js";
import { counted, optionName, percent, quoted } from "../../core/words.js";
import { sameBlockTwice } from "../../dataset/open.js";
import { eigen } from "../../linalg/eigen.js";
import type { Matrix } from "../../linalg/matrix.js";
import { project } from "../../prepare/projection.js";
import type { Scatter } from "../../prepare/scatter.js";
import type { SelectedBlock } from "../../prepare/select.js";
import type { PreparedBlocks } from "../method.js";
import { type Axis, scatterAlong } from "./grid.js";
import type { TensorSettings } from "./options.js";
import {
  leadingOf,
  type ReducedMode,
  reduceSamples,
  type SampleReduction,
  scattered,
} from "./sample-mode.js";

/** Its blocks are in the grid's order. */
export interface Reduction extends Omit<SampleReduction, "mode"> {
  readonly axes: readonly Axis[];
  /** One for each axis, and last the sample mode. */
  readonly modes: readonly ReducedMode[];
}

const DOMINANT_SHARE = 0.95;

/** Every mode's covariance and leading eigenvectors, from one pass. */
export async function reduce(
  data: PreparedBlocks,
  axes: readonly Axis[],
  ranks: readonly number[],
  settings: TensorSettings,
  run: Run,
): Promise<Reduction> {
  const prepared = await scattered(
    data,
    data.blocks[0].statistics.squares ? run.stage("covariance") : run.quiet(),
  );
  assertDistinctAndVarying(prepared.blocks, prepared.scatter.between);

  const { mode, ...reduced } = await reduceSamples(prepared, settings, run);
  const { blocks, scatter, sampleIds } = reduced;
  const acrossBlocks = await run.map(axes, async (_, quiet, m) =>
    leadingOf(await eigen(scatterAlong(axes, m, scatter.between), quiet), ranks[m]),
  );
  const cells = scatter.features * blocks.length * sampleIds.length;
  const modes = [...acrossBlocks, mode].map(({ eigenvalues, ...bases }) => ({
    ...bases,
    eigenvalues: eigenvalues.map((x) => Math.max(x, 0) / (cells / bases.basis.rows)),
  }));
  const warnings = [...reduced.warnings, ...warningsFor(blocks, scatter)];
  return { ...reduced, warnings, axes, modes };
}

/** For each block, its centred values on the sample mode's basis: features × components. */
export function projectSamples(reduction: Reduction, run: Run): ReturnType<typeof project> {
  const { blocks, scatter, modes, axes } = reduction;
  const xs = blocks.map(({ x }) => x);
  const needsSquares = blocks.some(({ statistics }) => !statistics.squares);
  const { dual } = modes[axes.length];
  return project(xs, scatter.means, dual, needsSquares, run.stage("projection"));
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

function warningsFor(blocks: readonly SelectedBlock[], { between, features }: Scatter): Warning[] {
  const warnings: Warning[] = [];
  const variances = between.diagonal();
  const largest = Math.max(...variances);
  const share = largest / sum(variances);
  if (blocks.length > 1 && share > DOMINANT_SHARE) {
    const { name } = blocks[variances.indexOf(largest)].source;
    warnings.push(
      warningOf(
        "UNEQUAL_SCALES",
        `${quoted(name)} holds ${percent(share)} of the variance, so it sets the components.`,
        `To weigh the blocks equally, set ${optionName("normalize")} to "standardize".`,
      ),
    );
  }
  const samples = blocks[0].x.columns;
  if (features < samples && blocks.every(({ report }) => report.deselectedFeatures === 0)) {
    warnings.push(
      warningOf(
        "FEWER_FEATURES_THAN_SAMPLES",
        `Rows were read as ${counted(features, "feature")} and columns as ${counted(samples, "sample")}.`,
        `If your samples are in rows, transpose the input.`,
      ),
    );
  }
  return warnings;
}
