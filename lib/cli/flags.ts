/* Turns an option schema into flags, and flags back into options. Validation stays with the schema. */

import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { type Command, Option } from "commander";
import * as v from "valibot";
import type { OptionSchema } from "../core/options.js";
import { isRecord } from "../core/options.js";
import { flagOf } from "../core/words.js";
import { curationOptions } from "../dataset/curation.js";
import { readOptions } from "../formats/read-options.js";
import { commentaryOptions } from "../report/options.js";

interface Syntax {
  readonly placeholder: string;
  readonly parse?: (text: string) => unknown;
}

/** Text that is no number stays text, for the schema to refuse by name. */
function toNumber(text: string): number | string {
  return text.trim() === "" || Number.isNaN(Number(text)) ? text : Number(text);
}

function toBytes(text: string): number | string {
  const [, count, unit = "", binary] = /^([\d.e]+) ?(?:([kmgt])(i)?)?b?$/i.exec(text.trim()) ?? [];
  return (
    Number(count) * (binary ? 1024 : 1000) ** " kmgt".indexOf(unit.toLowerCase() || " ") || text
  );
}

function toList(text: string): string[] {
  return text.split(",").map((item) => item.trim());
}

function toRecord(
  text: string,
  parse: (value: string) => unknown,
): Record<string, unknown> | undefined {
  const pairs = text.split(/,\s*(?=[^,=/]+=)/).map((item) => /^([^=/,]+)=(.+)$/.exec(item));
  if (!pairs.every((pair) => pair !== null)) return undefined;
  return Object.fromEntries(pairs.map(([, name, value]) => [name.trim(), parse(value.trim())]));
}

function toAnyForm(text: string): unknown {
  return (
    toRecord(text, toNumber) ??
    (text.includes(",") ? toList(text).map(toNumber) : toNumber(text.toLowerCase()))
  );
}

/** Not every shell expands a tilde after "=". */
export function toPath(text: string): string {
  return text.replace(/^~(?=\/)/, homedir);
}

const SYNTAXES: Readonly<Record<string, Syntax>> = {
  boolean: { placeholder: "" },
  number: { placeholder: "N", parse: toNumber },
  string: { placeholder: "TEXT", parse: toPath },
  array: { placeholder: "A,B", parse: toList },
  record: { placeholder: "A=N,B=N", parse: (text) => toRecord(text, toNumber) ?? text },
  custom: { placeholder: "", parse: toAnyForm },
  paths: {
    placeholder: "FILE,FILE",
    parse: (text) => (existsSync(toPath(text)) ? [toPath(text)] : toList(text).map(toPath)),
  },
  bytes: { placeholder: "SIZE", parse: toBytes },
  names: { placeholder: "A,B", parse: (text) => toList(text.toLowerCase()) },
  numbers: { placeholder: "N,N", parse: (text) => toList(text).map(toNumber) },
  idList: {
    placeholder: "FILE|ID,ID",
    parse: (text) => (existsSync(toPath(text)) ? toPath(text) : toList(text)),
  },
};

function syntaxOf(entry: v.ObjectEntries[string]): Syntax {
  const schema = ("wrapped" in entry ? entry.wrapped : entry) as v.GenericSchema;
  const notes = v.getMetadata(schema) as {
    placeholder?: string;
    syntax?: string;
    perBlock?: v.GenericSchema;
  };
  if (notes.perBlock) {
    const { placeholder, parse = String } = syntaxOf(notes.perBlock);
    return { placeholder, parse: (text) => toRecord(text, parse) ?? parse(text) };
  }
  if ("options" in schema) {
    return {
      placeholder: (schema.options as string[]).join("|"),
      parse: (text) => text.toLowerCase(),
    };
  }
  const { placeholder, parse } = SYNTAXES[notes.syntax ?? schema.type];
  return { placeholder: notes.placeholder ?? placeholder, parse };
}

const LONGEST_PLACEHOLDER = 24;

/** The headings of the flags that every command shares. */
const GROUPS: readonly (readonly [OptionSchema, string])[] = [
  [readOptions, "Reading (most also take BLOCK=VALUE,BLOCK=VALUE):"],
  [curationOptions, "Choosing samples and features:"],
  [commentaryOptions, "Saying what the components mean:"],
];

/** Adds a flag for each described option that the command does not have yet. */
export function addFlags(command: Command, ...schemas: readonly OptionSchema[]): Command {
  const entries: v.ObjectEntries = Object.assign({}, ...schemas.map((schema) => schema.entries));
  for (const [name, entry] of Object.entries(entries)) {
    const help = v.getDescription(entry);
    if (!help) continue;
    const { placeholder, parse } = syntaxOf(entry);
    const fallback = v.getDefault(entry);
    const shown = ["string", "number"].includes(typeof fallback) ? ` (default: ${fallback})` : "";
    const flag = fallback === true ? flagOf(name).replace("--", "--no-") : flagOf(name);
    // One long list of choices would push every flag's help to the right.
    const isLong = placeholder.length > LONGEST_PLACEHOLDER;
    const syntax = placeholder ? `${flag} <${isLong ? "CHOICE" : placeholder}>` : flag;
    const choices = isLong ? `: ${placeholder.replaceAll("|", ", ")}` : "";
    const option = new Option(
      syntax,
      `${help.replace(/( \(default.*)?$/, `${choices}$&`)}${shown}`,
    );
    const heading = GROUPS.find(
      ([schema]) => schemas.includes(schema) && schema.entries[name] === entry,
    )?.[1];
    if (heading) option.helpGroup(heading);
    // A list, or the values by block, may also be given one at a time.
    const gather = (text: string, earlier: unknown): unknown => {
      const value = parse?.(text);
      if (isRecord(earlier) && isRecord(value)) return { ...earlier, ...value };
      return Array.isArray(earlier) && Array.isArray(value) ? [...earlier, ...value] : value;
    };
    command.addOption(parse ? option.argParser(gather) : option);
    // A switch whose default depends on the other options can be set either way.
    if (!placeholder && fallback === undefined)
      command.addOption(new Option(flag.replace("--", "--no-"), `the opposite of ${flag}`));
  }
  return command;
}
