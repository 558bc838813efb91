/* Turns an option schema into flags, and flags back into options. Validation stays with the schema. */

import { type Command, Option } from "commander";
import * as v from "valibot";
import type { OptionSchema } from "../core/options.js";
import { flagOf } from "../core/words.js";

interface Syntax {
  readonly placeholder: string;
  readonly parse?: (text: string) => unknown;
}

/** Text that is no number stays text, for the schema to refuse by name. */
function toNumber(text: string): number | string {
  return text.trim() === "" || Number.isNaN(Number(text)) ? text : Number(text);
}

function toList(text: string): string[] {
  return text.split(",").map((item) => item.trim());
}

function toRecord(text: string): Record<string, unknown> | string {
  const pairs = toList(text).map((item) => item.split("="));
  if (pairs.some((pair) => pair.length !== 2)) return text;
  return Object.fromEntries(pairs.map(([name, value]) => [name, toNumber(value)]));
}

function toAnyForm(text: string): unknown {
  if (text.includes("=")) return toRecord(text);
  return text.includes(",") ? toList(text).map(toNumber) : toNumber(text.toLowerCase());
}

function syntaxOf(entry: v.ObjectEntries[string]): Syntax {
  const schema = ("wrapped" in entry ? entry.wrapped : entry) as v.GenericSchema;
  const { placeholder: forms } = v.getMetadata(schema) as { placeholder?: string };
  if (forms) return { placeholder: ` <${forms}>`, parse: toAnyForm };
  if ("options" in schema) {
    const placeholder = ` <${(schema.options as string[]).join("|")}>`;
    return { placeholder, parse: (text) => text.toLowerCase() };
  }
  const byType: Record<string, Syntax> = {
    boolean: { placeholder: "" },
    number: { placeholder: " <N>", parse: toNumber },
    array: { placeholder: " <A,B>", parse: toList },
    record: { placeholder: " <A=N,B=N>", parse: toRecord },
  };
  return byType[schema.type];
}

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
    const option = new Option(`${flag}${placeholder}`, `${help}${shown}`);
    command.addOption(parse ? option.argParser(parse) : option);
  }
  return command;
}

/** The flags given that belong to this schema. */
export function flagsFor(schema: OptionSchema, flags: object): Record<string, unknown> {
  return Object.fromEntries(Object.entries(flags).filter(([name]) => name in schema.entries));
}
