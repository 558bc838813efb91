import * as v from "valibot";
import type { OptionSchema } from "../core/options.js";
import {
  assertNamesBlocks,
  byBlockName,
  isRecord,
  pickOptions,
  resolveOptions,
  valueFor,
} from "../core/options.js";
import { Run } from "../core/run.js";
import type { Dataset } from "./dataset.js";
import { unjoinedContentsOf } from "./dataset.js";
import { preparationOptions } from "./options.js";

/** Checks a call's options, fills in the dataset's defaults and then the schema's, and starts the run. */
export function begin<Schema extends OptionSchema>(
  schema: Schema,
  dataset: Dataset,
  options: unknown,
): { settings: v.InferOutput<Schema>; run: Run } {
  const { blocks, defaults } = unjoinedContentsOf(dataset);
  const settings = resolveOptions(schema, options, pickOptions(defaults, schema));
  const inputOf = new Map(blocks.map(({ name, inputName }) => [name, inputName]));
  const named = Object.entries(pickOptions(settings, preparationOptions)).filter(([, given]) =>
    isRecord(given),
  );
  assertNamesBlocks(Object.fromEntries(named), [...new Set([...inputOf].flat())]);
  // A file's name stands for all of its blocks, and a block that is not named has the default.
  const completed = named.map(([option, given]) => {
    const fallback = v.getDefault(schema.entries[option]);
    const ownValue = (name: string): unknown =>
      valueFor(given, name) ?? valueFor(given, inputOf.get(name) ?? name) ?? fallback;
    return [option, byBlockName(dataset.blockNames, ownValue)];
  });
  return { settings: { ...settings, ...Object.fromEntries(completed) }, run: Run.start(settings) };
}
