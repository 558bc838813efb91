/* Each component against each phenotype. */

import { indicesWhere } from "../core/vector.js";
import { howTaken, restricted, type Variable } from "../dataset/sheet/variables.js";
import type { Decomposition } from "../methods/decomposition.js";
import { Cohort } from "./cohort.js";
import type { FitContext } from "./context.js";
import {
  type Design,
  describeDesign,
  designOf,
  type Untested,
  withAdjustment,
} from "./design/design.js";
import type { Survival } from "./design/survival.js";
import { testSurvival } from "./hazards.js";
import type { PhenotypeChoices, SheetInput } from "./options.js";
import type { Association } from "./outcomes.js";
import { testPhenotype } from "./outcomes.js";
import { joinSheet } from "./sheet.js";
import { type Tests, testsOf } from "./significance.js";

export interface Associations extends Tests<Association> {
  readonly untested: readonly Untested[];
  /** What the tests allow for, a sentence each. */
  readonly notes: readonly string[];
}

/** The fit's own sheet, unless another is given. */
export async function designFor(
  { fit, run }: FitContext,
  given: PhenotypeChoices & { samples?: SheetInput },
): Promise<Design> {
  const { samples } = given;
  if (!samples)
    return designOf(
      fit.phenotypes,
      fit.sampleIds,
      withAdjustment(given, fit.inputs, fit.phenotypes),
    );
  const { columns, warnings } = await joinSheet(fit, samples, run);
  const design = designOf(
    columns,
    fit.sampleIds,
    withAdjustment(given, fit.inputs, columns),
    typeof samples === "string" ? samples : undefined,
  );
  return { ...design, warnings: [...warnings, ...design.warnings] };
}

/** Named scores of the samples, which need not be a fit's. */
type Scored = Pick<FitContext, "components" | "run" | "table"> & {
  readonly fit: Pick<Decomposition, "scores" | "componentNames">;
};

export async function associationsOf(context: Scored, design: Design): Promise<Associations> {
  const { fit, components, run } = context;
  const untested = [...design.untested];
  const scores = fit.scores.pickColumns(components);
  const having = (variables: readonly Variable[]): Int32Array =>
    indicesWhere(scores.rows, (j) => variables.every(({ values }) => !Number.isNaN(values[j])));
  const whole = new Cohort(scores, having(design.covariates), design);

  const tested: (Variable | Survival)[] = [...design.phenotypes, ...design.survivals];
  const rows = await run.stage("phenotypes").mapSerial(tested, async (phenotype, part) => {
    const kept = having([phenotype, ...design.covariates]);
    const cohort = kept.length === whole.samples.length ? whole : new Cohort(scores, kept, design);
    const outcomes = await ("events" in phenotype
      ? testSurvival(phenotype, cohort, part)
      : testPhenotype(restricted(phenotype, kept), cohort, part));
    await part.checkpoint();
    part.report(1);
    if (typeof outcomes === "string") {
      untested.push({ phenotype: phenotype.name, reason: outcomes });
      return [];
    }
    const adjustedFor = cohort.adjustedFor.map(howTaken);
    return outcomes.map(
      (outcome, i): Association => ({
        component: fit.componentNames[components[i]],
        phenotype: phenotype.name,
        test: outcome.test,
        samples: kept.length,
        statistic: outcome.statistic,
        effect: outcome.effect,
        measure: outcome.measure,
        slope: outcome.slope ?? null,
        highest: outcome.highest ?? null,
        lowest: outcome.lowest ?? null,
        pValue: outcome.pValue,
        qValue: 1,
        subjects: cohort.subjects?.count ?? kept.length,
        events: outcome.events ?? null,
        lower: outcome.lower ?? null,
        upper: outcome.upper ?? null,
        adjustedFor,
      }),
    );
  });
  const { warnings } = design;
  const tests = testsOf(context, rows.flat(), ({ phenotype }) => phenotype, { warnings });
  return { ...tests, untested, notes: describeDesign(design) };
}
