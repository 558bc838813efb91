/* The test that suits a phenotype and its cohort. Each gives an outcome for each component, or the reason why it cannot. */

import type { Run } from "../core/run.js";
import { mean, range } from "../core/vector.js";
import { predictorsOf, unitOf, type Variable } from "../dataset/sheet/variables.js";
import { Matrix } from "../linalg/matrix.js";
import { type TermTest, termTests } from "../stats/linear-model.js";
import { betweenSubjects, varianceRatios, weightedTest } from "../stats/mixed-model.js";
import { kruskalWallisTest, rankSumTest } from "../stats/rank-tests.js";
import { normalScores } from "../stats/ranks.js";
import { sandwichTests } from "../stats/sandwich.js";
import type { Subjects } from "../stats/subjects.js";
import type { Cohort } from "./cohort.js";
import type { Tested } from "./significance.js";

export interface Association extends Tested {
  readonly component: string;
  /** Of a censored time, TIME:EVENT. */
  readonly phenotype: string;
  readonly test:
    | "wilcoxon"
    | "kruskal-wallis"
    | "rank regression"
    | "regression"
    | "mixed model"
    | "cluster-robust"
    | "cox";
  /** Those with a value, and with every covariate. */
  readonly samples: number;
  /** W, H, F or χ². */
  readonly statistic: number;
  /** A hazard ratio is for one standard deviation of the score. */
  readonly effect: number;
  readonly measure:
    | "rank-biserial r"
    | "epsilon squared"
    | "r"
    | "partial r"
    | "partial eta squared"
    | "hazard ratio";
  /**
   * The change in the score for one unit, or from the first of two groups to the second, on the
   * values and not their ranks. For Cox, the log of the hazard ratio for one unit of the score.
   */
  readonly slope: number | null;
  /** The groups with the highest and the lowest scores. */
  readonly highest: string | null;
  readonly lowest: string | null;
  /** How many independent groups the samples make. */
  readonly subjects: number;
  /** These three are Cox's: the number of events, and the hazard ratio's 95% interval. */
  readonly events: number | null;
  readonly lower: number | null;
  readonly upper: number | null;
  /** Each covariate, and how it was taken. */
  readonly adjustedFor: readonly string[];
}

export type Outcome = Pick<Association, "test" | "statistic" | "effect" | "measure" | "pValue"> &
  Partial<Pick<Association, "slope" | "highest" | "lowest" | "events" | "lower" | "upper">>;

export type Outcomes = Outcome[] | string;

const ALIASED = "The covariates leave nothing of it, or too few samples have them all.";
const FEW_SUBJECTS = "Too few independent subjects differ in it.";

export async function testPhenotype(
  phenotype: Variable,
  cohort: Cohort,
  run: Run,
): Promise<Outcomes> {
  const { subjects, covariates } = cohort;
  if (cohort.samples.length < 3 || phenotype.levels?.length === 1) return ALIASED;
  const outcomes = await (subjects
    ? amongRelatives(phenotype, cohort, subjects, run)
    : phenotype.levels && covariates.columns === 0
      ? byRanks(phenotype, cohort, run)
      : byRegression(phenotype, cohort));
  if (typeof outcomes === "string" || !phenotype.levels) return outcomes;
  return outcomes.map((own, k) => ({ ...own, ...extremeGroups(cohort, k, phenotype, own.effect) }));
}

function byRanks(
  { levels, values }: Variable,
  { scores, components }: Cohort,
  run: Run,
): Promise<Outcomes> {
  const groups = new Int32Array(values);
  const [test, measure, rankTest] =
    levels?.length === 2
      ? (["wilcoxon", "rank-biserial r", rankSumTest] as const)
      : (["kruskal-wallis", "epsilon squared", kruskalWallisTest] as const);
  return run.mapSerial(components, async (k) => {
    await run.checkpoint();
    return { test, measure, ...rankTest(scores.column(k), groups) };
  });
}

function byRegression(phenotype: Variable, cohort: Cohort): Outcomes {
  const { scores, responses, covariates, adjusters, isPlain } = cohort;
  const { plain, term } = termsOf(phenotype, cohort);
  // Ranks could make something of a number that the covariates wholly explain.
  const slopes = termTests(scores, covariates, plain);
  const tests = isPlain ? slopes : slopes && termTests(responses, adjusters, term);
  const test = isPlain ? "regression" : "rank regression";
  return tests?.map((own, k) => outcomeOf(test, own, slopes?.[k], phenotype, cohort)) ?? ALIASED;
}

/**
 * A trait of the subjects gets the mixed model's F test. For one that varies within them, that test
 * would trust the subjects to respond alike, so the variance is the sandwich's.
 */
async function amongRelatives(
  phenotype: Variable,
  cohort: Cohort,
  subjects: Subjects,
  run: Run,
): Promise<Outcomes> {
  const { scores, responses, covariates, adjusters } = cohort;
  const { plain, term } = termsOf(phenotype, cohort);
  if (!termTests(scores.pickColumns([0]), covariates, plain)) return ALIASED;
  if (subjects.count < 2) return FEW_SUBJECTS;
  const isBetween = subjects.isConstantWithin(phenotype.values);
  const ratios = isBetween
    ? varianceRatios(responses, Matrix.fromBlocks([[adjusters, term]]), subjects)
    : cohort.workingRatios(subjects);
  // Several groups are each tested against the rest, since the sandwich of many columns needs far more subjects.
  const contrasts = term.columns > 1 ? cohort.matrixOf(predictorsOf(phenotype, 0)) : term;

  const outcomes: Outcome[] = [];
  for (const k of cohort.components) {
    await run.checkpoint();
    const response = responses.pickColumns([k]);
    const weighted = weightedTest(response, adjusters, term, subjects, ratios[k]);
    if (!weighted) return ALIASED;
    const test = isBetween
      ? betweenSubjects(weighted, adjusters, subjects)
      : bestOf(weighted, sandwichTests(response, adjusters, contrasts, subjects, ratios[k]));
    if (!test) return FEW_SUBJECTS;
    const slope =
      term.columns === 1
        ? weightedTest(scores.pickColumns([k]), covariates, plain, subjects, ratios[k])
        : undefined;
    outcomes.push(
      outcomeOf(isBetween ? "mixed model" : "cluster-robust", test, slope, phenotype, cohort),
    );
  }
  return outcomes;
}

/** With Bonferroni's correction. */
function bestOf(sizes: TermTest, tests: ReturnType<typeof sandwichTests>): TermTest | undefined {
  const made = tests.filter((test) => test !== undefined).sort((a, b) => a.pValue - b.pValue);
  return made[0] && { ...sizes, ...made[0], pValue: Math.min(1, made.length * made[0].pValue) };
}

/** The phenotype's columns as they are, and as they are tested. */
function termsOf(phenotype: Variable, cohort: Cohort): { plain: Matrix; term: Matrix } {
  const plain = cohort.matrixOf(predictorsOf(phenotype));
  const isRanked = !phenotype.levels && !cohort.isPlain;
  return { plain, term: isRanked ? cohort.matrixOf([normalScores(phenotype.values)]) : plain };
}

function outcomeOf(
  test: Outcome["test"],
  { statistic, pValue, explained, slope }: TermTest,
  unranked: TermTest | undefined,
  phenotype: Variable,
  { covariates, subjects }: Cohort,
): Outcome {
  if (slope === undefined)
    return { test, statistic, pValue, effect: explained, measure: "partial eta squared" };
  return {
    test,
    statistic,
    pValue,
    effect: Math.sign(slope) * Math.sqrt(explained),
    measure: covariates.columns > 0 || subjects ? "partial r" : "r",
    slope: unranked?.slope === undefined ? null : unranked.slope / unitOf(phenotype),
  };
}

/** Two groups go by the test's own direction, and more by their means, in which a sample or two cannot lead. */
function extremeGroups(
  cohort: Cohort,
  k: number,
  { levels = [], values }: Variable,
  direction: number,
): Pick<Outcome, "highest" | "lowest"> {
  if (levels.length === 2)
    return { highest: levels[+(direction > 0)], lowest: levels[+!(direction > 0)] };
  const members = levels.map((): number[] => []);
  for (let j = 0; j < values.length; j++) members[values[j]].push(cohort.responses.get(j, k));
  const large = range(levels.length).filter((l) => cohort.isPlain || members[l].length >= 3);
  const heights = members.map(mean);
  const order = (large.length >= 2 ? large : range(levels.length)).sort(
    (a, b) => heights[b] - heights[a],
  );
  return { highest: levels[order[0]], lowest: levels[order[order.length - 1]] };
}
