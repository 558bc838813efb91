/* How many components there are, how large, and in which blocks. */

import { range, sum } from "../../core/vector.js";
import { brief, counted, grouped, listed } from "../../core/words.js";
import type { Decomposition } from "../../methods/decomposition.js";
import type { Spectrum } from "../../methods/rank/spectrum.js";
import { rankEvidenceOf } from "../../methods/rank/spectrum.js";
import { methods } from "../../methods/registry.js";
import { expectedEigenvalues, type NoiseLaw } from "../../stats/marchenko-pastur.js";
import { STABLE, UNSTABLE } from "../claims.js";
import {
  BLUE,
  category,
  columns,
  extentOf,
  type Figure,
  GREY,
  quantity,
  RED,
  records,
  rule,
  slug,
  TIP,
  widthFor,
} from "../figure.js";
import { labelsAcross, pointGrid, stackedGrid } from "./grid.js";

const MOST_EIGENVALUES = 400;

export function spectra(fit: Decomposition): Figure[] {
  const { blocks } = fit;
  const { rmt = {}, jointRmt } = rankEvidenceOf(fit);
  const featuresOf = (name: string): number => blocks[name].loadings.rows;
  const samples = fit.sampleIds.length;
  const own = Object.entries(rmt).map(([name, found]) =>
    spectrum(slug("spectrum", name), name, found, featuresOf(name), samples),
  );
  if (!jointRmt || own.length < 2) return own;
  return [
    ...own,
    spectrum(
      "joint-spectrum",
      "all blocks",
      jointRmt,
      sum(Object.keys(blocks).map(featuresOf)),
      samples,
    ),
  ];
}

/** What the published rule takes all eigenvalues to follow. */
function assumedLaw({ upperEdge }: Spectrum, features: number, samples: number): NoiseLaw {
  const size = Math.min(samples, features);
  const ratio = size / Math.max(samples, features);
  return { size, ratio, variance: upperEdge / (1 + Math.sqrt(ratio)) ** 2 };
}

function spectrum(
  id: string,
  name: string,
  found: Spectrum,
  features: number,
  samples: number,
): Figure {
  const { eigenvalues, upperEdge, dimension, sampledFeatures, sampledSamples } = found;
  const law = found.noise ?? assumedLaw(found, features, sampledSamples ?? samples);
  const first = found.noise ? dimension : 0;
  // Centring takes one dimension, whose eigenvalue would stretch a log scale.
  const count = Math.min(
    first + law.size,
    eigenvalues.length - 1,
    features - 1,
    eigenvalues.filter((x) => x > 1e-6).length,
  );
  const step = Math.ceil(count / MOST_EIGENVALUES);
  const ranks = range(count).filter((i) => i < 100 || i % step === 0);
  const noise = expectedEigenvalues(
    law,
    ranks.map((i) => Math.max(i - first, 0)),
  );
  const kinds = [
    "above the edge",
    "within the noise",
    found.noise ? "fitted noise" : "Marchenko–Pastur",
  ];
  const parts = [
    ...(sampledFeatures ? [`${grouped(sampledFeatures)} of the features`] : []),
    ...(sampledSamples ? [`${grouped(sampledSamples)} of the samples`] : []),
  ];
  const sample = parts.length > 0 ? ` This is of ${listed(parts)}.` : "";
  const x = quantity("rank", "Rank", {
    scale: { type: "log", nice: false },
    axis: { tickCount: 4 },
  });
  const y = (field: string): object =>
    quantity(field, "Eigenvalue", {
      scale: { type: "log", nice: false, padding: 6 },
      axis: { tickCount: 4 },
    });
  const color = category("kind", null, kinds, {
    scale: { range: [BLUE, GREY, RED] },
    legend: { orient: "top-right", symbolType: "circle", symbolSize: 40, symbolStrokeWidth: 0 },
  });
  return {
    id,
    title: `Spectrum of ${name}`,
    caption: `${counted(dimension, "eigenvalue")} ${dimension === 1 ? "is" : "are"} above the edge (dashed, ${brief(upperEdge)}) that pure noise would reach.${sample}`,
    spec: {
      width: 280,
      height: 200,
      ...columns(
        {
          rank: ranks.map((i) => i + 1),
          value: ranks.map((i) => Number(eigenvalues[i].toPrecision(4))),
          noise: noise.map((x, at) => (ranks[at] < first ? null : Number(x.toPrecision(4)))),
          kind: ranks.map((i) => kinds[+(i >= dimension)]),
        },
        { calculate: "datum.rank + ': ' + datum.value", as: "tip" },
      ),
      layer: [
        { mark: { type: "point", size: 22 }, encoding: { x, y: y("value"), color, ...TIP } },
        { mark: { type: "line", color: RED }, encoding: { x, y: y("noise") } },
        ...(law.size > 0 ? [rule("y", upperEdge, "#444")] : []),
      ],
    },
  };
}

export function variancePlot({ blocks, componentNames }: Decomposition): Figure {
  const shares = Object.entries(blocks).map(([name, { varianceExplained }]) => [
    name,
    varianceExplained.map((x) => 100 * x),
  ]);
  return {
    id: "variance",
    title: "Variance in each block",
    caption: "Each component's share of the block's variance, after normalising.",
    spec: pointGrid(Object.fromEntries(shares), componentNames, "% of the block"),
  };
}

/** The method's own weights where it has them; otherwise each block's share of what the component explains. */
export function blockWeightPlot(fit: Decomposition): Figure | undefined {
  const { blocks, componentNames } = fit;
  const names = Object.keys(blocks);
  if (names.length < 2) return undefined;
  const blockWeights = methods[fit.method].blockWeights?.(fit);
  const sizes = names.map(
    (name) => blockWeights?.[name].map((weight) => weight ** 2) ?? blocks[name].varianceExplained,
  );
  const totals = componentNames.map((_, k) => sum(sizes.map((own) => own[k])));
  const shares = names.map((name, t) => [
    name,
    sizes[t].map((size, k) => (100 * size) / (totals[k] || 1)),
  ]);
  const what = blockWeights
    ? "The squares of the blocks' weights"
    : "The shares of each block that a component explains, as parts of their sum";
  return {
    id: "block-weights",
    title: "Block weights",
    caption: `${what}. A bar of one colour is a component of one block alone.`,
    spec: stackedGrid(Object.fromEntries(shares), componentNames, "% of the component"),
  };
}

export function stabilityPlot({ stability, componentNames }: Decomposition): Figure | undefined {
  if (!stability) return undefined;
  const { resample, scores, agreements } = stability;
  const rows = componentNames.map((column, k) => {
    const [low, high] = extentOf(agreements[k]).map((x) => Math.max(0, x));
    return { column, value: scores[k], low, high, tip: `${column}: ${scores[k].toFixed(2)}` };
  });
  const [x, y] = [
    labelsAcross(componentNames),
    (field: string): object => quantity(field, "Stability", { scale: { domain: [0, 1] } }),
  ];
  return {
    id: "stability",
    title: "How well each component returns",
    caption: `The ${resample} were split in two ${counted(agreements[0].length, "time")}, and each half was fitted. A point is the mean correlation of a component's ${resample === "features" ? "scores" : "loadings"} between the halves, and a line its range. Noise stays under the lower dashes.`,
    spec: {
      width: widthFor(componentNames.length),
      height: 220,
      layer: [
        ...[UNSTABLE, STABLE].map((level) => rule("y", level)),
        {
          ...records(rows),
          mark: { type: "rule", color: BLUE },
          encoding: { x, y: y("low"), y2: { field: "high" } },
        },
        {
          ...records(rows),
          mark: { type: "point", size: 60, color: BLUE },
          encoding: { x, y: y("value"), ...TIP },
        },
      ],
    },
  };
}
