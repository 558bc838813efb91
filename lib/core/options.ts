import { inspect, isDeepStrictEqual } from "node:util";
import * as v from "valibot";
import { InputError } from "./errors.js";
import { range } from "./vector.js";
import { examples, optionName, placeOfName, quoted } from "./words.js";

/*
 * An option is declared once, as an entry of a schema: its type, default and validation, and,
 * through its description, its CLI flag. An entry without a description has no flag.
 */

type Described<Schema extends v.GenericSchema> = v.SchemaWithPipe<
  readonly [Schema, v.DescriptionAction<v.InferOutput<Schema>, string>]
>;

export function described<Schema extends v.GenericSchema>(
  schema: Schema,
  help: string,
): Described<Schema> {
  return v.pipe(schema, v.description(help));
}

export function wholeNumber(least: number, most?: number): v.GenericSchema<number> {
  const range = most === undefined ? `${least} or more` : `from ${least} to ${most}`;
  const expected = `a whole number, ${range}`;
  return v.pipe(
    v.number(expected),
    v.check((x) => Number.isSafeInteger(x) && x >= least && x <= (most ?? x), expected),
  );
}

/** The CLI takes a unit too. */
export function byteCount(): v.GenericSchema<number> {
  const expected =
    "a number of bytes, a million or more; on the command line also such as 500M or 4G";
  return v.pipe(v.number(expected), v.minValue(1e6, expected), v.metadata({ syntax: "bytes" }));
}

export function fraction(): v.GenericSchema<number> {
  const expected = "a number from 0 to 1";
  return v.pipe(v.number(expected), v.minValue(0, expected), v.maxValue(1, expected));
}

export function oneOf<const Choices extends readonly string[]>(
  choices: Choices,
): v.PicklistSchema<Choices, string> {
  return v.picklist(choices, `one of ${choices.map(quoted).join(", ")}`);
}

export function toggle(): v.OptionalSchema<v.BooleanSchema<string>, false> {
  return v.optional(v.boolean("true or false"), false);
}

/** True unless it is turned off. */
export function onByDefault(): v.OptionalSchema<v.BooleanSchema<string>, true> {
  return v.optional(v.boolean("true or false"), true);
}

/** Any of several forms. The CLI shows the placeholder, and tells the forms apart by "," and "=". */
export function anyOf<const Forms extends v.UnionOptions>(
  forms: Forms,
  expected: string,
  placeholder: string,
): v.GenericSchema<v.InferInput<Forms[number]>> {
  const isValid = (value: unknown): boolean => forms.some((form) => v.is(form, value));
  return v.pipe(
    v.custom<v.InferInput<Forms[number]>>(isValid, expected),
    v.metadata({ placeholder }),
  );
}

/** A path, or what the library takes in its place. */
export function pathOr<Input>(
  schema: v.GenericSchema,
  expected: string,
  notes: { placeholder: string; syntax: string },
): v.OptionalSchema<v.GenericSchema<Input>, undefined> {
  return v.optional(
    v.pipe(
      v.custom<Input>((x) => v.is(schema, x), expected),
      v.metadata(notes),
    ),
  );
}

/** A name or a path. The CLI shows the placeholder. */
export function text(placeholder: string): v.GenericSchema<string> {
  const expected = "some text";
  return v.pipe(v.string(expected), v.nonEmpty(expected), v.metadata({ placeholder }));
}

export type PerBlock<Value> = Value | Readonly<Record<string, Value>>;

/** Optional: one value for all blocks, or one for each that is named. */
export function perBlock<Value, const Default extends Value | undefined = undefined>(
  schema: v.GenericSchema<Value>,
  fallback?: Default,
): v.OptionalSchema<v.GenericSchema<PerBlock<Value>>, Default> {
  const each = v.record(v.string(), schema);
  const either = v.lazy((input) => (isRecord(input) ? each : schema));
  return v.optional(v.pipe(either, v.metadata({ perBlock: schema })), fallback as Default);
}

export function valueFor<Value>(
  given: PerBlock<Value> | undefined,
  block: string,
): Value | undefined {
  if (!isRecord(given)) return given;
  return Object.hasOwn(given, block) ? (given[block] as Value) : undefined;
}

/** An option from each block's value: that value itself if all have the same, and else by name. */
export function byBlockName<Value>(
  names: readonly string[],
  ownValue: (name: string) => Value,
): PerBlock<Value> {
  const values = names.map(ownValue);
  if (values.every((value) => isDeepStrictEqual(value, values[0]))) return values[0];
  return Object.fromEntries(
    names.flatMap((name, t) => (values[t] === undefined ? [] : [[name, values[t]]])),
  );
}

export function nameList(placeholder: string): v.GenericSchema<readonly string[]> {
  const expected = "a list of names";
  return v.pipe(v.array(v.string(expected), expected), v.metadata({ placeholder }));
}

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** Options as they hold for one block: each `PerBlock` value is that block's own. */
export type Resolved<Options> = {
  readonly [Name in keyof Options]: Exclude<Options[Name], Readonly<Record<string, unknown>>>;
};

/** This schema's options for one block. If it goes by several names, the first that has a value counts. */
export function optionsFor<Schema extends OptionSchema>(
  schema: Schema,
  settings: v.InferOutput<Schema>,
  ...names: readonly string[]
): Resolved<v.InferOutput<Schema>> {
  const own = Object.keys(schema.entries).map((option) => {
    const given = settings[option];
    if (!isRecord(given)) return [option, given];
    const name = names.find((candidate) => Object.hasOwn(given, candidate));
    return [option, name && given[name]];
  });
  return Object.fromEntries(own);
}

/** The options that belong to this schema and have a value. */
export function pickOptions(options: object, schema: OptionSchema): Record<string, unknown> {
  return Object.fromEntries(
    Object.entries(options).filter(
      ([name, value]) => name in schema.entries && value !== undefined,
    ),
  );
}

/** Refuses a value for a block that is not there. */
export function assertNamesBlocks(settings: object, names: readonly string[]): void {
  for (const [option, given] of Object.entries(settings)) {
    const stranger = isRecord(given)
      ? Object.keys(given).find((name) => !names.includes(name))
      : undefined;
    if (stranger === undefined) continue;
    throw new InputError(
      "INVALID_OPTION",
      `${optionName(option)} names ${quoted(stranger)}, which is no block.`,
      `The blocks are ${examples(names, 20)}.`,
    );
  }
}

/** An option's value for each block: one for all, or by name. Undefined where a block is not named. */
export function forEachBlock(
  option: string,
  given: PerBlock<number> | undefined,
  names: readonly string[],
): (number | undefined)[] {
  assertNamesBlocks({ [option]: given }, names);
  return names.map((name) => valueFor(given, name));
}

export type OptionSchema = v.StrictObjectSchema<v.ObjectEntries, undefined>;

/** Checks the options and fills in defaults: first from `fallback`, then from the schema. */
export function resolveOptions<Schema extends OptionSchema>(
  schema: Schema,
  options: unknown,
  fallback: object = {},
): v.InferOutput<Schema> {
  if (typeof options !== "object" || options === null) {
    throw new InputError(
      "INVALID_OPTION",
      "The options are not an object.",
      "Pass { name: value }.",
    );
  }
  const given = Object.entries(options).filter(([, value]) => value !== undefined);
  const known = Object.keys(schema.entries);
  for (const [name] of given) {
    if (known.includes(name)) continue;
    throw new InputError(
      "UNKNOWN_OPTION",
      `There is no option ${quoted(name)}.`,
      `The options are ${known.join(", ")}.`,
    );
  }
  const result = v.safeParse(schema, { ...fallback, ...Object.fromEntries(given) });
  if (result.success) return result.output;
  const [{ path, input, received, message }] = result.issues;
  const isCompound = ["Object", "Array"].includes(received);
  const shown = isCompound
    ? inspect(input, { breakLength: Infinity, maxArrayLength: 8 })
    : received;
  const name = optionName(String(path?.[0].key));
  throw new InputError("INVALID_OPTION", `${name} cannot be ${shown}.`, `Give ${message}.`);
}

/** The indices in `names` of those that an option lists, in any letter case. Without the option, all. */
export function chosen(
  option: string,
  wanted: readonly string[] | undefined,
  names: readonly string[],
  noun: string,
): number[] {
  const indices = wanted?.map((name) => {
    const index = placeOfName(name, names);
    if (index >= 0) return index;
    throw new InputError(
      "INVALID_OPTION",
      `${optionName(option)} names ${quoted(name)}, which is no ${noun}.`,
      `The choices are ${examples(names, 30)}.`,
    );
  });
  return indices ? [...new Set(indices)] : range(names.length);
}
