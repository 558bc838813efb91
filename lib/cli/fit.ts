/* What the command of every method does: fit, measure stability, interpret and save. */

import { InputError } from "../core/errors.js";
import { pickOptions, resolveOptions } from "../core/options.js";
import { Run } from "../core/run.js";
import type { Dataset } from "../dataset/dataset.js";
import { type StabilityOptions, stabilityFlags } from "../evaluate/options.js";
import { stability } from "../evaluate/stability.js";
import { readProbeManifest } from "../formats/probe-manifest.js";
import { loadSets } from "../interpret/sets.js";
import { decompose } from "../methods/decompose.js";
import type { Decomposition } from "../methods/decomposition.js";
import type { Method } from "../methods/method.js";
import { assertCoherent, assertSuitsSheet } from "../report/evidence.js";
import { fewSampleSentences } from "../report/few-samples.js";
import { type CommentarySettings, saveOptions } from "../report/options.js";
import { saveResult } from "../report/save.js";
import { checkDestination } from "../results/destination.js";
import { readManifest } from "../results/manifest.js";
import { resultFolder } from "../results/save.js";
import { analyze } from "./blocks.js";
import type { Invocation } from "./command.js";
import type { Outcome } from "./output.js";
import { savedTo, summarizeFindings, summarizeFit } from "./summary.js";

export async function fitAndSave(method: Method, invocation: Invocation): Promise<Outcome> {
  const { flags, controls } = invocation;
  const { out, force = false, components } = flags;
  const saving = resolveOptions(saveOptions, {
    ...pickOptions(flags, saveOptions),
    ...controls,
  });
  const { stability: splits, resample } = resolveOptions(
    stabilityFlags,
    pickOptions(flags, stabilityFlags),
  );
  await checkDestination(out, resultFolder, force);
  assertCoherent(saving);
  const loaded = await readAnnotations(saving);
  const result = await analyze(
    { ...invocation, flags: { ...flags, ...loaded } },
    method.options,
    async (dataset, settings) => {
      assertSuitsSheet(dataset, saving, (flags as { samples?: string }).samples);
      const fitted = await decompose(method, dataset, settings);
      const seed = fitted.options.seed as number | undefined;
      return splits
        ? withStability(fitted, dataset, { splits, resample, seed, ...controls })
        : fitted;
    },
  );
  const saved = await saveResult(result, out, { ...saving, ...loaded });
  const warnings = [...result.warnings, ...saved.warnings];
  const isInterpreted = result.phenotypes.length > 0 || saved.files.includes("enrichment.tsv");
  const findings = isInterpreted
    ? saved.findings
    : fewSampleSentences(result).map((text) => ({ text }));
  const chosenByRmt = Boolean(method.countsByRmt) && components === undefined;
  return {
    json: { out, ...(await readManifest(out)), warnings, findings: saved.findings },
    text: () =>
      [
        summarizeFit(result, saved.topFeatures, chosenByRmt),
        ...(findings.length > 0 ? [summarizeFindings(findings)] : []),
        savedTo(out, saved.files),
      ].join("\n\n"),
    warnings,
  };
}

/** A fit is not lost because half of its data is too little. */
function withStability(
  result: Decomposition,
  dataset: Dataset,
  options: StabilityOptions,
): Promise<Decomposition> {
  return stability(result, dataset, options).catch((error: unknown) => {
    if (!(error instanceof InputError)) throw error;
    const warning = {
      code: "ANALYSIS_SKIPPED",
      message: `Stability was not measured. ${error.message}`,
    };
    return { ...result, warnings: [...result.warnings, warning] };
  });
}

/** They are read before the fit, so that a fault in them costs no fit. */
async function readAnnotations(
  settings: CommentarySettings,
): Promise<Pick<CommentarySettings, "sets" | "manifest">> {
  const { manifest, sets, signal } = settings;
  return {
    ...(sets && {
      sets: await loadSets(sets, Run.start(settings)),
    }),
    ...(typeof manifest === "string" && {
      manifest: await readProbeManifest(manifest, {
        signal,
      }),
    }),
  };
}
