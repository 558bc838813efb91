import * as v from "valibot";
import { counted, percent } from "../../core/words.js";
import type { Dataset } from "../../dataset/dataset.js";
import type { FitSize, Footprint } from "../../prepare/footprint.js";
import { gramValues } from "../../prepare/footprint.js";
import type { Chart } from "../chart.js";
import { decompose } from "../decompose.js";
import type { Decomposition } from "../decomposition.js";
import { byBlock, numbers, rankEvidence } from "../details.js";
import { assertSeveralBlocks } from "../messages.js";
import type { Method } from "../method.js";
import { TESCHENDORFF } from "../method.js";
import { dimensionRemarks, largestDimension } from "../rank/spectrum.js";
import type { ParafacOptions, ParafacSettings } from "./options.js";
import { parafacOptions } from "./options.js";
import type { ParafacDetails } from "./solve.js";
import { solveParafac } from "./solve.js";
import { isImplicit } from "./unfolded.js";

export type ParafacDecomposition = Decomposition<ParafacDetails>;

export const parafacMethod: Method<ParafacDetails, ParafacSettings> = {
  name: "parafac",
  summary: "PARAFAC: one pattern over blocks, samples and features for each component",
  title: () => "PARAFAC",
  citations: [
    "Harshman RA (1970). Foundations of the PARAFAC procedure. UCLA Working Papers in Phonetics 16:1.",
    TESCHENDORFF,
  ],
  examples: ["--components 4 --starts 30"],
  options: parafacOptions,
  details: v.object({
    blockWeights: byBlock(numbers),
    featureNorms: numbers,
    residualSquares: v.number(),
    rSquared: v.number(),
    rSquaredOfStarts: numbers,
    coreConsistency: v.number(),
    degenerate: v.array(v.string()),
    ...rankEvidence,
  }),
  plan(settings, dataset) {
    assertSeveralBlocks(dataset, "PARAFAC");
    return {
      settings,
      components: settings.components,
      footprint: FOOTPRINT,
      sharesFeatures: true,
      solve: (data, run) => solveParafac(data, settings, run),
    };
  },
  remarks,
  charts,
  blockWeights: ({ details }) => details.blockWeights,
  hasProportionalLoadings: true,
};

/** PARAFAC, or CP, of blocks that share their features: each component has one pattern over blocks, samples and features. */
export function parafac(
  dataset: Dataset,
  options: ParafacOptions = {},
): Promise<ParafacDecomposition> {
  return decompose(parafacMethod, dataset, options);
}

const FOOTPRINT: Footprint = {
  name: "PARAFAC",
  values: (shape) =>
    gramValues(shape) + 4 * sideOf(shape) ** 2 + 1.5 * shape.features * shape.components,
  side: sideOf,
};

function sideOf(shape: FitSize): number {
  return isImplicit(shape) ? 0 : shape.blocks * shape.samples;
}

function remarks({ details, blocks, scores, options }: Decomposition<ParafacDetails>): string[] {
  const wasLowered =
    options.rankRule === "bulk" && details.jointRmt && scores.columns < largestDimension(details);
  const isInformative = scores.columns <= Object.keys(blocks).length;
  return [
    ...dimensionRemarks(details),
    ...(wasLowered
      ? [
          `The rank is ${scores.columns}, since the fit of rank ${scores.columns + 1} degenerates or does not converge.`,
        ]
      : []),
    `The model explains ${percent(details.rSquared, 1)} of the sum of squares, from the best of ${counted(details.rSquaredOfStarts.length, "start")}.`,
    ...(isInformative
      ? [`Its core consistency is ${details.coreConsistency.toFixed(0)}, of at most 100.`]
      : []),
  ];
}

function charts({ details, componentNames }: ParafacDecomposition): Chart[] {
  const starts = details.rSquaredOfStarts.map((share) => 100 * share);
  return [
    {
      id: "block-factors",
      title: "Block factors",
      caption:
        "Each block's weight in each component. Opposite colours move in opposite directions.",
      kind: "cells",
      rows: details.blockWeights,
      across: componentNames,
      axis: "Weight",
    },
    {
      id: "starts",
      title: "Fit of each random start",
      caption: "Where they differ much, more starts may find a better fit.",
      kind: "points",
      rows: { start: starts },
      across: starts.map((_, i) => `${i + 1}`),
      axis: "% explained",
      scale: "free",
    },
  ];
}
