/* Part of a dataset, for refitting. It reads the same storage, and so is never closed itself. */

import { allIndices } from "../core/vector.js";
import { contentsOf, createDataset, type Dataset, narrowed } from "./dataset.js";

/** For each block, the rows to keep; undefined keeps all. */
export function withFeatures(dataset: Dataset, rows: readonly (Int32Array | undefined)[]): Dataset {
  const contents = contentsOf(dataset);
  const blocks = contents.blocks.map((block, t) =>
    rows[t] ? narrowed(block, "feature", rows[t]) : block,
  );
  return createDataset({
    ...contents,
    blocks,
    defaults: { ...contents.defaults, mostVariable: undefined },
  });
}

/** These places in its `sampleIds`. */
export function withSamples(dataset: Dataset, places: Int32Array): Dataset {
  const contents = contentsOf(dataset);
  const { ids, indices } = contents.samples;
  const kept = indices.map((index = allIndices(ids.length)) => places.map((j) => index[j]));
  return createDataset({
    ...contents,
    samples: { ids: ids.pick(places), indices: kept, warnings: [] },
    phenotypes: contents.phenotypes.map((column) => ({
      ...column,
      values: Array.from(places, (j) => column.values[j]),
    })),
  });
}
