import * as v from "valibot";
import type { Dataset } from "../../dataset/dataset.js";
import type { Matrix } from "../../linalg/matrix.js";
import type { FitSize, Footprint } from "../../prepare/footprint.js";
import { gramValues } from "../../prepare/footprint.js";
import type { Chart } from "../chart.js";
import { decompose } from "../decompose.js";
import type { Decomposition } from "../decomposition.js";
import { byBlock, numberRows, numbers, rankEvidence } from "../details.js";
import type { Method, Plan } from "../method.js";
import type { MciaOptions, MciaSettings } from "./options.js";
import { DEFAULT_COMPONENTS, mciaOptions } from "./options.js";
import type { MciaDetails } from "./solve.js";
import { pastRank, solveMcia } from "./solve.js";

/** Up to here, one pass to the Gram matrices costs less than a Krylov method's many passes. */
const FEW_SAMPLES = 600;

export type MciaDecomposition = Decomposition<MciaDetails>;

export const mciaMethod: Method<MciaDetails, MciaSettings> = {
  name: "mcia",
  summary: "multiple co-inertia analysis, or consensus PCA: blocks with different features",
  title: ({ deflation }) =>
    deflation === "global" ? "consensus PCA" : "multiple co-inertia analysis",
  variant: ({ deflation }) => `${deflation} deflation`,
  citations: [
    "Mattessich M, Reyna J, Aron E, Ay F, Kilmer M, Kleinstein SH, Konstorum A. nipalsMCIA: flexible multi-block dimensionality reduction in R via non-linear iterative partial least squares.",
    "Hanafi M, Kohler A, Qannari EM (2011). Connections between multiple co-inertia analysis and consensus principal component analysis. Chemometrics and Intelligent Laboratory Systems 106:37.",
  ],
  examples: ["--deflation global --normalize standardize", "--components 20 --block-scaling none"],
  options: mciaOptions,
  details: v.object({
    eigenvalues: numbers,
    blockWeights: byBlock(numbers),
    blockVariances: byBlock(v.number()),
    history: numberRows,
    rmt: v.optional(rankEvidence.rmt),
  }),
  plan,
  charts,
  blockWeights: ({ details }) => details.blockWeights,
  whyNoSpectrum:
    "With this many samples, only the leading eigenvalues are computed, so there is no spectrum to set against noise.",
};

/** Multiple co-inertia analysis, or consensus PCA, of blocks with any features, dense or sparse. */
export function mcia(dataset: Dataset, options: MciaOptions = {}): Promise<MciaDecomposition> {
  return decompose(mciaMethod, dataset, options);
}

/** By block: its loadings times its weights. Stacked, each component's have unit length. */
export function globalLoadings({ blocks, details }: MciaDecomposition): Record<string, Matrix> {
  return Object.fromEntries(
    Object.entries(blocks).map(([name, { loadings }]) => [
      name,
      loadings.map((x, _, j) => x * details.blockWeights[name][j]),
    ]),
  );
}

function plan(
  settings: MciaSettings,
  { sampleIds: { length: samples } }: Dataset,
): Plan<MciaDetails> {
  const components = settings.components ?? Math.min(DEFAULT_COMPONENTS, samples - 1);
  if (components >= samples && samples > 1) throw pastRank(components, samples - 1);
  const explicit =
    settings.solver === "gram" || (settings.solver !== "krylov" && samples <= FEW_SAMPLES);
  return {
    settings,
    components,
    footprint: footprintOf(explicit),
    needsGram: explicit,
    solve: (data, run) => solveMcia(data, settings, components, explicit, run),
  };
}

function footprintOf(explicit: boolean): Footprint {
  // For each block, a component takes about ten vectors over the samples, and the solver a hundred.
  const values = (shape: FitSize): number =>
    (explicit ? 1.3 * gramValues(shape) : 0) +
    shape.features * shape.components +
    shape.samples * (shape.blocks + 1) * (10 * shape.components + 100);
  return { name: "MCIA", values, side: ({ samples }) => (explicit ? samples : 0) };
}

function charts({ details, componentNames: across }: MciaDecomposition): Chart[] {
  return [
    {
      id: "eigenvalues",
      title: "Eigenvalues",
      caption: "The variance of each global score.",
      kind: "points",
      rows: { eigenvalue: details.eigenvalues },
      across,
      axis: "Eigenvalue",
    },
    {
      id: "convergence",
      title: "Convergence",
      caption: "How far one more NIPALS step would turn each score, when the solver stopped.",
      kind: "points",
      rows: { residual: details.history.map((steps) => Math.max(steps.at(-1) ?? 0, 1e-16)) },
      across,
      axis: "Radians",
      scale: "log",
    },
  ];
}
