/*
 * Takes batch effects out. Each feature is fitted as y = intercept + P·α + D·β over the samples that it has,
 * for the protected columns P and the design D, and becomes y − D·β.
 */

import type * as v from "valibot";
import type { Warning } from "../core/errors.js";
import { distinctWarnings, InputError, warningOf } from "../core/errors.js";
import { groupedBy } from "../core/grouping.js";
import { valueFor } from "../core/options.js";
import type { Run } from "../core/run.js";
import { range } from "../core/vector.js";
import { brief, counted, examples, listed, optionName, percent, quoted } from "../core/words.js";
import type { Dataset } from "../dataset/dataset.js";
import type { adjustOptions } from "../dataset/options.js";
import { withoutCodes } from "../dataset/sheet/codes.js";
import { columnsFor, variablesNamed } from "../dataset/sheet/covariates.js";
import type { Variable } from "../dataset/sheet/variables.js";
import { asCategory, howTaken, numbersIn } from "../dataset/sheet/variables.js";
import { positiveInverse } from "../linalg/inverse.js";
import { Matrix } from "../linalg/matrix.js";
import { Basis, spanOf } from "../stats/basis.js";
import type { DataMatrix } from "./data-matrix.js";
import { assertFinite } from "./fill.js";
import type { InputReport, Removed, SelectedBlock, Selection } from "./select.js";
import type { Term } from "./terms.js";
import { assertKnown, designMatrix, termOf } from "./terms.js";

/** What `predict` needs to adjust new samples. */
export interface Adjustment {
  readonly terms: readonly Term[];
  /** Features × the terms' columns. */
  readonly coefficients: Matrix;
}

type AdjustSettings = v.InferOutput<typeof adjustOptions>;

/** From this share of a protected column on, the batches add noticeably to the noise along it. */
const ENTANGLED = 0.1;

export async function adjusted(
  selection: Selection,
  settings: AdjustSettings,
  run: Run,
): Promise<Selection> {
  if (!settings.adjust && !settings.protect) return selection;
  // Every block's design is checked before any pass.
  const models = selection.blocks.map((block) => modelOf(block, selection, settings));
  const blocks = await run
    .stage("adjusting")
    .mapSerial(selection.blocks, async (block, part, t) => {
      const model = models[t];
      if (!model) return block;
      const { basis, toCoefficients, design, report, removed } = model;
      const key = `adjustment ${JSON.stringify(report)}`;
      const { x, fit } = await block.x.once(key, () =>
        block.x.adjusted(basis, toCoefficients, design, part),
      );
      await assertFinite(block, fit, selection.sampleIds, part.quiet());
      return { ...block, x, removed, report: { ...block.report, ...report } };
    });
  const warnings = distinctWarnings(models.flatMap((model) => model?.warnings ?? []));
  return { ...selection, blocks, warnings: [...selection.warnings, ...warnings] };
}

interface Model {
  readonly design: Matrix;
  /** Of the whole model. */
  readonly basis: Matrix;
  /** β is y's coordinates on that, times this. */
  readonly toCoefficients: Matrix;
  readonly removed: Removed;
  readonly report: Pick<InputReport, "adjustedFor" | "protected">;
  readonly warnings: readonly Warning[];
}

function modelOf(
  { source: { name }, x }: SelectedBlock,
  { phenotypes, sampleIds }: Selection,
  settings: AdjustSettings,
): Model | undefined {
  const sheet = columnsFor(name, phenotypes);
  const [nuisance, kept] = (["adjust", "protect"] as const).map((option) =>
    variablesNamed(option, valueFor(settings[option], name), sheet, settings),
  );
  if (nuisance.variables.length === 0) {
    if (settings.adjust || kept.variables.length === 0) return undefined;
    const problem = `${optionName("protect")} does nothing by itself.`;
    throw new InputError("INVALID_OPTION", problem, `Name the batches in ${optionName("adjust")}.`);
  }
  for (const variable of [...nuisance.variables, ...kept.variables])
    assertUsable(variable, sampleIds);
  assertSeparable(nuisance.variables, kept.variables);

  const [design, protect] = [
    matrixOf(nuisance.variables),
    matrixOf(kept.variables, sampleIds.length),
  ];
  const basis = new Basis(design.rows, protect.columns + design.columns);
  basis.extend(protect);
  const residuals = basis.split(design.transposed()).residuals;
  // As in R, a column that those before it span gets no coefficient.
  const independent = range(design.columns).filter(
    (c) => basis.extend(design.pickColumns([c])).length > 0,
  );
  assertFreedomLeft(basis, nuisance.variables);
  const r = residuals.pickRows(independent);
  const whole = basis.withIntercept();
  const spread = Matrix.identity(design.columns).pickRows(independent);
  return {
    design,
    basis: whole.transposed(),
    toCoefficients: whole
      .timesTransposed(r)
      .times(positiveInverse(r.timesTransposed(r)).times(spread)),
    removed: { terms: nuisance.variables.map(termOf), directions: spanOf(design) },
    report: {
      adjustedFor: nuisance.variables.map(howTaken),
      ...(protect.columns > 0 && { protected: kept.variables.map(howTaken) }),
    },
    warnings: [
      ...nuisance.warnings,
      ...kept.warnings,
      ...nuisance.variables.flatMap((variable) => loneSampleWarnings(variable, sampleIds)),
      ...kept.variables.flatMap((variable) => entanglementWarnings(variable, design, x.rows)),
    ],
  };
}

function matrixOf(
  variables: readonly Variable[],
  samples: number = variables[0].values.length,
): Matrix {
  return designMatrix(variables.map(termOf), variables, samples);
}

function assertUsable(variable: Variable, sampleIds: readonly string[]): void {
  assertKnown(variable, sampleIds);
  const { name, values } = variable;
  if (values.some((x) => x !== values[0])) return;
  throw new InputError(
    "INVALID_OPTION",
    `Every sample has the same ${quoted(name)}.`,
    "Leave that column out.",
  );
}

function assertSeparable(nuisance: readonly Variable[], kept: readonly Variable[]): void {
  const rankOf = (variables: readonly Variable[]): number =>
    Basis.of(matrixOf(variables)).directions.rows;
  const overlap = (a: readonly Variable[], b: readonly Variable[]): boolean =>
    rankOf([...a, ...b]) < rankOf(a) + rankOf(b);
  if (kept.length === 0 || !overlap(nuisance, kept)) return;
  const [batches, interests] = [
    [nuisance, kept],
    [kept, nuisance],
  ].map(([own, others]) => {
    const culprits = own.filter((variable) => overlap([variable], others));
    return listed((culprits.length > 0 ? culprits : own).map(({ name }) => quoted(name)));
  });
  throw new InputError(
    "CONFOUNDED",
    `A difference in ${interests} is wholly confounded with ${batches}, so no data can tell their effects apart.`,
    `Leave ${batches} out of ${optionName("adjust")}, and report the confounding; or give up ${interests} in ${optionName("protect")}.`,
  );
}

function assertFreedomLeft({ directions }: Basis, nuisance: readonly Variable[]): void {
  if (directions.columns - 1 - directions.rows >= 2) return;
  throw new InputError(
    "RANK_EXCEEDED",
    `Adjusting for ${listed(nuisance.map(howTaken))} leaves nothing of ${counted(directions.columns, "sample")}.`,
    `Adjust for fewer columns, or name one that holds numbers in ${optionName("numeric")}.`,
  );
}

function loneSampleWarnings(
  { name, levels, values }: Variable,
  sampleIds: readonly string[],
): Warning[] {
  const groups = levels ? [...groupedBy(range(values.length), (j) => values[j]).values()] : [];
  const lone = groups.filter(({ length }) => length === 1).map(([j]) => sampleIds[j]);
  const problem = `By ${quoted(name)}, ${counted(lone.length, "sample")} (${examples(lone)}) would be alone in a batch, so adjusting leaves no variation there.`;
  return lone.length > 0
    ? [warningOf("ALONE_IN_BATCH", problem, "Leave such samples out, or merge small batches.")]
    : [];
}

/** Protecting it multiplies the noise along it by 1/(1 − R²), as Nygaard, Rødland and Hovig 2016 warn. */
function entanglementWarnings(variable: Variable, design: Matrix, features: number): Warning[] {
  const { directions } = Basis.of(matrixOf([variable]));
  const overlaps = directions.timesTransposed(Basis.of(design).directions);
  const share = Math.max(...overlaps.rowProducts(overlaps));
  if (share < ENTANGLED || share / (1 - share) < Math.sqrt(design.rows / features)) return [];
  const problem = `The batches explain ${percent(share)} of ${quoted(variable.name)}. Protecting it makes the noise along it ${brief(1 / (1 - share))} times as large, so a weak component may follow it by chance.`;
  return [
    warningOf(
      "PROTECTED_CONFOUNDED",
      problem,
      `Trust only a component that a fit without ${optionName("protect")} shows too.`,
    ),
  ];
}

/** New samples less the fitted effects. `features` are their rows in the fit. */
export function adjustedAsFitted(
  { source: { name }, x }: SelectedBlock,
  { terms, coefficients }: Adjustment,
  features: Int32Array,
  { phenotypes, sampleIds }: Pick<Dataset, "phenotypes" | "sampleIds">,
): DataMatrix {
  const sheet = columnsFor(name, phenotypes);
  const variables = terms.map((term) => {
    const column = sheet.find((own) => own.name.toLowerCase() === term.name.toLowerCase());
    if (!column) {
      const problem = `The fit was adjusted for ${quoted(term.name)}, and no sample sheet gives that for the new samples.`;
      throw new InputError(
        "INVALID_OPTION",
        problem,
        `Give a sheet with that column in ${optionName("samples")}.`,
      );
    }
    const variable =
      "levels" in term
        ? asCategory(column)
        : { name: term.name, values: numbersIn(withoutCodes(column, undefined, false).column) };
    assertKnown(variable, sampleIds);
    return variable;
  });
  return x.lessEffects(
    coefficients.pickRows(features),
    designMatrix(terms, variables, sampleIds.length),
  );
}

/** A sentence, if the block was adjusted. */
export function describeAdjustment({ name, adjustedFor, protected: kept }: InputReport): string[] {
  const protection = kept ? `, with ${listed(kept)} protected` : "";
  return adjustedFor
    ? [`The features of ${name} were adjusted for ${listed(adjustedFor)}${protection}.`]
    : [];
}
