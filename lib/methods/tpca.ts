import type * as v from "valibot";
import { resolveOptions } from "../core/options.js";
import { Run } from "../core/run.js";
import { contentsOf, type Dataset } from "../dataset/dataset.js";
import { componentNames } from "./decomposition.js";
import { tensorOptions } from "./tensor/options.js";
import { projectSamples, reduce } from "./tensor/reduction.js";
import { assemble, type TensorDecomposition } from "./tensor/result.js";

export type TpcaOptions = v.InferInput<typeof tensorOptions>;

/** Tensor PCA of blocks that share their features. One block alone gives ordinary PCA. */
export async function tpca(
  dataset: Dataset,
  options: TpcaOptions = {},
): Promise<TensorDecomposition> {
  const settings = resolveOptions(tensorOptions, options, contentsOf(dataset).defaults);
  const run = Run.start(settings);

  const reduction = await reduce(dataset, settings, run);
  const projection = await projectSamples(reduction, run);
  const separations = reduction.modes.map(({ basis }) => ({
    mixing: basis,
    unmixing: basis.transposed(),
  }));
  return {
    method: "tpca",
    componentNames: componentNames("PC", projection.blocks[0].columns),
    ...assemble(reduction, separations, projection, settings),
    convergence: { converged: true, iterations: 0 },
  };
}
