/* What became of the data, and the paragraph on methods. */

import { basename } from "node:path";
import { type Warning, withoutFolder } from "../core/errors.js";
import { version } from "../core/package.js";
import { counted, examples, grouped, listed, percent } from "../core/words.js";
import type { Association } from "../interpret/outcomes.js";
import type { Decomposition } from "../methods/decomposition.js";
import { methods } from "../methods/registry.js";
import { describeAdjustment } from "../prepare/adjust.js";
import type { InputReport } from "../prepare/select.js";
import type { Evidence } from "./evidence.js";
import { bullets, type Content, html, table } from "./markup.js";

/** Their news is in the sentences on each block. */
const RETOLD = ["FEATURES_DROPPED", "VALUES_IMPUTED", "UNMATCHED_FEATURES", "UNMATCHED_SAMPLES"];

const NORMALIZING: Readonly<Record<string, string>> = {
  none: "Features were used as they were, without centring.",
  center: "Each feature was centred.",
  standardize: "Each feature was centred and scaled to unit variance.",
  colprofile: "Each block was turned into centred column profiles.",
};

const TESTS: Readonly<Record<Association["test"], string>> = {
  wilcoxon: "Wilcoxon's rank-sum test for two groups",
  "kruskal-wallis": "the Kruskal–Wallis test for several groups",
  "rank regression": "the F test of a linear model",
  regression: "the F test of a linear model",
  "mixed model":
    "the F test of a model with a random intercept, for traits that related samples share",
  "cluster-robust":
    "generalised least squares with CR2 standard errors and Satterthwaite's degrees of freedom, for traits in which related samples differ",
  cox: "Cox regression with Efron's ties for censored times (Wald's test, or with related samples the robust score test)",
};

export function dataNotes(
  fit: Pick<Decomposition, "inputs" | "warnings">,
  more: readonly Warning[],
): Content {
  const losses = fit.inputs.flatMap(lossesOf);
  const warnings = [...fit.warnings.filter(({ code }) => !RETOLD.includes(code)), ...more];
  return [
    table(
      ["Block", "File", "Read as", "Features read", "Samples read"],
      fit.inputs.map(({ name, file, format, transform, features, samples }) => [
        name,
        file === null ? "(in memory)" : basename(file),
        transform === "none" ? format : `${format}, then ${transform}`,
        grouped(features),
        grouped(samples),
      ]),
    ),
    losses.length === 0 &&
    !warnings.some(({ code }) => [...RETOLD, "SAMPLES_LEFT_OUT"].includes(code))
      ? html`<p>No sample or feature was dropped, and no value was imputed.</p>`
      : losses.length > 0 && bullets(losses),
    warnings.length > 0 &&
      html`<h3>Warnings</h3>${bullets(warnings.map((warning) => fit.inputs.reduce((own, { file }) => withoutFolder(own, file), warning).message))}`,
  ];
}

function lossesOf(input: InputReport): string[] {
  const { name, unmatchedSamples, ignoredColumns } = input;
  const losses = [
    unmatchedSamples.length > 0 &&
      `${counted(unmatchedSamples.length, "sample")} that another block lacks (${examples(unmatchedSamples, 5)})`,
    input.unmatchedFeatures > 0 &&
      `${counted(input.unmatchedFeatures, "feature")} that another block lacks`,
    input.droppedFeatures > 0 &&
      `${counted(input.droppedFeatures, "feature")} with too many missing values`,
    input.deselectedSamples > 0 &&
      `${counted(input.deselectedSamples, "sample")} that options left out or merged`,
    input.deselectedFeatures > 0 &&
      `${counted(input.deselectedFeatures, "feature")} that options left out or merged`,
    ignoredColumns.length > 0 &&
      `${counted(ignoredColumns.length, "column")} not read as data (${examples(ignoredColumns, 5)})`,
  ].filter((loss) => loss !== false);
  return [
    ...(losses.length > 0 ? [`Dropped from ${name}: ${listed(losses)}.`] : []),
    ...(input.imputedValues > 0
      ? [
          `Imputed in ${name}: ${counted(input.imputedValues, "missing value")}, each by its feature's mean.`,
        ]
      : []),
  ];
}

export function methodsParagraph(evidence: Evidence): Content {
  const { fit } = evidence.context;
  const { options, componentNames, sampleIds, convergence } = fit;
  const { title, citations } = methods[fit.method];
  const blocks = Object.entries(fit.blocks).map(
    ([name, { loadings }]) => `${name} (${counted(loadings.rows, "feature")})`,
  );
  const ending = convergence.converged ? "converged" : "had not converged";
  const sentences = [
    `We decomposed ${listed(blocks)}, in ${counted(sampleIds.length, "sample")}, into ${counted(componentNames.length, "component")} by ${title(options)} [${citations.map((_, i) => i + 1).join(", ")}], with tensomics ${version}.`,
    ...fit.inputs.flatMap(({ name, transform }) =>
      transform === "none" ? [] : `The values of ${name} were transformed by ${transform}.`,
    ),
    ...fit.inputs.flatMap(describeAdjustment),
    NORMALIZING[`${options.normalize}`],
    convergence.iterations > 0 &&
      `The fit ${ending} after ${counted(convergence.iterations, "iteration")}.`,
    fit.stability &&
      `Stability is the mean correlation between a component's counterparts in fits to two halves of the ${fit.stability.resample}, over ${counted(fit.stability.agreements[0].length, "random split")}.`,
    ...analysisSentences(evidence),
  ];
  return html`<p>${sentences.filter(Boolean).join(" ")}</p>${optionsParagraph(options)}
<ol>${citations.map((citation) => html`<li>${citation}</li>`)}</ol>`;
}

export function optionsParagraph(options: Readonly<Record<string, unknown>>): Content {
  const settings = Object.entries(options).flatMap(([name, value]) =>
    value === undefined ? [] : `${name} = ${JSON.stringify(value)}`,
  );
  return html`<p>The options were: ${settings.join(", ")}.</p>`;
}

function analysisSentences({
  associations,
  enrichment,
  gsea,
  chromosomes,
  settings,
}: Evidence): (string | false | undefined)[] {
  const leading = settings.top
    ? `${grouped(settings.top)} largest absolute loadings`
    : `500 largest absolute loadings (or the largest ${percent(0.1)}, if fewer)`;
  const isPlain = settings.testRule === "paper";
  const used = new Set<string>(associations?.rows.map(({ test }) => test));
  const tests = Object.entries(TESTS).flatMap(([test, words]) => (used.has(test) ? words : []));
  const isRanked =
    !isPlain && ["rank regression", "mixed model", "cluster-robust"].some((test) => used.has(test));
  return [
    tests.length > 0 &&
      `Scores were tested against each phenotype, on the samples with a value, by ${tests.join("; by ")}.`,
    isRanked &&
      "Linear models took the normal scores of the ranks, after a Huber regression on any covariates.",
    ...(associations?.notes ?? []),
    enrichment &&
      `The ${leading} of each component and block were tested against each set by Fisher's one-sided exact test, with the analysed features as the universe.`,
    enrichment?.rows.some(({ unit }) => unit === "gene") &&
      "Sets of genes were counted by gene, and a gene led if any of its features did.",
    gsea &&
      "Sets of 15 to 500 members were also tested by GSEA, ranked by loading, with p-values from random sets and multilevel splitting.",
    chromosomes &&
      `The ${enrichment ? "same features" : leading} were tested against each chromosome by the binomial test${isPlain ? "" : ", with the counts divided by their overdispersion along it"}.`,
    !isPlain &&
      (enrichment ?? chromosomes) &&
      "Each feature was compared with those of like variance, and each gene also with those of a like number of features.",
    (associations ?? enrichment ?? chromosomes) &&
      "P-values were adjusted by the method of Benjamini and Hochberg, over all tests of a kind.",
    "Drivers are the largest loadings, removed until the rest have an excess kurtosis under 1, and at most 500.",
  ];
}
