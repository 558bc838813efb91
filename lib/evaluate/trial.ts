/* One run of the simulation study: a draw, and every method on it. It is for worker threads, which it blocks. */

import { codeOf } from "../core/errors.js";
import { openDataset } from "../dataset/open.js";
import type { PapersMethod } from "../methods/presets.js";
import { fitPreset, methodPresets } from "../methods/presets.js";
import { runJobsOnThisThread } from "../native/jobs.js";
import { type Score, scoreOf } from "./scoring.js";
import { type Model, simulate } from "./simulation.js";

export interface Trial {
  readonly model: Model;
  readonly methods: readonly PapersMethod[];
  readonly match: "features" | "samples";
}

export interface Outcome extends Score {
  readonly converged: boolean;
  /** Of the fit, on one thread. */
  readonly seconds: number;
}

const ONE_THREAD = { threads: 1 };

/** An outcome for each method. */
export async function runTrial({ model, methods, match }: Trial): Promise<Outcome[]> {
  runJobsOnThisThread();
  const simulation = await simulate(model);
  const dataset = await openDataset(simulation.blocks, ONE_THREAD);
  const outcomes: Outcome[] = [];
  for (const name of methods) {
    const began = performance.now();
    const options = {
      ...methodPresets[name].knownRanks,
      rankRule: "paper",
      match,
      seed: model.seed,
      ...ONE_THREAD,
    };
    const fit = await fitPreset(name, dataset, options).catch((error: unknown) => {
      if (codeOf(error) !== "NO_COMPONENTS") throw error;
    });
    const seconds = (performance.now() - began) / 1000;
    // A penalty that leaves no feature selects none.
    const score = fit
      ? await scoreOf(fit, simulation, ONE_THREAD)
      : { sensitivity: 0, specificity: 1 };
    outcomes.push({ ...score, converged: fit?.convergence.converged ?? false, seconds });
  }
  dataset.close();
  return outcomes;
}
