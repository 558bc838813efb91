/* The simulation study of Teschendorff et al. 2018. */

import { pathToFileURL } from "node:url";
import { assertFitsBudget } from "../core/budget.js";
import { InputError } from "../core/errors.js";
import { resolveOptions } from "../core/options.js";
import { builtFile } from "../core/package.js";
import { Run } from "../core/run.js";
import { mean, pairsOf, range } from "../core/vector.js";
import { grouped, optionName } from "../core/words.js";
import { recordedOptions } from "../methods/decomposition.js";
import type { PapersMethod } from "../methods/presets.js";
import { standardDeviation } from "../stats/descriptive.js";
import { derivedSeed } from "../stats/random.js";
import { signedRankTest } from "../stats/rank-tests.js";
import { type Distribution, type StudyOptions, studyOptions } from "./options.js";
import type { Score } from "./scoring.js";
import { driversOf } from "./simulation.js";
import type { Outcome, Trial } from "./trial.js";

const MOST_TRIALS = 200_000;

interface Cell {
  readonly distribution: Distribution;
  readonly noise: number;
}

export interface StudyRun extends Cell, Score {
  readonly run: number;
  /** `simulate` draws the same data from it. */
  readonly seed: number;
  readonly method: PapersMethod;
  readonly converged: boolean;
}

/** Means over the runs. */
export interface StudySummary extends Cell, Score {
  readonly method: PapersMethod;
  readonly sensitivityError: number;
  readonly specificityError: number;
  /** The share of the fits. */
  readonly converged: number;
}

/** Wilcoxon's signed-rank test over the runs, two-sided. */
export interface PairedTest extends Cell {
  readonly measure: keyof Score;
  readonly method: PapersMethod;
  readonly other: PapersMethod;
  /** The mean of the method's less the other's. */
  readonly difference: number;
  readonly pValue: number;
}

export interface Study {
  readonly options: Readonly<Record<string, unknown>>;
  readonly summary: readonly StudySummary[];
  readonly tests: readonly PairedTest[];
  readonly runs: readonly StudyRun[];
  /** The mean of one fit on one thread. Only these and `seconds` differ between two studies with the same options. */
  readonly times: readonly (Cell & { readonly method: PapersMethod; readonly seconds: number })[];
  readonly seconds: number;
}

/** Each method's sensitivity and specificity on many synthetic draws. */
export async function study(options: StudyOptions = {}): Promise<Study> {
  const began = performance.now();
  const settings = resolveOptions(studyOptions, options);
  const { features, samples, effect, methods, match, seed } = settings;
  const drivers = driversOf(settings);
  const cells = settings.distributions.flatMap((distribution) =>
    settings.noise.map((noise) => ({ distribution, noise })),
  );
  const run = Run.start(settings);
  assertFewEnough(cells.length * settings.runs);
  const sizes = { feature: features, sample: samples, thread: run.threads };
  assertFitsBudget(
    run,
    "The study",
    sizes,
    ({ feature, sample, thread }) => thread * (1e8 + 64 * feature * sample + 1000 * sample ** 2),
  );

  // A run's seed depends on nothing but its own place, so a smaller study is part of a larger.
  const trials = cells.flatMap((cell) =>
    range(settings.runs).map((r): Trial => {
      const own = derivedSeed(seed, cell.distribution, cell.noise, r);
      return { model: { features, samples, drivers, effect, ...cell, seed: own }, methods, match };
    }),
  );
  const outcomes = await inWorkers(trials, run.stage("runs"));
  const byCell = cells.map((cell, c) => {
    const own = outcomes.slice(c * settings.runs, (c + 1) * settings.runs);
    return {
      cell,
      byMethod: methods.map((method, m) => ({ method, outcomes: own.map((all) => all[m]) })),
    };
  });
  return {
    options: { ...recordedOptions(settings), drivers },
    summary: byCell.flatMap(({ cell, byMethod }) =>
      byMethod.map(({ method, outcomes }) => ({ ...cell, method, ...summaryOf(outcomes) })),
    ),
    tests: byCell.flatMap(({ cell, byMethod }) =>
      pairsOf(methods.length).flatMap(([m, n]) => pairedTests(cell, byMethod[m], byMethod[n])),
    ),
    runs: trials.flatMap(({ model: { distribution, noise, seed } }, i) =>
      outcomes[i].map(({ seconds: _, ...outcome }, m) => ({
        distribution,
        noise,
        run: (i % settings.runs) + 1,
        seed,
        method: methods[m],
        ...outcome,
      })),
    ),
    times: byCell.flatMap(({ cell, byMethod }) =>
      byMethod.map(({ method, outcomes }) => ({
        ...cell,
        method,
        seconds: mean(outcomes.map(({ seconds }) => seconds)),
      })),
    ),
    seconds: (performance.now() - began) / 1000,
  };
}

/** A fit this small spends most of its time in JavaScript, so each core gets a thread of its own. */
async function inWorkers(trials: readonly Trial[], run: Run): Promise<Outcome[][]> {
  const threads = Math.min(run.threads, trials.length);
  const filename = pathToFileURL(builtFile("evaluate/trial.js")).href;
  const { Piscina } = await import("piscina");
  const pool = new Piscina({
    filename,
    name: "runTrial",
    minThreads: threads,
    maxThreads: threads,
    execArgv: [],
  });
  let done = 0;
  try {
    return await run.quiet().map(trials, async (trial) => {
      const outcomes: Outcome[] = await pool.run(trial, { signal: run.signal });
      run.report(++done / trials.length);
      return outcomes;
    });
  } catch (error) {
    run.signal?.throwIfAborted();
    throw error;
  } finally {
    await pool.destroy();
  }
}

function summaryOf(outcomes: readonly Outcome[]): Omit<StudySummary, keyof Cell | "method"> {
  const [sensitivities, specificities] = [
    valuesOf(outcomes, "sensitivity"),
    valuesOf(outcomes, "specificity"),
  ];
  const errorOf = (values: Float64Array): number =>
    standardDeviation(values) / Math.sqrt(values.length);
  return {
    sensitivity: mean(sensitivities),
    sensitivityError: errorOf(sensitivities),
    specificity: mean(specificities),
    specificityError: errorOf(specificities),
    converged: mean(outcomes.map(({ converged }) => +converged)),
  };
}

function pairedTests(
  cell: Cell,
  ...pair: readonly { method: PapersMethod; outcomes: readonly Outcome[] }[]
): PairedTest[] {
  return (["sensitivity", "specificity"] as const).map((measure) => {
    const [own, others] = pair.map(({ outcomes }) => valuesOf(outcomes, measure));
    // Equal counts must give equal differences, or rounding would break their ties.
    const differences = own.map((x, r) => Math.round(1e9 * (x - others[r])));
    const { pValue } = signedRankTest(differences, new Float64Array(own.length));
    return {
      ...cell,
      measure,
      method: pair[0].method,
      other: pair[1].method,
      difference: mean(own) - mean(others),
      pValue,
    };
  });
}

function valuesOf(outcomes: readonly Outcome[], measure: keyof Score): Float64Array {
  return Float64Array.from(outcomes, (outcome) => outcome[measure]);
}

function assertFewEnough(trials: number): void {
  if (trials <= MOST_TRIALS) return;
  const problem = `The study has ${grouped(trials)} runs in all, and the limit is ${grouped(MOST_TRIALS)}.`;
  throw new InputError("LIMIT_EXCEEDED", problem, `Lower ${optionName("runs")}.`);
}
