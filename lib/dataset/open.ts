import { stat } from "node:fs/promises";
import * as v from "valibot";
import { InputError } from "../core/errors.js";
import { reading } from "../core/files.js";
import { assertNamesBlocks, optionsFor, pickOptions, resolveOptions } from "../core/options.js";
import { Run, runOptions } from "../core/run.js";
import { optionName, quoted } from "../core/words.js";
import { type MatrixInput, type Rows, readMemory, type SparseInput } from "../formats/memory.js";
import { readMatrices, STANDARD_INPUT } from "../formats/read.js";
import { type ReadOptions, readOptions } from "../formats/read-options.js";
import type { Storage } from "../native/addon.js";
import { closeStorage } from "../native/storage.js";
import { Curator, curationOptions } from "./curation.js";
import { type Block, createDataset, type Dataset, storagesOf } from "./dataset.js";
import { joinById, NO_JOIN } from "./join.js";
import { preparationOptions } from "./options.js";
import { assertOptionsUsed } from "./unused-options.js";

/** The path of a file or of a Cell Ranger folder, "-" for standard input, or a matrix in memory. */
export type BlockInput = string | MatrixInput | SparseInput | Rows;

const openOptions = v.strictObject({
  ...readOptions.entries,
  ...curationOptions.entries,
  ...preparationOptions.entries,
  ...runOptions.entries,
});

export type OpenOptions = v.InferInput<typeof openOptions>;

/** Names become file names in a result. */
export const BLOCK_NAME: RegExp = /^[\p{L}\p{N}][\p{L}\p{N}_.+-]{0,59}$/u;

/** Opens features × samples blocks by name, and joins them on their sample IDs. */
export async function openDataset(
  inputs: Readonly<Record<string, BlockInput>>,
  options: OpenOptions = {},
): Promise<Dataset> {
  const settings = resolveOptions(openOptions, options);
  const run = Run.start(settings);
  const entries = typeof inputs === "object" && inputs ? Object.entries(inputs) : [];
  if (entries.length === 0 || Array.isArray(inputs)) {
    const remedy = 'Name each one, as in openDataset({ blood: "blood.tsv" }).';
    throw new InputError("INVALID_ARGUMENT", "No named blocks were given.", remedy);
  }
  assertBlockNames(entries.map(([name]) => name));
  assertNamesBlocks(pickOptions(settings, readOptions), Object.keys(inputs));
  await assertDistinctSources(entries);

  const curator = await Curator.of(settings, run);

  // Every storage made on the way is closed at the end, except those that the dataset keeps.
  const held = new Set<Storage>();
  const hold = (block: Block): Block => {
    held.add(block.storage);
    return block;
  };
  try {
    const read = await readAll(entries, settings, hold, run.stage("reading"));
    assertOptionsUsed(read, settings);
    // Only the transform comes after `splitBy`, and so knows its blocks.
    const { transform, manifest: _, ...beforeSplitting } = pickOptions(settings, curationOptions);
    const asRead = [...new Set([...Object.keys(inputs), ...read.map(({ name }) => name)])];
    assertNamesBlocks(beforeSplitting, asRead);
    const curated = await curator.curate(read, hold, run);
    const { blocks, pairing } = curated;
    const names = blocks.map(({ name }) => name);
    assertBlockNames(names);
    assertNamesBlocks({ transform }, [...new Set([...asRead, ...names])]);
    const sides = blocks.map(({ name, samples: { ids } }) => ({ name, ids }));
    const samples = pairing?.unpaired ? NO_JOIN : await joinById(sides, "sample", run);
    const dataset = createDataset({
      blocks,
      samples,
      unpaired: pairing?.unpaired,
      phenotypes: pairing?.phenotypes(samples.ids.toArray()) ?? [],
      phenotypesOfBlock: (t) => pairing?.phenotypesOfSide(t, sides[t].ids.toArray()) ?? [],
      warnings: [
        ...blocks.flatMap((block) => block.warnings),
        ...curated.warnings,
        ...samples.warnings,
      ],
      defaults: pickOptions(options, preparationOptions),
    });
    // Blocks of one file may share its storage, under layouts of their own.
    const inUse = new Set(
      blocks.flatMap(storagesOf).map((storage) => "file" in storage && storage.file),
    );
    for (const storage of held)
      if ("file" in storage && inUse.has(storage.file)) held.delete(storage);
    return dataset;
  } finally {
    for (const storage of held) closeStorage(storage);
  }
}

/** Side by side, as unzipping takes one thread a file. All end before a failure closes the others. */
async function readAll(
  entries: readonly [string, BlockInput][],
  settings: v.InferOutput<typeof readOptions>,
  hold: (block: Block) => Block,
  run: Run,
): Promise<Block[]> {
  const failures = new Map<number, unknown>();
  const opened = await run.map(entries, async ([name, input], part, t) => {
    try {
      if (failures.size === 0)
        return (await readBlocks(name, input, optionsFor(readOptions, settings, name), part)).map(
          hold,
        );
    } catch (error) {
      failures.set(t, error);
    }
    return [];
  });
  if (failures.size > 0) throw failures.get(Math.min(...failures.keys()));
  return opened.flat();
}

async function readBlocks(
  inputName: string,
  input: BlockInput,
  options: ReadOptions,
  run: Run,
): Promise<Block[]> {
  const isFile = typeof input === "string";
  const matrices = isFile
    ? await readMatrices(input, options, run)
    : [{ ...(await readMemory(input, inputName, run)), takes: [] }];
  return matrices.map((matrix) => {
    const name = matrix.part ? `${inputName}.${matrix.part}` : inputName;
    const shape = [matrix.storage.rows, matrix.storage.columns] as const;
    return {
      ...matrix,
      name,
      inputName,
      shape,
      options,
      place: { block: name, ...(isFile && { file: input }) },
    };
  });
}

export function assertBlockNames(names: readonly string[]): void {
  const seen = new Set<string>();
  for (const name of names) {
    if (!BLOCK_NAME.test(name)) {
      throw new InputError(
        "INVALID_ARGUMENT",
        `${quoted(name)} cannot name a block.`,
        "Use up to 60 letters, digits and _ . + -, starting with a letter or digit.",
      );
    }
    // Some file systems ignore case.
    if (seen.has(name.toLowerCase())) {
      const problem = `Two blocks are named ${quoted(name)}.`;
      throw new InputError("DUPLICATE_BLOCK", problem, "Give each block a name of its own.");
    }
    seen.add(name.toLowerCase());
  }
}

async function assertDistinctSources(entries: readonly [string, BlockInput][]): Promise<void> {
  const owners = new Map<unknown, string>();
  for (const [name, input] of entries) {
    const file = typeof input === "string" ? input : undefined;
    const status =
      file === undefined || file === STANDARD_INPUT
        ? undefined
        : await reading(file, () => stat(file, { bigint: true }));
    const identity = status ? `${status.dev}:${status.ino}` : input;
    const owner = owners.get(identity);
    if (owner) throw sameBlockTwice(owner, name, file);
    owners.set(identity, name);
  }
}

export function sameBlockTwice(first: string, second: string, file?: string): InputError {
  return new InputError(
    "DUPLICATE_BLOCK",
    `Blocks ${quoted(first)} and ${quoted(second)} hold the same data.`,
    `Check the two inputs, or leave one out. To cut one file into blocks, use ${optionName("splitBy")}.`,
    { file },
  );
}
