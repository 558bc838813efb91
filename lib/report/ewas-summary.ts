/* What an EWAS found, in numbers and in sentences, for its record, its report and the terminal. */

import { decreasingOrder } from "../core/vector.js";
import { brief, counted, examples, grouped, listed, optionName, percent } from "../core/words.js";
import { hiddenNames } from "../ewas/meaning.js";
import type { Ewas, EwasTest } from "../ewas/result.js";
import { type FeatureTests, mainOf, type Statistics, strongest } from "../ewas/statistics.js";
import type { Association } from "../interpret/outcomes.js";
import { SIGNIFICANT, significantOf } from "../interpret/significance.js";
import { labelOf } from "./figures/loadings.js";
import type { Finding } from "./findings.js";

/** From this λ on, the p-values as a whole deserve a word. */
const INFLATED = 1.25;
/** So does this share of the features, if hidden variables take most of them away. */
const MUCH_REMOVED = 0.05;
const MOST_SHOWN = 6;

export interface TestSummary {
  readonly block: string;
  readonly column: string;
  /** The main table, and then those of a column's contrasts. */
  readonly files: readonly string[];
  readonly contrasts: readonly string[];
  /** What the effect is, or null for an F test. */
  readonly effect: string | null;
  readonly samples: number;
  readonly samplesLeftOut: number;
  readonly subjects: number;
  readonly covariates: readonly string[];
  readonly hiddenVariables: number;
  readonly tested: number;
  readonly significant: number;
  readonly inflation: number | null;
  readonly leading: readonly string[];
  /** Those that are significant. Null where none were sought. */
  readonly regions: number | null;
  readonly sets: readonly string[] | null;
}

export function summaryOf(
  test: EwasTest,
  statistics: Statistics,
  files: readonly string[],
): TestSummary {
  const main = mainOf(statistics);
  const { block, column, samplesLeftOut, subjects, covariates, regions, enrichment } = test;
  return {
    block,
    column,
    files,
    contrasts: statistics.contrasts.map(({ name }) => name),
    effect: statistics.overall ? null : statistics.contrasts[0].meaning,
    samples: test.sampleIds.length,
    samplesLeftOut,
    subjects,
    covariates,
    hiddenVariables: test.hidden.columns,
    ...countsOf(main),
    leading: strongest(main, Math.min(3, main.significant)).map((row) =>
      labelOf(test.features, row),
    ),
    regions: regions?.filter(({ adjustedP }) => adjustedP <= SIGNIFICANT).length ?? null,
    sets: enrichment ? significantOf(enrichment).map(({ set }) => set) : null,
  };
}

export function countsOf({
  tested,
  significant,
  inflation,
}: FeatureTests): Pick<TestSummary, "tested" | "significant" | "inflation"> {
  return { tested, significant, inflation: Number.isFinite(inflation) ? inflation : null };
}

export function overviewOf(summaries: readonly TestSummary[]): string[][] {
  return [
    ["block", "column", "samples", "hidden variables", "features tested", "at 5% FDR", "λ"],
    ...summaries.map((own) => [
      own.block,
      own.column,
      ...[own.samples, own.hiddenVariables, own.tested, own.significant].map(grouped),
      own.inflation?.toFixed(2) ?? "-",
    ]),
  ];
}

/** For each hidden variable, the column of the sheet that it goes with most, if any. */
export function bestAssociations({
  hidden,
  hiddenAssociations,
}: EwasTest): (Association | undefined)[] {
  const found = significantOf(hiddenAssociations);
  return hiddenNames(hidden.columns).map((name) =>
    found.find(({ component }) => component === name),
  );
}

/** The places of the tests that get sentences and figures, in their own order. */
export function withMostHits(summaries: readonly TestSummary[]): number[] {
  return decreasingOrder(summaries.map(({ significant }) => significant))
    .slice(0, MOST_SHOWN)
    .sort((a, b) => a - b);
}

export function ewasFindings(
  { tests, across }: Ewas,
  summaries: readonly TestSummary[],
): Finding[] {
  const shown = withMostHits(summaries);
  const ofTissues = across
    .slice(0, 3)
    .map(
      ({ column, blocks, joint, heterogeneity }) =>
        `Across ${listed(blocks)}, ${column} goes with ${counted(joint.significant, "feature")} in the joint test, and its effect differs between the tissues in ${grouped(heterogeneity.significant)}.`,
    );
  return [...shown.map((k) => sentencesOf(tests[k], summaries[k]).join(" ")), ...ofTissues].map(
    (text) => ({ text }),
  );
}

function sentencesOf(test: EwasTest, summary: TestSummary): string[] {
  const {
    block,
    column,
    significant,
    leading,
    effect,
    regions,
    sets,
    subjects,
    samples,
    inflation,
  } = summary;
  const explained = bestAssociations(test).flatMap((row) => row?.phenotype ?? []);
  if (summary.tested === 0)
    return [
      `In ${block}, no feature could be tested for ${column}: each is constant, or lacks the samples.`,
    ];
  const unadjusted = test.hidden.columns > 0 ? test.unadjustedShare : 0;
  const by = test.relatedBy.length > 0 ? listed(test.relatedBy) : "their barcodes";
  return [
    significant > 0
      ? `In ${block}, ${column} goes with ${counted(significant, "feature")} at 5% FDR, led by ${listed(leading)}.`
      : `In ${block}, no feature goes with ${column} at 5% FDR.`,
    effect ? `The effect is ${effect}.` : "The F test asks whether any groups differ.",
    regions !== null &&
      `${counted(regions, "region")} ${regions === 1 ? "is" : "are"} significant.`,
    sets !== null &&
      significant > 0 &&
      (sets.length > 0 ? `The hits gather in ${examples(sets)}.` : "The hits gather in no set."),
    explained.length > 0 &&
      `Of ${counted(test.hidden.columns, "hidden variable")}, ${explained.length} can be matched to the sheet: ${examples([...new Set(explained)], 5)}.`,
    unadjusted > Math.max(MUCH_REMOVED, (2 * significant) / summary.tested) &&
      `Without hidden variables, ${percent(unadjusted)} of the features would be significant. If those may be effects of ${column} itself, and not confounding, set ${optionName("surrogates")} to 0.`,
    subjects < samples &&
      `By ${by}, the samples form ${counted(subjects, "independent group")}, which the tests allow for.`,
    (inflation ?? 1) > INFLATED &&
      `λ is ${brief(inflation ?? 1)}: either very many features respond, or something is not adjusted for.`,
  ].filter((sentence) => sentence !== false);
}
