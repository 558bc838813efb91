import * as v from "valibot";
import { described, onByDefault, oneOf, text, toggle } from "../core/options.js";
import { runOptions } from "../core/run.js";
import { manifestOption } from "../dataset/options.js";
import { phenotypeChoices, samplesOption, setsOption, topOption } from "../interpret/options.js";

/** What a fit is interpreted with. */
export const commentaryOptions = v.strictObject({
  ...phenotypeChoices,
  manifest: manifestOption,
  sets: setsOption,
  top: topOption,
  gsea: described(
    toggle(),
    "also run GSEA on the sets, which takes a second or so for each component",
  ),
  color: described(v.optional(text("COLUMN")), "the phenotype that colours the score plot"),
});

export const replacing = v.strictObject({
  force: described(toggle(), "replace what is there already"),
  ...runOptions.entries,
});

export const saveOptions = v.strictObject({
  report: described(onByDefault(), "write no report.html"),
  ...commentaryOptions.entries,
  ...replacing.entries,
  force: described(toggle(), "replace an older result in that folder"),
});

export const saveEvaluationOptions = v.strictObject({
  report: described(onByDefault(), "write no report.html and no figures"),
  ...replacing.entries,
});

export const saveSimulationOptions = v.strictObject({
  format: described(v.optional(oneOf(["npy", "tsv"]), "npy"), "of the blocks"),
  ...replacing.entries,
});

export const reportOptions = v.strictObject({
  samples: samplesOption,
  ...commentaryOptions.entries,
  axes: described(
    v.optional(v.pipe(v.array(v.string(), "two components"), v.length(2, "two components"))),
    "the two components of the score plot (default: those of the first finding)",
  ),
  ...replacing.entries,
});

export type SaveOptions = v.InferInput<typeof saveOptions>;
export type ReportOptions = v.InferInput<typeof reportOptions>;
export type CommentarySettings = v.InferOutput<typeof reportOptions>;
export type SaveEvaluationOptions = v.InferInput<typeof saveEvaluationOptions>;
export type SaveSimulationOptions = v.InferInput<typeof saveSimulationOptions>;
