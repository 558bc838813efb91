/* Every method on one dataset: what they agree on, and how many known features each finds. */

import { InputError, type Warning } from "../core/errors.js";
import type { Run } from "../core/run.js";
import { counted, examples, grouped, optionName } from "../core/words.js";
import { contentsOf, type Dataset } from "../dataset/dataset.js";
import { findListed } from "../dataset/match-ids.js";
import type { InputReport } from "../dataset/selection.js";
import { IdList } from "../formats/id-list.js";
import { readIdList } from "../formats/lists.js";
import { withoutIdentifiers } from "../formats/sheet/columns.js";
import { type Association, associationsOf } from "../interpret/associations.js";
import { Inquiry } from "../interpret/inquiry.js";
import { noneShared } from "../interpret/loci.js";
import { designOf } from "../interpret/phenotypes.js";
import { range } from "../linalg/vector.js";
import { type Decomposition, recordedOptions } from "../methods/decomposition.js";
import { begin } from "../methods/method.js";
import { derivedSeed } from "../stats/random.js";
import { type Agreement, agreementOf } from "./agreement.js";
import { backgrounds } from "./background.js";
import { fitEach, type Skipped } from "./lineup.js";
import { ALL_METHODS, type CompareOptions, compareOptions, type MethodName } from "./options.js";
import { type Recovery, recoveryOf } from "./sensitivity.js";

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
  /** With `resamples`. A method that finds no component in a draw has 0 there. */
  readonly resampled: readonly Resample[];
  readonly warnings: readonly Warning[];
}

/** Runs every method that suits the data, with the ranks and settings of Teschendorff et al. 2018. */
export async function compare(dataset: Dataset, options: CompareOptions = {}): Promise<Comparison> {
  const { settings, run } = begin(compareOptions, dataset, options);
  const { resamples, sources, seed } = settings;
  const design = designOf(dataset.phenotypes.map(withoutIdentifiers), dataset.sampleIds, settings);
  const { truth, known, absent } = settings.truth
    ? await truthOf(settings.truth, dataset, run)
    : { truth: undefined, known: 0, absent: [] };
  if (resamples && !truth) {
    throw new InputError(
      "INVALID_OPTION",
      `${optionName("resamples")} needs known features.`,
      `Give ${optionName("truth")}.`,
    );
  }
  const draw = resamples && truth && (await backgrounds(dataset, truth, settings.background, run));
  const recover = (fit: Decomposition, ids: IdList): Promise<Recovery> =>
    recoveryOf(fit, ids, { known, sources, ...run.controls });

  const describe = async (
    method: MethodName,
    fit: Decomposition,
    seconds: number,
  ): Promise<ComparedFit> => {
    const { componentNames, scores, varianceExplained, options, convergence, warnings } = fit;
    const { rows: associations } = await associationsOf(
      await Inquiry.open(fit, run.controls),
      design,
    );
    const recovery = truth && (await recover(fit, truth));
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
  const stage = draw ? run.stage("resampling") : run;
  const resampled = await stage.inTurn(
    range(draw ? (resamples ?? 0) : 0),
    async (r, part): Promise<Resample[]> => {
      if (!draw || !truth) return [];
      const score = async (method: MethodName, fit: Decomposition): Promise<Resample> => {
        const { max = 0, union = 0 } = (await recover(fit, truth)).curve.at(-1) ?? {};
        return { draw: r + 1, method, max, union };
      };
      const own = await fitEach(
        draw(derivedSeed(seed, r)),
        fitted,
        { ...settings, mostVariable: undefined, onProgress: undefined },
        score,
      );
      part.report(1);
      return fitted.map(
        (method) =>
          own.results.find((row) => row.method === method) ?? {
            draw: r + 1,
            method,
            max: 0,
            union: 0,
          },
      );
    },
  );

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
      warnings: result.warnings.filter((warning) => !isCommon(warning)).map(withoutOptions),
    })),
    skipped,
    agreement: await agreementOf(results, run.quiet()),
    resampled: resampled.flat(),
    warnings: [...rmt.warnings, ...design.warnings, ...absent],
  };
}

/** A method's own advice names options that a comparison does not have. */
function withoutOptions({ code, message }: Warning): Warning {
  return { code, message: message.replace(/(?<=\.) [^.]*`\w+` \(--.*$/, "") };
}

async function truthOf(
  given: string | readonly string[],
  dataset: Dataset,
  run: Run,
): Promise<{ truth: IdList; known: number; absent: Warning[] }> {
  const file = typeof given === "string" ? given : undefined;
  const truth = IdList.of(
    file
      ? await readIdList(file, { signal: run.signal })
      : [...new Set([given].flat().map((id) => id.replace(/\s+/g, " ").trim()))],
  );
  const sides = contentsOf(dataset).blocks.map(({ name, features: { ids } }) => ({ name, ids }));
  const found = new Set<number>();
  for (const { ids } of sides)
    await findListed(truth, ids, "feature", (_, entry) => found.add(entry), run);
  const isUnnamed = sides.every(({ ids }) => ids.isPositional);
  if (found.size === 0 || (isUnnamed && found.size < truth.length))
    throw noneShared(
      sides,
      truth,
      `Give ${optionName("truth")} a file of the features' IDs${file ? "" : ", by a path that exists"}.`,
      file,
    );
  if (isUnnamed)
    return {
      truth,
      known: found.size,
      absent: [
        {
          code: "JOINED_BY_POSITION",
          message: "The features have no IDs, so the known ones were taken as row numbers, from 1.",
        },
      ],
    };
  const missing = truth.toArray().filter((_, entry) => !found.has(entry));
  const message = `No block has ${grouped(missing.length)} of the ${counted(truth.length, "known feature")} (${examples(missing)}). Sensitivity is a share of the rest.`;
  return {
    truth,
    known: found.size,
    absent: missing.length > 0 ? [{ code: "LISTED_ABSENT", message }] : [],
  };
}
