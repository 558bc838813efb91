/* The evaluations load when they are first called. */

import type { Dataset } from "../dataset/dataset.js";
import type { Decomposition } from "../methods/decomposition.js";
import type { Comparison } from "./compare.js";
import type { CompareOptions, SimulateOptions, StabilityOptions, StudyOptions } from "./options.js";
import type { Simulation } from "./simulation.js";
import type { Study } from "./study.js";

/** One synthetic draw of the model of Teschendorff et al. 2018, with its truth. */
export async function simulate(options?: SimulateOptions): Promise<Simulation> {
  return (await import("./simulation.js")).simulate(options);
}

/** That paper's simulation study: each method's sensitivity and specificity on many such draws. */
export async function study(options?: StudyOptions): Promise<Study> {
  return (await import("./study.js")).study(options);
}

/** Runs every method that suits the data, with that paper's ranks and settings. */
export async function compare(dataset: Dataset, options?: CompareOptions): Promise<Comparison> {
  return (await import("./compare.js")).compare(dataset, options);
}

/** The fit, with how well each component returns in halves of the dataset that it was fitted to. */
export async function stability<Fit extends Decomposition>(
  fit: Fit,
  dataset: Dataset,
  options?: StabilityOptions,
): Promise<Fit & Required<Pick<Decomposition, "stability">>> {
  return (await import("./stability.js")).stability(fit, dataset, options);
}
