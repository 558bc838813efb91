/* From the sample sheet to each block's linear models, with every fault in them refused before any pass. */

import { InputError, type Warning } from "../core/errors.js";
import { groupedBy } from "../core/grouping.js";
import { valueFor } from "../core/options.js";
import type { Run } from "../core/run.js";
import { allIndices, indicesWhere, sum } from "../core/vector.js";
import { counted, examples, listed, optionName, quoted } from "../core/words.js";
import { type Block, viewOfBlock } from "../dataset/dataset.js";
import { joinById } from "../dataset/join.js";
import { columnsFor, columnsNamed, variablesNamed } from "../dataset/sheet/covariates.js";
import { predictorsOf, restricted, type Variable } from "../dataset/sheet/variables.js";
import { IdList } from "../formats/id-list.js";
import type { SheetColumn } from "../formats/sheet/columns.js";
import type { FitContext } from "../interpret/context.js";
import { isNone } from "../interpret/design/design.js";
import { type Related, relatedOf } from "../interpret/design/related.js";
import { Matrix } from "../linalg/matrix.js";
import { DataMatrix } from "../prepare/data-matrix.js";
import { Basis } from "../stats/basis.js";
import { type EwasSettings, listOf } from "./options.js";
import { emptySamples } from "./pilot.js";

/** More groups than this are IDs, or numbers with some text among them. */
const MOST_GROUPS = 50;

/** Tested columns that are known for the same samples. Every variable is of those samples alone. */
export interface Design {
  /** Places among the block's. */
  readonly samples: Int32Array;
  readonly sampleIds: readonly string[];
  readonly tested: readonly Variable[];
  readonly covariates: readonly Variable[];
  readonly related?: Related;
  readonly phenotypes: readonly SheetColumn[];
}

export async function designsOf(
  block: Block,
  sheet: readonly SheetColumn[],
  settings: EwasSettings,
  fit: FitContext | undefined,
  run: Run,
): Promise<{ designs: Design[]; warnings: Warning[] }> {
  const ids = block.samples.ids.toArray();
  const columns = columnsFor(block.name, sheet);
  const tested = variablesNamed("test", listOf(settings.test), columns, settings, false);
  const named = valueFor(settings.covariates, block.name) ?? [];
  const known = variablesNamed("covariates", named, columns, settings);
  const covariates = [...known.variables, ...(fit ? await scoresOf(fit, block, run) : [])];
  const { related, warnings } = relatedAmong(sheet, ids, settings.related);

  const empty = await emptySamples(new DataMatrix(viewOfBlock(block)), run.quiet());
  const having = (variable: Variable): Int32Array =>
    indicesWhere(
      ids.length,
      (j) => !empty.includes(j) && [variable, ...covariates].every((own) => isKnown(own, j)),
    );
  const groups = groupedBy(tested.variables, (variable) => having(variable).join());
  const designs = await run.quiet().mapSerial([...groups.values()], (members): Design => {
    const samples = having(members[0]);
    const labels = related && samples.map((j) => related.labels[j]);
    const design = {
      samples,
      sampleIds: Array.from(samples, (j) => ids[j]),
      tested: members.map((variable) => restricted(variable, samples)),
      covariates: covariates.map((variable) => restricted(variable, samples)),
      ...(labels && new Set(labels).size < labels.length && { related: { ...related, labels } }),
      phenotypes: sheet.map((column) => ({
        ...column,
        values: Array.from(samples, (j) => column.values[j]),
      })),
    };
    const gapped = [...members, ...covariates].filter(({ values }) => values.includes(Number.NaN));
    const unknown = ids.filter((_, j) => gapped.some((own) => !isKnown(own, j)));
    const left = [
      ...leftOut(block, unknown, `for want of a value in ${namesOf(gapped)}`),
      ...leftOut(
        block,
        empty.map((j) => ids[j]),
        "in which every feature is missing",
      ),
    ];
    assertSound(design, block, left.map(({ message }) => message).join(" "));
    warnings.push(...left);
    return design;
  });
  return { designs, warnings: [...tested.warnings, ...known.warnings, ...warnings] };
}

/** Samples × the variables' predictors. */
export function predictorMatrix(variables: readonly Variable[], samples: number): Matrix {
  const columns = variables.flatMap((variable) => predictorsOf(variable));
  return Matrix.build(samples, columns.length, (j, c) => columns[c][j]);
}

export function predictorCount({ levels }: Variable): number {
  return levels ? levels.length - 1 : 1;
}

function isKnown({ values }: Variable, sample: number): boolean {
  return !Number.isNaN(values[sample]);
}

function relatedAmong(
  sheet: readonly SheetColumn[],
  ids: readonly string[],
  named: string | undefined,
): ReturnType<typeof relatedOf> {
  if (isNone(named)) return { warnings: [] };
  const [column] = columnsNamed("related", listOf(named), sheet);
  return relatedOf(sheet, ids, column, undefined);
}

/** The components of a fit, for the block's samples. */
async function scoresOf(
  { fit, components }: FitContext,
  { name, samples: { ids } }: Block,
  run: Run,
): Promise<Variable[]> {
  const ofFit = { name: "the fit", ids: IdList.of(fit.sampleIds) };
  const join = await joinById([{ name, ids }, ofFit], "sample", run);
  const [own, theirs] = join.indices.map((index) => index ?? allIndices(join.ids.length));
  return components.map((k) => {
    const values = new Float64Array(ids.length).fill(Number.NaN);
    for (const [at, j] of own.entries()) values[j] = fit.scores.get(theirs[at], k);
    return { name: fit.componentNames[k], values };
  });
}

function leftOut({ name }: Block, ids: readonly string[], reason: string): Warning[] {
  const message = `Left out ${counted(ids.length, "sample")} of ${quoted(name)} (${examples(ids)}), ${reason}.`;
  return ids.length > 0 ? [{ code: "SAMPLES_LEFT_OUT", message }] : [];
}

function namesOf(variables: readonly Variable[]): string {
  const names = variables.map(({ name }) => name);
  return names.length > 12 ? examples(names, 12) : listed(names.map(quoted));
}

function assertSound(design: Design, { place }: Block, loss: string): void {
  const { samples, sampleIds, tested, covariates } = design;
  const n = samples.length;
  const refuse = (code: InputError["code"], problem: string, remedy: string): never => {
    throw new InputError(code, `${loss} ${problem}`.trim(), remedy, place);
  };
  for (const { name, levels, values } of n > 2 ? [...tested, ...covariates] : []) {
    if (values.every((value) => value === values[0]))
      refuse("NO_VARIANCE", `${quoted(name)} is the same in all ${n} samples.`, "Leave it out.");
    if (levels && levels.length > 2 && 4 * levels.length > 3 * n) {
      const problem = `${quoted(name)} puts most samples in a group of their own.`;
      refuse(
        "TOO_FEW_SAMPLES",
        problem,
        `If it holds numbers, name it in ${optionName("numeric")}.`,
      );
    }
  }
  for (const { name, levels = [], values } of n > 2 ? tested : []) {
    if (levels.length > MOST_GROUPS) {
      const problem = `${quoted(name)} has ${levels.length} groups, and a test takes at most ${MOST_GROUPS}.`;
      refuse(
        "LIMIT_EXCEEDED",
        problem,
        `If it holds numbers, name it in ${optionName("numeric")}.`,
      );
    }
    const lone = levels.findIndex((_, l) => values.indexOf(l) === values.lastIndexOf(l));
    if (lone < 0) continue;
    const problem = `The group ${quoted(levels[lone])} of ${quoted(name)} has one sample, ${quoted(sampleIds[values.indexOf(lone)])}.`;
    const remedy = `Merge it with another group, or leave the sample out with ${optionName("dropSamples")}.`;
    refuse("TOO_FEW_SAMPLES", problem, remedy);
  }

  const basis = new Basis(n, sum(covariates.map(predictorCount)));
  const [spanned] = covariates.filter((own) => !basis.extend(predictorMatrix([own], n)).length);
  for (const variable of tested) {
    const terms = 1 + basis.directions.rows + predictorCount(variable);
    if (n > Math.max(terms, 2)) continue;
    const problem = `A model of ${namesOf([variable, ...covariates])} has too many terms for ${counted(n, "sample")}.`;
    refuse("TOO_FEW_SAMPLES", problem, "Use fewer covariates, or more samples.");
  }
  if (spanned) {
    const others = culprits(spanned, covariates.slice(0, covariates.indexOf(spanned)), 1);
    const problem = `The covariate ${quoted(spanned.name)} is collinear with ${namesOf(others)}, and adds nothing.`;
    refuse("CONFOUNDED", problem, "Leave one of them out.");
  }
  for (const variable of tested) {
    if (basis.beyond(predictorMatrix([variable], n)).rows === predictorCount(variable)) continue;
    const others = culprits(variable, covariates, predictorCount(variable));
    const problem = `The tested ${quoted(variable.name)} is collinear with ${namesOf(others)}, so their effects cannot be told apart.`;
    refuse(
      "CONFOUNDED",
      problem,
      `Leave ${others.length > 1 ? "one" : "that"} out of ${optionName("covariates")}.`,
    );
  }
}

/** As few of the others as leave the variable less than this rank. */
function culprits(variable: Variable, others: readonly Variable[], rank: number): Variable[] {
  const n = variable.values.length;
  return others.reduce(
    (needed, other) => {
      const rest = needed.filter((own) => own !== other);
      const left = Basis.of(predictorMatrix(rest, n)).beyond(predictorMatrix([variable], n)).rows;
      return left < rank ? rest : needed;
    },
    [...others],
  );
}
