import * as v from "valibot";
import { InputError, type Warning, warningOf } from "../../core/errors.js";
import { anyOf, described, fraction, oneOf, toggle, wholeNumber } from "../../core/options.js";
import type { Run } from "../../core/run.js";
import { counted, optionName } from "../../core/words.js";
import type { Dataset } from "../../dataset/dataset.js";
import { type Eigen, matrixPower } from "../../linalg/eigen.js";
import type { Matrix } from "../../linalg/matrix.js";
import { projectInPlace } from "../../prepare/projection.js";
import { decompose } from "../decompose.js";
import { componentNames, signsOf, withSigns } from "../decomposition.js";
import type { Plan, Solution } from "../method.js";
import { type Method, TESCHENDORFF } from "../method.js";
import { tensorOptions } from "./options.js";
import { tensorPlan } from "./plan.js";
import type { Reduction } from "./reduction.js";
import { projectSamples } from "./reduction.js";
import {
  assemble,
  type Separation,
  type TensorDecomposition,
  type TensorDetails,
  tensorTraits,
} from "./result.js";
import {
  assertJadeFits,
  bandFor,
  fobi,
  jade,
  jadeFootprint,
  LARGEST_DEFAULT_JADE_RANK,
} from "./rotations.js";
import type { ReducedMode } from "./sample-mode.js";
import { whiten } from "./whitening.js";

const ticaOptions = v.strictObject({
  algorithm: described(
    v.optional(oneOf(["jade", "fobi"])),
    `tWJADE or tWFOBI (default: jade, up to ${LARGEST_DEFAULT_JADE_RANK} components)`,
  ),
  ...tensorOptions.entries,
  normed: described(toggle(), "fobi: use the normed fourth moments"),
  band: described(
    v.optional(
      anyOf([wholeNumber(1), v.literal("full")], 'a whole number, 1 or more, or "full"', "N|full"),
    ),
    "jade: start from FOBI and keep this many diagonals of cumulants (default: full, unless there are many components)",
  ),
  tolerance: described(v.optional(fraction(), 1e-8), "jade: stop when no rotation is larger"),
  maxIterations: described(v.optional(wholeNumber(1), 1000), "jade: the most sweeps to make"),
});

export type TicaOptions = v.InferInput<typeof ticaOptions>;
type Settings = v.InferOutput<typeof ticaOptions>;

export const ticaMethod: Method<TensorDetails, Settings> = {
  name: "tica",
  summary: "tensor ICA: independent sources of variation",
  title: ({ algorithm }) => `tensor ICA (${algorithm === "jade" ? "tWJADE" : "tWFOBI"})`,
  variant: ({ algorithm }) => `${algorithm}`,
  citations: [
    TESCHENDORFF,
    "Virta J, Li B, Nordhausen K, Oja H (2017). Independent component analysis for tensor-valued data. Journal of Multivariate Analysis, doi:10.1016/j.jmva.2017.09.008.",
  ],
  examples: ["--components 20", "--algorithm fobi --normalize none --rank-rule paper"],
  options: ticaOptions,
  plan,
  ...tensorTraits,
};

/** Tensor ICA of blocks that share their features. One block alone gives ordinary ICA. */
export function tica(dataset: Dataset, options: TicaOptions = {}): Promise<TensorDecomposition> {
  return decompose(ticaMethod, dataset, options);
}

function plan(settings: Settings, dataset: Dataset): Plan<TensorDetails> {
  assertOptionsSuitAlgorithm(settings);
  const { components, band } = settings;
  if (components) rotationFor([Math.min(components, dataset.sampleIds.length)], settings);

  const footprint = settings.algorithm === "fobi" ? undefined : jadeFootprint(band);
  return tensorPlan(
    settings,
    dataset,
    (reduction, run) => solve(reduction, settings, run),
    footprint,
  );
}

async function solve(
  reduction: Reduction,
  settings: Settings,
  run: Run,
): Promise<Solution<TensorDetails>> {
  const { modes, axes } = reduction;
  const chosen = rotationFor(
    modes.map(({ basis }) => basis.columns),
    settings,
  );
  const projection = await projectSamples(reduction, run);
  const { tensor, covariances } = await whiten(reduction, projection, run);
  const { rotations, ...convergence } =
    chosen.algorithm === "jade"
      ? await jade(tensor, { ...settings, band: chosen.band }, run)
      : await fobi(tensor, settings.normed, run);
  const separations = modes.map((mode, m) => separation(mode, covariances[m], rotations[m]));

  // The loadings are the projections with only the sample mode unmixed, and take over their memory.
  const toLoadings = separations[axes.length].unmixing.times(modes[axes.length].basis).transposed();
  await projectInPlace(projection.blocks, toLoadings, run.stage("loadings"));

  const solution = await assemble(reduction, separations, projection, run);
  return {
    ...solution,
    componentNames: componentNames("IC", solution.scores.columns),
    options: chosen,
    convergence,
    warnings: [...solution.warnings, ...(convergence.converged ? [] : [unconverged(settings)])],
  };
}

/** For modes of these ranks, the samples' last. Refuses a JADE that is past its limit. */
function rotationFor(
  ranks: readonly number[],
  settings: Settings,
): { algorithm: "jade" | "fobi"; band?: number } {
  const largest = Math.max(...ranks);
  const suitsJade = largest <= LARGEST_DEFAULT_JADE_RANK || settings.band !== undefined;
  const algorithm = settings.algorithm ?? (suitsJade ? "jade" : "fobi");
  if (algorithm === "fobi") return { algorithm };
  const band = bandFor(largest, settings.band);
  assertJadeFits(largest, ranks.at(-1) === largest ? "components" : "ranks", band);
  return { algorithm, ...(band && { band }) };
}

/** W = Rᵀ·Σ^(−1/2)·Uᵀ, and its inverse U·Σ^(1/2)·R. */
function separation({ basis, dual }: ReducedMode, covariance: Eigen, rotation: Matrix): Separation {
  const mixing = basis.times(matrixPower(covariance, 0.5)).times(rotation);
  const unmixing = dual.times(matrixPower(covariance, -0.5)).times(rotation);
  const signs = signsOf(mixing);
  return { mixing: withSigns(mixing, signs), unmixing: withSigns(unmixing, signs).transposed() };
}

function assertOptionsSuitAlgorithm({ algorithm = "jade", normed, band }: TicaOptions): void {
  const misplaced = algorithm === "jade" ? normed && "normed" : band !== undefined && "band";
  if (!misplaced) return;
  throw new InputError(
    "INVALID_OPTION",
    `${optionName(misplaced)} does not apply to ${algorithm}.`,
    `Leave it out, or change ${optionName("algorithm")}.`,
  );
}

function unconverged({ maxIterations }: { maxIterations: number }): Warning {
  return warningOf(
    "NOT_CONVERGED",
    `JADE had not converged after ${counted(maxIterations, "sweep")}.`,
    `Raise ${optionName("maxIterations")}, or lower ${optionName("components")}.`,
  );
}
