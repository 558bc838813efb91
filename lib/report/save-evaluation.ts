/* Each writes a folder that appears whole or not at all, and resolves to the content of its JSON file. */

import { resolveOptions } from "../core/options.js";
import { Run } from "../core/run.js";
import type { Comparison } from "../evaluate/compare.js";
import type { Simulation } from "../evaluate/simulation.js";
import type { Study } from "../evaluate/study.js";
import { writeListedFolder } from "../results/listed-folder.js";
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
): Promise<object> {
  const { format, force, ...controls } = resolveOptions(saveSimulationOptions, options);
  const [run, { writeSimulation }] = [Run.start(controls), await import("./evaluation-files.js")];
  return writeListedFolder("simulation", folder, force, run, (built) =>
    writeSimulation(simulation, format, built, run),
  );
}

export async function saveStudy(
  study: Study,
  folder: string,
  options: SaveEvaluationOptions = {},
): Promise<object> {
  const { report, force, ...controls } = resolveOptions(saveEvaluationOptions, options);
  const [run, { writeStudy }] = [Run.start(controls), await import("./evaluation-files.js")];
  return writeListedFolder("study", folder, force, run, (built) =>
    writeStudy(study, report, built, run),
  );
}

export async function saveComparison(
  comparison: Comparison,
  folder: string,
  options: SaveEvaluationOptions = {},
): Promise<object> {
  const { report, force, ...controls } = resolveOptions(saveEvaluationOptions, options);
  const [run, { writeComparison }] = [Run.start(controls), await import("./evaluation-files.js")];
  return writeListedFolder("comparison", folder, force, run, (built) =>
    writeComparison(comparison, report, built, run),
  );
}
