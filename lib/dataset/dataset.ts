import { InputError, type Place, type Warning } from "../core/errors.js";
import { within } from "../core/vector.js";
import type { Axis } from "../formats/labeled-matrix.js";
import type { ReadMatrix } from "../formats/read.js";
import type { ReadOptions } from "../formats/read-options.js";
import type { SheetColumn } from "../formats/sheet/read.js";
import type { Storage, View } from "../native/addon.js";
import { closeStorage } from "../native/storage.js";
import type { Join } from "./join.js";
import type { Preparation, Transform } from "./options.js";

/** One features × samples matrix. Its labels are those of the rows and columns that it uses. */
export interface Block extends ReadMatrix {
  readonly name: string;
  /** The name that its file was given, which may have several blocks. */
  readonly inputName: string;
  /** For errors: the block's name, and its file if it has one. */
  readonly place: Place;
  /** The storage's rows and columns that it uses. Undefined means all. */
  readonly rowIndex?: Int32Array;
  readonly columnIndex?: Int32Array;
  /** Those that it was read with. */
  readonly options: ReadOptions;
  /** Features and samples, as read. */
  readonly shape: readonly [number, number];
  /** The one that was made, and the one that the user asked for. */
  readonly transform?: Transform;
  readonly askedTransform?: Transform;
  /** Before a transform that depends on the whole study, which `predict` must make as the fit did. */
  readonly untransformed?: Block;
  readonly depthReference?: DepthReference;
  /** The beta values, where it has been turned into M-values. */
  readonly betas?: Block;
}

/** What a transform that allows for depth takes from the training samples. */
export interface DepthReference {
  /** A sample's depth is measured over these. */
  readonly featureIds: readonly string[];
  /** For log-CPM: the counts of the reference sample, what each factor is divided by, and the mean size. */
  readonly counts: Float64Array;
  readonly unit: number;
  readonly typical: number;
}

export function storagesOf({ storage, untransformed, betas }: Block): Storage[] {
  return [storage, ...[untransformed, betas].flatMap((block) => block?.storage ?? [])];
}

export function viewOfBlock({ storage, rowIndex, columnIndex }: Block): View {
  return { storage, rowIndex, columnIndex };
}

/** With only these of its features or samples, in this order. */
export function narrowed(block: Block, axis: Axis, indices: Int32Array): Block {
  const [labels, index] =
    axis === "feature"
      ? (["features", "rowIndex"] as const)
      : (["samples", "columnIndex"] as const);
  const { ids, locate } = block[labels];
  return {
    ...block,
    [labels]: { ids: ids.pick(indices), locate: (i: number) => locate(indices[i]) },
    [index]: within(block[index], indices),
  };
}

/** Blocks joined on their samples. Close it to release its files. */
export interface Dataset {
  readonly blockNames: readonly string[];
  /** The samples that every block has, in the first block's order. */
  readonly sampleIds: readonly string[];
  /** The columns of the sample sheet, if one was given, with a value for each of `sampleIds`. */
  readonly phenotypes: readonly SheetColumn[];
  /** What there is to know of how the blocks were read and joined. Every result repeats these. */
  readonly warnings: readonly Warning[];
  /** All the features of one block. */
  featureIds(block: string): readonly string[];
  close(): void;
}

interface Contents {
  readonly blocks: readonly Block[];
  readonly samples: Join;
  /** Why there is no join. Only an analysis of each block by itself can go on. */
  readonly unpaired?: InputError;
  readonly phenotypes: readonly SheetColumn[];
  /** With a value for each of that block's own samples. */
  readonly phenotypesOfBlock: (block: number) => readonly SheetColumn[];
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
    phenotypes: contents.phenotypes,
    warnings: contents.warnings,
    featureIds(name) {
      const block = unjoinedContentsOf(dataset).blocks.find((candidate) => candidate.name === name);
      if (block) return block.features.ids.toArray();
      const remedy = `The blocks are ${dataset.blockNames.join(", ")}.`;
      throw new InputError("INVALID_ARGUMENT", "There is no such block.", remedy, { block: name });
    },
    close() {
      for (const storage of registry.get(dataset)?.blocks.flatMap(storagesOf) ?? [])
        closeStorage(storage);
      registry.set(dataset, undefined);
    },
  };
  registry.set(dataset, contents);
  return dataset;
}

export function contentsOf(dataset: Dataset): Contents {
  const contents = unjoinedContentsOf(dataset);
  if (contents.unpaired) throw contents.unpaired;
  return contents;
}

/** For work that needs no common samples. */
export function unjoinedContentsOf(dataset: Dataset): Contents {
  const contents = registry.get(dataset);
  if (contents) return contents;
  throw registry.has(dataset)
    ? new InputError("DATASET_CLOSED", "The dataset has been closed.", "Open it again.")
    : new InputError("INVALID_ARGUMENT", "This is not a dataset.", "Use `await openDataset(…)`.");
}
