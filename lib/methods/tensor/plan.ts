import type { Run } from "../../core/run.js";
import type { Dataset } from "../../dataset/dataset.js";
import type { Footprint } from "../../prepare/footprint.js";
import { gramValues } from "../../prepare/footprint.js";
import type { Plan, Solution } from "../method.js";
import { blocksOf, gridOf, ranksOf } from "./grid.js";
import type { TensorSettings } from "./options.js";
import type { Reduction } from "./reduction.js";
import { reduce } from "./reduction.js";
import type { TensorDetails } from "./result.js";

export const tensorFootprint: Footprint = {
  name: "A tensor method",
  values: (shape) => gramValues(shape) + shape.features * shape.components,
};

/** The blocks come in the order of their grid. */
export function tensorPlan(
  settings: TensorSettings,
  { blockNames }: Dataset,
  solve: (reduction: Reduction, run: Run) => Promise<Solution<TensorDetails>>,
  footprint: Footprint = tensorFootprint,
): Plan<TensorDetails> {
  const axes = gridOf(blockNames, settings.modes);
  const ranks = ranksOf(axes, settings.ranks);
  return {
    settings,
    footprint,
    components: settings.components,
    sharesFeatures: true,
    order: [...blocksOf(axes)],
    startsWithScatter: true,
    solve: async (data, run) => solve(await reduce(data, axes, ranks, settings, run), run),
  };
}
