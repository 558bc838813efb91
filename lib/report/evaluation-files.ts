/* The files of a simulation, a study and a comparison. */

import { mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { Run } from "../core/run.js";
import type { Comparison } from "../evaluate/compare.js";
import type { Simulation } from "../evaluate/simulation.js";
import type { Study } from "../evaluate/study.js";
import { idListPath } from "../formats/id-files.js";
import { IdList } from "../formats/id-list.js";
import { rowsText, tableText, writeIdList, writeNpy, writeTable } from "../formats/write.js";
import { Matrix } from "../linalg/matrix.js";
import { PAPERS_METHODS } from "../methods/presets.js";
import { FILES } from "../results/manifest.js";
import { comparisonFindings, lastPoint } from "./comparison-findings.js";
import { comparisonPage } from "./comparison-page.js";
import { documentOf, type Page } from "./page.js";
import { writeFigures } from "./save.js";
import { studyFindings, studyPage } from "./study-page.js";

/** Each gives what goes into the folder's JSON file. */
export async function writeSimulation(
  { model, blocks, truth }: Simulation,
  format: "npy" | "tsv",
  folder: string,
  run: Run,
): Promise<object> {
  await run
    .stage("saving")
    .mapSerial(Object.entries(blocks), async ([name, { values, featureIds, sampleIds }], part) => {
      const [file, matrix] = [
        join(folder, `${name}.${format}`),
        new Matrix(featureIds.length, sampleIds.length, values),
      ];
      if (format === "tsv")
        return writeTable(
          file,
          matrix,
          { header: ["feature", ...sampleIds], rowIds: IdList.of(featureIds) },
          part,
        );
      await writeIdList(idListPath(file, "feature"), IdList.of(featureIds));
      await writeIdList(idListPath(file, "sample"), IdList.of(sampleIds));
      return writeNpy(file, matrix, part);
    });
  const joint = Object.entries(truth[0].blocks);
  const listOf = (ids: readonly string[]): string => tableText(ids.map((id) => [id]));
  const carriers = truth.map(({ samples }) => new Set(samples));
  await writeTexts(folder, {
    "truth.txt": listOf(joint.flatMap(([, { features }]) => features)),
    ...Object.fromEntries(
      joint.map(([name, { features }]) => [`truth.${name}.txt`, listOf(features)]),
    ),
    "samples.tsv": tableText([
      ["sample", ...truth.map(({ name }) => name)],
      ...blocks.a.sampleIds.map((id) => [
        id,
        ...carriers.map((own) => (own.has(id) ? "yes" : "no")),
      ]),
    ]),
  });
  return { synthetic: true, model, truth };
}

export async function writeStudy(
  study: Study,
  report: boolean,
  folder: string,
  run: Run,
): Promise<object> {
  const { summary, tests, runs, times, options, seconds } = study;
  await writeTexts(folder, {
    "summary.tsv": rowsText(summary),
    "tests.tsv": tests.length > 0 && rowsText(tests),
    "runs.tsv": rowsText(runs),
    "times.tsv": rowsText(times),
  });
  if (report) await writePage(studyPage(study), folder, run);
  return { synthetic: true, options, seconds, findings: studyFindings(study), summary };
}

export async function writeComparison(
  comparison: Comparison,
  report: boolean,
  folder: string,
  run: Run,
): Promise<object> {
  const { fits, agreement, resampled, sampleIds, ...rest } = comparison;
  const byMethod = (
    rowsOf: (fit: Comparison["fits"][number]) => readonly object[] | undefined,
  ): string | false => {
    const rows = fits.flatMap(
      (fit) => rowsOf(fit)?.map((row) => ({ method: fit.method, ...row })) ?? [],
    );
    return rows.length > 0 && rowsText(rows);
  };
  const members = agreement.groups.flatMap(({ members }, g) =>
    members.map((member) => ({ group: g + 1, ...member })),
  );
  await writeTexts(folder, {
    "sensitivity.tsv": byMethod((fit) =>
      fit.recovery && PAPERS_METHODS.some((name) => name === fit.method)
        ? [{ max: lastPoint(fit)?.max, union: lastPoint(fit)?.union }]
        : [],
    ),
    "sensitivity-curves.tsv": byMethod(({ recovery }) => recovery?.curve),
    "sensitivity-resampled.tsv": resampled.length > 0 && rowsText(resampled),
    "associations.tsv": byMethod(({ associations }) => associations),
    "agreement.tsv": members.length > 0 && rowsText(members),
  });
  await mkdir(join(folder, "scores"));
  for (const { method, scores, componentNames } of fits) {
    const labels = { header: ["sample", ...componentNames], rowIds: IdList.of(sampleIds) };
    await writeTable(join(folder, "scores", `${method}.tsv`), scores, labels, run.quiet());
  }
  if (report) await writePage(comparisonPage(comparison), folder, run);
  return {
    ...rest,
    findings: comparisonFindings(comparison),
    fits: fits.map(({ scores: _scores, associations: _associations, recovery, ...own }) => ({
      ...own,
      recovery: recovery && {
        known: recovery.known,
        best: recovery.best,
        ...recovery.curve.at(-1),
      },
    })),
    agreement,
  };
}

async function writePage(page: Page, folder: string, run: Run): Promise<void> {
  await writeTexts(folder, { [FILES.report]: await documentOf(page) });
  await writeFigures(page, join(folder, "figures"), false, run);
}

async function writeTexts(
  folder: string,
  texts: Readonly<Record<string, string | false>>,
): Promise<void> {
  for (const [name, text] of Object.entries(texts)) {
    if (text !== false) await writeFile(join(folder, name), text);
  }
}
