import type * as v from "valibot";
import type { Run } from "../../core/run.js";
import type { Dataset } from "../../dataset/dataset.js";
import { decompose } from "../decompose.js";
import { componentNames } from "../decomposition.js";
import type { Solution } from "../method.js";
import { type Method, TESCHENDORFF } from "../method.js";
import type { TensorSettings } from "./options.js";
import { tensorOptions } from "./options.js";
import { tensorPlan } from "./plan.js";
import type { Reduction } from "./reduction.js";
import { projectSamples } from "./reduction.js";
import { assemble, type TensorDecomposition, type TensorDetails, tensorTraits } from "./result.js";

export type TpcaOptions = v.InferInput<typeof tensorOptions>;

export const tpcaMethod: Method<TensorDetails, TensorSettings> = {
  name: "tpca",
  summary: "tensor PCA: the directions of most variance",
  title: () => "tensor PCA",
  citations: [TESCHENDORFF],
  examples: ["--components 10 --normalize center"],
  options: tensorOptions,
  plan: (settings, dataset) => tensorPlan(settings, dataset, solve),
  ...tensorTraits,
};

/** Tensor PCA of blocks that share their features. One block alone gives ordinary PCA. */
export function tpca(dataset: Dataset, options: TpcaOptions = {}): Promise<TensorDecomposition> {
  return decompose(tpcaMethod, dataset, options);
}

async function solve(reduction: Reduction, run: Run): Promise<Solution<TensorDetails>> {
  const projection = await projectSamples(reduction, run);
  const separations = reduction.modes.map(({ basis, dual }) => ({
    mixing: basis,
    unmixing: dual.transposed(),
  }));
  return {
    componentNames: componentNames("PC", projection.blocks[0].columns),
    ...(await assemble(reduction, separations, projection, run)),
    convergence: { converged: true, iterations: 0 },
  };
}
