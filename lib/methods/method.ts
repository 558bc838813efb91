/* What a method declares about itself. The CLI, saving, the report and stability know it by this alone. */

import * as v from "valibot";
import type { Warning } from "../core/errors.js";
import { described, type OptionSchema, wholeNumber } from "../core/options.js";
import type { RunOptions } from "../core/run.js";
import { type Run, runOptions } from "../core/run.js";
import type { Dataset } from "../dataset/dataset.js";
import { preparationOptions } from "../dataset/options.js";
import type { Matrix } from "../linalg/matrix.js";
import type { FeatureStatistics } from "../prepare/normalize.js";
import type { Needs, PipelineSettings, Prepared } from "../prepare/pipeline.js";
import type { Chart } from "./chart.js";
import type { BlockFit, Decomposition, Predictor } from "./decomposition.js";
import type { RankRule } from "./rank/spectrum.js";
import { rankRule } from "./rank/spectrum.js";

export interface PreparedBlocks extends Prepared {
  readonly rankRule: RankRule;
}

/** How a method means to fit a dataset, once it has seen its options. */
export interface Plan<Details> extends Needs {
  /** With the defaults that depend on other options. */
  readonly settings: PipelineSettings & RunOptions & { readonly rankRule: RankRule };
  solve(data: PreparedBlocks, run: Run): Promise<Solution<Details>>;
}

/** What the mathematics gives. The driver adds the IDs, the inputs and the preparation. */
export interface Solution<Details>
  extends Pick<
    Decomposition<Details>,
    "componentNames" | "scores" | "varianceExplained" | "convergence" | "details" | "clustering"
  > {
  /** In the order of the prepared blocks. */
  readonly blocks: readonly BlockSolution[];
  /** Those that the fit settled, besides the number of components. */
  readonly options?: Decomposition["options"];
  readonly warnings: readonly Warning[];
}

export interface BlockSolution
  extends Pick<BlockFit, "loadings" | "scores" | "varianceExplained">,
    Pick<Predictor, "noise"> {
  /** As a `Predictor`'s. Without it, new samples cannot be scored. */
  readonly toScores?: Matrix;
  /** Where the fit has changed or completed them. */
  readonly statistics?: FeatureStatistics;
}

export interface Method<Details = unknown, Settings = never> {
  /** Its command, and the `method` of its fits. */
  readonly name: string;
  /** Its line in the list of commands. */
  readonly summary: string;
  /** Its name within a sentence, for a fit with these options. */
  title(options: Decomposition["options"]): string;
  /** What follows its name in the CLI's summary, such as "jade". */
  variant?(options: Decomposition["options"]): string;
  readonly citations: readonly string[];
  /** Flags to show in the help, after the blocks. */
  readonly examples: readonly string[];
  readonly options: OptionSchema;
  /** Checks the `details` of a saved result. */
  readonly details: v.GenericSchema<unknown, Details>;
  /** Refuses what it can before any pass. */
  plan(settings: Settings, dataset: Dataset): Plan<Details>;

  /** What a reader should know of a fit, beyond its components: one sentence each. */
  remarks?(fit: Decomposition<Details>): string[];
  charts?(fit: Decomposition<Details>): Chart[];
  /** By block, its weight in each component, for a method that has such. */
  blockWeights?(fit: Decomposition<Details>): Readonly<Record<string, readonly number[]>>;
  /** For each component, whether it passed the method's own test, if there was one. */
  significant?(fit: Decomposition<Details>): readonly boolean[] | undefined;
  /** The first component that is fitted to all blocks as one, and what each was divided by. */
  jointComponent?(fit: Decomposition<Details>): {
    index: number;
    scales: Readonly<Record<string, number>>;
  };
  /** What the report says in place of the spectra, where `details` has no `rmt`. */
  readonly whyNoSpectrum?: string;
  /** Whether the number of components is RMT's count, where none is given. */
  readonly countsByRmt?: boolean;
  /** Whether a component's loadings differ between blocks only by a factor. */
  readonly hasProportionalLoadings?: boolean;
  /** What the option `sources` analyses in place of the loadings. */
  sourceTensor?(fit: Decomposition<Details>): Matrix[];
  /** Options to change when `stability` refits half of the data. */
  readonly refitOptions?: Decomposition["options"];
  /** How many more components such a refit takes, if the half has them. */
  readonly spareComponents?: number;
}

export const TESCHENDORFF =
  "Teschendorff AE, Han J, Paul D, Virta J, Nordhausen K (2018). Tensorial blind source separation for improved analysis of multi-omic data. Genome Biology 19:76.";

export const seedOption = described(
  v.optional(wholeNumber(0, 2 ** 31 - 1), 1),
  "seed of any random step",
);

/** How every method prepares its blocks and counts their components. */
export const dataOptions = { rankRule, ...preparationOptions.entries };

/** The last entries in the options of every method and evaluation. */
export const seedAndControls = { seed: seedOption, ...runOptions.entries };
