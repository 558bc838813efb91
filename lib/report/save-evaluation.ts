/* Each writes a folder that appears whole or not at all, and resolves to the content of its JSON file. */

import { resolveOptions } from "../core/options.js";
import { Run, type RunOptions } from "../core/run.js";
import type { Comparison } from "../evaluate/compare.js";
import type { Simulation } from "../evaluate/simulation.js";
import type { Study } from "../evaluate/study.js";
import { type FolderRecord, writeListedFolder } from "../results/listed-folder.js";
import { writeComparison, writeSimulation, writeStudy } from "./evaluation-files.js";
import {
  type SaveEvaluationOptions,
  type SaveSimulationOptions,
  saveEvaluationOptions,
  saveSimulationOptions,
} from "./options.js";

export async function saveSimulation(
  simulation: Simulation,
  folder: string,
  options: SaveSimulationOptions = {},
): Promise<FolderRecord> {
  const settings = resolveOptions(saveSimulationOptions, options);
  return save("simulation", folder, settings, (built, run) =>
    writeSimulation(simulation, settings.format, built, run),
  );
}

export async function saveStudy(
  study: Study,
  folder: string,
  options: SaveEvaluationOptions = {},
): Promise<FolderRecord> {
  const settings = resolveOptions(saveEvaluationOptions, options);
  return save("study", folder, settings, (built, run) =>
    writeStudy(study, settings.report, built, run),
  );
}

export async function saveComparison(
  comparison: Comparison,
  folder: string,
  options: SaveEvaluationOptions = {},
): Promise<FolderRecord> {
  const settings = resolveOptions(saveEvaluationOptions, options);
  return save("comparison", folder, settings, (built, run) =>
    writeComparison(comparison, settings.report, built, run),
  );
}

function save(
  noun: string,
  folder: string,
  settings: RunOptions & { readonly force: boolean },
  write: (built: string, run: Run) => Promise<object>,
): Promise<FolderRecord> {
  const run = Run.start(settings);
  return writeListedFolder(noun, folder, settings.force, run, (built) => write(built, run));
}
