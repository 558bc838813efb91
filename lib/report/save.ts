/* Saving a fit with what it means, and writing its report or figures again later. */

import { basename, join } from "node:path";
import { InputError, type Warning } from "../core/errors.js";
import { assertFileReplaceable, writing } from "../core/files.js";
import { isRecord, pickOptions, resolveOptions } from "../core/options.js";
import { Run } from "../core/run.js";
import { assertWritable, replaceFile } from "../core/staging.js";
import { optionName } from "../core/words.js";
import type { Ewas } from "../ewas/result.js";
import { rowsText } from "../formats/write.js";
import type { FitInput } from "../interpret/context.js";
import type { RankedFeature } from "../interpret/features.js";
import { topFeaturesOf } from "../interpret/features.js";
import { worthKeeping } from "../interpret/significance.js";
import type { Decomposition } from "../methods/decomposition.js";
import { checkDestination } from "../results/destination.js";
import { FILES } from "../results/manifest.js";
import type { Prediction } from "../results/predict.js";
import { type Commentary, resultFolder, writeFit, writePrediction } from "../results/save.js";
import type { Evidence } from "./evidence.js";
import { gatherEvidence } from "./evidence.js";
import { writeEwas } from "./ewas-files.js";
import type { Finding } from "./findings.js";
import { findingsOf } from "./findings.js";
import { fitPage } from "./fit-page.js";
import {
  type CommentarySettings,
  commentaryOptions,
  type ReportOptions,
  reportOptions,
  type SaveOptions,
  saveOptions,
} from "./options.js";
import { bodyOf, documentOf, type Page } from "./page.js";

const TOP_FEATURES = 50;

export interface Reported {
  /** Those that the report opens with. */
  readonly findings: readonly Finding[];
  /** Of the analyses, not of the fit. */
  readonly warnings: readonly Warning[];
}

export interface Saved extends Reported {
  /** The rows of top-features.tsv. */
  readonly topFeatures: readonly RankedFeature[];
  /** The names of the tables and of the report. */
  readonly files: readonly string[];
}

/** Writes a fit or an EWAS, with its report, or a prediction as a folder, which appears whole or not at all. */
export async function saveResult(
  result: Decomposition | Prediction | Ewas,
  folder: string,
  options: SaveOptions = {},
): Promise<Saved> {
  const { report, ...settings } = resolveOptions(saveOptions, options);
  const run = Run.start(settings);
  if (isEwas(result)) {
    const stray = Object.keys(pickOptions(options, commentaryOptions))[0];
    if (stray) {
      const remedy = "Give a manifest, sets and covariates to `ewas` itself.";
      throw new InputError("INVALID_OPTION", `${optionName(stray)} is for saving a fit.`, remedy);
    }
    const { findings, files } = await writeEwas(result, folder, { ...settings, report }, run);
    return { findings, warnings: [], topFeatures: [], files };
  }
  if (!result?.scores) {
    const remedy = "Save what a method, `ewas` or `predict` resolves to.";
    throw new InputError("INVALID_ARGUMENT", "This is not a fit or a prediction.", remedy);
  }
  if (!("blocks" in result)) {
    await writePrediction(result, folder, settings.force, run);
    return { findings: [], warnings: [], topFeatures: [], files: [] };
  }
  await checkDestination(folder, resultFolder, settings.force);
  const { evidence, ...reported } = await interpret(result, settings, true);
  const { associations, enrichment, gsea, context } = evidence;
  const { rows: topFeatures } = await topFeaturesOf(context, { top: TOP_FEATURES });
  await run.checkpoint();
  const commentary: Commentary = {
    "top-features.tsv": rowsText(topFeatures),
    ...(associations?.rows.length && { "associations.tsv": rowsText(associations.rows) }),
    ...(enrichment && { "enrichment.tsv": rowsText(worthKeeping(enrichment.rows)) }),
    ...(gsea && { "gsea.tsv": rowsText(worthKeeping(gsea.rows)) }),
    ...(report && { [FILES.report]: await reportText(evidence, reported.findings) }),
  };
  await writeFit(result, commentary, folder, settings.force, run);
  return { ...reported, topFeatures, files: Object.keys(commentary) };
}

function isEwas(result: unknown): result is Ewas {
  return isRecord(result) && Array.isArray(result.across);
}

/** Writes the report of a fit, or of a result's folder, as one HTML file. */
export async function writeReport(
  fit: FitInput,
  file: string,
  options: ReportOptions = {},
): Promise<Reported> {
  const settings = resolveOptions(reportOptions, options);
  if (!/\.html?$/i.test(file)) {
    throw new InputError("INVALID_OPTION", "A report is a web page.", "End its name in .html.", {
      file,
    });
  }
  await writing(file, () => assertFileReplaceable(file, settings.force, []));
  await assertWritable(file);
  const { evidence, ...reported } = await interpret(fit, settings, false);
  await replaceFile(file, await reportText(evidence, reported.findings));
  return reported;
}

/** Writes each figure of the report as an SVG file in this folder. */
export async function saveFigures(
  fit: FitInput,
  folder: string,
  options: ReportOptions = {},
): Promise<Reported & { readonly files: readonly string[] }> {
  const settings = resolveOptions(reportOptions, options);
  await assertWritable(join(folder, "figure"));
  const { evidence, ...reported } = await interpret(fit, settings, false);
  const files = await writeFigures(
    await fitPage(evidence, reported.findings),
    folder,
    settings.force,
    evidence.context.run,
  );
  return { ...reported, files };
}

/** It touches no other file of the folder. Gives their names. */
export async function writeFigures(
  page: Page,
  folder: string,
  force: boolean,
  run: Run,
): Promise<string[]> {
  // Vega takes long to load.
  const { svgOf } = await import("./svg.js");
  const { figures } = bodyOf(page);
  const files = figures.map(({ id }) => join(folder, `${id}.svg`));
  for (const file of files) await writing(file, () => assertFileReplaceable(file, force, []));
  await run.stage("drawing").mapSerial(figures, async (figure, part, i) => {
    await part.checkpoint();
    await replaceFile(files[i], await svgOf(figure, page));
    part.report(1);
  });
  return files.map((file) => basename(file));
}

async function interpret(
  fit: FitInput,
  settings: CommentarySettings,
  isForgiving: boolean,
): Promise<Reported & { evidence: Evidence }> {
  const evidence = await gatherEvidence(fit, settings, isForgiving);
  await evidence.context.run.checkpoint();
  return { evidence, findings: findingsOf(evidence), warnings: evidence.warnings };
}

async function reportText(evidence: Evidence, findings: readonly Finding[]): Promise<string> {
  const page = await fitPage(evidence, findings);
  await evidence.context.run.checkpoint();
  return documentOf(page);
}
