import { InputError, type Place, type Warning } from "../core/errors.js";
import type { LabeledMatrix } from "../formats/labeled-matrix.js";
import { closeStorage } from "../native/storage.js";
import type { Join } from "./join.js";
import type { Preparation } from "./options.js";

/** One features × samples matrix, as it was read. */
export interface Block extends LabeledMatrix {
  readonly name: string;
  /** For errors: the block's name, and its file if it has one. */
  readonly place: Place;
}

/** Blocks joined on their samples. Close it to release its files. */
export interface Dataset {
  readonly blockNames: readonly string[];
  /** The samples that every block has, in the first block's order. */
  readonly sampleIds: readonly string[];
  /** All the features of one block. */
  featureIds(block: string): readonly string[];
  close(): void;
}

interface Contents {
  readonly blocks: readonly Block[];
  readonly samples: Join;
  /** The preparation options given to `openDataset`. */
  readonly defaults: Partial<Preparation>;
  readonly warnings: readonly Warning[];
}

/** A closed dataset maps to undefined, which frees its arrays. */
const registry = new WeakMap<Dataset, Contents | undefined>();

export function createDataset(contents: Contents): Dataset {
  const dataset: Dataset = {
    blockNames: contents.blocks.map(({ name }) => name),
    sampleIds: [...contents.samples.ids.toArray()],
    featureIds(name) {
      const block = contentsOf(dataset).blocks.find((candidate) => candidate.name === name);
      if (block) return block.features.ids.toArray();
      const remedy = `The blocks are ${dataset.blockNames.join(", ")}.`;
      throw new InputError("INVALID_ARGUMENT", "There is no such block.", remedy, { block: name });
    },
    close() {
      for (const { storage } of registry.get(dataset)?.blocks ?? []) closeStorage(storage);
      registry.set(dataset, undefined);
    },
  };
  registry.set(dataset, contents);
  return dataset;
}

export function contentsOf(dataset: Dataset): Contents {
  const contents = registry.get(dataset);
  if (contents) return contents;
  throw registry.has(dataset)
    ? new InputError("DATASET_CLOSED", "The dataset has been closed.", "Open it again.")
    : new InputError("INVALID_ARGUMENT", "This is not a dataset.", "Use `await openDataset(…)`.");
}
