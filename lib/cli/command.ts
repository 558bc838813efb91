import type { OptionSchema } from "../core/options.js";
import type { RunOptions } from "../core/run.js";
import type { Outcome } from "./output.js";

export interface Invocation {
  readonly operands: readonly string[];
  /** Parsed, but not yet checked. `out` is there if the command requires it. */
  readonly flags: { readonly out: string; readonly force?: boolean; readonly components?: number };
  readonly controls: RunOptions;
}

export interface CommandSpec {
  readonly summary: string;
  /** Its heading in the list of commands. */
  readonly group?: string;
  readonly operands?: readonly (readonly [syntax: string, help: string])[];
  readonly out?: readonly [placeholder: string, help: string, need: "required" | "optional"];
  readonly schemas: readonly OptionSchema[];
  readonly examples: readonly string[];
  readonly run: (invocation: Invocation) => Promise<Outcome>;
}
