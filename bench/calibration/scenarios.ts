import { clusters } from "./clusters.js";
import { counts } from "./counts.js";
import { everyFeature } from "./ewas.js";
import { phenotypes } from "./phenotypes.js";
import { preparing } from "./preparing.js";
import { type Scenario, trialOf, type Verdicts } from "./scenario.js";
import { sets } from "./sets.js";
import { sharing } from "./sharing.js";

export const scenarios: readonly Scenario[] = [
  ...counts,
  ...sharing,
  ...preparing,
  ...clusters,
  ...phenotypes,
  ...sets,
  ...everyFeature,
];

export interface Task {
  /** These two are indices. */
  readonly scenario: number;
  readonly case: number;
  readonly run: number;
  readonly seed: number;
}

/** What a worker thread runs. */
export default function runTask(task: Task): Promise<Verdicts> {
  const scenario = scenarios[task.scenario];
  return trialOf(scenario, scenario.cases[task.case], task.run, task.seed);
}
