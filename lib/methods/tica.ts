import * as v from "valibot";
import { InputError, type Warning } from "../core/errors.js";
import { described, fraction, oneOf, toggle, wholeNumber } from "../core/options.js";
import { counted, optionName } from "../core/words.js";
import type { Dataset } from "../dataset/dataset.js";
import { projectInPlace } from "../dataset/passes.js";
import { type Eigen, matrixPower } from "../linalg/eigen.js";
import type { Matrix } from "../linalg/matrix.js";
import { componentNames, signsOf, withSigns } from "./decomposition.js";
import { begin, type Method, TESCHENDORFF } from "./method.js";
import { tensorOptions } from "./tensor/options.js";
import { projectSamples, reduce } from "./tensor/reduction.js";
import {
  assemble,
  type Separation,
  type TensorDecomposition,
  type TensorDetails,
  tensorTraits,
} from "./tensor/result.js";
import { assertJadeFits, fobi, jade, jadeFootprint } from "./tensor/rotations.js";
import { whiten } from "./tensor/whitening.js";

const ticaOptions = v.strictObject({
  algorithm: described(v.optional(oneOf(["fobi", "jade"]), "fobi"), "tWFOBI or tWJADE"),
  ...tensorOptions.entries,
  normed: described(toggle(), "fobi: use the normed fourth moments"),
  band: described(
    v.optional(wholeNumber(1)),
    "jade: start from FOBI and keep this many diagonals of cumulants (k-tJADE), for many components",
  ),
  tolerance: described(v.optional(fraction(), 1e-8), "jade: stop when no rotation is larger"),
  maxIterations: described(v.optional(wholeNumber(1), 1000), "jade: the most sweeps to make"),
});

export type TicaOptions = v.InferInput<typeof ticaOptions>;

export const ticaMethod: Method<TensorDetails> = {
  name: "tica",
  summary: "tensor ICA: independent sources of variation",
  title: ({ algorithm }) => `tensor ICA (${algorithm === "jade" ? "tWJADE" : "tWFOBI"})`,
  variant: ({ algorithm }) => `${algorithm}`,
  citations: [
    TESCHENDORFF,
    "Virta J, Li B, Nordhausen K, Oja H (2017). Independent component analysis for tensor-valued data. Journal of Multivariate Analysis, doi:10.1016/j.jmva.2017.09.008.",
  ],
  examples: [
    "--algorithm jade --normalize standardize",
    "--algorithm jade --components 80 --band 2",
  ],
  options: ticaOptions,
  fit: tica,
  ...tensorTraits,
};

/** Tensor ICA of blocks that share their features. One block alone gives ordinary ICA. */
export async function tica(
  dataset: Dataset,
  options: TicaOptions = {},
): Promise<TensorDecomposition> {
  const { settings, run } = begin(ticaOptions, dataset, options);
  assertOptionsSuitAlgorithm(settings);
  const usesJade = settings.algorithm === "jade";
  if (usesJade && settings.components)
    assertJadeFits(
      Math.min(settings.components, dataset.sampleIds.length),
      "components",
      settings.band,
    );

  const reduction = await reduce(
    dataset,
    settings,
    run,
    usesJade ? jadeFootprint(settings.band) : undefined,
  );
  const bases = reduction.modes.map(({ basis }) => basis);
  const sampleMode = reduction.axes.length;
  if (usesJade) {
    for (const [m, { columns }] of bases.entries()) {
      assertJadeFits(columns, m === sampleMode ? "components" : "ranks", settings.band);
    }
  }
  const projection = await projectSamples(reduction, run);
  const { tensor, covariances } = await whiten(reduction, projection, run);
  const { rotations, ...convergence } = usesJade
    ? await jade(tensor, settings, run)
    : await fobi(tensor, settings.normed, run);
  const separations = bases.map((basis, m) => separation(basis, covariances[m], rotations[m]));

  // The loadings are the projections with only the sample mode unmixed, and take over their memory.
  const toLoadings = separations[sampleMode].unmixing.times(bases[sampleMode]).transposed();
  await projectInPlace(projection.blocks, toLoadings, run.stage("loadings"));

  const fit = assemble(reduction, separations, projection, settings);
  return {
    method: "tica",
    componentNames: componentNames("IC", fit.scores.columns),
    ...fit,
    convergence,
    warnings: [...fit.warnings, ...(convergence.converged ? [] : [unconverged(settings)])],
  };
}

/** W = Rᵀ·Σ^(−1/2)·Uᵀ, and its inverse U·Σ^(1/2)·R. */
function separation(basis: Matrix, covariance: Eigen, rotation: Matrix): Separation {
  const mixing = basis.times(matrixPower(covariance, 0.5)).times(rotation);
  const dual = basis.times(matrixPower(covariance, -0.5)).times(rotation);
  const signs = signsOf(mixing);
  return { mixing: withSigns(mixing, signs), unmixing: withSigns(dual, signs).transposed() };
}

function assertOptionsSuitAlgorithm({ algorithm, normed, band }: TicaOptions): void {
  const misplaced = algorithm === "jade" ? normed && "normed" : band !== undefined && "band";
  if (!misplaced) return;
  throw new InputError(
    "INVALID_OPTION",
    `${optionName(misplaced)} does not apply to ${algorithm}.`,
    `Leave it out, or change ${optionName("algorithm")}.`,
  );
}

function unconverged({ maxIterations }: { maxIterations: number }): Warning {
  return {
    code: "NOT_CONVERGED",
    message: `JADE had not converged after ${counted(maxIterations, "sweep")}. Raise ${optionName("maxIterations")}, or lower ${optionName("components")}.`,
  };
}
