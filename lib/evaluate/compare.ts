/* Every method on one dataset: what they agree on, and how many known features each finds. */

import { InputError, type Warning, withoutRemedy } from "../core/errors.js";
import type { Run } from "../core/run.js";
import { range } from "../core/vector.js";
import { optionName } from "../core/words.js";
import type { Dataset } from "../dataset/dataset.js";
import { begin } from "../dataset/settings.js";
import { withoutIdentifiers } from "../formats/sheet/columns.js";
import { associationsOf } from "../interpret/associations.js";
import { FitContext } from "../interpret/context.js";
import { describeDesign, designOf, withAdjustment } from "../interpret/design/design.js";
import type { Association } from "../interpret/outcomes.js";
import { type Decomposition, recordedOptions } from "../methods/decomposition.js";
import { ALL_METHODS, type MethodName } from "../methods/presets.js";
import type { InputReport } from "../prepare/select.js";
import { derivedSeed } from "../stats/random.js";
import { type Agreement, agreementOf } from "./agreement.js";
import { backgrounds } from "./background.js";
import { type ComparisonSettings, fitEach, type Skipped } from "./fit-each.js";
import { type CompareOptions, compareOptions } from "./options.js";
import { type Recovery, recoveryOf } from "./sensitivity.js";
import { type Truth, truthOf } from "./truth.js";

export interface ComparedFit
  extends Pick<
    Decomposition,
    "componentNames" | "scores" | "varianceExplained" | "options" | "convergence"
  > {
  readonly method: MethodName;
  /** Beyond the passes that were made before it. */
  readonly seconds: number;
  /** Those that the data as a whole does not give. */
  readonly warnings: readonly Warning[];
  readonly associations: readonly Association[];
  /** With `truth`. */
  readonly recovery?: Recovery;
}

export interface Resample {
  readonly draw: number;
  readonly method: MethodName;
  readonly max: number;
  readonly union: number;
}

export interface Comparison {
  readonly options: Readonly<Record<string, unknown>>;
  readonly inputs: readonly InputReport[];
  readonly sampleIds: readonly string[];
  /** By RMT. */
  readonly dimensions: {
    readonly joint: number;
    readonly blocks: Readonly<Record<string, number>>;
  };
  /** The time of RMT's passes, and how many more the methods were spared by sharing. */
  readonly shared: { readonly seconds: number; readonly sparedPasses: number };
  readonly fits: readonly ComparedFit[];
  readonly skipped: readonly Skipped[];
  readonly agreement: Agreement;
  /** What the tests of phenotypes allow for, a sentence each. */
  readonly notes: readonly string[];
  /** With `resamples`. A method that finds no component in a draw has 0 there. */
  readonly resampled: readonly Resample[];
  readonly warnings: readonly Warning[];
}

/** Runs every method that suits the data, with its defaults or with the settings of Teschendorff et al. 2018. */
export async function compare(dataset: Dataset, options: CompareOptions = {}): Promise<Comparison> {
  const { settings, run } = begin(compareOptions, dataset, options);
  const { resamples, sources } = settings;
  const sheet = dataset.phenotypes.map(withoutIdentifiers);
  let design = designOf(sheet, dataset.sampleIds, settings);
  const truth = settings.truth ? await truthOf(settings.truth, dataset, run) : undefined;
  if (resamples && !truth) {
    throw new InputError(
      "INVALID_OPTION",
      `${optionName("resamples")} needs known features.`,
      `Give ${optionName("truth")}.`,
    );
  }
  const draw =
    resamples && truth && (await backgrounds(dataset, truth.ids, settings.background, run));

  const describe = async (
    method: MethodName,
    fit: Decomposition,
    seconds: number,
  ): Promise<ComparedFit> => {
    const { componentNames, scores, varianceExplained, options, convergence, warnings } = fit;
    if (settings.adjust)
      design = designOf(sheet, dataset.sampleIds, withAdjustment(settings, fit.inputs, sheet));
    const { rows: associations } = await associationsOf(
      await FitContext.open(fit, run.controls),
      design,
    );
    const recovery =
      truth && (await recoveryOf(fit, truth.ids, { known: truth.known, sources, ...run.controls }));
    return {
      method,
      componentNames,
      scores,
      varianceExplained,
      options,
      convergence,
      seconds,
      warnings,
      associations,
      recovery,
    };
  };
  const names = ALL_METHODS.filter((name) => settings.methods?.includes(name) ?? true);
  const { rmt, results, skipped, ...shared } = await fitEach(dataset, names, settings, describe);
  if (results.length === 0) {
    const reasons = [...new Set(skipped.map(({ reason }) => reason))].join(" ");
    throw new InputError(
      "NO_COMPONENTS",
      `No method suits the data. ${reasons}`,
      "Run one by itself, with ranks of your own.",
    );
  }

  const fitted = results.map(({ method }) => method);
  const resampled = draw
    ? await resample(draw, fitted, truth, { ...settings, resamples }, run.stage("resampling"))
    : [];

  const isCommon = ({ message }: Warning): boolean =>
    rmt.warnings.some((own) => own.message === message);
  return {
    options: {
      ...recordedOptions(settings),
      truth: typeof settings.truth === "string" ? settings.truth : undefined,
    },
    inputs: rmt.inputs,
    sampleIds: dataset.sampleIds,
    dimensions: {
      joint: rmt.joint.dimension,
      blocks: Object.fromEntries(
        Object.entries(rmt.blocks).map(([name, { dimension }]) => [name, dimension]),
      ),
    },
    shared,
    fits: results.map((result) => ({
      ...result,
      warnings: result.warnings.filter((warning) => !isCommon(warning)).map(withoutRemedy),
    })),
    skipped,
    agreement: await agreementOf(results, run.quiet()),
    notes: dataset.phenotypes.length > 0 ? describeDesign(design) : [],
    resampled,
    warnings: [...rmt.warnings, ...design.warnings, ...(truth?.warnings ?? [])],
  };
}

/** Refits each method on every draw of a background. */
async function resample(
  draw: (seed: number) => Dataset,
  names: readonly MethodName[],
  { ids, known }: Truth,
  settings: ComparisonSettings & { readonly resamples: number; readonly sources: boolean },
  run: Run,
): Promise<Resample[]> {
  const { resamples, sources, seed } = settings;
  const refitting = { ...settings, mostVariable: undefined, onProgress: undefined };
  const byDraw = await run.mapSerial(range(resamples), async (r, part) => {
    const { results } = await fitEach(
      draw(derivedSeed(seed, r)),
      names,
      refitting,
      async (method, fit) => ({
        method,
        ...(await recoveryOf(fit, ids, { known, sources, ...run.controls })),
      }),
    );
    part.report(1);
    return names.map((method) => {
      const { max = 0, union = 0 } =
        results.find((own) => own.method === method)?.curve.at(-1) ?? {};
      return { draw: r + 1, method, max, union };
    });
  });
  return byDraw.flat();
}
