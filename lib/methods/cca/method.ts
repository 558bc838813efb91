import * as v from "valibot";
import { byBlockName, forEachBlock, valueFor } from "../../core/options.js";
import { range, sum } from "../../core/vector.js";
import { counted, grouped, percent } from "../../core/words.js";
import type { Dataset } from "../../dataset/dataset.js";
import type { FitSize, Footprint } from "../../prepare/footprint.js";
import { gramValues } from "../../prepare/footprint.js";
import type { Normalization } from "../../prepare/normalize.js";
import type { Chart } from "../chart.js";
import { featuresKept } from "../chart.js";
import { decompose } from "../decompose.js";
import type { Decomposition } from "../decomposition.js";
import { byBlock, numberRows, numbers, rankEvidence } from "../details.js";
import { assertSeveralBlocks } from "../messages.js";
import type { Method, Plan } from "../method.js";
import { TESCHENDORFF } from "../method.js";
import { dimensionRemarks } from "../rank/spectrum.js";
import type { CcaOptions, CcaSettings } from "./options.js";
import { ccaOptions } from "./options.js";
import { BATCH_BYTES } from "./permutations.js";
import { LEVEL } from "./significance.js";
import type { CcaDetails } from "./solve.js";
import { isPenalizedBy, solveCca } from "./solve.js";

export type CcaDecomposition = Decomposition<CcaDetails>;

export const ccaMethod: Method<CcaDetails, CcaSettings> = {
  name: "cca",
  summary: "canonical correlation analysis, plain or sparse, of two or more blocks",
  title: ({ penalty }) => `${penalty === 1 ? "" : "sparse "}canonical correlation analysis`,
  citations: [
    "Witten DM, Tibshirani R, Hastie T (2009). A penalized matrix decomposition, with applications to sparse principal components and canonical correlation analysis. Biostatistics 10:515.",
    TESCHENDORFF,
  ],
  examples: ["--penalty auto --components 3", "--penalty 0.3 --match features"],
  options: ccaOptions,
  details: v.object({
    covariances: numbers,
    correlations: numbers,
    nonZero: v.optional(byBlock(numbers)),
    significance: v.optional(
      v.object({
        pValues: numbers,
        significant: v.array(v.boolean()),
        permutedCovariances: numberRows,
      }),
    ),
    tuning: v.optional(
      v.array(
        v.object({
          penalty: v.number(),
          correlation: v.number(),
          z: v.number(),
          pValue: v.number(),
        }),
      ),
    ),
    ...rankEvidence,
  }),
  plan,
  charts,
  significant: ({ details }) => details.significance?.significant,
  remarks,
  // A half's significance is of no interest.
  refitOptions: { permutations: 0 },
};

/** Canonical correlation analysis, plain or sparse: weights for each block whose variates covary the most. */
export function cca(dataset: Dataset, options: CcaOptions = {}): Promise<CcaDecomposition> {
  return decompose(ccaMethod, dataset, options);
}

function plan(asked: CcaSettings, dataset: Dataset): Plan<CcaDetails> {
  assertSeveralBlocks(dataset, "CCA");
  const settings = {
    ...asked,
    normalize: byBlockName(dataset.blockNames, (name) =>
      normalizationOf(asked.match, valueFor(asked.normalize, name)),
    ),
  };
  const { penalty, match, components } = settings;
  const given =
    penalty === "auto"
      ? undefined
      : forEachBlock("penalty", penalty, dataset.blockNames).map((own) => own ?? 1);
  return {
    settings,
    components,
    footprint: footprintOf(isPenalizedBy(given) && match === "samples"),
    sharesFeatures: match === "features",
    needsGram: match === "features",
    solve: (data, run) => solveCca(data, settings, given, run),
  };
}

/** Under a penalty, a batch of permuted fits each holds weights over the features. */
function footprintOf(hasBatches: boolean): Footprint {
  const side = (shape: FitSize): number => (shape.blocks > 2 ? shape.blocks : 1) * shape.side;
  const values = (shape: FitSize): number =>
    gramValues(shape) * (shape.side > 0 ? 4 : 1) +
    4 * side(shape) ** 2 +
    shape.features * shape.components * 1.5 +
    (hasBatches ? Math.min(BATCH_BYTES / 8, 100 * shape.features) : 0);
  return { name: "CCA", values, side };
}

type Scaling = Exclude<Normalization, "colprofile">;

/** A covariance over the samples centres each feature in any case. */
function normalizationOf(match: CcaSettings["match"], normalize?: Scaling): Scaling {
  if (match === "features") return normalize ?? "none";
  return normalize === "none" ? "center" : (normalize ?? "standardize");
}

function remarks({ details, componentNames, options }: Decomposition<CcaDetails>): string[] {
  const { correlations, significance, tuning, nonZero } = details;
  const leading = correlations.slice(0, 5).map((correlation) => correlation.toFixed(3));
  const sentences = [
    ...dimensionRemarks(details),
    `The leading correlations are ${leading.join(", ")}.`,
  ];
  if (tuning)
    sentences.push(`Permutations chose the penalty ${Number(options.penalty).toFixed(3)}.`);
  for (const [name, counts] of Object.entries(nonZero ?? {})) {
    sentences.push(
      `In ${name}, a component has ${counted(Math.round(sum(counts) / counts.length), "weight")} on average.`,
    );
  }
  if (significance) {
    const passed = range(componentNames.length).filter((k) => significance.significant[k]);
    const which = passed.length > 0 ? passed.map((k) => k + 1).join(", ") : "none";
    const count = grouped(significance.permutedCovariances.length);
    sentences.push(
      options.significanceRule === "largest"
        ? `Components that are significant at ${percent(LEVEL)} over all components, by ${count} permutations: ${which}.`
        : `Components that covary more than in any permutation (of ${count}): ${which}.`,
    );
  }
  return sentences;
}

function charts({ details, componentNames: across, options }: CcaDecomposition): Chart[] {
  const { covariances, correlations, significance, tuning, nonZero } = details;
  const all: (Chart | undefined)[] = [
    significance && {
      id: "permutations",
      title: "Covariance against permutations",
      caption:
        options.significanceRule === "largest"
          ? "Each component is set against the permutations' largest. Once strong ones have passed, a lower one may pass too."
          : "A component is significant where it stands above every permutation.",
      kind: "permuted",
      rows: {
        ...Object.fromEntries(significance.permutedCovariances.slice(0, 100).entries()),
        observed: covariances,
      },
      across,
      axis: "d",
    },
    {
      id: "correlations",
      title: "Canonical correlations",
      caption:
        "With more features than samples, even unrelated blocks correlate strongly: go by the permutations.",
      kind: "points",
      rows: { correlation: correlations },
      across,
      axis: "Correlation",
    },
    tuning && {
      id: "tuning",
      title: "Choice of the penalty",
      caption:
        "How far the first correlation stands above its permutations, at each penalty. The highest was taken.",
      kind: "points",
      rows: { z: tuning.map(({ z }) => z) },
      across: tuning.map(({ penalty }) => penalty.toFixed(2)),
      axis: "z",
      scale: "linear",
    },
    nonZero && featuresKept(nonZero, across),
  ];
  return all.filter((chart) => chart !== undefined);
}
