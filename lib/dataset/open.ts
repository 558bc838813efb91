import { stat } from "node:fs/promises";
import * as v from "valibot";
import { InputError } from "../core/errors.js";
import { reading } from "../core/files.js";
import { resolveOptions } from "../core/options.js";
import { Run, runOptions } from "../core/run.js";
import { quoted } from "../core/words.js";
import { assertUsableIds } from "../formats/labeled-matrix.js";
import { type MatrixInput, type Rows, readMemory, type SparseInput } from "../formats/memory.js";
import { readMatrices, readOptions } from "../formats/read.js";
import { closeStorage } from "../native/storage.js";
import { type Block, createDataset, type Dataset } from "./dataset.js";
import { joinById } from "./join.js";
import { preparationOptions } from "./options.js";

/** The path of a file or of a Cell Ranger folder, or a matrix in memory. */
export type BlockInput = string | MatrixInput | SparseInput | Rows;

const openOptions = v.strictObject({
  ...readOptions.entries,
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
  await assertDistinctSources(entries);

  // Side by side, as unzipping takes one thread a file. All end before a failure closes the others.
  const opened: Block[][] = [];
  const failures = new Map<number, unknown>();
  try {
    await run.stage("reading").map(entries, async ([name, input], part, t) => {
      try {
        if (failures.size === 0) opened[t] = await readBlocks(name, input, settings, part);
      } catch (error) {
        failures.set(t, error);
      }
    });
    if (failures.size > 0) throw failures.get(Math.min(...failures.keys()));
    const blocks = opened.flat();
    assertBlockNames(blocks.map(({ name }) => name));
    await assertIdsOf(blocks, run);
    const sides = blocks.map(({ name, samples: { ids } }) => ({ name, ids }));
    const samples = await joinById(sides, "sample", run);
    const warnings = [...blocks.flatMap((block) => block.warnings), ...samples.warnings];
    const given = Object.entries(options).filter(
      ([name, value]) => name in preparationOptions.entries && value !== undefined,
    );
    return createDataset({ blocks, samples, warnings, defaults: Object.fromEntries(given) });
  } catch (error) {
    for (const { storage } of opened.flat()) closeStorage(storage);
    throw error;
  }
}

async function readBlocks(
  name: string,
  input: BlockInput,
  options: v.InferOutput<typeof readOptions>,
  run: Run,
): Promise<Block[]> {
  const isFile = typeof input === "string";
  const matrices = isFile
    ? await readMatrices(input, options, run)
    : [await readMemory(input, name, run)];
  return matrices.map((matrix) => {
    const block = matrix.part ? `${name}.${matrix.part}` : name;
    return { ...matrix, name: block, place: { block, ...(isFile && { file: input }) } };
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
      file === undefined ? file : await reading(file, () => stat(file, { bigint: true }));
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
    "Check the two inputs, or leave one out.",
    { file },
  );
}

async function assertIdsOf(blocks: readonly Block[], run: Run): Promise<void> {
  for (const axis of ["sample", "feature"] as const) {
    const [first, ...others] = blocks.map((block) => block[`${axis}s`]);
    const unlike = others.filter(({ ids }) => !ids.equals(first.ids));
    for (const labels of [first, ...unlike]) await assertUsableIds(labels, axis, run);
  }
}
