import type * as v from "valibot";
import type { Dataset } from "../dataset/dataset.js";
import { componentNames } from "./decomposition.js";
import { begin, type Method, TESCHENDORFF } from "./method.js";
import { tensorOptions } from "./tensor/options.js";
import { projectSamples, reduce } from "./tensor/reduction.js";
import {
  assemble,
  type TensorDecomposition,
  type TensorDetails,
  tensorTraits,
} from "./tensor/result.js";

export type TpcaOptions = v.InferInput<typeof tensorOptions>;

export const tpcaMethod: Method<TensorDetails> = {
  name: "tpca",
  summary: "tensor PCA: the directions of most variance",
  title: () => "tensor PCA",
  citations: [TESCHENDORFF],
  examples: ["--components 10 --normalize center"],
  options: tensorOptions,
  fit: tpca,
  ...tensorTraits,
};

/** Tensor PCA of blocks that share their features. One block alone gives ordinary PCA. */
export async function tpca(
  dataset: Dataset,
  options: TpcaOptions = {},
): Promise<TensorDecomposition> {
  const { settings, run } = begin(tensorOptions, dataset, options);

  const reduction = await reduce(dataset, settings, run);
  const projection = await projectSamples(reduction, run);
  const separations = reduction.modes.map(({ basis, dual }) => ({
    mixing: basis,
    unmixing: dual.transposed(),
  }));
  return {
    method: "tpca",
    componentNames: componentNames("PC", projection.blocks[0].columns),
    ...assemble(reduction, separations, projection, settings),
    convergence: { converged: true, iterations: 0 },
  };
}
