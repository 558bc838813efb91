/* The methods that are compared, and how Teschendorff et al. 2018 run them: on their simulation, and on real data. */

import { pickOptions } from "../core/options.js";
import type { Dataset } from "../dataset/dataset.js";
import { decompose } from "./decompose.js";
import type { Decomposition } from "./decomposition.js";
import { methods } from "./registry.js";

/** The eight of Teschendorff et al. 2018. */
export const PAPERS_METHODS = [
  "tpca",
  "twfobi",
  "twjade",
  "jive",
  "parafac",
  "icluster",
  "cca",
  "scca",
] as const;
export const ALL_METHODS = [...PAPERS_METHODS, "mcia"] as const;
export type PapersMethod = (typeof PAPERS_METHODS)[number];
export type MethodName = (typeof ALL_METHODS)[number];

type Options = Readonly<Record<string, unknown>>;

interface MethodPreset {
  /** Its entry in the registry. */
  readonly method: string;
  /** What makes it this variant. */
  readonly options?: Options;
  /** Where the paper's settings differ from the defaults, beyond its count. */
  readonly published?: Options;
  /** On the simulation, whose sources are known. On real data, RMT gives the ranks. */
  readonly knownRanks?: Options;
  /** On real data, for a method whose own default is not the paper's. It takes RMT's dimension. */
  readonly estimatedRanks?: (dimension: number) => Options;
  readonly needs: { readonly sharedFeatures?: true | "if matched"; readonly twoBlocks?: true };
}

const tensor = {
  published: { normalize: "none" },
  knownRanks: { components: 6 },
  needs: { sharedFeatures: true },
} as const;
const canonical = {
  method: "cca",
  published: { significanceRule: "paper", maxIterations: 50 },
  knownRanks: { components: 3 },
  needs: { twoBlocks: true, sharedFeatures: "if matched" },
} as const;

export const methodPresets: Readonly<Record<MethodName, MethodPreset>> = {
  tpca: { method: "tpca", ...tensor },
  twfobi: { method: "tica", options: { algorithm: "fobi" }, ...tensor },
  twjade: { method: "tica", options: { algorithm: "jade" }, ...tensor },
  jive: {
    method: "jive",
    published: { tolerance: 1e-6, maxIterations: 1000 },
    knownRanks: { components: 1, individual: 1 },
    needs: { twoBlocks: true },
  },
  parafac: {
    method: "parafac",
    // Run to convergence, its components on the simulation only grow and cancel.
    published: { normalize: "none", minGain: 1e-4, maxIterations: 500 },
    knownRanks: { components: 4 },
    needs: { sharedFeatures: true, twoBlocks: true },
  },
  icluster: {
    method: "icluster",
    published: { clustering: "kmeans" },
    knownRanks: { clusters: 4, lambda: 0.2, maxIterations: 100 },
    estimatedRanks: (dimension) => ({ clusters: Math.max(3, dimension) }),
    needs: {},
  },
  cca: { ...canonical, options: { penalty: 1 } },
  scca: { ...canonical, options: { penalty: "auto" } },
  mcia: { method: "mcia", needs: {} },
};

/** Of `more`, it takes the options that the method has. They override the contender's own. The paper's count brings its other settings. */
export function fitPreset(
  name: MethodName,
  dataset: Dataset,
  more: Options,
): Promise<Decomposition> {
  const { method, options, published } = methodPresets[name];
  return decompose(methods[method], dataset, {
    ...options,
    ...(more.rankRule === "paper" && published),
    ...pickOptions(more, methods[method].options),
  });
}

/** The components that the paper goes on with: where they were tested the significant ones, or else the first. */
export function keptComponents(fit: Decomposition): readonly string[] {
  const significant = methods[fit.method].significant?.(fit);
  return fit.componentNames.filter(
    (_, k) => !significant || significant[k] || (k === 0 && !significant.includes(true)),
  );
}
