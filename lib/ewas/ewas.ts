/* Tests every feature of every block against columns of the sample sheet. */

import { assertFitsBudget } from "../core/budget.js";
import { distinctWarnings, InputError, type Warning } from "../core/errors.js";
import { groupedBy } from "../core/grouping.js";
import { assertNamesBlocks, resolveOptions, valueFor } from "../core/options.js";
import { controlsOf, Run, runOptions } from "../core/run.js";
import { sum } from "../core/vector.js";
import { grouped, optionName, quoted } from "../core/words.js";
import { type Dataset, unjoinedContentsOf } from "../dataset/dataset.js";
import { begin } from "../dataset/settings.js";
import { howTaken } from "../dataset/sheet/variables.js";
import type { BlockFeatures } from "../interpret/block-loadings.js";
import { FitContext, required } from "../interpret/context.js";
import { locate } from "../interpret/locate.js";
import { loadSets, placeSets } from "../interpret/sets.js";
import type { Universe } from "../interpret/universe.js";
import { recordedOptions } from "../methods/decomposition.js";
import type { Storage } from "../native/addon.js";
import { closeStorage } from "../native/storage.js";
import { type SelectedBlock, selectBlock } from "../prepare/select.js";
import { acrossTests, tissuesAmong } from "./across.js";
import { assertLevelsKnown } from "./contrasts.js";
import { type Design, designsOf, predictorCount } from "./design.js";
import { hiddenAssociations, setsOfHits } from "./meaning.js";
import { type Model, modelsOf } from "./model.js";
import { type EwasOptions, type EwasSettings, ewasOptions, listOf } from "./options.js";
import { regionsOf } from "./regions.js";
import type { Ewas, EwasTest } from "./result.js";
import type { Statistics } from "./statistics.js";
import { mainOf, statisticsOf, strongest } from "./statistics.js";

/** The tables of a block's first columns are kept, and their leading features' values. */
const DETAILED_COLUMNS = 3;
const LEADING_FEATURES = 6;
/** The hidden variables need a matrix over the samples, and its eigenvectors. */
const MOST_SAMPLES_FOR_HIDDEN = 10_000;

export async function ewas(dataset: Dataset, options: EwasOptions = {}): Promise<Ewas> {
  const { blocks: sources, phenotypesOfBlock, defaults, ...contents } = unjoinedContentsOf(dataset);
  const { settings: given, run } = begin(ewasOptions, dataset, options);
  required("test", given.test, "a column of the sample sheet to test");
  assertNamesBlocks(
    { covariates: given.covariates, surrogates: given.surrogates },
    dataset.blockNames,
  );
  const fit = await fitFor(given);
  const blocks = sources.map((own) => selectBlock(own, own.features.ids, undefined, undefined));
  // What the dataset was opened to adjust for is adjusted for here too.
  const covariatesOf = (name: string): [string, string[]] => [
    name,
    [defaults.adjust, given.covariates].flatMap((own) => valueFor(own, name) ?? []),
  ];
  const settings = {
    ...given,
    covariates: Object.fromEntries(dataset.blockNames.map(covariatesOf)),
  };

  const planned = await run.mapSerial(sources, (source, part, t) =>
    designsOf(source, phenotypesOfBlock(t), settings, fit, part),
  );
  const plans = planned.flatMap(({ designs }, t) =>
    designs.map((design) => ({ block: blocks[t], design })),
  );
  assertLevelsKnown(
    plans.flatMap(({ design }) => design.tested),
    settings,
  );
  assertRoom(plans, settings, run);
  const annotation = await annotationOf(blocks, settings, run);

  const held: Storage[] = [];
  try {
    const hold = (storage: Storage): void => void held.push(storage);
    const models = (
      await run.mapSerial(plans, ({ block, design }) =>
        modelsOf(block, design, settings, hold, run),
      )
    ).flat();
    const tests = await run.mapSerial(models, (model, _, k) => {
      const isDetailed = models[k - DETAILED_COLUMNS]?.block !== model.block;
      const features = annotation.features[blocks.indexOf(model.block)];
      return testOf(model, features, annotation.universes, isDetailed, settings, run);
    });
    const across = contents.unpaired ? undefined : await acrossOf(models, tests, run);
    const warnings = [
      ...contents.warnings,
      ...planned.flatMap((own) => own.warnings),
      ...annotation.warnings,
      ...models.flatMap((model) => model.warnings),
      ...(across?.warnings ?? [unpairedWarning(contents.unpaired)]),
    ];
    return {
      tests,
      across: across?.tests ?? [],
      options: recorded(given),
      inputs: blocks.map(({ report }) => report),
      warnings: distinctWarnings(warnings),
    };
  } finally {
    for (const storage of held) closeStorage(storage);
  }
}

async function fitFor(settings: EwasSettings): Promise<FitContext | undefined> {
  const only = listOf(settings.covariateComponents);
  if (!only && !settings.covariatesFrom) return undefined;
  const fit = required(
    "covariatesFrom",
    settings.covariatesFrom,
    "the fit that has those components",
  );
  return FitContext.open(fit, { only, ...controlsOf(settings) });
}

interface Annotation {
  readonly features: readonly BlockFeatures[];
  readonly universes?: ReadonlyMap<BlockFeatures, readonly Universe[]>;
  readonly warnings: readonly Warning[];
}

async function annotationOf(
  blocks: readonly SelectedBlock[],
  { manifest, sets }: EwasSettings,
  run: Run,
): Promise<Annotation> {
  const plain = blocks.map(({ source: { name }, featureIds: ids }) => ({
    name,
    ids,
    isUnnamed: ids.isPositional,
  }));
  const located = manifest ? await locate<BlockFeatures>(plain, manifest, run) : undefined;
  const features = located?.blocks ?? plain;
  const placed = sets
    ? await placeSets({ blocks: features, run }, await loadSets(sets, run))
    : undefined;
  const warnings = [located, placed].flatMap((own) => own?.warnings ?? []);
  return { features, universes: placed?.universes, warnings };
}

async function testOf(
  model: Model,
  features: BlockFeatures,
  universes: Annotation["universes"],
  isDetailed: boolean,
  settings: EwasSettings,
  run: Run,
): Promise<EwasTest> {
  const { block, design, tested, hidden, evidence } = model;
  const { loci, ids } = features;
  const now = isDetailed || loci || universes ? await statisticsOf(evidence, run) : undefined;
  const regions =
    now && loci?.chromosomes().some(({ length }) => length > 0)
      ? await run
          .stage("regions")
          .mapSerial(now.contrasts, (own, part) => regionsOf(model, own, now.freedom, loci, part))
      : undefined;
  const kept = isDetailed ? now : undefined;
  const rows = kept ? strongest(mainOf(kept), LEADING_FEATURES) : [];
  const shown = block.x.pickRows(Int32Array.from(rows)).pickColumns(design.samples);
  return {
    block: block.source.name,
    column: tested.name,
    get featureIds() {
      return ids.toArray();
    },
    features,
    sampleIds: design.sampleIds,
    tested,
    samplesLeftOut: block.x.columns - design.samples.length,
    covariates: design.covariates.map(howTaken),
    subjects: design.related ? new Set(design.related.labels).size : design.samples.length,
    relatedBy: design.related?.columns ?? [],
    hasTrend: evidence.levels !== undefined,
    hidden,
    unadjustedShare: model.responding,
    hiddenAssociations: await hiddenAssociations(model, settings, run),
    regions: regions?.flat(),
    enrichment:
      now && universes && (await setsOfHits(tested.name, mainOf(now), features, universes, run)),
    leading: rows.length > 0 ? { rows, values: await shown.read(run.quiet()) } : undefined,
    statistics: tablesFrom(evidence, kept),
  };
}

/** A function of its own, so that the result holds on to nothing else. */
function tablesFrom(
  evidence: Model["evidence"],
  kept: Statistics | undefined,
): EwasTest["statistics"] {
  return async (options = {}) =>
    kept ?? statisticsOf(evidence, Run.start(resolveOptions(runOptions, options)));
}

async function acrossOf(
  models: readonly Model[],
  tests: readonly EwasTest[],
  run: Run,
): Promise<{ tests: Ewas["across"]; warnings: Warning[] }> {
  const [found, warnings]: [Ewas["across"][number][], Warning[]] = [[], []];
  for (const [column, own] of groupedBy(models, ({ tested }) => tested.name)) {
    const tissues = await tissuesAmong(own, run.quiet());
    if (tissues.length === 0) continue;
    if (tissues.some(({ design, tested }) => design.related || predictorCount(tested) > 1)) {
      const message = `${quoted(column)} was not tested across the tissues, which needs a number or two groups, and independent samples in each tissue.`;
      warnings.push({ code: "ANALYSIS_SKIPPED", message });
      continue;
    }
    const statistics = await run.mapSerial(tissues, (model) =>
      tests[models.indexOf(model)].statistics(run.controls),
    );
    const across = await acrossTests(tissues, statistics, run);
    if (across) found.push({ column, ...across });
  }
  return { tests: found, warnings };
}

function unpairedWarning(cause: InputError | undefined): Warning {
  const message = `Each block was tested by itself, since their samples could not be paired. ${cause?.message}`;
  return { code: "ANALYSIS_SKIPPED", message };
}

function assertRoom(
  plans: readonly { block: SelectedBlock; design: Design }[],
  { surrogates }: EwasSettings,
  run: Run,
): void {
  const widths = plans.flatMap(({ design }) => design.tested.map(predictorCount));
  const sides = plans.map(({ block, design }) =>
    valueFor(surrogates, block.source.name) === 0 ? 0 : design.samples.length,
  );
  const side = Math.max(...sides);
  const remedy = `With ${optionName("surrogates")} at 0, the number of samples does not matter.`;
  if (side > MOST_SAMPLES_FOR_HIDDEN) {
    const problem = `Hidden variables are sought in at most ${grouped(MOST_SAMPLES_FOR_HIDDEN)} samples, and there are ${grouped(side)}.`;
    throw new InputError(
      "LIMIT_EXCEEDED",
      problem,
      `${remedy} ${optionName("covariatesFrom")} can then adjust for a fit's components.`,
    );
  }
  // Each test's scores and what gaps take from them; and the tables that are kept, with the one being made.
  const scores =
    sum(widths.map((width) => (width * (width + 3)) / 2 + (side > 0 ? 3 : 0))) / widths.length;
  const tables = 6 * Math.max(...widths) + 8;
  const features = Math.max(...plans.map(({ block }) => block.x.rows));
  const most = (DETAILED_COLUMNS + 1) * new Set(plans.map(({ block }) => block)).size;
  assertFitsBudget(
    run,
    "Testing",
    { feature: features, test: widths.length },
    ({ feature, test }) =>
      8 * (feature * (test * scores + Math.min(test + 1, most) * tables) + 7 * side ** 2),
    { remedy: side > 0 ? remedy : "" },
  );
}

/** What was given in memory has no place in a record. */
function recorded({ manifest, sets, covariatesFrom, ...rest }: EwasSettings): Ewas["options"] {
  const path = (given: unknown): unknown =>
    given === undefined || typeof given === "string" ? given : "(in memory)";
  return {
    ...recordedOptions(rest),
    test: listOf(rest.test),
    manifest: typeof manifest === "object" ? manifest.file : manifest,
    sets: sets && [sets].flat().slice(0, 20).map(path),
    covariatesFrom: path(covariatesFrom),
  };
}
