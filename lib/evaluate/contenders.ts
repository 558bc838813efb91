/* The methods as Teschendorff et al. 2018 run them: on their simulation, and on real data. */

import { pickOptions } from "../core/options.js";
import type { Dataset } from "../dataset/dataset.js";
import type { CcaDetails } from "../methods/cca.js";
import type { Decomposition } from "../methods/decomposition.js";
import { methods } from "../methods/registry.js";
import type { MethodName } from "./options.js";

type Options = Readonly<Record<string, unknown>>;

interface Contender {
  /** Its entry in the registry. */
  readonly method: string;
  readonly options: Options;
  /** On the simulation, whose sources are known. On real data, RMT gives the ranks. */
  readonly knownRanks?: Options;
  /** On real data, for a method whose own default is not the paper's. It takes RMT's dimension. */
  readonly estimatedRanks?: (dimension: number) => Options;
  readonly needs: { readonly sharedFeatures?: true; readonly twoBlocks?: true };
}

const tensor = { knownRanks: { components: 6 }, needs: { sharedFeatures: true } } as const;
const canonical = {
  method: "cca",
  knownRanks: { components: 3 },
  needs: { twoBlocks: true },
} as const;

export const contenders: Readonly<Record<MethodName, Contender>> = {
  tpca: { method: "tpca", options: {}, ...tensor },
  twfobi: { method: "tica", options: { algorithm: "fobi" }, ...tensor },
  twjade: { method: "tica", options: { algorithm: "jade" }, ...tensor },
  jive: {
    method: "jive",
    options: { tolerance: 1e-6, maxIterations: 1000 },
    knownRanks: { components: 1, individual: 1 },
    needs: { twoBlocks: true },
  },
  parafac: {
    method: "parafac",
    // Run to convergence, its components on the simulation only grow and cancel.
    options: { normalize: "none", minGain: 1e-4, maxIterations: 500 },
    knownRanks: { components: 4 },
    needs: { sharedFeatures: true, twoBlocks: true },
  },
  icluster: {
    method: "icluster",
    options: {},
    knownRanks: { clusters: 4, lambda: 0.2, maxIterations: 100 },
    estimatedRanks: (dimension) => ({ clusters: Math.max(3, dimension) }),
    needs: {},
  },
  cca: { ...canonical, options: { penalty: 1, maxIterations: 50 } },
  scca: { ...canonical, options: { penalty: "auto", maxIterations: 50 } },
  mcia: { method: "mcia", options: {}, needs: {} },
};

/** Of `more`, it takes the options that the method has. They override the contender's own. */
export function fitContender(
  name: MethodName,
  dataset: Dataset,
  more: Options,
): Promise<Decomposition> {
  const { method, options } = contenders[name];
  const { fit: decompose, options: schema } = methods[method];
  return decompose(dataset, { ...options, ...pickOptions(more, schema) });
}

/** The components that the paper goes on with: of CCA the significant ones, or else the first. */
export function keptComponents({
  method,
  details,
  componentNames,
}: Decomposition): readonly string[] {
  const significant = method === "cca" && (details as CcaDetails).significance?.significant;
  if (!significant) return componentNames;
  return componentNames.filter(
    (_, k) => significant[k] || (k === 0 && !significant.includes(true)),
  );
}
