import * as v from "valibot";
import {
  anyOf,
  described,
  nameList,
  pathOr,
  perBlock,
  text,
  wholeNumber,
} from "../core/options.js";
import { runOptions } from "../core/run.js";
import { columnChoices, manifestOption } from "../dataset/options.js";
import type { FitInput } from "../interpret/context.js";
import { phenotypeChoices, setsOption } from "../interpret/options.js";

const names = (placeholder: string) =>
  pathOr<string | readonly string[]>(
    v.union([
      text(""),
      v.pipe(
        nameList(""),
        v.check(({ length }) => length > 0),
      ),
    ]),
    "a name, or a list of names",
    { placeholder, syntax: "array" },
  );

export const ewasOptions = v.strictObject({
  test: described(names("COLUMN,…"), "the columns of the sample sheet to test, each by itself"),
  covariates: described(perBlock(nameList("COLUMN,…")), "columns to adjust for"),
  surrogates: described(
    perBlock(
      anyOf([v.literal("auto"), wholeNumber(0)], '"auto", or a whole number, 0 or more', "auto|N"),
      "auto",
    ),
    "how many hidden variables to adjust for; 0 turns them off",
  ),
  reference: described(
    names("LEVEL,…"),
    "the group that the others are compared with (default: the first in alphabetical order)",
  ),
  contrasts: described(
    names("A-B,…"),
    "the differences between groups to test (default: each group less the reference)",
  ),
  related: phenotypeChoices.related,
  trend: described(
    v.optional(v.boolean("true or false")),
    "let the usual variance depend on a feature's mean (default: after a log transform)",
  ),
  covariatesFrom: described(
    pathOr<FitInput>(
      v.union([text(""), v.object({ componentNames: v.array(v.string()) })]),
      "a fit, or the folder of one",
      { placeholder: "DIR", syntax: "string" },
    ),
    "a saved fit, whose components to adjust for",
  ),
  covariateComponents: described(names("A,B"), "which of its components (default: all)"),
  ...columnChoices,
  manifest: manifestOption,
  sets: setsOption,
  ...runOptions.entries,
});

export type EwasOptions = v.InferInput<typeof ewasOptions>;
export type EwasSettings = v.InferOutput<typeof ewasOptions>;

export function listOf(given: string | readonly string[] | undefined): string[] | undefined {
  return given === undefined ? undefined : [given].flat();
}
