import * as v from "valibot";
import { InputError } from "../../core/errors.js";
import { groupedBy } from "../../core/grouping.js";
import { range, sum } from "../../core/vector.js";
import { brief, counted, grouped, optionName } from "../../core/words.js";
import type { Dataset } from "../../dataset/dataset.js";
import type { Footprint } from "../../prepare/footprint.js";
import { gramValues } from "../../prepare/footprint.js";
import type { Chart } from "../chart.js";
import { featuresKept } from "../chart.js";
import type { Clustering } from "../clustering.js";
import { clusterEvidence, clusterSizes } from "../clustering.js";
import { decompose } from "../decompose.js";
import type { Decomposition } from "../decomposition.js";
import { byBlock, numbers, rankEvidence } from "../details.js";
import type { Method, Plan } from "../method.js";
import { TESCHENDORFF } from "../method.js";
import { dimensionRemarks } from "../rank/spectrum.js";
import type { IclusterOptions, IclusterSettings } from "./options.js";
import { countsGiven, iclusterOptions, lambdasGiven } from "./options.js";
import type { IclusterDetails } from "./solve.js";
import { solveIcluster } from "./solve.js";
import type { IclusterTrial } from "./trial.js";

export type IclusterDecomposition = Decomposition<IclusterDetails> & {
  readonly clustering: Clustering;
};

const trialEntries = {
  clusters: v.number(),
  lambda: byBlock(v.number()),
  pod: v.number(),
  criterion: v.optional(v.number()),
  nonZero: byBlock(numbers),
  converged: v.boolean(),
};

export const iclusterMethod: Method<IclusterDetails, IclusterSettings> = {
  name: "icluster",
  summary: "iCluster: clusters of samples, from sparse factors that the blocks share",
  title: () => "iCluster",
  citations: [
    "Shen R, Olshen AB, Ladanyi M (2009). Integrative clustering of multiple genomic data types using a joint latent variable model with application to breast and lung cancer subtype analysis. Bioinformatics 25:2906.",
    TESCHENDORFF,
  ],
  examples: ["--clusters 4", "--clusters 2,3,4,5 --lambda 0.05,0.1,0.2"],
  options: iclusterOptions,
  details: v.object({
    ...trialEntries,
    grid: v.array(v.object(trialEntries)),
    pValue: v.optional(v.number()),
    ...rankEvidence,
  }),
  plan,
  charts: ({ details: { grid, nonZero }, componentNames }) => [
    ...(grid.length > 0 ? [gridChart(grid)] : []),
    featuresKept(nonZero, componentNames),
  ],
  remarks,
};

/** iCluster: sparse factors that all blocks share, and the clusters of samples in them. */
export function icluster(
  dataset: Dataset,
  options: IclusterOptions = {},
): Promise<IclusterDecomposition> {
  return decompose(iclusterMethod, dataset, options) as Promise<IclusterDecomposition>;
}

const FOOTPRINT: Footprint = {
  name: "iCluster",
  values: (shape) =>
    gramValues(shape) * (shape.side > 0 ? 2 : 1) + shape.features * (10 + 18 * shape.components),
};

function plan(asked: IclusterSettings, dataset: Dataset): Plan<IclusterDetails> {
  const lambdas = lambdasGiven(asked, dataset.blockNames);
  const settings = {
    ...asked,
    clustering: asked.clustering ?? (lambdas ? "kmeans" : "mixture"),
    // The model depends on the data's units. A given λ is meant for those, as in R.
    blockScaling: asked.blockScaling ?? (lambdas ? "none" : "unit-variance"),
  };
  const counts = countsGiven(settings, settings.clustering === "mixture");
  assertEnoughSamples(Math.max(...(counts ?? [0])), dataset.sampleIds.length);
  return {
    settings,
    components: settings.components,
    footprint: FOOTPRINT,
    solve: (data, run) => solveIcluster(data, settings, counts, lambdas, run),
  };
}

function assertEnoughSamples(clusters: number, samples: number): void {
  if (clusters <= samples) return;
  throw new InputError(
    "RANK_EXCEEDED",
    `${counted(samples, "sample")} cannot make ${clusters} clusters.`,
    `Lower ${optionName("clusters")}.`,
  );
}

function remarks({ details, clustering }: Decomposition<IclusterDetails>): string[] {
  const { pod, grid, nonZero, lambda, pValue } = details;
  const sizes = clustering ? clusterSizes(clustering) : [];
  const choice = grid.length > 0 ? `, chosen from ${grid.length} fits` : "";
  return [
    ...dimensionRemarks(details),
    `The clusters have ${sizes.map(grouped).join(", ")} samples${choice}. Their POD is ${pod.toFixed(3)}, where 0 is wholly apart.`,
    ...(pValue === undefined ? [] : [clusterEvidence(pValue, sum(sizes))]),
    ...Object.entries(nonZero).map(
      ([name, counts]) =>
        `In ${name}, λ = ${lambda[name].toPrecision(3)} leaves the factors ${counts.map(grouped).join(" / ")} features.`,
    ),
  ];
}

function gridChart(grid: readonly IclusterTrial[]): Chart {
  const byCount = [...groupedBy(grid, ({ clusters }) => clusters).values()];
  const penaltyOf = ({ lambda }: IclusterTrial): string =>
    `λ = ${Object.values(lambda).map(brief).join(", ")}`;
  const depth = Math.max(...byCount.map(({ length }) => length));
  const isShared = byCount.every((trials) =>
    trials.every((trial, i) => byCount[0][i] && penaltyOf(trial) === penaltyOf(byCount[0][i])),
  );
  const isMixture = grid[0].criterion !== undefined;
  const rows = range(depth).map((i) => [
    isShared ? penaltyOf(byCount[0][i]) : `λ, step ${i + 1} of ${depth}`,
    byCount.map((trials) => trials[i]?.criterion ?? trials[i]?.pod ?? null),
  ]);
  return {
    id: "cluster-grid",
    title: "The fits that were tried",
    caption: isMixture
      ? "The criterion weighs a mixture's fit against its number of clusters. The lowest was taken."
      : "The proportion of deviance (POD) is 0 where clusters lie wholly apart, and about 0.2 where samples vary only by degrees.",
    kind: "points",
    rows: Object.fromEntries(rows),
    across: byCount.map(([{ clusters }]) => `${clusters} clusters`),
    ...(isMixture ? { axis: "Criterion", scale: "free" } : { axis: "POD" }),
  };
}
