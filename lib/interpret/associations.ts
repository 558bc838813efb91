/* Each component against each phenotype. */

import { gather, indicesWhere, mean, range } from "../core/vector.js";
import { Matrix } from "../linalg/matrix.js";
import { termTests } from "../stats/linear-model.js";
import { kruskalWallisTest, rankSumTest } from "../stats/rank-tests.js";
import type { Inquiry } from "./inquiry.js";
import type { SheetInput } from "./options.js";
import {
  type Design,
  designOf,
  type Phenotype,
  type PhenotypeChoices,
  type Untested,
} from "./phenotypes.js";
import { joinSheet } from "./sheet.js";
import { type Tested, type Tests, testsOf } from "./significance.js";

export interface Association extends Tested {
  readonly component: string;
  readonly phenotype: string;
  /** With covariates, every test is a regression. */
  readonly test: "wilcoxon" | "kruskal-wallis" | "regression";
  /** Those with a value, and with every covariate. */
  readonly samples: number;
  /** W, H or F. */
  readonly statistic: number;
  readonly effect: number;
  readonly measure:
    | "rank-biserial r"
    | "epsilon squared"
    | "r"
    | "partial r"
    | "partial eta squared";
  /** The change in the score for one unit, or from the first of two groups to the second. */
  readonly slope: number | null;
  /** The groups with the highest and the lowest scores. */
  readonly highest: string | null;
  readonly lowest: string | null;
}

export interface Associations extends Tests<Association> {
  readonly untested: readonly Untested[];
}

type Outcome = Pick<Association, "test" | "statistic" | "effect" | "measure" | "slope" | "pValue">;

/** The fit's own sheet, unless another is given. */
export async function designFor(
  { fit, run }: Inquiry,
  choices: PhenotypeChoices & { samples?: SheetInput },
): Promise<Design> {
  if (!choices.samples) return designOf(fit.phenotypes, fit.sampleIds, choices);
  const { columns, warnings } = await joinSheet(fit, choices.samples, run);
  const design = designOf(columns, fit.sampleIds, choices);
  return { ...design, warnings: [...warnings, ...design.warnings] };
}

export async function associationsOf(inquiry: Inquiry, design: Design): Promise<Associations> {
  const { fit, components, run } = inquiry;
  const untested = [...design.untested];
  const scores = components.map((k) => fit.scores.column(k));
  const rows = await run.stage("phenotypes").inTurn(design.phenotypes, async (whole, part) => {
    const variables = [whole, ...design.covariates];
    const kept = indicesWhere(fit.sampleIds.length, (j) =>
      variables.every(({ values }) => !Number.isNaN(values[j])),
    );
    const [phenotype, ...covariates] = variables.map((variable) => restricted(variable, kept));
    const own = scores.map((all) => gather(all, kept));
    const outcomes =
      phenotype.levels && covariates.length === 0
        ? await part.inTurn(own, async (values) => {
            await part.checkpoint();
            return byRanks(values, phenotype);
          })
        : byRegression(own, phenotype, covariates);
    await part.checkpoint();
    part.report(1);
    if (!outcomes) {
      const reason = "The covariates leave nothing of it, or too few samples have them all.";
      untested.push({ phenotype: whole.name, reason });
    }
    return (outcomes ?? []).map(
      ({ test, pValue, ...sizes }, i): Association => ({
        component: fit.componentNames[components[i]],
        phenotype: whole.name,
        test,
        samples: kept.length,
        ...sizes,
        ...extremeGroups(own[i], phenotype, sizes.slope ?? sizes.effect),
        pValue,
        qValue: 1,
      }),
    );
  });
  const { warnings } = design;
  return { ...testsOf(inquiry, rows.flat(), ({ phenotype }) => phenotype, { warnings }), untested };
}

/** For these samples, with the levels that they have. */
function restricted({ name, levels, values }: Phenotype, samples: Int32Array): Phenotype {
  const own = gather(values, samples);
  if (!levels) return { name, values: own };
  const present = [...new Set(own)].sort((a, b) => a - b);
  const places = new Map(present.map((level, i) => [level, i]));
  return {
    name,
    levels: present.map((level) => levels[level]),
    values: own.map((level) => places.get(level) as number),
  };
}

function byRanks(scores: Float64Array, { levels, values }: Phenotype): Outcome {
  const groups = new Int32Array(values);
  const isPair = levels?.length === 2;
  const { statistic, effect, pValue } = (isPair ? rankSumTest : kruskalWallisTest)(scores, groups);
  const [test, measure] = isPair
    ? (["wilcoxon", "rank-biserial r"] as const)
    : (["kruskal-wallis", "epsilon squared"] as const);
  return { test, statistic, effect, measure, slope: null, pValue };
}

function byRegression(
  scores: readonly Float64Array[],
  phenotype: Phenotype,
  covariates: readonly Phenotype[],
): Outcome[] | undefined {
  const samples = phenotype.values.length;
  const term = predictorsOf(phenotype);
  const adjusting = covariates.flatMap(predictorsOf);
  if (term.length === 0 || samples < 3) return undefined;
  const others = adjusting.length > 0 ? Matrix.fromColumns(adjusting) : new Matrix(samples, 0);
  return termTests(Matrix.fromColumns(scores), others, Matrix.fromColumns(term))?.map(
    ({ statistic, pValue, explained, slope = null }) => ({
      test: "regression",
      statistic,
      effect: slope === null ? explained : Math.sign(slope) * Math.sqrt(explained),
      measure: slope === null ? "partial eta squared" : covariates.length > 0 ? "partial r" : "r",
      slope: slope === null ? null : slope / unitOf(phenotype),
      pValue,
    }),
  );
}

/** A power of two near a number's largest size, so that its squares cannot overflow. */
function unitOf({ levels, values }: Pick<Phenotype, "levels" | "values">): number {
  const largest = levels ? 1 : values.reduce((most, x) => Math.max(most, Math.abs(x)), 0);
  return 2 ** Math.floor(Math.log2(largest || 1));
}

/** A number itself, or an indicator of each level but the first. */
function predictorsOf({ levels, values }: Phenotype): Float64Array[] {
  const unit = unitOf({ levels, values });
  if (!levels) return [values.map((x) => x / unit)];
  return range(Math.max(0, levels.length - 1)).map((l) =>
    values.map((level) => +(level === l + 1)),
  );
}

/** Two groups go by the test's own direction, and more by their means. */
function extremeGroups(
  scores: Float64Array,
  { levels, values }: Phenotype,
  direction: number,
): Pick<Association, "highest" | "lowest"> {
  if (!levels) return { highest: null, lowest: null };
  const members = levels.map((): number[] => []);
  for (let j = 0; j < values.length; j++) members[values[j]].push(scores[j]);
  const heights = levels.length === 2 ? [0, direction] : members.map(mean);
  const order = range(levels.length).sort((a, b) => heights[b] - heights[a]);
  return { highest: levels[order[0]], lowest: levels[order[order.length - 1]] };
}
