/* The blocks of a command line. */

import { InputError } from "../core/errors.js";
import { type OptionSchema, pickOptions, resolveOptions } from "../core/options.js";
import { quoted } from "../core/words.js";
import { curationOptions } from "../dataset/curation.js";
import type { Dataset } from "../dataset/dataset.js";
import { assertBlockNames, openDataset } from "../dataset/open.js";
import { readOptions } from "../formats/read-options.js";
import type { Invocation } from "./command.js";
import { toPath } from "./flags.js";

export const BLOCKS = [
  "<NAME=FILE...>",
  "a name and a features × samples matrix for each block: a table (- for standard input), .npy, .npz, .mtx, .h5ad, .h5mu, .h5, Parquet or a 10x folder",
] as const;
export const EXAMPLE_BLOCKS = "buccal=buccal.tsv.gz blood=blood.tsv.gz";

function parseBlocks(operands: readonly string[]): Record<string, string> {
  const entries = operands.map((operand) => {
    const [, name, file] = /^([^=]+)=(.+)$/s.exec(operand) ?? [];
    if (file) return [name, toPath(file)];
    throw new InputError(
      "INVALID_ARGUMENT",
      `${quoted(operand)} is not of the form NAME=FILE.`,
      "Name each block, as in blood=blood.tsv, with no space around the sign.",
    );
  });
  assertBlockNames(entries.map(([name]) => name));
  return Object.fromEntries(entries);
}

/** Checks the options before any file is read. */
export async function analyze<Result>(
  { operands, flags, controls }: Invocation,
  schema: OptionSchema,
  analysis: (dataset: Dataset, options: object) => Promise<Result>,
): Promise<Result> {
  const options = resolveOptions(schema, { ...pickOptions(flags, schema), ...controls });
  const opening = {
    ...pickOptions(flags, readOptions),
    ...pickOptions(flags, curationOptions),
    ...controls,
  };
  const dataset = await openDataset(parseBlocks(operands), opening);
  try {
    return await analysis(dataset, options);
  } finally {
    dataset.close();
  }
}
