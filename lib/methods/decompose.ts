import type { Dataset } from "../dataset/dataset.js";
import { begin } from "../dataset/settings.js";
import { withoutIdentifiers } from "../formats/sheet/columns.js";
import type { PreparedBlock } from "../prepare/normalize.js";
import { prepare } from "../prepare/pipeline.js";
import type { BlockFit, Decomposition } from "./decomposition.js";
import { blockFit, byName, recordedOptions } from "./decomposition.js";
import type { BlockSolution, Method } from "./method.js";

/** Takes any method from its options to a decomposition. */
export async function decompose<Details, Settings>(
  method: Method<Details, Settings>,
  dataset: Dataset,
  options: unknown,
): Promise<Decomposition<Details>> {
  const { settings: given, run } = begin(method.options, dataset, options);
  const { settings, solve, ...needs } = method.plan(given as Settings, dataset);
  const data = await prepare(dataset, settings, needs, run);
  const { blocks, warnings, ...solution } = await solve(
    { ...data, rankRule: settings.rankRule },
    run,
  );
  return {
    ...solution,
    method: method.name,
    sampleIds: data.sampleIds,
    blocks: byName(data.blocks, (t) => blockFitOf(data.blocks[t], blocks[t])),
    options: {
      ...recordedOptions(settings),
      components: solution.scores.columns,
      ...solution.options,
    },
    inputs: data.blocks.map(({ report }) => report),
    phenotypes: data.phenotypes.map(withoutIdentifiers),
    warnings: [...data.warnings, ...warnings],
  };
}

function blockFitOf(
  block: PreparedBlock,
  { toScores, noise, statistics = block.statistics, ...rest }: BlockSolution,
): BlockFit {
  const { source, removed, x } = block;
  const {
    features: { ids },
    depthReference,
  } = source;
  const predictor = toScores && {
    ...statistics,
    toScores: toScores.toRows(),
    ...(removed && { adjustment: { terms: removed.terms, coefficients: x.coefficients } }),
    ...(depthReference && { depthReference }),
    ...(noise && { noise }),
    ...(ids.isPositional && { positions: ids.length }),
  };
  return blockFit(block.featureIds, { ...rest, ...(predictor && { predictor }) });
}
